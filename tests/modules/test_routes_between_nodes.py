"""Generated tables, sent along every route between nodes. TEST_RANDOM_TABLES=20 tries more of them."""

import os
import random

import pyarrow as pa
import pytest

from runtime.tables.parquet import SEPARATE_SCANS
from runtime.tables.types import EXACT, magnitude
from tests.modules.generated_tables import generate, spelled
from tests.modules.harness import node, r, sql

SEEDS = range(int(os.environ.get("TEST_RANDOM_TABLES", "1")))
ROWS = 120
IMPORTS = "import pandas as pd\nfrom pyspark.sql import functions as F"
EACH_COLUMN = "return t.select([F.{}(f.name).alias(f.name) for f in t.schema])"
ROUTES = {
    "SQL": sql("node", "SELECT * FROM t", t="t"),
    "Spark": node("return t", t="t"),
    "pandas": node("return t", t="t:pandas"),
    "named index": node("return t.set_index('row')", t="t:pandas"),
    "unnamed index": node("return t.set_index(t.pop('row').to_numpy())", t="t:pandas"),
    "row numbers": node("return t.sample(frac=1).sort_index()", t="t:pandas"),
    "toPandas": node("return t.toPandas()", t="t"),
    "createDataFrame": node("return spark.createDataFrame(t.toPandas(), t.schema)", t="t"),
    "toArrow": node("return t.toArrow()", t="t"),
    "pandas on Spark": node("return t.pandas_api()", t="t"),
    "UDF": node(EACH_COLUMN.format("udf(lambda v: v, f.dataType)"), IMPORTS, t="t"),
    "pandas UDF": node(EACH_COLUMN.format("pandas_udf(lambda s: s, f.dataType)"), IMPORTS, t="t"),
    "mapInPandas": node("return t.mapInPandas(lambda parts: parts, t.schema)", t="t"),
    "applyInPandas": node(
        "return t.groupBy(t.row % 7).applyInPandas(lambda part: part, t.schema).orderBy('row')", t="t"
    ),
    "R": r("t", t="t"),
    "R, reordered": r("back <- t[rev(seq_len(nrow(t))), ]\ndplyr::arrange(back, row)", t="t"),
}


def in_files(table, seed):
    """Of different sizes, since Spark takes the largest first. Every other seed has more than it reads one by one."""
    rng = random.Random(seed)
    cuts = sorted(rng.choices(range(len(table)), k=2 if seed % 2 else SEPARATE_SCANS + 3))
    return [table[start:end] for start, end in zip([0, *cuts], [*cuts, len(table)], strict=True)]


def expected_of(route, table):
    if route == "unnamed index":
        return table.rename_columns({"row": "index"})
    if route == "pandas UDF":
        # A struct is a frame there, which has no way to be null.
        return table.select([field.name for field in table.schema if not pa.types.is_struct(field.type)])
    if route == "toPandas":
        return pa.table(list(map(as_pyspark_types_it, table.columns)), table.column_names)
    return table


def as_pyspark_types_it(column):
    if pa.types.is_integer(column.type) and column.null_count and magnitude(column) <= EXACT:
        return column.cast(pa.float64())
    return column.cast(without_zone(column.type))


def without_zone(kind):
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(without_zone(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(kind.key_type, without_zone(kind.item_type))
    if pa.types.is_list(kind):
        return pa.list_(without_zone(kind.value_type))
    return pa.timestamp("us") if pa.types.is_timestamp(kind) else kind


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("route", ROUTES)
def test_a_table_arrives_exact(module, route, seed):
    step = ROUTES[route]
    table = generate(seed, ROWS, structs=step.language != "r")
    expected = expected_of(route, table)
    saved = module.run(step, inputs=[module.dataset("t", *in_files(table, seed))], save=True)
    found = module.run(node("return t", t="t:pandas"), inputs=[saved.as_input("t")], save=True).saved
    assert found.column_names == [expected.column_names[0], *table.column_names[1:]]
    found = found.select(expected.column_names)
    assert {field.name: field.type for field in found.schema} == {field.name: field.type for field in expected.schema}
    ours, theirs = spelled(found), spelled(expected)
    changed = {
        f"{name} {expected[name].type}": next(
            pair for pair in zip(values, ours[name], strict=True) if len(set(pair)) > 1
        )
        for name, values in theirs.items()
        if values != ours[name]
    }
    assert not changed


def test_many_files_keep_their_order_and_their_lineage(module):
    numbers = module.dataset("t", *in_files(pa.table({"n": range(ROWS), "_metadata": range(ROWS)}), seed=0))
    job = module.run(sql("node", "SELECT n + 1 AS m FROM t LIMIT 3", t="t"), inputs=[numbers], save=True)
    assert job.saved["m"].to_pylist() == [1, 2, 3]
    assert [(origin.sources, origin.complete) for origin in job.outcome.origins] == [((("t", "n"),), True)]
