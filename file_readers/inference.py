"""Inference decides how each column is read, and tells the user what else it could be."""

import re
from dataclasses import replace
from datetime import date
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from common.errors import Refused
from file_readers.cells import Cells, Converter
from file_readers.column_values import CONVENTIONS, USUAL_MARKS, ColumnValues, option_for
from file_readers.conversions import SHEET_ERRORS, TEXT, TextAs, present, type_label
from file_readers.dates import SHORT_YEAR
from file_readers.options import Notes, Offers, Question, ReadOptions, quoted
from runtime.values.types import INSTANT, is_exact

MAX_STRAYS = 20
# These types are tried if at least half of a column's first values have the look.
LOOKS = {
    r"(?i)^(true|false)$": (pa.bool_(),),
    r"(?i)\d[-/.]\d\d?[-/.]\d|\d[-/ ][a-z]{3,9}[-/ ]\d|[a-z] \d\d?, \d": (pa.date32(), INSTANT),
    r"^([A-Z]{1,3}[ $])?[^\w:]*\d([^\w:]|\d)*([eE][-+]?\d+| [a-zA-Z]{1,4}|[円元])?$": (pa.int64(), pa.float64()),
}
Types = dict[str, pa.DataType]


def infer_types(cells: Cells, options: ReadOptions, targets: Types, former: Types) -> tuple[list[Converter], Notes]:
    """`targets` holds the types that are already settled, and `former` those of the data that is replaced."""
    converters: dict[str, Converter] = {}
    fitting: dict[str, list[TextAs]] = {}
    notes: Notes = {}
    for column in cells.columns:
        values, target = ColumnValues(cells, column, options), targets.get(column.name)
        if column.is_typed and target in (None, values.own_type):
            converters[column.name] = column.own_values
        elif target is not None and pa.types.is_nested(target):
            converters[column.name] = values.require_nested(target)
        else:
            fits = _infer(values, former.get(column.name), notes) if target is None else values.require(target)
            if contradiction := values.contradiction(fits):
                if target is not None:
                    raise Refused(f"{values.name}: {contradiction}.")
                notes[f"{values.name} is text, because {contradiction}."], fits = {}, [TEXT]
            fitting[column.name] = fits
    shown = {fits[0].convention for fits in fitting.values() if len(fits) == 1}
    for values in (ColumnValues(cells, column, options) for column in cells.columns if column.name in fitting):
        name = values.column.name
        converters[name] = _review(values, _settle(values, fitting[name], shown), name in targets, shown, notes)
    return [converters[column.name] for column in cells.columns], notes


def _infer(values: ColumnValues, former: pa.DataType | None, notes: Notes) -> list[TextAs]:
    """Whatever reads a dataset counts on its types, so the former types stay where they fit."""
    fits = values.infer()
    if former not in (None, fits[0].target) and (kept := values.fitting(former)):
        if fits != [TEXT]:
            note = f"{values.name} stays {type_label(former)}, as in the dataset."
            notes[note] = offer(values, fits[0].target)
        return kept
    notes |= _why_text(values) if fits == [TEXT] else {}
    return fits


def _review(values: ColumnValues, fit: TextAs, is_settled: bool, shown: set[str], notes: Notes) -> TextAs:
    """Returns the conversion that fits, or text if different codes could become one number."""
    cells, options = values.cells, values.options
    is_guessed_comma = fit.convention == "comma" and options.decimal != "comma"
    cause = None if values.column.name in options.types else values.twins(fit)
    if cause and is_settled:
        raise values.ask_for(fit.target, f"{values.name}: {cause}.")
    if is_guessed_comma and not is_settled and cells.delimiter == "," and "point" in {*shown, options.decimal}:
        # In such a file, "3,10" is more likely a list.
        cause = "it has commas and the file has decimal points"
    if cause:
        notes[f"{values.name} is text, because {cause}."] = offer(values, fit.target)
        return TEXT
    is_guessed_double = fit.target == pa.float64() and not is_settled and not values.is_spelled_by_us
    if is_guessed_double and (cell := values.first(r"^\d+[.,][1-9]0$")) and values.first(r"^\d+[.,]\d$"):
        # Beside 3.9, 3.10 may be the next version.
        notes[f"{values.name} is double, so {quoted(cell)} becomes {fit.show(cell)}."] = offer(values, pa.string())
    if pa.types.is_temporal(fit.target):
        notes |= _on_short_years(values, fit)
    if fit.target != pa.string():
        found = (chunk.filter(pc.is_in(chunk, pa.array(SHEET_ERRORS))) for chunk in values)
        if errors := {error for chunk in found for error in chunk.to_pylist()}:
            notes[f"{values.name} has error cells, read as null: {', '.join(sorted(errors))}."] = {}
    return fit


