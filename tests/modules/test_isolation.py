import psutil
import pytest

from tests.modules.harness import node, sql, wait_until

ENDLESS = "spark.range(0, 10**15, 1, 1).selectExpr('sum(hash(id))').collect()"
ACTIVE_TASKS = node("return sum(each.numRunningTasks() for each in spark._jsc.sc().statusTracker().getExecutorInfos())")


def is_gone(pid):
    return not psutil.pid_exists(pid)


@pytest.fixture
def bystander(module):
    """A job that is running all through the test, and must still be able to use Spark after it."""
    gate, wait = module.gate()
    job = module.begin(node(f"t = spark.range(5).cache()\nprint(t.count())\n{wait}\nreturn t.count(), t.is_cached"))
    job.wait_for_log("5")
    yield
    gate.touch()
    assert job.text == "(5, True)"


def test_nothing_carries_over_to_another_job(module):
    gate, wait = module.gate()
    imports = "import os, random, numpy as np, pandas as pd, matplotlib\nfrom pyspark.sql import functions as F"
    meddle = f"""
        spark.range(7).select(F.udf(lambda x: os.environ.setdefault("LEFT", "1"))("id")).collect()
        random.seed(0); np.random.seed(0); pd.options.display.max_rows = 3; matplotlib.rcParams["lines.linewidth"] = 9
        open("left.txt", "w").close(); os.environ["LEFT"] = "1"
        spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
        spark.range(7).cache().createGlobalTempView("shared")
        spark.range(7).createTempView("own")
        spark.udf.register("left_behind", lambda: 1)
        print("done")
        {wait}
    """
    look = """
        print(random.random(), np.random.rand(), spark.range(1).rdd.map(lambda _: np.random.rand()).first())
        return [
            pd.options.display.max_rows == 3, matplotlib.rcParams["lines.linewidth"] == 9, os.path.exists("left.txt"),
            "LEFT" in os.environ, spark.conf.get("spark.sql.session.timeZone") != "UTC",
            spark.range(7).storageLevel.useMemory, spark.catalog.tableExists("global_temp.shared"),
            spark.catalog.tableExists("own"), spark.catalog.functionExists("left_behind"),
            spark.range(1).select(F.udf(lambda x: os.environ.get("LEFT"))("id")).first()[0],
        ]
    """
    meddler = module.begin(node(meddle, imports))
    meddler.wait_for_log("done")
    during = module.run(node(look, imports))
    gate.touch()
    meddler.succeeded()
    after = module.run(node(look, imports))
    assert during.text == after.text == repr([False] * 9 + [None])
    assert len({*during.log.split(), *after.log.split()}) == 6


def test_a_jobs_cached_data_is_freed(module):
    module.run(node("spark.range(1000).cache().count()\n__import__('os')._exit(0)"))
    wait_until(lambda: module.run(node("return spark._jsc.getPersistentRDDs().size()")).text == "0")


@pytest.mark.parametrize(
    "work",
    [
        ENDLESS,
        f"import threading\nthread = threading.Thread(target=lambda: {ENDLESS})\nthread.start()\nthread.join()",
        "spark.range(0, 1, 1, 1).rdd.foreach(lambda _: __import__('time').sleep(999))",
    ],
    ids=["query", "thread", "worker"],
)
def test_cancel_stops_python_its_children_and_spark(module, bystander, work):
    prelude = """import os, signal, subprocess
signal.signal(signal.SIGINT, signal.SIG_IGN)
print(os.getpid(), subprocess.check_output("setsid sleep 999 >/dev/null & echo $!", shell=True, text=True))
"""
    job = module.begin(node(prelude + work))
    wait_until(lambda: job.progress and job.log)
    assert (job.progress[0].done, job.progress[0].total) == (0, 1)
    wait_until(lambda: module.run(ACTIVE_TASKS).text == "1")
    job.cancel()
    wait_until(lambda: all(is_gone(int(pid)) for pid in job.log.split()))
    wait_until(lambda: module.run(ACTIVE_TASKS).text == "0")


def test_crashes_end_one_job_with_a_plain_reason(module, bystander):
    for body, reason in [
        ("import os; os._exit(7)", "exit code 7"),
        ("import ctypes; ctypes.string_at(0)", "Segmentation fault"),
        ("import os; os.killpg(0, 9)", "Killed"),
        ("import time; held = b'x' * 2_000_000_000; time.sleep(999)", "limit of 1,500 MB"),
    ]:
        job = module.run(node(f"print('last words')\n{body}"))
        assert reason in job.failure.message
        assert job.log.startswith("last words\n")


def test_stopping_spark_harms_nobody(module, bystander):
    body = """
        from pyspark import SparkContext
        from pyspark.sql import SparkSession
        spark.stop()
        SparkContext.getOrCreate().stop()
        spark.sparkContext.cancelAllJobs()
        again = SparkSession.builder.appName("mine").config("spark.sql.ansi.enabled", "false").getOrCreate()
        return again is spark, again.sql("SELECT 1 / 0").first()[0]
    """
    assert module.run(node(body)).text == "(True, None)"
    assert "DIVIDE_BY_ZERO" in module.run(sql("q", "SELECT 1 / 0")).failure.message
