"""Which types fit a column, judged on all of its values."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from catalog.errors import Refused
from catalog.readers import dates, numbers
from catalog.readers.cells import Cells, Column, Reading
from catalog.readers.options import Question, quoted
from catalog.readers.readings import ANY_DECIMAL, SHEET_ERRORS, TextAs, present, type_label
from catalog.tables.types import INSTANT

MAX_STRAY_WORDS = 5
CONVENTIONS = {
    "decimal": {"point": "Decimal point: 1,234.5", "comma": "Decimal comma: 1.234,5"},
    "date_order": {"dmy": "Day first: 31/12/2024", "mdy": "Month first: 12/31/2024"},
}

# Values that either convention can read.
TWO_WAYS = {"decimal": r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$", "date_order": r"^\D*((0?[1-9]|1[0-2])[./-]){2}"}


def option_for(target: pa.DataType) -> str:
    return "date_order" if pa.types.is_temporal(target) else "decimal"


class ColumnValues:
    """One column's distinct values, a chunk at a time."""

    def __init__(self, cells: Cells, column: Column) -> None:
        self.cells, self.column = cells, column

    @cached_property
    def _first(self) -> list[pa.Array]:
        """Two chunks at most, which is the whole of most columns."""
        return list(islice(self._scan(), 2))

    def _scan(self) -> Iterator[pa.Array]:
        return (chunk.cast(pa.string()).unique().drop_null() for chunk in self.cells.chunks(self.column))

    def __iter__(self) -> Iterator[pa.Array]:
        yield from self._first
        if len(self._first) > 1:
            yield from islice(self._scan(), 2, None)

    def own_type(self) -> pa.DataType:
        return self.column.own_values(pa.array([], self.cells.stored_type(self.column))).type

    def infer(self) -> list[TextAs]:
        sample = next((value for chunk in self for value in present(chunk).drop_null()[:1].to_pylist()), None)
        if sample is None:
            return [TextAs(pa.string())]
        if not self.column.is_text:
            if sample.lower() in ("true", "false"):
                return self._fitting(pa.bool_()) or [TextAs(pa.string())]
            if not any(numbers.any_match(chunk, r"\d") for chunk in self):
                return [TextAs(pa.string())]
            if fits := [fit for mark in self._conventions("decimal") if (fit := self._as_number(mark))]:
                return fits
        has_clock = any(numbers.any_match(chunk, ":") for chunk in self)
        return self._fitting(INSTANT if has_clock else pa.date32()) or [TextAs(pa.string())]

    def require(self, target: pa.DataType, *, is_chosen: bool) -> list[TextAs]:
        name, stored = quoted(self.column.name), self.cells.stored_type(self.column)
        if pa.types.is_nested(stored) or pa.binary() in (stored, target):
            raise Refused(f"Column {name} can't be read as {type_label(target)}: its structure differs.")
        if target == pa.string():
            return [TextAs(target)]
        if fits := self._fitting(target, is_chosen):
            return fits
        # The convention that gets furthest is the one that the file means.
        _, value = max(self._first_misfit(reading) for reading in self._candidates(target, is_chosen))
        place = self.cells.locate(self.column, value)
        raise Refused(f"Column {name}, {place}: {quoted(value)} does not fit the type {type_label(target)}.")

    def require_nested(self, target: pa.DataType) -> Reading:
        """An append's lists and structs may leave out fields, or hold narrower numbers, but must lose nothing."""

        def reading(cells: pa.Array) -> pa.Array:
            values = self.column.own_values(cells)
            if values.null_count == len(values):
                return pa.nulls(len(values), target)
            widened = values.cast(target)
            if not widened.cast(values.type).equals(values):
                raise ValueError
            return widened

        try:
            for chunk in self.cells.chunks(self.column):
                reading(chunk)
        except (ValueError, pa.ArrowException):
            raise Refused(
                f"Column {quoted(self.column.name)} does not fit the dataset's type, {type_label(target)}."
            ) from None
        return reading

    def first_difference(self, one: TextAs, other: TextAs) -> str | None:
        """A value that the two read differently; one with a comma, if there is one."""
        found = None
        for chunk in self:
            marked = chunk.filter(pc.match_substring_regex(chunk, r"[.,/]|^\D*\d\d?-"))
            if len(marked) and (one.target != other.target or not one(marked).equals(other(marked))):
                differing = marked.filter(pc.not_equal(one(marked).cast(pa.string()), other(marked).cast(pa.string())))
                for value in differing.filter(pc.match_substring(differing, ","))[:1].to_pylist():
                    return str(value)
                found = found or next(iter(differing[:1].to_pylist()), None)
        return found

    def contradiction(self, fit: TextAs, chosen: str) -> str | None:
        """Only the other convention fits the column, but most values don't show it, and would be misread."""
        option = option_for(fit.target)
        is_ours = self._conventions(option) == [fit.convention]
        if is_ours or (self.cells.mixes_numbers_and_text and fit.convention == "point"):
            return None
        doubtful = marked = 0
        for chunk in self:
            doubtful += len(chunk.filter(pc.match_substring_regex(chunk, TWO_WAYS[option])))
            marked += len(chunk.filter(pc.match_substring_regex(chunk, r"\d[.,/-]\d")))
        if 2 * doubtful <= marked:
            return None
        _, value = self._first_misfit(replace(fit, convention=chosen))
        place = self.cells.locate(self.column, value)
        return f"{place} has {quoted(value)}, which does not fit “{CONVENTIONS[option][chosen]}”"

    def twins(self, fit: TextAs) -> str | None:
        """A sheet's real numbers have no zeros at their end, so 1.10 beside 1.1 was typed as text, and is a code."""
        for chunk in self if pa.types.is_floating(fit.target) else ():
            padded = chunk.filter(pc.match_substring_regex(chunk, r"^\d+\.\d*[1-9]0+$"))
            for value in padded.filter(pc.is_in(pc.utf8_rtrim(padded, "0"), chunk))[:1].to_pylist():
                place = self.cells.locate(self.column, value)
                return f"{place} has {quoted(value)}, which would become the same as {quoted(value.rstrip('0'))}"
        return None

    def check_no_points(self) -> None:
        """A sheet's real number 1.234 must not pass for 1234 because the text beside it has decimal commas."""
        for chunk in self:
            for value in chunk.filter(pc.match_substring_regex(chunk, r"^-?\d+\.\d+$"))[:1].to_pylist():
                place = f"Column {quoted(self.column.name)}, {self.cells.locate(self.column, value)}"
                raise Question(
                    f"{place}: {quoted(value)} stands among decimal commas.",
                    "decimal",
                    {"comma": CONVENTIONS["decimal"]["comma"]},
                )

    def notes(self, target: pa.DataType) -> list[str]:
        name, notes = quoted(self.column.name), []
        if pa.types.is_temporal(target) and any(numbers.any_match(chunk, dates.SHORT_YEAR) for chunk in self):
            notes.append(f"Column {name} has two-digit years, read as 1969 to 2068.")
        if target != pa.string() and self.cells.mixes_numbers_and_text:
            errors = {
                error for chunk in self for error in chunk.filter(pc.is_in(chunk, pa.array(SHEET_ERRORS))).to_pylist()
            }
            if errors:
                notes.append(f"Column {name} has error cells, read as null: {', '.join(sorted(errors))}.")
        return notes

    def why_text(self) -> list[str]:
        """Names the word that keeps a column of numbers from being one."""
        if self.column.is_text:
            return []
        count, words = 0, list[str]()
        for chunk in self:
            chunk = chunk.filter(present(chunk).is_valid())
            is_word = pc.invert(pc.match_substring_regex(chunk, r"^\s*-?(0|[1-9][\d.,]*|0[.,]\d+)\s*$"))
            count, words = count + len(chunk), words + chunk.filter(is_word)[: MAX_STRAY_WORDS + 1].to_pylist()
            if len(words) > MAX_STRAY_WORDS:
                return []
        if not 0 < len(words) * 3 <= count or not any(letter.isalpha() for letter in words[0]):
            return []
        place = self.cells.locate(self.column, words[0])
        return [f"Column {quoted(self.column.name)} is text, because {place} has {quoted(words[0])}."]

    def _as_number(self, mark: str) -> TextAs | None:
        is_whole, fits_bigint = True, True
        try:
            for plain in self._plain(mark, keep_codes=True):
                is_whole = is_whole and numbers.all_match(plain, numbers.WHOLE)
                fits_bigint = fits_bigint and is_whole and _fits(lambda text: text.cast(pa.int64()), plain)
        except ValueError:
            return None
        if fits_bigint:
            return TextAs(pa.int64(), mark)
        targets = [ANY_DECIMAL] if is_whole else [pa.float64(), ANY_DECIMAL]
        return next(filter(self._fits, (self._sized(TextAs(target, mark)) for target in targets)), None)

    def _plain(self, mark: str, *, keep_codes: bool) -> Iterator[pa.Array]:
        return (numbers.plain(present(chunk), mark, keep_codes=keep_codes) for chunk in self)

    def _sized(self, reading: TextAs) -> TextAs:
        if reading.target != ANY_DECIMAL:
            return reading
        mark = numbers.MARKS[reading.convention][0]
        scale = max((numbers.scale_of(present(chunk), mark) for chunk in self), default=0)
        return replace(reading, target=pa.decimal128(numbers.MAX_PRECISION, min(scale, numbers.MAX_PRECISION)))

    def _conventions(self, option: str) -> list[str]:
        is_spelled_by_us = self.column.is_number or (self.column.is_typed and self.own_type() != pa.string())
        return list(CONVENTIONS[option])[: 1 if is_spelled_by_us else None]

    def _candidates(self, target: pa.DataType, is_chosen: bool) -> list[TextAs]:
        conventions = [""] if target == pa.bool_() else self._conventions(option_for(target))
        return [self._sized(TextAs(target, convention, is_chosen)) for convention in conventions]

    def _fitting(self, target: pa.DataType, is_chosen: bool = False) -> list[TextAs]:
        return list(filter(self._fits, self._candidates(target, is_chosen)))

    def _fits(self, reading: Reading) -> bool:
        return all(_fits(reading, chunk) for chunk in self)

    def _first_misfit(self, reading: Reading) -> tuple[tuple[int, int], str]:
        number, chunk = next((number, chunk) for number, chunk in enumerate(self) if not _fits(reading, chunk))
        low, high = 0, len(chunk)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if _fits(reading, chunk[low:middle]) else (low, middle)
        return (number, low), chunk[low].as_py()


def _fits(reading: Reading, values: pa.Array) -> bool:
    try:
        reading(values)
    except ValueError:
        return False
    return True
