"""These functions show and control a user's Spark module, as one workbook sees it."""

from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet

from builds.environments import registry
from builds.jobs import job_access, queue, sessions
from builds.jobs.sessions import ModuleKey
from builds.models import UNFINISHED, Job, SparkModule
from catalog import resources
from catalog.permissions import Role
from workbook.access import OpenBranch, open_branch


def module_key(opened: OpenBranch) -> ModuleKey:
    return sessions.interactive_key(opened.user.pk, opened.workbook.resource, opened.choice.environment)


def modules_of(opened: OpenBranch) -> list[SparkModule]:
    """Returns the module that the next run goes to, and then those where this branch's jobs still are.

    They differ once the workbook's editors, project or environment have changed, or a module is being replaced.
    """
    here = _own_jobs(opened).filter(source=opened.workbook.pk, build__branch=opened.branch.name)
    earlier = SparkModule.objects.filter(pk__in=here.values("module"), state__in=SparkModule.LIVE, end_reason="")
    return list(
        dict.fromkeys(filter(None, [sessions.live_module(module_key(opened)), *earlier.order_by("-claimed_at")]))
    )


def queue_of(opened: OpenBranch) -> tuple[list[SparkModule], QuerySet[Job]]:
    """Returns the modules that a restart stops, and the user's jobs on them or from any workbook of the project."""
    modules = modules_of(opened)
    in_project = Q(source__ancestor_links__ancestor=resources.project_of(opened.workbook.resource))
    return modules, _own_jobs(opened).filter(in_project | Q(module__in=modules)).distinct()


def prepare(user: User, workbook_id: UUID, branch: str) -> None:
    """Opening a workbook claims a module, so that the first Run does not wait for one."""
    opened = open_branch(user, workbook_id, branch, Role.EDITOR)
    queue.require_trust(user)
    sessions.prepare(module_key(opened))


@transaction.atomic
def restart(user: User, workbook_id: UUID, branch: str) -> None:
    opened = open_branch(user, workbook_id, branch, Role.EDITOR)
    queue.require_trust(user)
    stopping = SparkModule.objects.filter(pk__in=[module.pk for module in modules_of(opened)])
    sessions.request_stop(stopping, f"{user.username} restarted the module.")
    registry.request_install(opened.choice.environment)
    sessions.prepare(module_key(opened), insist=True)


def _own_jobs(opened: OpenBranch) -> QuerySet[Job]:
    own = Q(status__in=UNFINISHED, build__user=opened.user, build__interactive=True)
    # Most open pages have no such job, and their live views should not wake whenever a permission changes.
    return job_access.visible(opened.user).filter(own) if Job.objects.filter(own).exists() else Job.objects.none()
