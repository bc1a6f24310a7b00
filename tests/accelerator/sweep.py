"""Tries a form on combinations of extreme values, one row at a time, so that no failing row hides another."""

import itertools
import random
import re
from dataclasses import dataclass

import duckdb
import pyarrow as pa

from tests.accelerator.engines import MISTAKES, exact
from tests.accelerator.values import TYPES

HOLE = re.compile(r"\{(" + "|".join(TYPES) + r")\}")


@dataclass
class Sweep:
    rows: int
    # DuckDB stepped aside at these rows.
    left_to_spark: list
    # Each is a row, DuckDB's value and Spark's.
    differences: list


def sweep(engines, form, most_rows=300, seed=0):
    names, numbers = HOLE.findall(form), itertools.count()
    rows = list(itertools.product(*([*TYPES[name][2], None] for name in names)))
    rows = random.Random(seed).sample(rows, most_rows) if len(rows) > most_rows else rows
    columns = {
        f"c{at}": pa.array(values, TYPES[name][1])
        for at, (name, values) in enumerate(zip(names, zip(*rows, strict=True), strict=True))
    }
    return compare_by_row(engines, HOLE.sub(lambda _: f"c{next(numbers)}", form), pa.table(columns))


def compare_by_row(engines, expression, table):
    """Wherever DuckDB gives a value, Spark must succeed and give the same."""
    query = f"SELECT {expression} AS value FROM t"
    engines.table("t", table)
    translation = engines.translate(query)
    taken = _rows_that_duckdb_takes(engines, translation, table.num_rows)
    rows = table.take(pa.array(taken, pa.int64()))
    engines.table("t", rows)
    ours, theirs = engines.database.fetch(translation), engines.on_spark(query)
    assert ours.schema == theirs.schema
    triples = zip(exact(rows), exact(ours), exact(theirs), strict=True)
    left = [row for at, row in enumerate(exact(table)) if at not in set(taken)]
    return Sweep(table.num_rows, left, [(row, mine, spark) for row, (mine,), (spark,) in triples if mine != spark])


def _rows_that_duckdb_takes(engines, translation, count):
    [source] = translation.sources
    with engines.database.prepared(translation) as database:
        database.execute(f"CREATE TABLE everything AS FROM {source.view}")

        def taken(rows):
            some = f"FROM everything WHERE place BETWEEN {rows[0]} AND {rows[-1]}"
            try:
                database.sql(f"WITH {source.view} AS MATERIALIZED ({some}) {translation.query}").to_arrow_table()
            except MISTAKES:
                raise
            except (duckdb.Error, OSError):
                half = len(rows) // 2
                return taken(rows[:half]) + taken(rows[half:]) if half else []
            return list(rows)

        return taken(range(count))
