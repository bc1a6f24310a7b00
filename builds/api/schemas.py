from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import QuerySet
from ninja import Schema

from builds.environments import missing
from builds.environments.choices import NamedPackage
from builds.jobs import increment_notes, job_access
from builds.jobs.versions import Versions
from builds.models import Job, JobOutput
from catalog import permissions
from catalog.permissions import Role
from database.filters import among
from database.prepared import prepared
from runtime.protocol import Engine, Failure, Outcome, Returned

JobStatus = Literal["queued", "running", "succeeded", "failed", "canceled", "aborted", "skipped"]
BRIEF_MESSAGE_LENGTH = 400


class JobOutputOut(Schema):
    # The key is the id of the node that the dataset belongs to.
    key: str
    dataset: UUID
    # The job wrote this transaction, or found it to be up to date.
    transaction: UUID | None
    # An incremental job added this many rows to the dataset. A row that a merge replaced does not count.
    rows_added: int | None


class JobOut(Schema):
    id: UUID
    build: int
    name: str
    # `source` is the workbook, and `key` is the node's id.
    source: UUID
    key: str
    outputs: list[JobOutputOut]
    # Most jobs have one output. These are the dataset and the transaction of the first.
    output: UUID | None
    transaction: UUID | None
    branch: str
    interactive: bool
    status: JobStatus
    # The label is the status in words. For a queued job, it says what the job waits for.
    label: str
    canceling: bool
    module: UUID | None
    # A running job counts Spark's tasks, or else DuckDB's progress out of 100.
    tasks_done: int
    tasks_total: int
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    # An incremental job continued what its datasets had, and did not compute all rows.
    incremental: bool
    # The engine ran the target's query. It is null until the job ends, and if the target returned no Spark table.
    engine: Engine | None
    # A job is not readable if it read a dataset that the user can't view. The fields below are then empty.
    readable: bool
    failure: Failure | None
    # If the engine is Spark, this sentence names the first thing that kept the query there.
    kept_on_spark: str | None
    # If a saved node computed all rows, this sentence says why.
    why_in_full: str | None
    # The count is the sum over its outputs.
    rows_added: int | None
    # The note puts `incremental`, `why_in_full` and `rows_added` in words. It is null where they can't matter.
    increment_note: str | None
    # The job failed for a change of schema, which only a rebuild from all rows accepts.
    needs_rebuild: bool
    # This field names the package to add, if the job failed for the lack of one.
    missing_package: NamedPackage | None
    returned: Returned
    text: str
    # These fields say whether /jobs/{id}/table has a preview, and whether the table has more rows than the preview.
    has_preview: bool
    truncated: bool
    # The list gives the format of each plot at /jobs/{id}/plots/{index}.
    plots: list[Literal["png", "svg", "plotly"]]


class StepOut(Schema):
    key: str
    name: str
    language: str
    code: str
    global_code: str


class FailedAttempt(Schema):
    finished_at: datetime
    message: str


class JobDetail(JobOut):
    # These fields give the attempts that were followed by a retry, and the time when the next is due.
    failed_attempts: list[FailedAttempt]
    retry_at: datetime | None
    user: str | None
    source_kind: str
    revision: int
    environment: str
    module_note: str
    steps: list[StepOut]
    # The versions are null until the job runs, for a writeback, and for a job of release 0.1.0.
    versions: Versions | None


class ModuleOut(Schema):
    id: UUID
    environment: str
    state: Literal["starting", "ready", "stopped", "failed"]
    interactive: bool
    end_reason: str
    created_at: datetime
    ready_at: datetime | None
    claimed_at: datetime | None
    stopped_at: datetime | None


