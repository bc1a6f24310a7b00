"""Each edit that a user can make to a graph applies itself and says what it did."""

from typing import Annotated

from pydantic import Field

from workbook.graph.edits.nodes import (
    AddNode,
    AddOutput,
    ConvertToSql,
    DeleteNodes,
    DetachTemplate,
    FillTemplate,
    MoveNodes,
    PasteNodes,
    RenameNode,
    SetEdge,
    SetInputRows,
    SetInputType,
    UpdateNodes,
)
from workbook.graph.edits.settings import DeleteGroup, PutGroup, SetAcceleration, SetAnsi, SetEnvironment
from workbook.graph.edits.text import SetText

Edit = Annotated[
    AddNode
    | SetText
    | ConvertToSql
    | RenameNode
    | SetEdge
    | SetInputType
    | SetInputRows
    | AddOutput
    | FillTemplate
    | DetachTemplate
    | MoveNodes
    | UpdateNodes
    | DeleteNodes
    | PasteNodes
    | PutGroup
    | DeleteGroup
    | SetEnvironment
    | SetAnsi
    | SetAcceleration,
    Field(discriminator="op"),
]
