"""A manual entry holds its table as JSON in place of code."""

import json
from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, ValidationError

from common.errors import Refused
from common.validation import explain
from workbook.graph.model import Node

MAX_ROWS = 5000
MAX_COLUMNS = 200


class Column(BaseModel):
    name: str
    type: Literal["string", "int", "bigint", "double", "boolean", "date"]


class ManualTable(BaseModel):
    columns: list[Column]
    rows: list[list[str | None]]

    @property
    def fits(self) -> bool:
        return len(self.rows) <= MAX_ROWS and len(self.columns) <= MAX_COLUMNS

    def as_text(self) -> str:
        """Returns the table's JSON as the grid writes it."""
        return f'{{"columns": [{_lines(map(dict, self.columns))}\n],\n"rows": [{_lines(self.rows)}\n]}}\n'


def check(node: Node) -> None:
    parse(node.code, node.name)


def parse(text: str, name: str = "the manual entry") -> ManualTable:
    """Checks only the shape. A cell that does not fit its type is kept as typed, and fails the run."""
    try:
        table = ManualTable.model_validate_json(text)
    except ValidationError as error:
        raise Refused(f"With that text, {name} would not be a table. {explain(error.errors())}") from None
    if not table.fits:
        raise Refused(f"A manual entry has at most {MAX_ROWS:,} rows and {MAX_COLUMNS} columns. Upload a larger one.")
    if any(len(row) != len(table.columns) for row in table.rows):
        raise Refused(f"Every row of {name} needs one cell for each column.")
    return table


def _lines(items: Iterable[object]) -> str:
    return ",".join("\n" + json.dumps(item, ensure_ascii=False, separators=(",", ":")) for item in items)
