"""Content checks need no Spark. Users' names, values and patterns go to PyArrow as arguments, and never into SQL."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from common.errors import Refused
from health.measurements import Data, FailingRows, Measurement, count_of, moment, percent
from health.rules import CheckRule
from runtime.values.rules import among, common_type
from runtime.values.text import cut, to_text
from runtime.values.types import is_moment, is_number
from table_queries import RowFilter, Source
from table_queries.figures import figure, mean_of
from table_queries.filters import matching
from table_queries.paging import CELL_LENGTH
from table_queries.query import attach, fetch, querying, rows_of

SAMPLE_ROWS = 10
SAMPLE_COLUMNS = 20


def row_count(rule: CheckRule, data: Data) -> Measurement:
    return Measurement(f"It has {count_of(data.table.row_count, 'row')}.", data.table.row_count)


def file_count(rule: CheckRule, data: Data) -> Measurement:
    return Measurement(f"It has {count_of(len(data.paths), 'file')}.", len(data.paths))


def primary_key(rule: CheckRule, data: Data) -> Measurement:
    keys = {f"k{at}": data.table.index_of(name) for at, name in enumerate(rule.own_columns)}
    null = " OR ".join(f"{key} IS NULL" for key in keys)
    with querying(data.table, keys) as connection:
        found = connection.execute(
            f"""SELECT min(place), max(place), sum(count(*)) OVER () FROM feed GROUP BY {", ".join(keys)}
                HAVING count(*) > 1 OR {null} ORDER BY 1 LIMIT {SAMPLE_ROWS}"""
        ).fetchall()
    places = list(dict.fromkeys(place for first, last, _ in found for place in (first, last)))
    return _offenders(rule, data.table, found[0][2] if found else 0, places, "a null or repeated key")


def null_percentage(rule: CheckRule, data: Data) -> Measurement:
    table = data.table
    nulls = _each(rule, table, pc.is_null, "a null")
    share = 100 * (nulls.value or 0) / max(table.row_count, 1)
    return Measurement(f"{percent(share)} of the values are null.", share, sample=nulls.sample)


def unique_percentage(rule: CheckRule, data: Data) -> Measurement:
    with querying(data.table, {"v": _column(rule, data.table)}) as connection:
        [(distinct, present)] = connection.execute("SELECT count(DISTINCT v), count(v) FROM feed").fetchall()
    share = 100 * distinct / present if present else 100
    return Measurement(f"{percent(share)} of the values are distinct.", share)


def allowed_values(rule: CheckRule, data: Data) -> Measurement:
    is_allowed = among(data.table.field_of(_column(rule, data.table)), rule.values or ())

    def is_other(array: pa.Array) -> pa.Array:
        return pc.and_not(pc.is_valid(array), is_allowed(array))

    return _each(rule, data.table, is_other, "a value that is not allowed")


def regex(rule: CheckRule, data: Data) -> Measurement:
    pattern = whole_match(rule.pattern or "")

    def differs(array: pa.Array) -> pa.Array:
        return pc.invert(pc.match_substring_regex(to_text(array), pattern))

    return _each(rule, data.table, differs, "a value that does not match")


def whole_match(pattern: str) -> str:
    """PyArrow matches with RE2, in time that no pattern can blow up."""
    anchored = rf"\A(?:{pattern})\z"
    try:
        for form in (pattern, anchored):
            pc.match_substring_regex(pa.array([""]), form)
    except pa.ArrowInvalid as error:
        raise Refused(f"{error}.") from None
    return anchored


def numeric_range(rule: CheckRule, data: Data) -> Measurement:
    return _outside(rule, data.table, _numbers(rule, data.table))


def date_range(rule: CheckRule, data: Data) -> Measurement:
    return _outside(rule, data.table, _moments(rule, data.table))


def mean(rule: CheckRule, data: Data) -> Measurement:
    table, column = data.table, _numbers(rule, data.table)
    if (unfit := _not_finite(rule, table, "mean")).failed:
        return unfit
    present = (array.drop_null() for _, [array] in table.scan([column]))
    return _statistic(rule, table, "mean", mean_of((values, pa.repeat(1, len(values))) for values in present))


def median(rule: CheckRule, data: Data) -> Measurement:
    """NaN is the largest number, as in Spark."""
    with querying(data.table, {"v": _numbers(rule, data.table)}) as connection:
        # DuckDB's own median must hold every value in memory. A sort can go to disk.
        middle = fetch(
            connection,
            """SELECT v FROM (
                SELECT v, n, sum(n) OVER (ORDER BY v) AS upto, sum(n) OVER () AS total
                FROM (SELECT v, count(*) AS n FROM feed WHERE v IS NOT NULL GROUP BY v)
            ) WHERE 2 * upto >= total AND 2 * (upto - n) <= total""",
        )["v"]
    if pc.is_finite(middle).false_count:
        return _not_finite(rule, data.table, "median")
    return _statistic(rule, data.table, "median", mean_of([(middle, pa.repeat(1, len(middle)))]))


def freshness(rule: CheckRule, data: Data) -> Measurement:
    with querying(data.table, {"v": _moments(rule, data.table)}) as connection:
        [text] = to_text(fetch(connection, "SELECT max(v) FROM feed")[0]).to_pylist()
    if text is None:
        raise Refused(f"{rule.column} holds no dates.")
    # Python has no year before 1 or after 9999.
    newest = datetime.min if text.startswith(("-", "0000")) else datetime.max
    with suppress(ValueError):
        newest = datetime.fromisoformat(text)
        text = moment(newest.replace(tzinfo=UTC))
    return Measurement(f"The newest value is {text}.", since=newest.replace(tzinfo=UTC))


def relation(rule: CheckRule, data: Data, other: Data) -> Measurement:
    table, column, other_column = data.table, _column(rule, data.table), other.table.index_of(rule.other_column or "")
    common = common_type(table.field_of(column), other.table.field_of(other_column))
    if common is None:
        types = f"{table.columns[column]['type']} and {other.table.columns[other_column]['type']}"
        raise Refused(f"Columns of types {types} can't be compared.")
    present = table.row_count - sum(array.null_count for _, [array] in table.scan([column]))
    with querying(table, {"v": column}, read_as=common) as connection:
        attach(connection, "other", *rows_of(other.table, {"v": other_column}, read_as=common))
        [(missing, places)] = connection.execute(
            f"""SELECT count(*), min(feed.place, {SAMPLE_ROWS}) FROM feed ANTI JOIN other ON feed.v = other.v
                WHERE feed.v IS NOT NULL"""
        ).fetchall()
    share = 100 * (present - missing) / present if present else 100
    orphans = _offenders(rule, table, missing, places or [], "a value that the other dataset lacks")
    return replace(orphans, message=f"{orphans.message} {percent(share)} match.", value=share, failed=False)


def _column(rule: CheckRule, table: Source) -> int:
    return table.index_of(rule.column or "")


def _numbers(rule: CheckRule, table: Source) -> int:
    return _typed(rule, table, is_number, "numbers")


def _moments(rule: CheckRule, table: Source) -> int:
    return _typed(rule, table, is_moment, "dates or timestamps")


def _typed(rule: CheckRule, table: Source, fits: Callable[[pa.DataType], bool], wanted: str) -> int:
    column = _column(rule, table)
    if not fits(table.type_of(column)):
        raise Refused(f"{rule.column} is of type {table.columns[column]['type']}, and this check needs {wanted}.")
    return column


def _statistic(rule: CheckRule, table: Source, name: str, value: Fraction | None) -> Measurement:
    if value is None:
        raise Refused(f"{rule.column} holds no numbers.")
    return Measurement(f"The {name} is {figure(value, table.type_of(_column(rule, table)))}.", float(value))


def _not_finite(rule: CheckRule, table: Source, name: str) -> Measurement:
    found = _each(rule, table, lambda array: pc.invert(pc.is_finite(array)), "NaN or an infinity")
    return replace(found, message=f"The {name} is not a finite number. {found.message}", value=None)


def _outside(rule: CheckRule, table: Source, column: int) -> Measurement:
    sides = [
        *([RowFilter(column=column, op="lt", value=rule.lowest)] if rule.lowest else []),
        *([RowFilter(column=column, op="gt", value=rule.highest)] if rule.highest else []),
    ]
    found = (places for side in sides for places, _ in matching(table, [], [side]))
    return _gather(rule, table, found, "a value outside the range")


def _each(rule: CheckRule, table: Source, offends: Callable[[pa.Array], pa.Array], fault: str) -> Measurement:
    found = (
        start + np.flatnonzero(offends(array).fill_null(False).to_numpy(zero_copy_only=False))
        for start, [array] in table.scan([_column(rule, table)])
    )
    return _gather(rule, table, found, fault)


def _gather(rule: CheckRule, table: Source, batches: Iterable[np.ndarray], fault: str) -> Measurement:
    count, first = 0, list[int]()
    for places in batches:
        count += len(places)
        first = sorted([*first, *places[:SAMPLE_ROWS].tolist()])[:SAMPLE_ROWS]
    return _offenders(rule, table, count, first, fault)


def _offenders(rule: CheckRule, table: Source, count: int, places: Sequence[int], fault: str) -> Measurement:
    if not count:
        return Measurement(f"No row has {fault}.", 0)
    message = f"{count:,} of {count_of(table.row_count, 'row')} {'has' if count == 1 else 'have'} {fault}."
    return Measurement(message, count, failed=True, sample=_sample(rule, table, places[:SAMPLE_ROWS]))


def _sample(rule: CheckRule, table: Source, places: Sequence[int]) -> FailingRows:
    """The checked columns come first."""
    columns = list(dict.fromkeys([*map(table.index_of, rule.own_columns), *range(len(table.columns))]))[:SAMPLE_COLUMNS]
    rows: dict[int, list[str | None]] = {}
    for positions, arrays in table.take(np.array(places), columns):
        cells = zip(*(cut(to_text(array), CELL_LENGTH).to_pylist() for array in arrays), strict=True)
        rows |= zip(positions.tolist(), map(list, cells), strict=True)
    return FailingRows(
        columns=[table.columns[at]["name"] for at in columns],
        numbers=[place + 1 for place in places],
        rows=[rows[at] for at in range(len(places))],
    )