def _settle(values: ColumnValues, fits: list[TextAs], shown: set[str]) -> TextAs:
    """Where both conventions fit, the user's word decides, or else what the file's other columns show."""
    cells, option = values.cells, option_for(fits[0].target)
    chosen = getattr(values.options, option)
    # A sheet's real number 1.234 must not pass for 1234 because the text beside it has decimal commas.
    is_mixed = cells.mixes_numbers_and_text and fits[0].convention == "comma" != chosen
    if is_mixed and (cell := values.first(r"^-?\d+\.\d+$")):
        choices = {"comma": CONVENTIONS[option]["comma"]}
        raise Question(f"{values.point_at(cell)} stands among decimal commas.", option, choices)
    if len(fits) == 1 and not chosen and is_exact(fits[0].target):
        # Even if only 2500 fits the type, the cell may mean 2.5 when other columns have decimal points.
        rivals = shown & {*CONVENTIONS[option]} - {fits[0].convention}
        fits = [*fits, *filter(values.fits, (TextAs(pa.float64(), mark) for mark in rivals))]
    if len(fits) == 1 or not (example := values.first_difference(*fits)):
        return fits[0]
    by_convention = {fit.convention: fit for fit in fits}
    if chosen:
        return by_convention[chosen]
    evidence = shown & set(by_convention)
    if option == "decimal" and cells.delimiter in (None, ",") and "," not in example:
        evidence.add("point")
    if option == "decimal" and evidence and cells.delimiter in USUAL_MARKS:
        # Another column's 10.30 may be a time, and its "3,10" a list, so the evidence must agree with the separator.
        evidence.add(USUAL_MARKS[cells.delimiter])
    if len(evidence) == 1 and not (cells.mixes_numbers_and_text and evidence == {"comma"}):
        return by_convention[evidence.pop()]
    meanings = " or ".join(fit.show(example) for fit in fits)
    raise Question(f"{values.point_at(example)} is ambiguous. It could be {meanings}.", option, CONVENTIONS[option])


def offer(values: ColumnValues, target: pa.DataType) -> Offers:
    name, kind = values.column.name, type_label(target)
    return {f"Read as {kind}": {"types": {name: kind}}} if values.fitting(target, is_chosen=True) else {}


def _why_text(values: ColumnValues) -> Notes:
    """Names the cell or symbol that keeps a column from having another type."""
    name, chunks = values.column.name, values.cells.chunks(values.column)
    top = next(filter(None, (present(chunk).drop_null()[:100].to_pylist() for chunk in chunks)), list[str]())
    looks = (kinds for look, kinds in LOOKS.items() if 2 * sum(bool(re.search(look, cell)) for cell in top) >= len(top))
    if not top or not (targets := next(looks, ())):
        return {}
    tried = [reading for target in targets for reading in values.candidates(target, is_chosen=True)]
    found = {reading: [cell for _, cell in islice(values.misfits(reading), MAX_STRAYS + 1)] for reading in tried}
    best = min(found, key=lambda reading: len(found[reading]))
    strays = list(dict.fromkeys(cell.strip() for cell in found[best]))
    cause = strays[0] if strays else next(values.misfits(replace(best, is_chosen=False)), (0, top[0]))[1]
    note, kind = f"{values.name} is text, because {values.cite(cause)}.", type_label(best.target)
    if len(found[best]) > MAX_STRAYS or set(top) <= set(strays):
        return {note: {}} if any(map(str.isalpha, cause)) else {}
    if not strays:
        return {note: {f"Read as {kind}: {quoted(cause)} becomes {best.show(cause)}": {"types": {name: kind}}}}
    label = f"Read as {kind}, with {', '.join(map(quoted, strays))} as null"
    offers: Offers = {label: {"types": {name: kind}, "nulls": {name: [*values.column.nulls, *strays]}}}
    if not values.column.is_text and present(next(values.cells.chunks(values.column))[:1])[0].as_py() == cause:
        offers["Skip the row under the header"] = {"header_rows": (values.options.header_rows or 1) + 1}
    return {note: offers}


def _on_short_years(values: ColumnValues, fit: TextAs) -> Notes:
    """Unless the user names a century, two-digit years must fall in the last fifty years."""
    today, start = date.today().year, fit.century_start
    centuries = {str(year): f"Years {year} to {year + 99}" for year in sorted({1900, today - 99, start, 2000})}
    for short in () if values.options.century_start else values.matching(SHORT_YEAR):
        for cell in short.filter(pc.greater(pc.year(fit(short)), today))[:1].to_pylist():
            meanings = f"{replace(fit, century_start=start - 100).show(cell)} or {fit.show(cell)}"
            message = f"{values.point_at(cell)} has no century. It could be {meanings}."
            raise Question(message, "century_start", centuries)
    if not (cell := values.first(SHORT_YEAR)):
        return {}
    offers: Offers = {} if values.options.century_start else {centuries["1900"]: {"century_start": 1900}}
    if fit.convention != "ymd" and values.fits(replace(fit, convention="ymd")):
        offers["Year first"] = {"date_order": "ymd"}
    return {f"{values.name} has two-digit years: {quoted(cell)} is read as {fit.show(cell)}.": offers}
