"""JSON records become a table. Lists and objects keep their structure, and values of mixed kinds become text."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from common.errors import Refused
from file_readers.cells import Cells, Column, write_rows
from file_readers.json_values import DECODER, Number, read_values, to_text
from file_readers.names import unique_names
from file_readers.numbers import holds
from file_readers.options import MAX_NESTING, Empty, Question, ReadOptions, check_width, quoted
from file_readers.text import read_lines

# An object with more keys than this uses them as data, and is kept as JSON text.
MAX_FIELDS = 1000
LAYOUTS = {"columns": "Each key is a column", "index": "Each key is a row", "one": "The object is one row"}


def read_json(file: Path, is_lines: bool, options: ReadOptions, scratch: Path, shapes: dict[str, "Shape"]) -> Cells:
    """`shapes` gathers the fields, which all the parts of a table share."""
    wrapped, notes = (None, []) if is_lines else _unwrap(file, options)

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        for line, value in wrapped or read_values(file, options.encoding, is_lines=is_lines):
            if isinstance(value, list) and not all(isinstance(item, dict) for item in value):
                value = {f"column_{position}": item for position, item in enumerate(value, 1)}
            for record in value if isinstance(value, list) else [value]:
                yield line, record if isinstance(record, dict) else {"value": record}

    for _, record in records():
        for key, value in record.items():
            (shapes.get(key) or shapes.setdefault(key, Shape())).add(value, 1)
        check_width(len(shapes))
    if not shapes:
        raise Empty("The file is empty: it has no record with a field.")
    rows = ((line, [to_text(record.get(key)) for key in shapes]) for line, record in records())
    try:
        names = pa.array(unique_names(shapes)).to_pylist()
        write_rows(scratch, len(shapes), rows, empty_is_null=False)
    except UnicodeEncodeError as error:
        raise Refused(f"{quoted(error.object)} holds half of a Unicode surrogate pair.") from None
    columns = [shape.column(names[position], position) for position, shape in enumerate(shapes.values())]
    return Cells(scratch, columns, notes, "record" if wrapped else "line")


def _unwrap(file: Path, options: ReadOptions) -> tuple[list[tuple[int, Any]] | None, list[str]]:
    """Returns the records of a file such as {"count": 2, "data": [{…}, {…}]}."""
    if not next(filter(None, map(str.strip, read_lines(file, options.encoding))), "").startswith("{"):
        return None, []
    (_, whole), *more = islice(read_values(file, options.encoding, is_lines=True), 2)
    tables = {} if more else dict(_tables(whole))
    if not tables or options.records == "one":
        return None, []
    place = options.records or next(iter(tables))
    if place not in tables or (not options.records and (len(tables) > 1 or place in LAYOUTS)):
        choices = {name: LAYOUTS.get(name, f"The records under {quoted(name)}") for name in [*tables, "one"]}
        raise Question("Where in the JSON object are the rows?", "records", choices)
    notes = [] if place in {*LAYOUTS, "split"} else [f"Read the records under {quoted(place)}, and nothing else."]
    return list(enumerate(tables[place], 1)), notes


def _tables(whole: dict[str, Any]) -> Iterator[tuple[str, Iterable[Any]]]:
    """Yields each way to find rows in an object: its lists of records, or else the layouts of pandas' to_json()."""
    kinds, names, rows = set(map(type, whole.values())), whole.get("columns"), whole.get("data")
    if isinstance(names, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        names = unique_names([*map(str, names), *[""] * (max(map(len, rows), default=0) - len(names))])
        yield "split", _indexed((dict(zip(names, row, strict=False)) for row in rows), whole.get("index"))
    elif lists := list(_lists(whole)):
        yield from (found for found in lists if found[0] != "schema.fields")
    elif kinds == {dict}:
        keys = list(dict.fromkeys(key for values in whole.values() for key in values))
        yield "columns", _indexed(({name: whole[name].get(key) for name in whole} for key in keys), keys)
        yield "index", _indexed(whole.values(), list(whole))
    elif kinds == {list} and len(set(map(len, whole.values()))) == 1:
        yield "columns", (dict(zip(whole, row, strict=True)) for row in zip(*whole.values(), strict=True))


def _lists(whole: dict[str, Any], above: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, value in whole.items():
        if isinstance(value, dict) and above.count(".") < MAX_NESTING:
            yield from _lists(value, f"{above}{key}.")
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            yield above + key, value


def _indexed(records: Iterable[dict[str, Any]], index: Any) -> Iterator[dict[str, Any]]:
    """An index is data, unless it counts the rows."""
    labels = index if isinstance(index, list) and index != list(map(str, range(len(index)))) else []
    for at, record in enumerate(records):
        yield {"_index" if "index" in record else "index": labels[at], **record} if at < len(labels) else record


class Shape:
    """A shape holds all that was seen at one place in the records."""

    def __init__(self) -> None:
        self.kinds: set[type] = set()
        self.children: dict[str, Shape] = {}
        self.fits_bigint = self.fits_double = True

    def add(self, value: Any, depth: int) -> None:
        if value is None:
            return
        if depth > MAX_NESTING:
            raise Refused(f"A value nests more than {MAX_NESTING} deep.")
        self.kinds.add(type(value))
        if isinstance(value, dict | list):
            for key, item in value.items() if isinstance(value, dict) else (("", item) for item in value):
                key = key if len(self.children) <= MAX_FIELDS else ""
                (self.children.get(key) or self.children.setdefault(key, Shape())).add(item, depth + 1)
        elif isinstance(value, Number) and depth > 1:
            is_whole = value.removeprefix("-").isdigit()
            self.fits_bigint &= is_whole and len(value) <= 20 and -(2**63) <= int(value) < 2**63
            is_long = len(value) > 15 or "e" in value.lower()
            self.fits_double &= not is_long or (len(value) < 20 + 8 * (not is_whole) and holds(float(value), value))

    def column(self, name: str, position: int) -> Column:
        if pa.types.is_nested(self.settle()):
            return Column(name, position, is_typed=True, decode=self._read)
        return Column(name, position, is_text=self.kinds not in ({Number}, {bool}), is_number=self.kinds == {Number})

    def settle(self) -> pa.DataType:
        """Returns the type of what was seen so far."""
        self.type = pa.bool_() if self.kinds == {bool} else pa.string()
        if self.kinds == {list}:
            self.type = pa.list_(self.children.setdefault("", Shape()).settle())
        elif self.kinds == {dict} and 0 < len(self.children) <= MAX_FIELDS:
            kinds = map(Shape.settle, self.children.values())
            self.type = pa.struct(zip(unique_names(self.children), kinds, strict=True))
        elif self.kinds == {Number} and (self.fits_bigint or self.fits_double):
            self.type = pa.int64() if self.fits_bigint else pa.float64()
        return self.type

    def _read(self, text: pa.Array) -> pa.Array:
        slices = (text[start : start + 1000].to_pylist() for start in range(0, max(len(text), 1), 1000))
        values = ([cell and self._conform(DECODER.decode(cell)) for cell in cells] for cells in slices)
        return pa.concat_arrays([pa.array(some, self.type) for some in values])

    def _conform(self, value: Any) -> Any:
        if value is None or pa.types.is_string(self.type):
            return to_text(value)
        if isinstance(value, list):
            return [self.children[""]._conform(item) for item in value]
        if isinstance(value, dict):
            return tuple(child._conform(value.get(key)) for key, child in self.children.items())
        if isinstance(value, Number):
            return int(value) if self.fits_bigint else float(value)
        return value