def briefly(user: User, listed: Iterable[Job]) -> dict[UUID, JobOut]:
    """Describes jobs for a list, without stack traces and long messages."""
    listed = list(listed)
    readable = job_access.with_readable_results(user, listed)
    outputs = _outputs(listed, readable)
    described = {job.pk: JobOut(**_fields(job, job.pk in readable, outputs[job.pk])) for job in listed}
    for job in described.values():
        job.text = job.text[:BRIEF_MESSAGE_LENGTH]
        if job.failure:
            job.failure = replace(
                job.failure, message=job.failure.message[:BRIEF_MESSAGE_LENGTH], traceback="", details=""
            )
    return described


def in_detail(user: User, job: Job) -> JobDetail:
    steps = job.read_plan().steps if permissions.may(user, Role.VIEWER, job.source_id) else ()
    readable = job_access.with_readable_results(user, [job])
    return JobDetail(
        **_fields(job, bool(readable), _outputs([job], readable)[job.pk]),
        failed_attempts=job.failed_attempts if readable else [],
        retry_at=job.retry_at,
        user=job.build.user.username if job.build.user else None,
        source_kind=job.source.kind,
        revision=job.revision,
        environment=job.environment,
        module_note=job.module_note,
        steps=[StepOut.from_orm(step) for step in steps],
        versions=job.read_versions(),
    )


def _outputs(jobs: list[Job], readable: Collection[UUID]) -> dict[UUID, list[JobOutputOut]]:
    saving = [job.pk for job in jobs if job.outputs]
    counted = {job.pk for job in jobs if job.incremental and job.pk in readable}
    written = {
        (job, str(dataset)): {
            "transaction": transaction,
            "rows_added": increment_notes.rows_added(*counts) if job in counted else None,
        }
        for job, dataset, transaction, *counts in (_written(saving) if saving else ())
    }
    return {
        job.pk: [
            JobOutputOut(key=each["key"], dataset=each["dataset"], **written[job.pk, each["dataset"]])
            for each in job.outputs
            if (job.pk, each["dataset"]) in written
        ]
        for job in jobs
    }


@prepared
def _written(jobs: Collection[UUID]) -> QuerySet[JobOutput, Any]:
    outputs = JobOutput.objects.filter(among("job", jobs))
    return outputs.values_list("job", "dataset", "transaction", *increment_notes.ROW_COUNTS)


def _fields(job: Job, readable: bool, outputs: list[JobOutputOut]) -> dict:
    outcome = job.read_outcome() if readable else Outcome()
    has_preview = outcome.returned == "table" and job.status == "succeeded" and not job.outputs
    same = (
        "id",
        "name",
        "key",
        "status",
        "tasks_done",
        "tasks_total",
        "created_at",
        "started_at",
        "finished_at",
    )
    added = increment_notes.total_added(job, [each.rows_added for each in outputs])
    is_idle = increment_notes.found_nothing_new(job.status, job.build.interactive)
    return {name: getattr(job, name) for name in same} | {
        "label": increment_notes.NO_NEW_ROWS if is_idle else job.label,
        "build": job.build_id,
        "source": job.source_id,
        "outputs": outputs,
        "output": outputs[0].dataset if outputs else None,
        "transaction": outputs[0].transaction if outputs else None,
        "branch": job.build.branch,
        "interactive": job.build.interactive,
        "canceling": job.cancel_requested and job.status == "running",
        "module": job.module_id,
        "incremental": job.incremental,
        "engine": job.engine or None,
        "readable": readable,
        "failure": outcome.failure,
        "kept_on_spark": outcome.kept_on_spark or None,
        "why_in_full": outcome.why_in_full or None,
        "rows_added": added,
        "increment_note": increment_notes.note(job, outcome, added),
        "needs_rebuild": increment_notes.needs_rebuild(outcome),
        "missing_package": outcome.failure and missing.behind_failure(outcome.failure.message),
        "returned": outcome.returned,
        "text": outcome.text,
        "has_preview": has_preview and not job.expired_at,
        "truncated": outcome.truncated,
        "plots": [] if job.expired_at else [plot.format for plot in outcome.plots],
    }
