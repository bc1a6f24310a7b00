"""Measures data without Spark. Users' names, values and patterns go to PyArrow as arguments, and never into SQL."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import UTC

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catalog.errors import Refused
from catalog.tables import RowFilter, Source
from catalog.tables.filters import comparable, matching
from catalog.tables.paging import CELL_LENGTH
from catalog.tables.query import attach, querying, rows_of
from catalog.tables.text import cut, to_text
from catalog.tables.types import is_moment, is_number
from health.readings import Data, FailingRows, Reading, count_of, moment, number, percent
from health.rules import CheckRule

SAMPLE_ROWS = 10
SAMPLE_COLUMNS = 20


def row_count(rule: CheckRule, data: Data) -> Reading:
    return Reading(f"It has {count_of(data.table.row_count, 'row')}.", data.table.row_count)


def file_count(rule: CheckRule, data: Data) -> Reading:
    return Reading(f"It has {count_of(len(data.paths), 'file')}.", len(data.paths))


def primary_key(rule: CheckRule, data: Data) -> Reading:
    keys = {f"k{at}": data.table.index_of(name) for at, name in enumerate(rule.own_columns)}
    null = " OR ".join(f"{key} IS NULL" for key in keys)
    with querying(data.table, keys) as connection:
        found = connection.execute(
            f"""SELECT min(place), max(place), sum(count(*)) OVER () FROM feed GROUP BY {", ".join(keys)}
                HAVING count(*) > 1 OR {null} ORDER BY 1 LIMIT {SAMPLE_ROWS}"""
        ).fetchall()
    places = list(dict.fromkeys(place for first, last, _ in found for place in (first, last)))
    return _offenders(rule, data.table, found[0][2] if found else 0, places, "a null or repeated key")


def null_percentage(rule: CheckRule, data: Data) -> Reading:
    table = data.table
    nulls = _each(rule, table, pc.is_null, "a null")
    share = 100 * (nulls.value or 0) / max(table.row_count, 1)
    return Reading(f"{percent(share)} of the values are null.", share, sample=nulls.sample)


def unique_percentage(rule: CheckRule, data: Data) -> Reading:
    with querying(data.table, {"v": _column(rule, data.table)}) as connection:
        [(distinct, present)] = connection.execute("SELECT count(DISTINCT v), count(v) FROM feed").fetchall()
    share = 100 * distinct / present if present else 100
    return Reading(f"{percent(share)} of the values are distinct.", share)


def allowed_values(rule: CheckRule, data: Data) -> Reading:
    column = _column(rule, data.table)
    kind = comparable(pa.array([], data.table.type_of(column))).type
    try:
        allowed = pa.array(rule.values, pa.string()).cast(kind)
    except pa.ArrowException as error:
        raise Refused(f"{rule.column} is of type {data.table.columns[column]['type']}. {error}") from None

    def is_other(array: pa.Array) -> pa.Array:
        return pc.and_not(pc.is_valid(array), pc.is_in(comparable(array), allowed))

    return _each(rule, data.table, is_other, "a value that is not allowed")


def regex(rule: CheckRule, data: Data) -> Reading:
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


def numeric_range(rule: CheckRule, data: Data) -> Reading:
    return _outside(rule, data.table, _numbers(rule, data.table))


def date_range(rule: CheckRule, data: Data) -> Reading:
    return _outside(rule, data.table, _moments(rule, data.table))


def mean(rule: CheckRule, data: Data) -> Reading:
    return _statistic(rule, data.table, "mean", "SELECT favg(v::DOUBLE) FROM feed WHERE isfinite(v)")


def median(rule: CheckRule, data: Data) -> Reading:
    # DuckDB's own median must hold every value in memory. A sort can go to disk.
    middle = """SELECT avg(v::DOUBLE) FROM (
        SELECT v, n, sum(n) OVER (ORDER BY v) AS upto, sum(n) OVER () AS total
        FROM (SELECT v, count(*) AS n FROM feed WHERE isfinite(v) GROUP BY v)
    ) WHERE 2 * upto >= total AND 2 * (upto - n) <= total"""
    return _statistic(rule, data.table, "median", middle)


def freshness(rule: CheckRule, data: Data) -> Reading:
    with querying(data.table, {"v": _moments(rule, data.table)}) as connection:
        [(newest,)] = connection.execute("SELECT max(v)::TIMESTAMP FROM feed").fetchall()
    if newest is None:
        raise Refused(f"{rule.column} holds no dates.")
    newest = newest.replace(tzinfo=UTC)
    return Reading(f"The newest value is {moment(newest)}.", since=newest)


def relation(rule: CheckRule, data: Data, other: Data) -> Reading:
    table, column, other_column = data.table, _column(rule, data.table), other.table.index_of(rule.other_column or "")
    mine, theirs = table.type_of(column), other.table.type_of(other_column)
    if mine != theirs and not any(family(mine) and family(theirs) for family in (is_number, is_moment)):
        types = f"{table.columns[column]['type']} and {other.table.columns[other_column]['type']}"
        raise Refused(f"Columns of types {types} can't be compared.")
    present = table.row_count - sum(array.null_count for _, [array] in table.scan([column]))
    with querying(table, {"v": column}) as connection:
        attach(connection, "other", *rows_of(other.table, {"v": other_column}))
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


def _statistic(rule: CheckRule, table: Source, name: str, sql: str) -> Reading:
    with querying(table, {"v": _numbers(rule, table)}) as connection:
        [(value,)] = connection.execute(sql).fetchall()
    if value is None or not np.isfinite(value):
        raise Refused(f"{rule.column} has no finite {name}.")
    return Reading(f"The {name} is {number(value)}.", value)


def _outside(rule: CheckRule, table: Source, column: int) -> Reading:
    sides = [
        *([RowFilter(column=column, op="lt", value=rule.lowest)] if rule.lowest else []),
        *([RowFilter(column=column, op="gt", value=rule.highest)] if rule.highest else []),
    ]
    found = (places for side in sides for places, _ in matching(table, [], [side]))
    return _gather(rule, table, found, "a value outside the range")


def _each(rule: CheckRule, table: Source, offends: Callable[[pa.Array], pa.Array], fault: str) -> Reading:
    found = (
        start + np.flatnonzero(offends(array).fill_null(False).to_numpy(zero_copy_only=False))
        for start, [array] in table.scan([_column(rule, table)])
    )
    return _gather(rule, table, found, fault)


def _gather(rule: CheckRule, table: Source, batches: Iterable[np.ndarray], fault: str) -> Reading:
    count, first = 0, list[int]()
    for places in batches:
        count += len(places)
        first = sorted([*first, *places[:SAMPLE_ROWS].tolist()])[:SAMPLE_ROWS]
    return _offenders(rule, table, count, first, fault)


def _offenders(rule: CheckRule, table: Source, count: int, places: Sequence[int], fault: str) -> Reading:
    if not count:
        return Reading(f"No row has {fault}.", 0)
    message = f"{count:,} of {count_of(table.row_count, 'row')} {'has' if count == 1 else 'have'} {fault}."
    return Reading(message, count, failed=True, sample=_sample(rule, table, places[:SAMPLE_ROWS]))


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
