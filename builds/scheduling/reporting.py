"""An account tells what went wrong in a run, as far as one user may know it."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User
from django.utils.text import Truncator

from builds.jobs import job_access
from builds.models import JobOutput, ScheduleRun, Status
from builds.scheduling import access, wording
from catalog import permissions
from database.filters import among

MAX_ERROR_LENGTH = 300


@dataclass(frozen=True)
class Account:
    text: str = ""
    # These datasets failed, and the text names them.
    datasets: tuple[UUID, ...] = ()


def account(user: User, run: ScheduleRun, *, with_errors: bool = True) -> Account:
    """Describes a run to a user who may see the schedule. Errors can quote data, so notifications leave them out."""
    sentences = [run.message, run.detail if user.pk == run.user_id else ""]
    failed: list[JobOutput] = []
    if run.status == ScheduleRun.Status.FAILED and run.build_id:
        jobs = job_access.visible(user).filter(build=run.build_id, status=Status.FAILED).values_list("pk", flat=True)
        found = JobOutput.objects.filter(among("job", list(jobs)), dataset__in=permissions.allowed(user).values("pk"))
        found = found.select_related("job", "dataset__resource").defer("job__plan", "job__logic")
        failed = list(found.order_by("job__turn", "pk")[: wording.MAX_NAMED])
    readable = job_access.with_readable_results(user, [each.job for each in failed]) if with_errors else set()
    for each in failed:
        failure = each.job.read_outcome().failure if each.job_id in readable else None
        error = Truncator(" ".join(failure.message.split())).chars(MAX_ERROR_LENGTH) if failure else ""
        sentences.append(f"{each.dataset} failed: {error}" if error else f"{each.dataset} failed.")
    return Account("\n".join(filter(None, sentences)), tuple(each.dataset_id for each in failed))


def account_by_name(user: User, run: ScheduleRun, *, with_errors: bool = True) -> Account:
    """Describes a run under its schedule's name, for other pages. A user who may not see the schedule gets nothing."""
    if not access.visible(user).filter(pk=run.schedule_id).exists():
        return Account()
    told = account(user, run, with_errors=with_errors)
    return Account(f"“{run.schedule}”: {told.text}", told.datasets)
