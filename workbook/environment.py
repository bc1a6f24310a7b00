"""These functions change and install a branch's environment, and find the packages that its code lacks."""

from contextlib import suppress
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from builds.environments import missing, registry, shared_code
from builds.environments.choices import EnvironmentChoice, NamedPackage
from builds.jobs import queue, sessions
from builds.planning.discarding import Discard
from builds.specs import DEFAULT_ENVIRONMENT
from catalog.permissions import Role
from common.errors import Forbidden, Refused
from workbook import discarding, editing, session
from workbook.access import OpenBranch, open_branch, require_imports, require_unprotected
from workbook.code.imports import python_imports, r_imports
from workbook.graph.edits.settings import SetEnvironment
from workbook.graph.model import Graph
from workbook.models import EnvironmentChange


@transaction.atomic
def request_change(
    user: User, workbook_id: UUID, branch: str, choice: EnvironmentChoice, base: EnvironmentChoice
) -> None:
    """Replaces any earlier request. The branch keeps its environment until the chosen one has installed."""
    opened = open_branch(user, workbook_id, branch, Role.EDITOR)
    require_unprotected(opened.branch)
    require_imports(user, opened.graph)
    edit = SetEnvironment(op="set_environment", choice=choice, base=base)
    edit.require_base(opened.choice)
    EnvironmentChange.objects.filter(branch=opened.branch).delete()
    shared_code.require_choosable(user, choice, opened.choice)
    if choice.differs_only_in_shared_code(opened.choice) or choice.packages_id == DEFAULT_ENVIRONMENT:
        _store(user, workbook_id, branch, edit)
        return
    queue.require_trust(user)
    registry.register(choice)
    choices = edit.model_dump(mode="json", include={"choice", "base"})
    EnvironmentChange.objects.create(branch=opened.branch, user=user, environment=choice.packages_id, **choices)
    registry.request_install(choice.environment)


@transaction.atomic
def discard_change(user: User, workbook_id: UUID, branch: str) -> None:
    EnvironmentChange.objects.filter(branch=open_branch(user, workbook_id, branch, Role.EDITOR).branch).delete()


def discards_of(user: User, workbook_id: UUID, branch: str, choice: EnvironmentChoice) -> list[Discard]:
    """Says which histories the next jobs would discard with this choice. Nothing is stored."""
    opened = open_branch(user, workbook_id, branch, Role.EDITOR)
    before = opened.graph
    opened.graph = before.put(before.settings.model_copy(update=dict(choice)))
    return discarding.after_change(opened, before)


def change_of(opened: OpenBranch) -> EnvironmentChange | None:
    return EnvironmentChange.objects.filter(branch=opened.branch).first()


def settle_changes(environment: str, error: str) -> None:
    """Stores each waiting change as its user's edit, so that it meets the rights and protection that hold now."""
    waiting = EnvironmentChange.objects.filter(environment=environment, error="")
    for change in waiting.select_related("branch", "user"):
        change.error = error or _refusal_of(change)
        if change.error:
            change.save()
        else:
            change.delete()


def _refusal_of(change: EnvironmentChange) -> str:
    """Stores the change, or says why it can't be."""
    edit = SetEnvironment(op="set_environment", choice=change.choice, base=change.base)
    try:
        _store(change.user, change.branch.workbook_id, change.branch.name, edit)
    except Refused as refusal:
        return f"It was installed, but could not be applied. {refusal}"
    return ""


def _store(user: User, workbook_id: UUID, branch: str, edit: SetEnvironment) -> None:
    if not user.is_active:
        raise Forbidden("The user who asked for it is no longer active.")
    editing.edit(user, workbook_id, branch, [edit])
    # Whoever may not run code gets no module.
    with suppress(Forbidden):
        session.prepare(user, workbook_id, branch)


@transaction.atomic
def install(user: User, workbook_id: UUID, branch: str) -> None:
    """Installs the environment ahead of the first run, which would do it too, or tries again after a failure."""
    opened = open_branch(user, workbook_id, branch, Role.EDITOR)
    queue.require_trust(user)
    registry.request_install(opened.choice.environment)
    sessions.prepare(session.module_key(opened))


def suggest_packages(graph: Graph) -> list[NamedPackage]:
    python, r = graph.all_code("python"), graph.all_code("r")
    environment = registry.find(graph.settings.environment)
    shared = {name for pin in shared_code.pins_in(graph.settings.shared_code) for name in pin.names}
    return [
        *missing.lacking(environment, "python", {name for text in python for name in python_imports(text)} - shared),
        *missing.lacking(environment, "r", (name for text in r for name in r_imports(text))),
    ]
