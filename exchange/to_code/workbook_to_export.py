"""`WorkbookToExport` holds all that an exported project is made from."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from runtime.nodes import manual_entry
from runtime.nodes.sources import NodeError
from workbook.graph.model import Graph, Node

# On one machine, Spark listens only on loopback, and only to those who have its secret.
LOCAL_SETTINGS = {
    "spark.authenticate": "true",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
}


@dataclass(frozen=True)
class WorkbookToExport:
    name: str
    branch: str
    graph: Graph
    spark_settings: dict[str, str]
    # `raw` holds the ids of the nodes whose dataset is raw files and not a table.
    raw: Collection[str]
    # Only the imported datasets that the user can view have a path.
    paths: Mapping[UUID, str]


def typed_table(node: Node) -> tuple[list[tuple[str, str]], list[tuple[Any, ...]]]:
    """Returns a manual entry's columns with their types, and its rows. Raises NodeError if a cell does not fit."""
    columns = [(column["name"], column["type"]) for column in json.loads(node.code)["columns"]]
    try:
        return columns, list(zip(*(each.to_pylist() for each in manual_entry.read(node.code).columns), strict=True))
    except (OverflowError, ValueError):
        raise NodeError("It has a date before the year 1.") from None
