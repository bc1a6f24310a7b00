"""Notes that checks are due. These run inside other people's database transactions, so they evaluate nothing."""

from typing import Any
from uuid import UUID

from django.db.models.signals import pre_delete
from django.dispatch import receiver

from builds import periodic, signals
from builds.models import Build, Job, Status
from builds.scheduling.models import Schedule, ScheduleRun
from catalog import datasets
from catalog.models import MASTER, Dataset
from health import digests, evaluation
from health.evaluation import make_due
from health.kinds import MEASURING
from health.models import Check, Health
from notifications import delivery, inbox

datasets.vetting.connect(evaluation.vet)
periodic.register("content checks", evaluation.evaluate_content)
periodic.register("status and time checks", evaluation.evaluate_activity)
periodic.register("digests", digests.send_due)
periodic.register("email", delivery.send_emails)
periodic.register("webhooks", delivery.call_webhooks)
periodic.register("old notifications", inbox.forget_old)


@receiver(datasets.head_moved)
def data_changed(dataset_id: UUID, branch: str, **_: Any) -> None:
    own = Check.objects.filter(dataset_branch__dataset=dataset_id, dataset_branch__name=branch)
    own.filter(batch_owed=True).update(batch_owed=False)
    make_due(own.filter(kind__in=[*MEASURING, "time_since_updated"]))
    # A blocked batch stays on show until the dataset itself is written.
    related = Check.objects.filter(other=dataset_id).exclude(status=Health.BLOCKED)
    make_due(related if branch == MASTER else related.filter(dataset_branch__name=branch))


@receiver(pre_delete, sender=Dataset)
def dataset_deleted(instance: Dataset, **_: Any) -> None:
    make_due(Check.objects.filter(other=instance))


@receiver([signals.job_started, signals.job_finished])
def job_changed(job: Job, **_: Any) -> None:
    if job.output_id:
        checks = Check.objects.filter(dataset_branch__dataset=job.output_id, dataset_branch__name=job.build.branch)
        make_due(checks.filter(kind__in=["job_status", "build_duration"]))


@receiver(signals.build_finished)
def build_finished(build: Build, **_: Any) -> None:
    checks = Check.objects.filter(dataset_branch__name=build.branch)
    make_due(checks.filter(dataset_branch__dataset__in=build.jobs.values("output"), kind="build_status"))
    # What is up to date has no failed job or blocked batch still owing.
    current = checks.filter(dataset_branch__dataset__in=build.jobs.filter(status=Status.SKIPPED).values("output"))
    current.filter(batch_owed=True).update(batch_owed=False)
    make_due(current.filter(status=Health.BLOCKED) | current.filter(kind="job_status", status=Health.FAILING))


@receiver(signals.schedule_run_finished)
def schedule_ran(run: ScheduleRun, **_: Any) -> None:
    schedule_changed(run.schedule)


@receiver([pre_delete, signals.schedule_retargeted], sender=Schedule)
def schedule_changed(instance: Schedule, **_: Any) -> None:
    of_targets = Check.objects.filter(
        dataset_branch__dataset__schedules=instance.pk, dataset_branch__name=instance.branch
    )
    make_due(of_targets.filter(kind="schedule_status"))
