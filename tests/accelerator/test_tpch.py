"""All of TPC-H runs on DuckDB, with Spark's rows in Spark's order."""

import pytest

from tests.accelerator import tpch
from tests.accelerator.engines import Engines
from tests.accelerator.generator.queries import ONE_PARTITION

# At this scale each query finds rows.
SCALE = 0.02


@pytest.fixture(scope="module")
def warehouse(spark, tmp_path_factory):
    engines = Engines(spark.newSession(), tmp_path_factory.mktemp("tpch"))
    for name, value in ONE_PARTITION.items():
        engines.spark.conf.set(name, value)
    tpch.load(engines, SCALE)
    return engines


@pytest.mark.parametrize("number", tpch.NUMBERS)
def test_query(warehouse, number):
    frame = warehouse.frame(tpch.query(number, SCALE))
    ours = warehouse.database.fetch(warehouse.translate(frame))
    tpch.require_same(number, ours, frame.toArrow())
    assert ours.num_rows > ours.columns[0].null_count
