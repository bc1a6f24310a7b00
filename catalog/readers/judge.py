"""Decides how each column is read."""

import pyarrow as pa

from catalog.errors import Refused
from catalog.readers.cells import Cells, Column, Reading
from catalog.readers.column_values import CONVENTIONS, ColumnValues, option_for
from catalog.readers.options import Question, ReadOptions, quoted
from catalog.readers.readings import TextAs

USUAL_MARKS = {",": "point", ";": "comma"}


def judge(cells: Cells, options: ReadOptions, targets: dict[str, pa.DataType]) -> tuple[list[Reading], list[str]]:
    """A reading for each column, and notes for the user. `targets` holds the types that are already settled."""
    readings: dict[str, Reading] = {}
    undecided: list[tuple[Column, list[TextAs], str]] = []
    shown: set[str] = set()
    notes = []
    guessed_commas: list[str] = []
    for column in cells.columns:
        values, target = ColumnValues(cells, column), targets.get(column.name)
        if column.is_typed and target in (None, values.own_type()):
            readings[column.name] = column.own_values
            continue
        if target is not None and pa.types.is_nested(target):
            readings[column.name] = values.require_nested(target)
            continue
        fits = values.infer() if target is None else values.require(target, is_chosen=column.name in options.types)
        is_guess_in_sheet = target is None and cells.mixes_numbers_and_text
        if contradiction := _contradiction(values, fits, options) or (is_guess_in_sheet and values.twins(fits[0])):
            if target is not None:
                raise Refused(f"Column {quoted(column.name)}: {contradiction}.")
            readings[column.name] = TextAs(pa.string())
            notes.append(f"Column {quoted(column.name)} is text, because {contradiction}.")
            continue
        readings[column.name] = fits[0]
        if len(fits) > 1 and (example := values.first_difference(*fits)):
            undecided.append((column, fits, example))
        elif len(fits) == 1 and fits[0].convention:
            if fits[0].convention == "comma" and cells.mixes_numbers_and_text and options.decimal != "comma":
                values.check_no_points()
            if fits[0].convention == "comma" and target is None and options.decimal != "comma":
                guessed_commas.append(column.name)
            shown.add(fits[0].convention)
        notes += values.notes(fits[0].target) if target or fits[0].target != pa.string() else values.why_text()
    if cells.delimiter == "," and ("point" in shown or options.decimal == "point"):
        # Here "3,10" is likelier a list, which as a number would become the same as "3,1".
        for name in guessed_commas:
            readings[name] = TextAs(pa.string())
            notes.append(f"Column {quoted(name)} is text, because it has commas and the file has decimal points.")
    for column, fits, example in undecided:
        readings[column.name] = _settle(cells, column, fits, example, options, shown)
    return [readings[column.name] for column in cells.columns], notes


def _contradiction(values: ColumnValues, fits: list[TextAs], options: ReadOptions) -> str | None:
    """One odd row must not overrule the user's word."""
    chosen = getattr(options, option_for(fits[0].target))
    is_overruled = chosen and len(fits) == 1 and fits[0].convention not in ("", chosen)
    return values.contradiction(fits[0], chosen) if is_overruled else None


def _settle(
    cells: Cells, column: Column, fits: list[TextAs], example: str, options: ReadOptions, shown: set[str]
) -> TextAs:
    """Both conventions fit this column. The user's word decides, or else what the file's other columns show."""
    option = option_for(fits[0].target)
    by_convention = {fit.convention: fit for fit in fits}
    if chosen := getattr(options, option):
        return by_convention[chosen]
    evidence = shown & set(by_convention)
    if option == "decimal" and cells.delimiter in (None, ",") and "," not in example:
        evidence.add("point")
    if option == "decimal" and evidence and cells.delimiter in USUAL_MARKS:
        # Another column's 10.30 may be a time, and its "3,10" a list, so it must agree with the separator.
        evidence.add(USUAL_MARKS[cells.delimiter])
    if len(evidence) == 1 and not (cells.mixes_numbers_and_text and evidence == {"comma"}):
        return by_convention[evidence.pop()]
    meanings = " or ".join(str(fit(pa.array([example]))[0]) for fit in fits)
    place = cells.locate(column, example)
    message = f"Column {quoted(column.name)}, {place}: {quoted(example)} is ambiguous. It could be {meanings}."
    raise Question(message, option, CONVENTIONS[option])
