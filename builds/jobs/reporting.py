"""This module words what a command says of a build that has ended. docs/commands.md promises its JSON."""

from collections import defaultdict
from datetime import datetime
from uuid import UUID

from builds.jobs import increment_notes
from builds.jobs.job_access import with_readable_results
from builds.models import Build, Job, JobOutput, Status
from common.report import Report


def report(build: Build) -> Report:
    listed = list(build.jobs.defer("logic", "provenance").prefetch_related("module"))
    readable = with_readable_results(build.user, listed) if build.user else set()
    counts: dict[UUID, list[int | None]] = defaultdict(list)
    continued = JobOutput.objects.filter(job__build=build, job__incremental=True)
    for pk, *fields in continued.values_list("job", *increment_notes.ROW_COUNTS):
        counts[pk].append(increment_notes.rows_added(*fields))
    added = {job.pk: increment_notes.total_added(job, counts[job.pk]) for job in listed if job.pk in readable}
    jobs = [_describe(job, build, job.pk in readable) | {"rows_added": added.get(job.pk)} for job in listed]
    notes = [
        f"{job.name}: {note}" for job in listed if job.pk in readable and (note := _note(job, build, added[job.pk]))
    ]
    errors = [f"{job['name']}: {job['error']}" for job in jobs if job["status"] == Status.FAILED]
    text = "\n".join([*notes, *errors, f"{build} {build.status}."])
    return Report({"status": build.status, "id": build.pk, "jobs": jobs}, text, failed=build.status != Status.SUCCEEDED)


def _describe(job: Job, build: Build, readable: bool) -> dict[str, object]:
    return {
        "id": str(job.pk),
        "name": job.name,
        "status": job.status,
        "module": str(job.module_id) if job.module_id and job.started_at else None,
        "isInteractive": build.interactive,
        "createdAt": _time(job.created_at),
        "startedAt": _time(job.started_at),
        "finishedAt": _time(job.finished_at),
        "error": error_of(job, readable),
        "engine": job.engine or None,
        "kept_on_spark": (job.read_outcome().kept_on_spark or None) if readable else None,
        "incremental": job.incremental,
        "why_in_full": (job.read_outcome().why_in_full or None) if readable else None,
        "versions": (versions := job.read_versions()) and versions.model_dump(),
    }


def _note(job: Job, build: Build, added: int | None) -> str | None:
    if increment_notes.found_nothing_new(job.status, build.interactive):
        return f"{increment_notes.NO_NEW_ROWS}. It is up to date."
    return increment_notes.note(job, job.read_outcome(), added)


def error_of(job: Job, readable: bool) -> str | None:
    failure = job.read_outcome().failure
    if failure is None:
        return None
    if not readable:
        return "Its error is shown only to those who can view its workbook and its inputs."
    if failure.line is None:
        return failure.message
    step = next((step.name for step in job.read_plan().steps if step.key == failure.step), job.name)
    place = "global code" if failure.in_global_code else step
    return f"{failure.message}\n  in {place}, line {failure.line}: {(failure.source_line or '').strip()}"


def _time(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z") if moment else None
