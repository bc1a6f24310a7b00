"""A type fits a column only if all of the column's values fit it."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import cached_property
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from common.errors import Refused
from file_readers import numbers
from file_readers.cells import Cells, Column, Converter
from file_readers.conversions import ANY_DECIMAL, TEXT, TYPES, TextAs, present, type_label
from file_readers.options import Question, ReadOptions, quoted
from runtime.values.types import INSTANT, is_number
from table_queries.query import MEMORY_MB, feeding

CONVENTIONS = {
    "decimal": {"point": "Decimal point: 1,234.5", "comma": "Decimal comma: 1.234,5"},
    "date_order": {"dmy": "Day first: 31/12/2024", "mdy": "Month first: 12/31/2024"},
}
USUAL_MARKS = {",": "point", ";": "comma"}
# These patterns match values that either convention can read.
TWO_WAYS = {"decimal": r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$", "date_order": r"^\D*((0?[1-9]|1[0-2])[./-]){2}"}
TWINS = """SELECT spelling, lag(spelling) OVER (PARTITION BY number ORDER BY spelling) AS other FROM feed
QUALIFY spelling <> other ORDER BY ALL LIMIT 1"""


def option_for(target: pa.DataType) -> str:
    return "date_order" if pa.types.is_temporal(target) else "decimal"


class ColumnValues:
    """This class yields one column's distinct values, a chunk at a time."""

    def __init__(self, cells: Cells, column: Column, options: ReadOptions) -> None:
        self.cells, self.column, self.options = cells, column, options
        self.name, self.stored = f"Column {quoted(column.name)}", cells.stored_type(column)
        self.own_type = column.own_values(pa.array([], self.stored)).type
        self.is_spelled_by_us = column.is_number or (column.is_typed and self.own_type != pa.string())

    @cached_property
    def _first(self) -> list[pa.Array]:
        """Returns two chunks at most, which is the whole of most columns."""
        return list(islice(self._scan(), 2))

    def _scan(self) -> Iterator[pa.Array]:
        return (chunk.cast(pa.string()).unique().drop_null() for chunk in self.cells.chunks(self.column))

    def __iter__(self) -> Iterator[pa.Array]:
        yield from self._first
        if len(self._first) > 1:
            yield from islice(self._scan(), 2, None)

    def matching(self, pattern: str) -> Iterator[pa.Array]:
        return filter(len, (chunk.filter(pc.match_substring_regex(present(chunk), pattern)) for chunk in self))

    def first(self, pattern: str) -> str | None:
        return next((chunk[0].as_py() for chunk in self.matching(pattern)), None)

    def cite(self, value: str) -> str:
        return f"{self.cells.locate(self.column, value)} has {quoted(value)}"

    def point_at(self, value: str) -> str:
        return f"{self.name}, {self.cells.locate(self.column, value)}: {quoted(value)}"

    def infer(self) -> list[TextAs]:
        if not self.first(r"\d"):
            fits = [] if self.column.is_text else self.fitting(pa.bool_())
            return fits if fits and self.first(".") else [TEXT]
        fits = [] if self.column.is_text else list(filter(None, map(self._as_number, self._conventions("decimal"))))
        return fits or self.fitting(INSTANT if self.first(":") else pa.date32()) or [TEXT]

    def require(self, target: pa.DataType) -> list[TextAs]:
        is_chosen = self.column.name in self.options.types
        if fits := self.fitting(target, is_chosen):
            return fits
        if not self.candidates(target, is_chosen):
            raise Refused(f"{self.name} can't be read as {type_label(target)}: its structure differs.")
        # The convention that gets furthest is the one that the file means.
        _, value = max(next(self.misfits(converter)) for converter in self.candidates(target, is_chosen))
        message = f"{self.point_at(value)} does not fit the type {type_label(target)}."
        raise self.ask_for(target, message) if self.fitting(target, is_chosen=True) else Refused(message)

    def ask_for(self, target: pa.DataType, message: str) -> Question:
        return Question(message, "type", {f"{self.column.name}={type_label(target)}": "Convert it all the same"})

    def require_nested(self, target: pa.DataType) -> Converter:
        """An append's lists and structs may leave out fields, or hold narrower numbers, but must lose nothing."""

        def converter(cells: pa.Array) -> pa.Array:
            values = self.column.own_values(cells)
            if values.null_count == len(values):
                return pa.nulls(len(values), target)
            widened = values.cast(target)
            if not widened.cast(values.type).equals(values):
                raise ValueError
            return widened

        if not all(_fits(converter, chunk) for chunk in self.cells.chunks(self.column)):
            raise Refused(f"{self.name} does not fit the dataset's type, {type_label(target)}.")
        return converter

    def first_difference(self, one: TextAs, other: TextAs) -> str | None:
        """Returns a value that the two conversions read differently, preferring one with a comma."""
        for marked in chain(self.matching(","), self.matching(r"[./]|^\D*\d\d?-")):
            differing = marked.filter(pc.not_equal(one(marked).cast(pa.string()), other(marked).cast(pa.string())))
            if len(differing):
                return str(differing[0])
        return None

    def contradiction(self, fits: list[TextAs]) -> str | None:
        """Says if only a convention that the user ruled out fits. Most values don't show it, and would be misread."""
        fit, option = fits[0], option_for(fits[0].target)
        chosen = getattr(self.options, option)
        if not chosen or len(fits) > 1 or fit.convention in ("", chosen) or len(self._conventions(option)) == 1:
            return None
        doubtful, marked = (sum(map(len, self.matching(form))) for form in (TWO_WAYS[option], r"\d[.,/-]\d"))
        if 2 * doubtful <= marked or (self.cells.mixes_numbers_and_text and fit.convention == "point"):
            return None
        _, value = next(self.misfits(replace(fit, convention=chosen)))
        return f"{self.cite(value)}, which does not fit “{CONVENTIONS[option][chosen]}”"

    def twins(self, fit: TextAs) -> str | None:
        """Finds two spellings of one number, such as 1.1 and 1.10, which may be different codes."""
        is_plain = (numbers.all_match(present(chunk), numbers.PLAINEST) for chunk in self)
        if not is_number(fit.target) or self.is_spelled_by_us or all(is_plain):
            return None
        if len(self._first) == 1 and len(fit(only := present(self._first[0]).unique()).unique()) == len(only):
            return None
        schema = pa.schema({"spelling": pa.string(), "number": pa.string()})
        batches = (pa.record_batch([present(chunk), fit(chunk).cast(pa.string())], schema) for chunk in self)
        with feeding(schema, batches, MEMORY_MB) as connection:
            for one, other in connection.sql(TWINS).fetchall():
                return f"{self.cite(one)}, which would become the same as {quoted(other)}"
        return None

    def _as_number(self, mark: str) -> TextAs | None:
        try:
            plain = (numbers.plain(present(chunk), mark, keep_codes=True) for chunk in self)
            is_whole = all(numbers.all_match(texts, numbers.WHOLE) for texts in plain)
        except ValueError:
            return None
        targets = [pa.int64() if is_whole else pa.float64(), ANY_DECIMAL]
        return next(filter(self.fits, (self._sized(TextAs(target, mark)) for target in targets)), None)

    def _sized(self, converter: TextAs) -> TextAs:
        if converter.target != ANY_DECIMAL:
            return converter
        scale = max((numbers.scale_of(present(chunk), converter.convention) for chunk in self), default=0)
        return replace(converter, target=pa.decimal128(numbers.MAX_PRECISION, min(scale, numbers.MAX_PRECISION)))

    def _conventions(self, option: str) -> list[str]:
        usual = list(CONVENTIONS[option])[: 1 if self.is_spelled_by_us else None]
        return ["ymd"] if getattr(self.options, option) == "ymd" else usual

    def candidates(self, target: pa.DataType, is_chosen: bool) -> list[TextAs]:
        is_known = target in TYPES.values() or pa.types.is_decimal(target)
        if not is_known or pa.types.is_nested(self.stored) or self.stored == pa.binary():
            return []
        conventions = [""] if target in (pa.bool_(), pa.string()) else self._conventions(option_for(target))
        usual = self.options.decimal or USUAL_MARKS.get(self.cells.delimiter or "", "point")
        # Asking for a whole number does not make the point in 1.234 a mark of thousands.
        is_doubtful = pa.types.is_integer(target) and usual in conventions and self.first("[.,]")
        conventions = [usual] if is_doubtful and self.fits(TextAs(pa.float64(), usual, is_chosen)) else conventions
        start = self.options.century_start or date.today().year - 49
        return [self._sized(TextAs(target, convention, is_chosen, start)) for convention in conventions]

    def fitting(self, target: pa.DataType, is_chosen: bool = False) -> list[TextAs]:
        return list(filter(self.fits, self.candidates(target, is_chosen)))

    def fits(self, converter: Converter) -> bool:
        return all(_fits(converter, chunk) for chunk in self)

    def misfits(self, converter: Converter) -> Iterator[tuple[tuple[int, int], str]]:
        """Yields each value that does not fit, after its place in the order."""
        return (((at, row), str(chunk[row])) for at, chunk in enumerate(self) for row in _misfits(converter, chunk, 0))


def _misfits(converter: Converter, values: pa.Array, start: int) -> Iterator[int]:
    if not _fits(converter, values):
        half = len(values) // 2
        halves = chain(_misfits(converter, values[:half], start), _misfits(converter, values[half:], start + half))
        yield from halves if half else [start]


def _fits(converter: Converter, values: pa.Array) -> bool:
    try:
        converter(values)
    except (ValueError, pa.ArrowException):
        return False
    return True
