"""From a file's cells to one Parquet file of typed columns."""

from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from catalog.errors import Refused
from catalog.readers.cells import Cells
from catalog.readers.judge import judge
from catalog.readers.options import ReadOptions, quoted
from catalog.readers.readings import parse_type


@dataclass(frozen=True)
class Converted:
    path: Path
    notes: list[str]


def convert(cells: Cells, options: ReadOptions, output: Path, existing: pa.Schema | None = None) -> Converted:
    """`existing` is the schema of the dataset that the rows are appended to."""
    if existing is not None:
        if options.types:
            raise Refused("An append takes the dataset's types, so none can be chosen.")
        cells = _matched(cells, existing)
        targets = {field.name: field.type for field in existing}
    else:
        if unknown := options.types.keys() - {column.name for column in cells.columns}:
            raise Refused(f"The file has no column named {quoted(min(unknown))}.")
        targets = {name: parse_type(type_name) for name, type_name in options.types.items()}
    readings, notes = judge(cells, options, targets)
    plan = list(zip(cells.columns, readings, strict=True))
    schema = pa.schema((column.name, read(pa.array([], cells.stored_type(column))).type) for column, read in plan)
    with pq.ParquetWriter(output, schema) as writer:
        for group in cells.groups():
            arrays = [read(group[str(column.position)].combine_chunks()) for column, read in plan]
            writer.write_table(pa.table(arrays, schema=schema))
    return Converted(output, cells.notes + notes)


def _matched(cells: Cells, existing: pa.Schema) -> Cells:
    found = {column.name.casefold(): column for column in cells.columns}
    wanted = {name.casefold(): name for name in existing.names}
    differences = {
        "the file lacks": [name for key, name in wanted.items() if key not in found],
        "the dataset lacks": [column.name for key, column in found.items() if key not in wanted],
    }
    if causes := [f"{who} {', '.join(map(quoted, names[:10]))}" for who, names in differences.items() if names]:
        raise Refused(f"An append needs the dataset's columns, but {' and '.join(causes)}.")
    return replace(cells, columns=[replace(found[key], name=name) for key, name in wanted.items()])
