import sys
import time

from tests.support import clock
from tests.support.server import eventually
from tests.support.workbooks import Folder

LOGGING_SQL = """
import runpy
from django.db.backends.signals import connection_created

def log(execute, sql, *rest):
    with open({log!r}, "a") as file:
        print(sql, file=file)
    return execute(sql, *rest)

def attach(connection, **_):
    if log not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, log)

connection_created.connect(attach)
runpy.run_path({script!r}, run_name="__main__")
"""


def test_an_idle_server_runs_no_sql_until_a_schedule_is_due(tmp_path):
    def is_silent():
        before = log.stat().st_size
        time.sleep(2.5)
        return log.stat().st_size == before > 0

    server, log = clock.ClockedServer(tmp_path), tmp_path / "sql.log"
    server.command = [sys.executable, "-c", LOGGING_SQL.format(log=str(log), script=clock.__file__)]
    with server:
        folder = Folder(server)
        api, book = folder.api, folder.workbook()
        # The node's input has no data, so it fails without starting Spark.
        book.sql("unbuilt", "SELECT 1 AS n", saved=True)
        book.sql("needy", "SELECT * FROM unbuilt", saved=True)
        build = {"datasets": [folder.find("needy")], "strategy": "selected", "retries": 1, "retry_wait_seconds": 1}
        daily = {"conditions": [{"kind": "time", "cron": f"0 {(server.now().hour + 12) % 24} * * *"}]}
        url = "/schedules/" + api.post("/schedules", {"name": "Daily", "build": build, "trigger": daily})["id"]
        check = {"rule": {"kind": "schedule_status"}}
        api.post("/health/checks", {"datasets": build["datasets"], "definitions": [check]})
        eventually(is_silent, 30)

        server.move_clock(days=1)
        eventually(lambda: api.get("/health/checks")["checks"][0]["status"] == "failing")
        [run] = api.get(f"{url}/runs")["items"]
        assert api.get(f"/builds/{run['build_id']}/timeline")["jobs"][0]["attempt"] == 2
    assert "Traceback" not in server.log.read_text()
