"""Spark tasks that ignore being killed."""

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from tests.modules.harness import processes_in
from tests.support.processes import name_of
from tests.support.server import eventually
from tests.support.workbooks import ACTIVE, Folder, Gate

# A task for each core, and each takes many minutes without once looking for the kill.
RUNAWAY = (
    f"SELECT max(sha2(cast(id AS string), 256)) AS m FROM range(0, {os.cpu_count() * 10**10}, 1, {os.cpu_count()})"
)


def seconds_in_tasks(server):
    """The processor time of each thread that runs Spark's tasks."""
    seconds = Counter()
    for jvm in (each for each in processes_in(server.home) if name_of(each) == "java"):
        with suppress(psutil.Error, OSError):
            for thread in jvm.threads():
                with suppress(OSError):
                    if Path(f"/proc/{jvm.pid}/task/{thread.id}/comm").read_text().startswith("Executor task"):
                        seconds[thread.id] = thread.user_time
    return seconds


def test_other_jobs_go_on_and_the_module_is_replaced_when_a_canceled_query_does_not_stop(server):
    book = Folder(server).workbook()
    book.edit({"op": "set_acceleration", "accelerate": False})
    book.sql("runaway", RUNAWAY)
    book.sql("next", "SELECT sum(id) AS n FROM range(4)")

    def job(id):
        return book.api.get(f"/jobs/{id}")

    def ended(id):
        return eventually(lambda: (found := job(id))["status"] not in ACTIVE and found, timeout=60)

    def end_reason(module):
        return next(each["end_reason"] for each in book.get("/sessions") if each["id"] == module)

    with Gate() as gate:
        book.python("bystander", gate.node("bystander", result="spark.range(3)"), saved=True)
        [bystander], [runaway] = book.start("bystander"), book.start("runaway")
        try:
            gate.expect()
            eventually(lambda: job(runaway)["tasks_total"])
            # A task that has not reached its loop still hears the kill.
            before = seconds_in_tasks(server)
            eventually(lambda: max((seconds_in_tasks(server) - before).values(), default=0) > 1.5)
            book.api.post("/jobs/cancel", {"ids": [runaway]})
            canceled = ended(runaway)
            assert canceled["status"] == "canceled"
            assert ended(*book.start("next"))["status"] == "succeeded"
            gate.release()
            assert (ended(bystander)["status"], job(bystander)["module"]) == ("succeeded", canceled["module"])
            assert "could not stop the tasks" in eventually(lambda: end_reason(canceled["module"]), timeout=30)
        except BaseException:
            book.post("/module/restart")
            raise
    assert book.rows("bystander") == [["0"], ["1"], ["2"]]
    assert book.succeed("next")["next"]["module"] != canceled["module"]
    assert book.rows("next") == [["6"]]
