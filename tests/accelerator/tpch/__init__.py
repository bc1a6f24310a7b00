"""TPC-H's tables come from tpchgen-cli, and its queries from queries.sql."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq

from runtime.tables.types import for_spark
from tests.accelerator.engines import exact

NUMBERS = range(1, 23)


def load(engines, scale):
    """Gives both engines the eight tables, stored as datasets are."""
    with tempfile.TemporaryDirectory() as folder:
        generator = Path(sys.executable).with_name("tpchgen-cli")
        subprocess.run([generator, "parquet", "-s", str(scale), "-o", folder], check=True, capture_output=True)
        for file in Path(folder).iterdir():
            engines.table(file.stem, for_spark(pq.read_table(file)))


def query(number, scale):
    text = Path(__file__).with_name("queries.sql").read_text().split(";")[number - 1]
    return text.format(fraction=f"{0.0001 / max(scale, 1):.10f}")


def require_same(number, ours, theirs):
    assert ours.schema.types == theirs.schema.types
    mine, spark = exact(ours), exact(theirs)
    if number == 11:
        # Parts of the same value may come in any order.
        assert [value for _, value in mine] == [value for _, value in spark]
        mine, spark = sorted(mine), sorted(spark)
    assert mine == spark
