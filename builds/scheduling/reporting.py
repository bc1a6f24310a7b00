"""An account tells what went wrong in a run, as far as one user may know it."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User
from django.utils.text import Truncator

from builds.jobs import job_access
from builds.models import ScheduleRun, Status
from builds.scheduling import access, wording
from catalog import permissions

MAX_ERROR_LENGTH = 300


@dataclass(frozen=True)
class Account:
    text: str = ""
    # These datasets failed, and the text names them.
    datasets: tuple[UUID, ...] = ()


def account(user: User, run: ScheduleRun, *, with_errors: bool = True) -> Account:
    """Describes a run to a user who may see the schedule. Errors can quote data, so notifications leave them out."""
    sentences = [run.message, run.detail if user.pk == run.user_id else ""]
    failed = []
    if run.status == ScheduleRun.Status.FAILED and run.build_id:
        viewable = permissions.allowed(user).values("pk")
        found = job_access.visible(user).filter(build=run.build_id, status=Status.FAILED, output__in=viewable)
        failed = list(found.select_related("output__resource").defer("plan", "logic")[: wording.MAX_NAMED])
    readable = job_access.with_readable_results(user, failed) if failed and with_errors else set()
    for job in failed:
        failure = job.read_outcome().failure if job.pk in readable else None
        error = Truncator(" ".join(failure.message.split())).chars(MAX_ERROR_LENGTH) if failure else ""
        sentences.append(f"{job.output} failed: {error}" if error else f"{job.output} failed.")
    return Account("\n".join(filter(None, sentences)), tuple(job.output_id for job in failed if job.output_id))


def account_by_name(user: User, run: ScheduleRun, *, with_errors: bool = True) -> Account:
    """Describes a run under its schedule's name, for other pages. A user who may not see the schedule gets nothing."""
    if not access.visible(user).filter(pk=run.schedule_id).exists():
        return Account()
    told = account(user, run, with_errors=with_errors)
    return Account(f"“{run.schedule}”: {told.text}", told.datasets)
