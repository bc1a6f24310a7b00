"""JSON records as a table. Lists and objects keep their structure; what mixes kinds becomes text."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from catalog.errors import Refused
from catalog.readers.cells import Cells, Column, write_rows
from catalog.readers.json_values import DECODER, Number, read_values, to_text
from catalog.readers.names import unique_names
from catalog.readers.numbers import holds
from catalog.readers.options import MAX_NESTING, ReadOptions, check_width, quoted
from catalog.readers.text import read_lines

# An object with more keys than this uses them as data, and is kept as JSON text.
MAX_FIELDS = 1000


def read_json(file: Path, is_lines: bool, options: ReadOptions, scratch: Path) -> Cells:
    wrapped, notes = (None, []) if is_lines else _unwrap(file, options)

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        for line, value in wrapped or read_values(file, options.encoding, is_lines=is_lines):
            yield line, value if isinstance(value, dict) else {"value": value}

    shapes: dict[str, _Shape] = {}
    for _, record in records():
        for key, value in record.items():
            (shapes.get(key) or shapes.setdefault(key, _Shape())).add(value, 1)
        check_width(len(shapes))
    if not shapes:
        raise Refused("The file is empty: it has no record with a field.")
    rows = ((line, [to_text(record.get(key)) for key in shapes]) for line, record in records())
    try:
        names = pa.array(unique_names(shapes)).to_pylist()
        write_rows(scratch, len(shapes), rows, empty_is_null=False)
    except UnicodeEncodeError as error:
        raise Refused(f"{quoted(error.object)} holds half of a Unicode surrogate pair.") from None
    columns = [shape.column(names[position], position) for position, shape in enumerate(shapes.values())]
    return Cells(scratch, columns, notes, "record" if wrapped else "line")


def _unwrap(file: Path, options: ReadOptions) -> tuple[list[tuple[int, Any]] | None, list[str]]:
    """The records of a file such as {"count": 2, "data": [{…}, {…}]}."""
    if not next((line.strip() for line in read_lines(file, options.encoding) if line.strip()), "").startswith("{"):
        return None, []
    (_, whole), *more = islice(read_values(file, options.encoding, is_lines=True), 2)
    lists = [key for key, value in whole.items() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if more or len(lists) != 1:
        return None, []
    others = ", ".join(quoted(key) for key in whole if key != lists[0])
    note = f"Read the records under {quoted(lists[0])}" + (f", and left out {others}." if others else ".")
    return list(enumerate(whole[lists[0]], 1)), [note]


class _Shape:
    """All that was seen at one place in the records."""

    def __init__(self) -> None:
        self.kinds: set[type] = set()
        self.children: dict[str, _Shape] = {}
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
                (self.children.get(key) or self.children.setdefault(key, _Shape())).add(item, depth + 1)
        elif isinstance(value, Number) and depth > 1:
            is_whole = value.removeprefix("-").isdigit()
            self.fits_bigint &= is_whole and len(value) <= 20 and -(2**63) <= int(value) < 2**63
            is_long = len(value) > 15 or "e" in value.lower()
            self.fits_double &= not is_long or (len(value) < 20 + 8 * (not is_whole) and holds(float(value), value))

    def column(self, name: str, position: int) -> Column:
        if pa.types.is_nested(self.type):
            return Column(name, position, is_typed=True, decode=self._read)
        if self.kinds in ({Number}, {bool}, {str}):
            return Column(name, position, is_text=self.kinds == {str}, is_number=self.kinds == {Number})
        return Column(name, position, is_typed=True)

    @cached_property
    def type(self) -> pa.DataType:
        if self.kinds == {list}:
            return pa.list_(self.children.setdefault("", _Shape()).type)
        if self.kinds == {dict} and 0 < len(self.children) <= MAX_FIELDS:
            return pa.struct(zip(unique_names(self.children), (c.type for c in self.children.values()), strict=True))
        if self.kinds == {Number} and (self.fits_bigint or self.fits_double):
            return pa.int64() if self.fits_bigint else pa.float64()
        return pa.bool_() if self.kinds == {bool} else pa.string()

    def _read(self, text: pa.Array) -> pa.Array:
        slices = (text[start : start + 1000].to_pylist() for start in range(0, max(len(text), 1), 1000))
        return pa.concat_arrays(
            [pa.array([cell and self._conform(DECODER.decode(cell)) for cell in cells], self.type) for cells in slices]
        )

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
