from playwright.sync_api import expect

from tests.support.server import eventually
from tests.support.workbooks import finished

# The code, and what the error says is missing.
LACKING = {
    "spark.range(1).rdd": "rdd",
    "spark._jvm": "_jvm",
    "from pyspark import SparkContext": "SparkContext",
    "from pyspark.ml.regression import LinearRegression; LinearRegression().fit(spark.range(1))": "ml",
    "spark.sql('SELECT reflect(1, 2)')": "reflect",
    "spark.sql('SELECT 1 INTERSECT ALL SELECT 1')": "INTERSECT ALL",
    "spark.range(1).selectExpr('WeekDay(now())')": "weekday",
    "from pyspark.sql import functions as F; F.regexp_replace('a', '(a)(b)', '$1_$2')": "regexp_replace",
    "from pyspark.sql import functions as F; F.date_part(F.lit('DOW'), 'day')": "dayofweek",
    "from pyspark.sql import functions as F; F.timestamp_diff('DAY', 'a', 'b')": "whole days",
    "from pyspark.sql import functions as F; F.left('a', F.lit(2)); F.split('a', ' '); F.split('a', '')": "split",
    "return spark.sql('SELECT interval 1 year AS age')": "“age”",
}
# The first byte from each port that the kernel listens on. Jupyter's greet with 255, and Sail's would with 0.
KNOCK = """
import psutil, socket

def knock():
    ports = [each.laddr for each in psutil.Process().net_connections("tcp") if each.status == "LISTEN"]
    greetings = {socket.create_connection(port).recv(1)[0] for port in ports}
    return spark.createDataFrame([[each] for each in greetings], "greeting int")
"""


def test_what_sail_lacks_is_an_error_that_names_the_default_environment(fast):
    for number, code in enumerate(LACKING):
        fast.python(f"n{number}", f"def n{number}():\n    {code}\n", saved=True)
    jobs = fast.run()
    for number, lacking in enumerate(LACKING.values()):
        failure = jobs[f"n{number}"]["failure"]
        assert lacking in failure["message"] and "Choose the default environment" in failure["message"], failure


def test_mistakes_point_to_their_line(fast):
    fast.sql("typo", "SELECT 'é',\n  (1 + )")
    fast.sql("command", "CREATE VIEW v AS SELECT 1")
    fast.sql("column", "SELECT t.nope FROM range(1) t")
    fast.sql("strict", "SELECT cast('x' AS int)")
    fast.python(
        "udf",
        "from pyspark.sql import functions as F\ninverse = F.udf(lambda n: 1 / n)\n"
        "def udf():\n    return spark.range(1).select(inverse('id'))\n",
    )
    failures = {name: job["failure"] for name, job in fast.run().items()}
    assert failures["typo"]["line"] == 2
    assert "can't create, change or set" in failures["command"]["message"]
    assert failures["column"]["message"].startswith("There is no column named “t.nope”.")
    assert "Cannot cast string 'x'" in failures["strict"]["message"]
    assert (failures["udf"]["message"], failures["udf"]["line"]) == ("ZeroDivisionError: division by zero", 2)


def test_ancestors_are_cached_as_on_spark(fast):
    fast.python(
        "drawn", "import pandas as pd, uuid\ndef drawn():\n    return pd.DataFrame({'a': [uuid.uuid4().hex]})\n"
    )
    fast.sql("lazy", "SELECT a, uuid() AS b FROM drawn")
    fast.sql("child", "SELECT * FROM lazy")
    fast.succeed("drawn")
    fast.succeed("lazy", scope="cache")
    fast.succeed("child")
    [[a, b]] = fast.rows("child")
    assert (fast.rows("drawn"), fast.rows("lazy")) == ([[a]], [[a, b]])


def test_sails_port_is_closed_and_a_query_can_be_canceled(fast):
    fast.python("knock", KNOCK)
    fast.sql("endless", "SELECT max(hash(id)) FROM range(9000000000000000)")
    [endless] = fast.start("endless")
    eventually(lambda: fast.api.get(f"/jobs/{endless}")["status"] == "running")
    fast.succeed("knock")
    assert fast.rows("knock") == [["255"]]
    fast.api.post("/jobs/cancel", {"ids": [endless]})
    assert finished(fast.api, endless)["status"] == "canceled"


def test_the_menu_switches_to_fast(server, folder, open_page):
    book = folder.workbook()
    page = open_page(server, book.url)
    page.get_by_role("button", name="Environment").click()
    page.get_by_role("menuitem", name="Switch to fast").click()
    dialog = page.get_by_role("dialog", name="Configure environment")
    expect(dialog).to_contain_text("Runs Sail in place of Apache Spark")
    dialog.get_by_role("button", name="Update Spark environment").click()
    expect(dialog.get_by_role("button", name="Discard changes")).to_have_count(0)
    expect(dialog.get_by_role("status")).to_contain_text("Installed")
    assert book.get("/environment")["environment"]["id"] == "fast"
    page.keyboard.press("Escape")
    expect(dialog).to_have_count(0)


def test_a_result_names_sail_and_not_spark(fast):
    fast.python(
        "engine", "def engine():\n    import importlib.metadata\n    return importlib.metadata.version('pysail')"
    )
    job = fast.succeed()["engine"]
    assert (repr(job["versions"]["sail"]), job["versions"]["spark"]) == (job["text"], None)
