"""Spark or Hive may write a table as a folder of parts, whose subfolders may name values: day=2024-01-15."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from common.errors import Refused
from file_readers.cells import LINE, Cells, Column, write_groups
from file_readers.options import Question, quoted
from runtime.values.text import join

PART = re.compile(r"(?:^|/)(?:part[-.]\d[^/]*|[^/=]+=[^/]*/.+)$")


def tables_among(names: list[str]) -> dict[str, list[str]]:
    """Returns the files of each table in an archive, by the name of its folder or its only file."""
    if any(re.search(r"(^|/)(_delta_log|\.hoodie)/", name) for name in names):
        raise Refused("A Delta or Hudi folder keeps files of deleted rows. Write the table as plain Parquet.")
    # Beside parts, Spark keeps files of its own, such as _SUCCESS.
    hidden = r"(^|/)(\.|_[^/=]*(/|$))" if any(map(PART.search, names)) else r"(^|/)(\.[^/]*$|__MACOSX/)"
    tables = defaultdict(list)
    for name in sorted(name for name in names if not re.search(hidden, name)):
        tables[PART.sub("/", name)].append(name)
    return tables


def join_parts(read: Iterable[tuple[str, Cells]], path: Path) -> Cells:
    """Columns go by name, and are null in the parts that lack them."""
    parts: dict[str, Cells] = {}
    columns: dict[str, Column] = {}
    kinds: dict[str, pa.DataType] = {}
    for name, cells in read:
        if parts and cells.delimiter and [column.name for column in cells.columns] != list(columns):
            message = f"{quoted(name)} does not start with the same row as {quoted(next(iter(parts)))}."
            raise Question(message, "header_line", {"0": "There is no header"})
        for column in cells.columns:
            if kinds.setdefault(column.name, cells.stored_type(column)) != cells.stored_type(column):
                raise Refused(f"Column {quoted(column.name)} has another type in {quoted(name)} than in earlier parts.")
            columns[column.name] = column
        # A copy holds no file open, and there may be thousands.
        parts[name] = replace(cells)
    columns |= {key: Column(key, 0) for name in parts for key in _partition(name) if key not in columns}
    schema = pa.schema({LINE: pa.string()} | {str(at): kinds.get(key, pa.string()) for at, key in enumerate(columns)})

    def tables() -> Iterator[pa.Table]:
        for name, part in parts.items():
            for group in replace(part).groups():
                arrays = {key: pa.repeat(value, len(group)) for key, value in _partition(name).items()}
                arrays |= {column.name: group[str(column.position)] for column in part.columns}
                lines = join(group[LINE].cast(pa.string()), f" of {name}")
                yield pa.table([lines, *(arrays.get(key, pa.nulls(len(group))) for key in columns)], schema=schema)

    write_groups(path, schema, tables())
    notes = [f"{name}: {note}" for name, part in parts.items() for note in part.notes]
    placed = [replace(column, position=at) for at, column in enumerate(columns.values())]
    return replace(cells, path=path, columns=placed, notes=notes)


def _partition(name: str) -> dict[str, str | None]:
    pairs = re.findall(r"([^/=]+)=([^/]*)/", name)
    return {unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for key, value in pairs}
