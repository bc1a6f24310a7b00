"""The files of a sync together decide its columns, and each file's values are then fitted to those."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import pyarrow as pa

from common.errors import Refused
from connections.definitions import SyncDefinition
from connections.syncing.file_reading import Reading
from connections.syncing.file_types import as_stored, cast, joined
from connections.syncing.ledgers import Entry, Layout
from file_readers.cells import Column
from file_readers.column_values import option_for
from file_readers.conversions import ANY_DECIMAL, parse_type
from file_readers.options import check_width
from runtime.values.types import is_number, spark_name, with_spark_note

ADVICE = "Correct the file, or have the sync read the column as text."


class Columns:
    """A column takes its place and its spelling from the first file that has it."""

    def __init__(self, entries: Mapping[str, Entry], definition: SyncDefinition) -> None:
        answers, firsts = definition.answers, dict[Layout, str]()
        for name, entry in entries.items():
            firsts.setdefault(entry.layout, name)
        chosen = {name.casefold(): parse_type(kind) for name, kind in answers.types.items()}
        chosen |= {name.casefold(): pa.string() for name in definition.as_text}
        self._fields: dict[str, pa.Field] = {}
        for layout, name in firsts.items():
            for key, field in layout.fields.items():
                field = field if chosen.get(key, ANY_DECIMAL) == ANY_DECIMAL else pa.field(field.name, chosen[key])
                self._fields[key] = _joined(self._fields.get(key, field), field, name)
        check_width(len(self._fields))
        self._nulls = {name.casefold(): Column(name, 0, nulls=nulls) for name, nulls in answers.nulls.items()}
        self._answers = answers
        notes = {each.name: json.loads(note) for each in self._fields.values() if (note := _note(each, b"spark"))}
        self._types = {key: as_stored(field.type) for key, field in self._fields.items()}
        self.schema = with_spark_note(pa.schema((self._fields[key].name, it) for key, it in self._types.items()), notes)

    def need_the_file(self, layout: Layout, stored: pa.Schema) -> bool:
        """Says whether a file's stored values are not enough for the new types. Text has to keep its spelling."""
        for before in stored:
            own, target = layout.fields.get(key := before.name.casefold()), self._types.get(key)
            if own is None or target == before.type or (is_number(target) and is_number(before.type)):
                continue
            if own.type != pa.null() or target == pa.string():
                return True
        return False

    def of_reading(self, name: str, reading: Reading) -> Iterator[pa.RecordBatch]:
        for arrays in reading.groups({key for key, kind in self._types.items() if kind == pa.string()}):
            yield self.fitted(name, reading.layout, arrays)

    def fitted(self, name: str, layout: Layout, arrays: Mapping[str, pa.Array]) -> pa.RecordBatch:
        """The arrays are values of the named file, as it was read now or as they were stored."""
        count, fitted = len(next(iter(arrays.values()))), []
        for key, target in self._types.items():
            if (own := layout.fields.get(key)) is None:
                fitted.append(pa.nulls(count, target))
                continue
            values = arrays[key]
            if key in self._nulls and values.type == pa.string():
                values = self._nulls[key].with_nulls(values)
            if values.type != target:
                convention = _note(own, b"convention") or getattr(self._answers, option_for(target)) or ""
                with _fitting(name, own.name, target):
                    # A whole number that was stored as a double goes back first, or its text would be 7.0.
                    values = cast(cast(values, own.type, convention), target, convention)
            fitted.append(values)
        return pa.record_batch(fitted, self.schema)


def _note(field: pa.Field, key: bytes) -> str:
    return (field.metadata or {}).get(key, b"").decode()


def _joined(earlier: pa.Field, field: pa.Field, file: str) -> pa.Field:
    if earlier.type == pa.null():
        return field.with_name(earlier.name)
    try:
        if field.type != pa.null() and _note(earlier, b"spark") != _note(field, b"spark"):
            raise Refused(f"{file}: The column {field.name} has another interval or collation than before. {ADVICE}")
        return earlier.with_type(joined(earlier.type, field.type))
    except ValueError:
        here, there = (spark_name(as_stored(each.type)) for each in (field, earlier))
        raise Refused(f"{file}: The column {field.name} is {here}, but {there} in other files. {ADVICE}") from None


@contextmanager
def _fitting(file: str, column: str, target: pa.DataType) -> Iterator[None]:
    try:
        yield
    except (ValueError, pa.ArrowException):
        raise Refused(
            f"{file}: The column {column} has a value that does not fit {spark_name(target)}, "
            f"which is its type in the sync. {ADVICE}"
        ) from None
