"""A node's result is compared with the expected rows: in any order, with copies counted, at the result's types."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame

from runtime.nodes.sources import NodeError
from runtime.tables.value import SparkTable, Table
from runtime.testing.cases import MAX_COLUMNS, MAX_ROWS, Cells, Comparison, Copies, Made, Row, Unmatched
from runtime.testing.tables import read_column, require_known
from runtime.values.collations import with_collations
from runtime.values.sort_keys import sort_keys
from runtime.values.text import CUT_MARK, to_text
from runtime.values.types import spark_name

MAX_RESULT_ROWS = 10_000
MAX_MADE_LENGTH = 100_000
SAMPLE_ROWS = 50
SAMPLE_LENGTH = 300
# Two numbers count as equal if they differ by at most this share. So does a number this small, and an expected 0.
NOISE = {pa.float64(): 1e-12, pa.float32(): 1e-6}


class _Row(NamedTuple):
    texts: Row
    # Equal values have equal keys, whatever their texts.
    keys: Row


def collect(table: Table | None, as_table: Callable[[DataFrame], Table] = SparkTable) -> pa.Table:
    """Returns the result's rows, with the collations of its columns."""
    if table is None:
        raise NodeError("The node returned no table, so there are no rows to compare.")
    if isinstance(table, SparkTable):
        rows = as_table(table.frame.limit(MAX_RESULT_ROWS + 1)).arrow
        pairs = zip(rows.schema, table.frame.schema, strict=True)
        schema = pa.schema([with_collations(field, own.json().encode()) for field, own in pairs])
        rows = pa.Table.from_arrays(rows.columns, schema=schema) if rows.num_columns else rows
    else:
        rows = table.arrow
    if rows.num_rows > MAX_RESULT_ROWS:
        raise NodeError(f"The node made more than {MAX_RESULT_ROWS:,} rows, which is more than a test compares.")
    return rows


def as_made(result: pa.Table) -> Made:
    columns = tuple((field.name, spark_name(field.type)) for field in result.schema)
    if result.num_rows > MAX_ROWS or result.num_columns > MAX_COLUMNS:
        return Made(columns, None)
    rows = tuple(zip(*(to_text(column.combine_chunks()).to_pylist() for column in result.columns), strict=True))
    return Made(columns, rows if sum(len(cell or "") for row in rows for cell in row) <= MAX_MADE_LENGTH else None)


def compare_all(expected: Mapping[str, Cells], results: Mapping[str, pa.Table]) -> tuple[Comparison, ...]:
    """An output that is left out is not compared, but a test must expect something of one."""
    if not expected:
        raise NodeError("The test does not say which rows it expects.")
    for name in expected.keys() - results.keys():
        if not name:
            raise NodeError(f"The node has the outputs {', '.join(results)}. Say which of them the test expects.")
        raise NodeError(f"The test expects rows of “{name}”, but the node has no such output.")
    return tuple(compare(name, expected[name], result) for name, result in results.items() if name in expected)


def compare(output: str, expected: Cells, result: pa.Table) -> Comparison:
    """Compares the columns that the test names. With no rows, it expects none in any column."""
    where, names = f"the output {output}" if output else "the result", result.column_names
    require_known(expected, names, where)
    if expected.rows and not expected.columns:
        raise NodeError(f"The rows that the test expects of {where} name no column.")
    places = [at for at, name in enumerate(names) if name in expected.columns or not expected.rows]
    fields = [result.field(at) for at in places]
    made = _rows([result.column(at).combine_chunks() for at in places], fields) or [_Row((), ())] * result.num_rows
    wanted = _rows([read_column(expected, field, where) for field in fields], fields) if expected.rows else []
    missing, unexpected = _unmatched(wanted, made, fields)
    columns = tuple((field.name, spark_name(field.type)) for field in fields)
    ignored = tuple(name for at, name in enumerate(names) if at not in places)
    return Comparison(output, columns, ignored, _sampled(missing), _sampled(unexpected))


def _rows(arrays: Sequence[pa.Array], fields: Sequence[pa.Field]) -> list[_Row]:
    texts = zip(*(to_text(array).to_pylist() for array in arrays), strict=True)
    keys = zip(*(to_text(sort_keys(*pair)).to_pylist() for pair in zip(arrays, fields, strict=True)), strict=True)
    return [_Row(*pair) for pair in zip(texts, keys, strict=True)]


def _unmatched(wanted: list[_Row], made: list[_Row], fields: Sequence[pa.Field]) -> tuple[list[_Row], list[_Row]]:
    """Pairs equal rows first, and then those that differ only by the noise of floating point."""
    missing, unexpected = _without(wanted, made), _without(made, wanted)
    noisy = {at: field.type for at, field in enumerate(fields) if _has_floats(field.type)}

    def exact_part(row: _Row) -> Row:
        return tuple(key for at, key in enumerate(row.keys) if at not in noisy)

    def is_near(a: _Row, b: _Row) -> bool:
        return all(
            a.keys[at] == b.keys[at] or _is_near(_value(a.texts[at]), _value(b.texts[at]), kind)
            for at, kind in noisy.items()
        )

    candidates, left = defaultdict(list), []
    for row in unexpected:
        candidates[exact_part(row)].append(row)
    for row in missing:
        others = candidates[exact_part(row)]
        if twin := next((other for other in others if is_near(row, other)), None):
            others.remove(twin)
        else:
            left.append(row)
    return left, [row for rows in candidates.values() for row in rows]


def _without(rows: list[_Row], others: list[_Row]) -> list[_Row]:
    copies, left = Counter(row.keys for row in others), []
    for row in rows:
        copies[row.keys] -= 1
        if copies[row.keys] < 0:
            left.append(row)
    return left


def _has_floats(kind: pa.DataType) -> bool:
    return kind in NOISE or any(_has_floats(kind.field(at).type) for at in range(kind.num_fields))


def _value(text: str | None) -> Any:
    """Numbers stay text, so that a decimal beside a float keeps its digits."""
    return text and json.loads(text, parse_int=str, parse_float=str, parse_constant=str)


def _is_near(wanted: Any, made: Any, kind: pa.DataType) -> bool:
    if wanted == made or wanted is None or made is None:
        return wanted == made
    if kind in NOISE:
        number, noise = float(wanted), NOISE[kind]
        return math.isclose(number, float(made), rel_tol=noise, abs_tol=0 if number else noise)
    if pa.types.is_struct(kind):
        return all(_is_near(wanted[field.name], made[field.name], field.type) for field in kind)
    if pa.types.is_map(kind):
        return wanted.keys() == made.keys() and all(_is_near(wanted[key], made[key], kind.item_type) for key in wanted)
    if pa.types.is_list(kind):
        return len(wanted) == len(made) and all(
            _is_near(a, b, kind.value_type) for a, b in zip(wanted, made, strict=True)
        )
    return False


def _sampled(rows: list[_Row]) -> Unmatched:
    def cut(cell: str | None) -> str | None:
        return cell if cell is None or len(cell) <= SAMPLE_LENGTH else cell[:SAMPLE_LENGTH] + CUT_MARK

    counted = list(Counter(row.texts for row in rows).items())[:SAMPLE_ROWS]
    return Unmatched(len(rows), tuple(Copies(tuple(map(cut, texts)), copies) for texts, copies in counted))
