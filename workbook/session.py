"""A user's Spark module, as one workbook sees it."""

from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet

from builds import jobs, queue, sessions
from builds.environments import registry
from builds.models import UNFINISHED, Job, SparkModule
from builds.sessions import ModuleKey
from catalog.permissions import Role
from workbook.access import Opened, open_branch


def module_key(opened: Opened) -> ModuleKey:
    return sessions.interactive_key(opened.user.pk, opened.workbook.resource, opened.choice.environment)


def queue_of(opened: Opened) -> tuple[SparkModule | None, QuerySet[Job]]:
    """The module, and the user's jobs that run on it or are on their way to it, from any workbook."""
    key = module_key(opened)
    module = sessions.live_module(key)
    on_its_way = Q(module=None, source__ancestor_links__ancestor=key.project_id)
    mine = jobs.visible(opened.user).filter(status__in=UNFINISHED, build__user=opened.user, build__interactive=True)
    return module, mine.filter((on_its_way | Q(module=module)) if module else on_its_way).distinct()


def prepare(user: User, workbook_id: UUID, branch: str) -> None:
    """Opening a workbook claims a module, so that the first Run does not wait for one."""
    opened = open_branch(user, workbook_id, branch, Role.EDITOR)
    queue.require_trust(user)
    sessions.prepare(module_key(opened))


@transaction.atomic
def restart(user: User, workbook_id: UUID, branch: str) -> None:
    opened = open_branch(user, workbook_id, branch, Role.EDITOR)
    queue.require_trust(user)
    if module := sessions.live_module(module_key(opened)):
        sessions.request_stop(SparkModule.objects.filter(pk=module.pk), f"{user.username} restarted the module.")
    registry.request_install(opened.choice.environment)
    sessions.prepare(module_key(opened), insist=True)
