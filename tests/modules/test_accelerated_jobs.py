"""A job's Spark tables run on DuckDB where they can, and the job says which engine it was."""

import pyarrow as pa
import pytest

from tests.modules.harness import node, sql

SALES = pa.table({"shop": ["b", "a", "b", None], "units": pa.array([1, 2, 2**31 - 1, 4], pa.int32())})
TOTALS = "SELECT shop, sum(units) AS units FROM sales GROUP BY shop ORDER BY shop"
ROWS = [{"shop": None, "units": 4}, {"shop": "a", "units": 2}, {"shop": "b", "units": 2**31}]


@pytest.fixture
def sales(module):
    return [module.dataset("sales", SALES[:1], SALES[1:])]


@pytest.mark.parametrize("save", [False, True])
def test_either_engine_gives_the_same_result_and_lineage(module, sales, save):
    quick, slow = (
        module.run(sql("totals", TOTALS, sales="sales"), inputs=sales, save=save, accelerate=on) for on in (True, False)
    )
    assert (quick.outcome.engine, quick.outcome.kept_on_spark) == ("duckdb", "")
    assert (slow.outcome.engine, slow.outcome.kept_on_spark) == ("spark", "Acceleration is off in this workbook.")
    assert quick.outcome.origins == slow.outcome.origins
    if save:
        assert quick.saved.to_pylist() == slow.saved.to_pylist() == ROWS
        assert [origin.sources for origin in quick.outcome.origins] == [(("sales", "shop"),), (("sales", "units"),)]
    else:
        assert quick.preview.equals(slow.preview, check_metadata=True)
        assert quick.rows == ROWS


def test_a_dataframe_of_a_pandas_parent_runs_on_duckdb_and_pandas_has_no_engine(module, sales):
    local = node("return sales.dropna()", sales="sales:pandas")
    assert module.run(local, inputs=sales).outcome.engine is None
    child = sql("child", "SELECT count(*) AS n FROM node JOIN sales USING (shop)", node="node", sales="sales")
    job = module.run(local, child, inputs=sales)
    assert (job.rows, job.outcome.engine, job.outcome.translation) == ([{"n": 5}], "duckdb", None)
    frame = module.run(node("return sales.where('units < 3').groupBy().count()", sales="sales"), inputs=sales)
    assert (frame.rows, frame.outcome.engine) == ([{"count": 2}], "duckdb")


def test_an_overflow_has_sparks_error_or_value(module, sales):
    step = sql("more", "SELECT units + 1 AS units FROM sales", sales="sales")
    failed = module.run(step, inputs=sales, save=True)
    assert "ARITHMETIC_OVERFLOW" in failed.failure.message + failed.failure.details
    assert failed.outcome.engine == "spark"
    wrapped = module.run(step, inputs=sales, save=True, spark_settings={"spark.sql.ansi.enabled": "false"})
    assert wrapped.saved["units"].to_pylist() == [2, 3, -(2**31), 5]
    assert wrapped.outcome.kept_on_spark == "DuckDB met a value that is out of its type's range."


def test_only_a_query_that_will_mean_the_same_later_leaves_its_translation(module, sales):
    def leaves_one(query):
        outcome = module.run(sql("query", query, sales="sales"), inputs=sales).succeeded().outcome
        assert outcome.engine == "duckdb"
        return outcome.translation is not None

    assert leaves_one(TOTALS)
    assert not leaves_one("SELECT shop, current_date() FROM sales")
    assert not leaves_one("SELECT shop, shop FROM sales")
