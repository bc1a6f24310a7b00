"""A manual-entry table, which its node holds as JSON in place of code."""

from typing import Literal

from pydantic import BaseModel, ValidationError

from catalog.errors import Refused
from workbook.graph.model import Node

MAX_ROWS = 5000
MAX_COLUMNS = 200


class Column(BaseModel):
    name: str
    type: Literal["string", "int", "bigint", "double", "boolean", "date"]


class ManualTable(BaseModel):
    columns: list[Column]
    rows: list[list[str | None]]


def check(node: Node) -> None:
    """Only the shape. A cell that does not fit its type is kept as typed, and fails the run."""
    try:
        table = ManualTable.model_validate_json(node.code)
    except ValidationError as error:
        raise Refused(f"{node.name} would not be a table: {error.errors()[0]['msg']}.") from None
    if len(table.rows) > MAX_ROWS or len(table.columns) > MAX_COLUMNS:
        raise Refused(f"A manual entry has at most {MAX_ROWS:,} rows and {MAX_COLUMNS} columns. Upload a larger one.")
    if any(len(row) != len(table.columns) for row in table.rows):
        raise Refused(f"Every row of {node.name} needs one cell for each column.")


def columns_of(node: Node) -> tuple[str, ...]:
    return tuple(column.name for column in ManualTable.model_validate_json(node.code).columns)
