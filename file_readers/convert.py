"""A file's cells become one Parquet file of typed columns."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from common.errors import Refused
from file_readers.cells import Cells
from file_readers.column_values import ColumnValues
from file_readers.conversions import parse_type, type_label
from file_readers.inference import infer_types, offer
from file_readers.options import Notes, ReadOptions, quoted
from runtime.values.types import with_spark_note


def convert(cells: Cells, options: ReadOptions, output: Path, existing: pa.Schema | None, append: bool) -> Notes:
    """`existing` is the schema of the data that the rows replace, or are appended to."""
    cells = _matched(cells, existing) if append and existing else cells
    if unknown := {*options.types, *options.nulls} - {column.name for column in cells.columns}:
        raise Refused(f"The file has no column named {quoted(min(unknown))}.")
    notes: Notes = {note: {} for note in cells.notes}
    for column in cells.columns:
        column.nulls = options.nulls.get(column.name, ())
        if column.nulls and cells.stored_type(column) != pa.string():
            raise Refused(f"Column {quoted(column.name)} is not text in the file, so none of it can be read as null.")
        if column.nulls:
            notes[f"Read as null in column {quoted(column.name)}: {', '.join(map(quoted, column.nulls))}."] = {}
    fields = {field.name.casefold(): field for field in existing or ()}
    former = {each.name: fields.pop(key).type for each in cells.columns if (key := each.name.casefold()) in fields}
    targets = {name: parse_type(type_name) for name, type_name in options.types.items()}
    if append and former and not targets.items() <= former.items():
        raise Refused("An append takes the dataset's types, so no others can be chosen.")
    converters, type_notes = infer_types(cells, options, former | targets if append else targets, former)
    plan = list(zip(cells.columns, converters, strict=True))
    schema = pa.schema((column.name, read(pa.array([], cells.stored_type(column))).type) for column, read in plan)
    for column, kind in zip(cells.columns, schema.types, strict=True):
        if (old := former.get(column.name, kind)) != kind:
            values = ColumnValues(cells, column, options)
            notes[f"{values.name} changes from {type_label(old)} to {type_label(kind)}."] = offer(values, old)
    if gone := [field.name for field in fields.values()]:
        notes[f"The file lacks these columns of the dataset: {', '.join(map(quoted, gone))}."] = {}
    noted = {each.name: each.spark_field for each, read in plan if each.spark_field and read == each.own_values}
    with pq.ParquetWriter(output, with_spark_note(schema, noted)) as writer:
        for group in cells.groups():
            arrays = [read(column.with_nulls(group[str(column.position)].combine_chunks())) for column, read in plan]
            writer.write_table(pa.table(arrays, schema=schema))
    return notes | type_notes


def _matched(cells: Cells, existing: pa.Schema) -> Cells:
    found = {column.name.casefold(): column for column in cells.columns}
    wanted = {name.casefold(): name for name in existing.names}
    missing = [name for key, name in wanted.items() if key not in found]
    extra = [column.name for key, column in found.items() if key not in wanted]
    lacks = {"the file lacks": missing, "the dataset lacks": extra}
    if causes := [f"{who} {', '.join(map(quoted, names[:10]))}" for who, names in lacks.items() if names]:
        raise Refused(f"An append needs the dataset's columns, but {' and '.join(causes)}.")
    return replace(cells, columns=[replace(found[key], name=name) for key, name in wanted.items()])
