import pytest
from django.contrib.auth.models import User

from builds import hooks
from builds.engine import job_lifecycle
from builds.jobs import job_access, listing
from builds.jobs.listing import BuildFilter
from builds.models import Job
from builds.planning import batch
from catalog import sharing
from catalog.permissions import Role
from common.errors import Forbidden, Refused
from tests.support.clock import ClockedServer
from tests.support.server import eventually
from tests.support.workbooks import Folder
from workbook.retrying import retry


def start(plant, targets="bc", **options):
    return batch.start(plant.ada, batch.BuildRequest(datasets=[plant.ids[name] for name in targets], **options))


def statuses(build):
    build.refresh_from_db()
    return build.status, dict(build.jobs.values_list("name", "status"))


def test_only_the_last_attempt_is_the_jobs_outcome(plant, monkeypatch):
    heard = []

    def hear(job):
        heard.append((job.name, job.status))

    monkeypatch.setattr(hooks.job_finished, "listeners", [hear])
    build = start(plant, "b", retries=2, retry_wait_seconds=60)
    for _ in range(2):
        plant.work(failing="a")
        job_lifecycle.recover("A restart")
        plant.tick(seconds=59)
        assert (heard, plant.ready(), build.jobs.get(name="a").label) == ([], {}, "Waiting to retry")
        plant.tick(seconds=1)
    plant.work(failing="a")
    assert (heard, statuses(build)) == ([("a", "failed")], ("failed", {"a": "failed", "b": "aborted"}))


def test_a_retry_that_succeeds_aborts_nothing(plant):
    build = start(plant, retries=1, abort_on_failure=True)
    plant.work(failing="a")
    plant.tick(minutes=1)
    plant.work()
    assert statuses(build) == ("succeeded", dict.fromkeys("abc", "succeeded"))


def test_abort_on_failure_stops_waiting_and_running_jobs_and_retry_builds_the_rest(plant):
    build = start(plant, abort_on_failure=True)
    running, failing = (plant.begin(plant.ready()[name]) for name in "ac")
    plant.fail(failing)
    with pytest.raises(Refused, match="not ended"):
        retry(plant.ada, build.pk)
    assert not job_lifecycle.succeed(running, None, [])
    job_lifecycle.confirm_cancel(running.job)
    assert statuses(build) == ("failed", {"a": "aborted", "b": "aborted", "c": "failed"})

    again = retry(plant.ada, build.pk)
    plant.work(failing="b")
    assert statuses(retry(plant.ada, again.pk)) == ("queued", {"a": "skipped", "b": "queued"})


def test_a_job_that_waits_to_retry_can_be_canceled_by_an_editor(plant):
    bob, build = User.objects.create_user("bob"), start(plant, retries=1)
    sharing.share(plant.ada, plant.ids["a"], "bob", Role.VIEWER)
    plant.work(failing="a")
    with pytest.raises(Forbidden):
        job_access.cancel_build(bob, build.pk)
    job_access.cancel_build(plant.ada, build.pk)
    assert statuses(build) == ("canceled", {"a": "canceled", "b": "canceled", "c": "succeeded"})


def test_the_list_of_builds_filters_pages_and_shows_only_what_the_user_can_view(plant):
    bob, first = User.objects.create_user("bob"), start(plant)
    plant.work(failing="c")
    second, console = start(plant, "c"), start(plant, "c")
    Job.objects.filter(build=console).update(private=True)
    sharing.share(plant.ada, plant.ids["a"], "bob", Role.VIEWER)

    def listed(**wanted):
        found, more = listing.page(plant.ada, BuildFilter(**wanted))
        return [summary.build for summary in found] + ["more"] * more

    assert (listed(), listed(limit=1), listed(before=second.pk)) == ([second, first], [second, "more"], [first])
    assert listed(status="failed") == listed(dataset=plant.ids["b"], user="ada", kind="batch") == [first]
    assert listed(kind="interactive") == listed(kind="scheduled") == listed(user="bob") == listed(branch="x") == []
    assert listing.page(bob, BuildFilter()) == ([listing.Summary(first, {"succeeded": 1}, "a")], False)
    assert listing.page(bob, BuildFilter(dataset=plant.ids["c"])) == ([], False)


def test_a_server_that_was_down_catches_up_once_and_resumes_a_waiting_retry(tmp_path):
    with ClockedServer(tmp_path) as server:
        folder = Folder(server)
        api, book = folder.api, folder.workbook()
        # Its input has no data, so it fails without starting Spark.
        book.sql("unbuilt", "SELECT 1 AS n", saved=True)
        book.sql("needy", "SELECT * FROM unbuilt", saved=True)
        build = {"datasets": [folder.find("needy")], "strategy": "selected", "retries": 1, "retry_wait_seconds": 3600}
        daily = {"conditions": [{"kind": "time", "cron": f"0 {(server.now().hour + 12) % 24} * * *"}]}
        url = "/schedules/" + api.post("/schedules", {"name": "Daily", "build": build, "trigger": daily})["id"]
        run = api.post(f"{url}/runs")["last_run"]
        timeline = f"/builds/{run['build_id']}/timeline"
        eventually(lambda: api.get(timeline)["jobs"][0]["label"] == "Waiting to retry")

        server.stop()
        server.move_clock(days=3)
        server.start()
        eventually(lambda: api.get(f"{url}/runs")["total"] > 1)
        latest, first = api.get(f"{url}/runs")["items"]
        assert (first["status"], api.get(timeline)["jobs"][0]["attempt"]) == ("failed", 2)
        assert ("catches up" in latest["cause"], api.get(url)["pending"]) == (True, False)
        assert {beat["name"]: beat["alive"] for beat in api.get("/heartbeats")}["scheduler"]
    assert "Traceback" not in server.log.read_text()
