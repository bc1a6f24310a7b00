"""This module words what a command says of a build that has ended. docs/commands.md promises its JSON."""

from datetime import datetime

from builds.jobs.job_access import with_readable_results
from builds.models import Build, Job, Status
from common.report import Report


def report(build: Build) -> Report:
    listed = list(build.jobs.defer("logic", "provenance").prefetch_related("module"))
    readable = with_readable_results(build.user, listed) if build.user else set()
    jobs = [_describe(job, build, job.pk in readable) for job in listed]
    errors = [f"{job['name']}: {job['error']}" for job in jobs if job["status"] == Status.FAILED]
    text = "\n".join([*errors, f"{build} {build.status}."])
    return Report({"status": build.status, "id": build.pk, "jobs": jobs}, text, failed=build.status != Status.SUCCEEDED)


def _describe(job: Job, build: Build, readable: bool) -> dict[str, object]:
    return {
        "id": str(job.pk),
        "name": job.name,
        "status": job.status,
        "module": str(job.module_id) if job.started_at else None,
        "isInteractive": build.interactive,
        "createdAt": _time(job.created_at),
        "startedAt": _time(job.started_at),
        "finishedAt": _time(job.finished_at),
        "error": _error(job, readable),
        "engine": job.engine or None,
        "kept_on_spark": (job.read_outcome().kept_on_spark or None) if readable else None,
        "incremental": job.incremental,
        "why_in_full": (job.read_outcome().why_in_full or None) if readable else None,
        "versions": (versions := job.read_versions()) and versions.model_dump(),
    }


def _error(job: Job, readable: bool) -> str | None:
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
