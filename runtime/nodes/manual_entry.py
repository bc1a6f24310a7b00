"""A manual entry is a table that a user typed, and `read` turns it into Arrow."""

import json

import pyarrow as pa

from runtime.nodes.sources import NodeError

TYPES = {
    "string": pa.string(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "double": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
}


def read(code: str) -> pa.Table:
    entry = json.loads(code)
    columns, rows = entry["columns"], entry["rows"]
    for number, row in enumerate(rows, 1):
        if len(row) != len(columns):
            raise NodeError(f"Row {number} has {len(row)} cells, but the table has {len(columns)} columns.")
    arrays = [_column(c["name"], c["type"], [row[index] for row in rows]) for index, c in enumerate(columns)]
    return pa.table(arrays, names=[column["name"] for column in columns])


def _column(name: str, kind: str, cells: list[str | None]) -> pa.Array:
    if kind not in TYPES:
        raise NodeError(f"Column “{name}” has the unknown type “{kind}”.")
    if kind != "string":
        cells = [(cell or "").strip().removeprefix("+") or None for cell in cells]
    try:
        return pa.array(cells, pa.string()).cast(TYPES[kind])
    except pa.ArrowInvalid:
        number, cell = next((n, cell) for n, cell in enumerate(cells, 1) if not _fits(cell, TYPES[kind]))
        raise NodeError(f"“{cell}” in row {number} of column “{name}” is not a valid {kind}.") from None


def _fits(cell: str | None, kind: pa.DataType) -> bool:
    try:
        pa.scalar(cell, pa.string()).cast(kind)
    except pa.ArrowInvalid:
        return False
    return True
