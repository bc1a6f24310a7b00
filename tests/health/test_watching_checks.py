from datetime import timedelta

import pytest
from django.utils import timezone

from builds import hooks
from builds.engine import job_lifecycle
from builds.jobs import queue
from builds.models import JobSpec, Status
from builds.scheduling import managing
from builds.scheduling.models import Schedule
from catalog import sharing
from common.errors import NotFound, Refused
from health import alerts, checks, digests, evaluation, groups
from notifications import inbox
from tests.workbook.local import LocalWorkbook

HOUR = 3600


@pytest.fixture
def dataset(site):
    return site.upload({"id": [1]}).dataset_id


@pytest.fixture
def pipeline(site):
    """`child` reads `parent`. `start` queues a build of both, whose jobs a test ends as the engine would."""
    book = LocalWorkbook(site.owner, "/Travel/Delays")
    book.add("sql", "parent", "SELECT 1")
    book.add("sql", "child", "SELECT * FROM parent")
    book.save("parent", "child")
    book.ids = book.opened().outputs()
    specs = [JobSpec.objects.get(name=name).as_spec() for name in ("parent", "child")]
    book.start = lambda: list(
        queue.accept(site.owner, specs, {1: [0]}, branch="master", fallbacks=[], interactive=False).jobs.all()
    )
    return book


def test_one_message_on_failure_and_one_on_recovery(site, dataset):
    alerts.watch(site.editor, dataset, "critical")
    site.check(dataset, "row_count", maximum=1)
    for count in (2, 3, 4, 1, 1):
        site.upload({"id": range(count)})
        site.tick()
    assert site.heard() == ["Failing: Row count on flights", "Recovered: Row count on flights"]
    assert site.heard(site.editor) == site.heard(site.viewer) == []


def test_a_time_check_fails_when_its_limit_passes_with_no_write(site, dataset, later):
    check = site.check(dataset, "time_since_updated", maximum=13 * HOUR)
    strict = site.check(dataset, "time_since_updated", maximum=13 * HOUR, ignore_empty=True)
    later(hours=12, minutes=59)
    assert site.result(check).status == "passing"
    assert evaluation.evaluate_activity() - site.head(dataset).created_at < timedelta(hours=13, minutes=1)
    later(minutes=2)
    assert site.result(check).status == "failing"
    site.upload({"id": [1]})
    assert (site.result(check).status, site.result(strict).status) == ("passing", "failing")
    site.tick()
    assert check.results.count() == 3


def test_the_usual_gap_between_updates_is_learned(site, dataset, later):
    for hours in (24, 23, 25, 24, 26):
        later(hours=hours)
        site.upload({"id": [1]})
    check = site.check(dataset, "time_since_updated", learned={"builds": 10, "deviations": 3})
    assert site.result(check).status == "passing"
    later(hours=28)
    assert site.result(check).status == "passing"
    later(hours=1)
    assert site.result(check).status == "failing"


def test_data_grows_stale_while_nothing_is_written(site, later):
    dataset = site.upload({"at": [timezone.now() - timedelta(hours=5), None]}).dataset_id
    check = site.check(dataset, "freshness", column="at", maximum=6 * HOUR)
    assert site.result(check).status == "passing"
    later(minutes=61)
    assert site.result(check).status == "failing"


def test_a_failure_upstream_fails_the_build_status_but_not_the_job_status(site, pipeline):
    made = [
        site.check(pipeline.ids[name], kind) for name in ("parent", "child") for kind in ("job_status", "build_status")
    ]
    job_lifecycle.end(pipeline.start()[0], Status.FAILED)
    assert [site.result(check).status for check in made] == ["failing", "failing", "waiting", "failing"]
    job_lifecycle.end(pipeline.start()[0], Status.CANCELED)
    assert [site.result(check).status for check in made] == ["failing", "failing", "waiting", "failing"]
    for job in pipeline.start():
        job_lifecycle.end(job, Status.SUCCEEDED)
    assert {site.result(check).status for check in made} == {"passing"}


def test_repeated_failures_escalate_to_those_who_want_only_critical_ones(site, pipeline):
    site.check(pipeline.ids["parent"], "job_status", escalate_after=2)
    alerts.watch(site.editor, pipeline.ids["parent"], "critical")
    for status in (Status.FAILED, Status.FAILED, Status.FAILED, Status.SUCCEEDED):
        job_lifecycle.end(pipeline.start()[0], status)
        site.tick()
    assert site.heard() == ["Failing: Job status on parent", "Recovered: Job status on parent"]
    assert site.heard(site.editor) == ["Failing (critical): Job status on parent", "Recovered: Job status on parent"]


