"""Jobs on a module whose JVM is held still."""

import pytest

from builds.modules import ModuleConfig
from runtime.protocol import Progress
from tests.modules.harness import Harness, node, processes_in, python, r, wait_until
from tests.support.processes import name_of

WAITING = Progress(0, 0, awaits_spark=True)
# Each is a first use, in a kernel of its own.
WAYS_IN = {
    "spark.conf.get('spark.sql.ansi.enabled')": "'false'",
    "SparkSession.builder.appName('mine').getOrCreate() is spark": "True",
    "SparkSession.getActiveSession() is spark": "True",
    "SparkContext.getOrCreate() is spark.sparkContext": "True",
    "str(F.col('a') + 1)": "\"Column<'+(a, 1)'>\"",
    "list(ThreadPoolExecutor().map(lambda n: spark.range(n).count(), [1, 2, 3]))": "[1, 2, 3]",
}
IMPORTS = """
    from concurrent.futures import ThreadPoolExecutor
    from pyspark import SparkContext
    from pyspark.sql import SparkSession, functions as F
"""


def jvms_of(harness):
    return [process for process in processes_in(harness.folder) if name_of(process) == "java"]


@pytest.fixture
def starting(tmp_path):
    harness = Harness(tmp_path, ModuleConfig(driver_memory_mb=1024, spark_master="local[2]"))
    start = harness.submit(harness.module.start())
    wait_until(lambda: jvms_of(harness))
    jvms_of(harness)[0].suspend()
    start.result()
    yield harness
    harness.close()


@pytest.mark.spark
def test_only_code_that_uses_spark_waits_for_it(starting):
    [jvm] = jvms_of(starting)
    table = python("table", "import pandas as pd\ndef table():\n    return pd.DataFrame({'n': [1, 2]})")
    doubled = node("assert isinstance(spark, SparkSession)\nreturn t * 2", IMPORTS, t="table:pandas")
    saved = starting.run(table, doubled, save=True, spark_settings={"spark.sql.ansi.enabled": "false"})
    assert (saved.saved.to_pydict(), saved.progress) == ({"n": [2, 4]}, [])
    assert starting.run(r("t + 1", t="t:pandas"), inputs=[saved.as_input("t")]).rows == [{"n": 3}, {"n": 5}]
    assert starting.run(node("1 / 0")).failure.message == "ZeroDivisionError: division by zero"

    starting.run(python("command", "kept = 7"), console="c")
    for job in [
        starting.begin(node("spark.range(1)")),
        starting.begin(python("command", "spark.version"), console="c"),
    ]:
        wait_until(lambda job=job: WAITING in job.progress)
        job.cancel()
    assert starting.run(python("command", "kept"), console="c").text == "7"

    settings = {"spark.sql.ansi.enabled": "false"}
    jobs = [starting.begin(node(f"return {code}", IMPORTS), spark_settings=settings) for code in WAYS_IN]
    wait_until(lambda: all(WAITING in job.progress for job in jobs))
    jvm.resume()
    assert [job.text for job in jobs] == list(WAYS_IN.values())
    assert starting.run(python("command", "spark.range(kept).count()"), console="c").text == "7"
    assert jvms_of(starting) == [jvm]
