"""DuckDB reads any dataset as Spark does, and writes files that every reader takes for Spark's."""

import random
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F

from runtime.accelerator.translation import KeptOnSpark
from runtime.protocol import AcceleratorLimits
from runtime.tables import parquet
from table_queries.hashing import content_hash
from table_queries.source import ParquetSource
from tests.accelerator.engines import exact
from tests.accelerator.values import TYPES


def extremes(rows):
    columns = {
        name: pa.array(random.Random(0).choices([*values, None], k=rows), kind)
        for name, (_, kind, values) in TYPES.items()
    }
    # Values that never repeat get another encoding.
    spread = np.random.default_rng(0).random(rows)
    own = {"d": spread, "f": spread.astype("float32"), "s": spread.astype(str), "l": (spread * 2**63).astype("int64")}
    return pa.table(columns | own | {'a "b"; -- é.c': np.arange(rows), "file_row_number": np.arange(rows)[::-1]})


@pytest.mark.parametrize("rows", [0, 20, 3000])
def test_a_saved_result_is_the_same_to_every_reader(engines, tmp_path, rows):
    table = extremes(rows)
    frame = engines.table("t", table)
    engines.database.write(engines.translate(frame), file := tmp_path / "result.parquet")
    by_spark = parquet.write_with_spark(frame, tmp_path / "spark")

    assert content_hash(ParquetSource([file])) == content_hash(ParquetSource(by_spark))
    assert parquet.spark_schema(str(file)) == parquet.spark_schema(str(by_spark[0]))
    assert exact(parquet.read_with_arrow([str(file)])) == exact(table)
    assert exact(engines.on_spark(parquet.read_with_spark(engines.spark, [str(file)]))) == exact(table)
    engines.inputs["t"] = [*map(str, by_spark)]
    assert exact(
        engines.database.fetch(engines.translate(parquet.read_with_spark(engines.spark, engines.inputs["t"])))
    ) == exact(table)


@pytest.mark.parametrize(
    ("test", "rows"), [("x > 5", 1), ("x < 5", 4), ("x != 1", 3), ("x = double('NaN')", 1), ("x = 0", 1), ("x >= 0", 4)]
)
def test_the_range_in_a_footer_hides_no_nan_or_negative_zero(engines, test, rows):
    engines.table("t", pa.table({"x": [1.0, float("nan"), 1.0]}), pa.table({"x": [-0.0, -1.0, None]}))
    assert engines.database.fetch(engines.assert_same(f"SELECT x FROM t WHERE {test}")).num_rows == rows


@pytest.mark.parametrize("files", [3, parquet.SEPARATE_SCANS + 1])
def test_many_files_are_read_in_order_and_share_one_translation(engines, files):
    parts = [
        pa.table({"n": range(at * 100, at * 100 + 1 + at * 7 % 5), "m": [at] * (1 + at * 7 % 5)}) for at in range(files)
    ]
    frame = engines.table("t", *parts)
    engines.assert_same(frame)
    engines.assert_same(frame.union(frame).where("m != 1").limit(12))
    translation = engines.assert_same("SELECT n + 1 AS next FROM t WHERE m != 1")
    engines.store("t", parts[2], parts[0])
    assert engines.database.fetch(translation)["next"].to_pylist() == [201, 202, 203, 204, 205, 1]


def test_a_join_and_a_grouping_give_the_same_file_each_time(engines, tmp_path):
    ids = np.random.default_rng(0).permutation(600_000)
    engines.table("t", pa.table({"k": ids % 200_000, "x": ids}))
    translation = engines.translate("SELECT * FROM t JOIN (SELECT k, max(x) AS top FROM t GROUP BY k) USING (k)")
    engines.database.write(translation, file := tmp_path / "result.parquet")
    assert np.array_equal(pq.read_table(file)["x"], ids)


@pytest.mark.parametrize(
    "branches", [("FROM t", "FROM t", "SELECT -1"), ("(FROM t LIMIT 300000)", "FROM range(3)", "FROM t")]
)
def test_a_saved_union_of_many_row_groups_keeps_its_order(engines, tmp_path, branches):
    engines.table("t", pa.table({"n": np.arange(600_000)}))
    expected = pa.concat_arrays([engines.on_spark(each)[0].combine_chunks().cast("int64") for each in branches])
    engines.database.write(engines.translate(" UNION ALL ".join(branches)), file := tmp_path / "result.parquet")
    assert pq.read_table(file)[0].combine_chunks().equals(expected)


def test_duckdb_can_read_only_the_inputs_of_its_query(engines):
    engines.table("other", pa.table({"secret": [1]}))
    engines.table("t", pa.table({"x": [1]}))
    translation = engines.translate("SELECT * FROM t")
    for query in (f"FROM '{engines.inputs['other'][0]}'", f"FROM read_text('{__file__}')"):
        with pytest.raises(KeptOnSpark, match="PermissionException"):
            engines.database.fetch(replace(translation, query=query))


def test_what_keeps_a_query_on_spark_is_named(engines):
    frame = engines.table("t", pa.table({"x": [2**62], "l": [[1]], "s": ["a"]}))
    file = engines.inputs["t"][0]
    reasons = {
        "SELECT l FROM t": "the column l, of the type array",
        "SELECT xxhash64(x) FROM t": "no exact match for xxhash64",
        "SELECT x FROM t WHERE s = 'A' COLLATE UTF8_LCASE": "UTF8_LCASE",
        "SELECT x FROM t TABLESAMPLE (50 PERCENT)": "operator Sample",
        "SELECT x * 4 FROM t": "out of its type's range",
        frame.select("x", "_metadata.row_index"): "the column _metadata",
        frame.select("x").sortWithinPartitions(F.desc("x")): "a sort within partitions",
        engines.spark.read.parquet(parquet.as_pattern(file)).select("x"): "not inputs of the node",
    }
    for query, reason in reasons.items():
        with pytest.raises(KeptOnSpark, match=reason):
            engines.database.fetch(engines.translate(query))
    assert exact(engines.database.fetch(engines.translate("SELECT x FROM t"))) == [(2**62,)]

    with pytest.raises(KeptOnSpark, match="stay on the cluster"):
        replace(engines.database, limits=AcceleratorLimits(input_mb=0)).fetch(engines.translate("SELECT x FROM t"))
    engines.spark.conf.set(setting := "spark.sql.legacy.timeParserPolicy", "LEGACY")
    try:
        with pytest.raises(KeptOnSpark, match=f"the setting {setting}"):
            engines.translate("SELECT x FROM t")
    finally:
        engines.spark.conf.unset(setting)
