"""These functions show and control a user's Spark module, as one workbook sees it."""

from collections.abc import Collection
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
from database.prepared import prepared
from workbook.access import OpenBranch, open_branch

MAX_LISTED = 200


def module_key(opened: OpenBranch) -> ModuleKey:
    return sessions.interactive_key(opened.user.pk, opened.workbook.resource, opened.choice.environment)


def modules_of(opened: OpenBranch) -> list[SparkModule]:
    """Returns the module that the next run goes to, and then those where this branch's jobs still are.

    They differ once the workbook's editors, project or environment have changed, or a module is being replaced.
    """
    user = opened.user
    earlier = _modules_in_use(opened.workbook.pk, opened.branch.name, user=user) if _has_jobs(user.pk) else []
    return list(dict.fromkeys(filter(None, [sessions.live_module(module_key(opened)), *earlier])))


def queue_of(opened: OpenBranch) -> tuple[list[SparkModule], list[Job], int]:
    """Returns the modules that a restart stops, and the user's jobs on them or from any workbook of the project.

    The list has only the first jobs, and the number counts them all.
    """
    modules, user = modules_of(opened), opened.user
    if not _has_jobs(user.pk):
        return modules, [], 0
    where = resources.project_of(opened.workbook.resource).pk, [module.pk for module in modules]
    listed = _first_queued(*where, user=user)
    return modules, listed, len(listed) if len(listed) < MAX_LISTED else _queued(*where, user).count()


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


def _under_way(user_id: int) -> Q:
    return Q(status__in=UNFINISHED, build__user=user_id, build__interactive=True)


@prepared
def _has_jobs(user_id: int) -> QuerySet[Job, UUID]:
    """Most open pages have no such job, and their live views should not wake whenever a permission changes."""
    return Job.objects.filter(_under_way(user_id)).order_by().values_list("pk", flat=True)[:1]


@prepared
def _modules_in_use(workbook_id: UUID, branch: str, *, user: User) -> QuerySet[SparkModule]:
    here = job_access.visible(user).filter(_under_way(user.pk), source=workbook_id, build__branch=branch)
    live = SparkModule.objects.filter(state__in=SparkModule.LIVE, end_reason="")
    return live.filter(pk__in=here.values("module")).order_by("-claimed_at")


def _queued(project_id: UUID, modules: Collection[UUID], user: User) -> QuerySet[Job]:
    is_near = Q(source__ancestor_links__ancestor=project_id) | Q(module__in=modules)
    return job_access.visible(user).filter(_under_way(user.pk), is_near).distinct()


@prepared
def _first_queued(project_id: UUID, modules: Collection[UUID], *, user: User) -> QuerySet[Job]:
    jobs = _queued(project_id, modules, user).select_related("build", "source").defer("plan", "logic")
    return jobs.order_by("-status", "turn")[:MAX_LISTED]