def test_a_job_fails_its_duration_check_while_it_still_runs(site, pipeline, later):
    check = site.check(pipeline.ids["parent"], "build_duration", maximum=600)
    for minutes, status in [(11, "failing"), (9, "passing")]:
        job, child = pipeline.start()
        queue.update(job, status=Status.RUNNING, started_at=timezone.now())
        hooks.job_started(job)
        site.tick()
        later(minutes=minutes)
        assert site.result(check).status == "failing"
        job_lifecycle.end(job, Status.SUCCEEDED)
        job_lifecycle.end(child, Status.SKIPPED)
        assert (site.result(check).status, round(check.latest.value / 60)) == (status, minutes)


def test_a_refused_run_fails_the_schedule_status_until_the_schedule_is_gone(site, dataset):
    now = timezone.now()
    schedule = Schedule.objects.create(
        name="Daily", branch="master", options={}, trigger={}, saved_at=now, timed_until=now
    )
    schedule.targets.add(dataset)
    check = site.check(dataset, "schedule_status")
    assert site.result(check).status == "waiting"
    hooks.schedule_run_finished(schedule.runs.create(status="refused", started_at=now))
    assert site.result(check).status == "failing"
    schedule.delete()
    assert site.result(check).status == "waiting"


def test_the_schedule_status_follows_its_dataset_out_of_a_schedule_and_back(site, pipeline):
    def building(name):
        daily = {"conditions": [{"kind": "time", "cron": "0 9 * * *"}]}
        return managing.ScheduleDefinition(name="Daily", build={"datasets": [pipeline.ids[name]]}, trigger=daily)

    schedule = managing.create_schedule(site.owner, building("child"))
    schedule.runs.create(status="refused", started_at=timezone.now())
    check = site.check(pipeline.ids["child"], "schedule_status")
    assert site.result(check).status == "failing"
    for target, status in (("parent", "waiting"), ("child", "failing")):
        schedule = managing.edit_schedule(site.owner, schedule.pk, building(target), schedule.version)
        assert site.result(check).status == status


def test_a_snooze_holds_alerts_back_and_ends_with_what_still_fails(site, dataset, later):
    group = groups.create_group(site.owner, "Flights", site.project.pk)
    alerts.watch(site.owner, dataset)
    alerts.watch(site.viewer, dataset)
    groups.snooze(site.editor, group.pk, timedelta(hours=2), "Moving house")
    site.check(dataset, "row_count", minimum=2, group=group.pk)
    assert (site.heard(), site.heard(site.viewer)) == ([], ["Failing: Row count on flights"])
    group.refresh_from_db()
    assert digests.send_due() == group.snoozed_until
    later(hours=2)
    assert site.heard() == site.heard() == ["Flights: 1 of 1 check failing"]


def test_a_digest_comes_once_and_holds_only_what_its_reader_can_view(site, dataset, later):
    secret = site.upload({"id": [1]}, "/Secret/payroll").dataset_id
    with pytest.raises(Refused, match="five fields"):
        groups.create_group(site.owner, "Flights", site.project.pk, digest_cron="daily")
    in_half_a_day = f"0 {(timezone.now().hour + 12) % 24} * * *"
    group = groups.create_group(site.owner, "Flights", site.project.pk, digest_cron=in_half_a_day)
    site.check(dataset, "row_count", minimum=1, group=group.pk)
    hidden = site.check(secret, "row_count", minimum=2, group=group.pk)
    alerts.watch(site.viewer, group.pk, "all", "always")
    alerts.watch(site.editor, group.pk, "nothing", "failing")
    with pytest.raises(NotFound):
        groups.change_members(site.editor, group.pk, remove=[hidden.pk])
    site.tick()
    assert digests.send_due() == group.digest_at
    later(days=3)
    assert site.heard() == ["Failing: Row count on payroll", "Flights: 1 of 2 checks failing"]
    assert (
        inbox.inbox_of(site.owner).first().message.body == "Row count on payroll. It has 1 row. Expected: at least 2."
    )
    assert (site.heard(site.viewer), site.heard(site.editor)) == (["Flights: none of 1 check failing"], [])


def test_the_inbox_loses_what_the_user_can_no_longer_view(site, dataset):
    alerts.watch(site.viewer, dataset)
    site.check(dataset, "row_count", minimum=2)
    assert len(site.heard(site.viewer)) == 1
    sharing.set_role(site.owner, site.project, site.viewer, None)
    assert site.heard(site.viewer) == []


def test_a_dataset_shows_its_worst_check_on_the_branch_that_is_read(site, dataset):
    site.check(dataset, "row_count", minimum=1)
    site.check(dataset, "row_count", minimum=2)
    site.tick()
    assert checks.worst_statuses([dataset], ["trial", "master"]) == {dataset: "failing"}
    site.upload({"id": [1]}, branch="trial")
    assert checks.worst_statuses([dataset], ["trial", "master"]) == {}
