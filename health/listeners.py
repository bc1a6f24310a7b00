"""These hooks mark checks as due. They run inside their callers' database transactions, so they evaluate nothing."""

from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from builds.models import Build, Job, JobOutput, Status
from builds.scheduling.models import Schedule, ScheduleRun
from builds.specs import datasets_of
from catalog.models import MASTER, Dataset, DatasetBranch
from database.prepared import prepared
from health.evaluation import make_due
from health.kinds import MEASURING
from health.models import Check, Health


def data_changed(dataset_id: UUID, branch: str) -> None:
    if not _any_check_about(dataset_id):
        return
    own = Check.objects.filter(dataset_branch__dataset=dataset_id, dataset_branch__name=branch)
    own.filter(batch_owed=True).update(batch_owed=False)
    make_due(own.filter(kind__in=[*MEASURING, "time_since_updated"]))
    # A blocked batch stays on show until the dataset itself is written.
    related = Check.objects.filter(other=dataset_id).exclude(status=Health.BLOCKED)
    make_due(related if branch == MASTER else related.filter(dataset_branch__name=branch))


def dataset_deleted(instance: Dataset, **_: Any) -> None:
    make_due(Check.objects.filter(other=instance))


def job_changed(job: Job) -> None:
    for dataset in filter(_any_check_about, datasets_of(job.read_outputs())):
        checks = Check.objects.filter(dataset_branch__dataset=dataset, dataset_branch__name=job.build.branch)
        make_due(checks.filter(kind__in=["job_status", "build_duration"]))


def build_finished(build: Build) -> None:
    if not _any_check_of_outputs(build.pk):
        return
    checks = Check.objects.filter(dataset_branch__name=build.branch)
    outputs = JobOutput.objects.filter(job__build=build).values("dataset")
    make_due(checks.filter(dataset_branch__dataset__in=outputs, kind="build_status"))
    # A dataset that is up to date has no failed job or blocked batch still owing.
    current = checks.filter(dataset_branch__dataset__in=outputs.filter(job__status=Status.SKIPPED))
    current.filter(batch_owed=True).update(batch_owed=False)
    make_due(current.filter(status=Health.BLOCKED) | current.filter(kind="job_status", status=Health.FAILING))


def schedule_ran(run: ScheduleRun) -> None:
    schedule_changed(run.schedule)


def schedule_deleted(instance: Schedule, **_: Any) -> None:
    schedule_changed(instance)


def schedule_changed(schedule: Schedule) -> None:
    of_targets = Check.objects.filter(
        dataset_branch__dataset__schedules=schedule.pk, dataset_branch__name=schedule.branch
    )
    make_due(of_targets.filter(kind="schedule_status"))


@prepared
def _any_check_about(dataset_id: UUID) -> QuerySet[Check, int]:
    """Most datasets have no checks, and asking costs a job far less than the updates that would find none."""
    own = DatasetBranch.objects.filter(dataset=dataset_id)
    return Check.objects.filter(Q(dataset_branch__in=own) | Q(other=dataset_id)).values_list("pk", flat=True)[:1]


@prepared
def _any_check_of_outputs(build_id: int) -> QuerySet[Check, int]:
    outputs = JobOutput.objects.filter(job__build=build_id).values("dataset")
    return Check.objects.filter(dataset_branch__dataset__in=outputs).values_list("pk", flat=True)[:1]
