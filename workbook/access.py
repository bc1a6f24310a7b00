"""A workbook's branch is opened here, with the checks that viewing, editing and running each need."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from builds.environments.choices import EnvironmentChoice
from builds.planning.inputs import Heads
from catalog import permissions
from catalog.models import MASTER, Dataset, Resource, Transaction
from catalog.permissions import Role
from common.errors import Forbidden, NotFound
from database.prepared import first, prepared
from live import changes
from live.reuse import reused
from workbook import revisions
from workbook.graph.compiler import Compiler
from workbook.graph.connecting import Sightings
from workbook.graph.model import Graph, Node
from workbook.models import IS_NAMED, Branch, Sighting, Workbook

Shown = TypeVar("Shown")


@dataclass
class OpenBranch:
    """An open branch is a branch at one revision, as one user sees it."""

    user: User
    workbook: Workbook
    branch: Branch

    @cached_property
    def graph(self) -> Graph:
        return revisions.load(self.branch.head)

    @property
    def choice(self) -> EnvironmentChoice:
        return revisions.load_settings(self.branch.head).choice

    def outputs(self, graph: Graph | None = None) -> dict[str, UUID]:
        """Returns the dataset of each node of the graph that is saved, or ever was, on any branch."""
        heirs = {node.dataset_of: node.id for node in (graph or self.graph).nodes.values() if node.dataset_of}
        stored = _outputs(self.workbook.pk)
        return {heirs.get(key, key): dataset for key, dataset in stored if key not in heirs.values()}

    def compiler(self, graph: Graph | None = None) -> Compiler:
        source = self.workbook.pk
        return Compiler(
            graph or self.graph, self.outputs(graph), source, self.branch.head_id, partial(sightings_in, source)
        )

    def heads(self, compiler: Compiler) -> dict[str, Transaction]:
        """Returns the version that the branch reads of each stored node that has data, by the node's id."""
        refs = [compiler.ref(node) for node in compiler.graph.nodes.values() if node.is_stored]
        return Heads(refs, self.branch.name, self.branch.fallbacks()).by_key(refs)


def open_branch(user: User, workbook_id: UUID | str, name: str, role: Role = Role.VIEWER) -> OpenBranch:
    resource = permissions.require(user, role, workbook_id, Workbook.KIND)
    branch = first(_named_branch(resource.pk, name))
    if branch is None:
        raise NotFound(f"{resource} has no branch named {name}.")
    branch.workbook.resource = resource
    return OpenBranch(user, branch.workbook, branch)


@prepared
def _named_branch(workbook_id: UUID, name: str) -> QuerySet[Branch]:
    return Branch.objects.filter(IS_NAMED, workbook=workbook_id, name=name).select_related("head", "workbook")


@prepared
def _outputs(workbook_id: UUID) -> QuerySet[Dataset, tuple[str, UUID]]:
    return Dataset.objects.filter(producer=workbook_id).values_list("producer_key", "pk")


def sightings_in(workbook_id: UUID) -> Sightings:
    return Sightings(_sightings(workbook_id))


@prepared
def _sightings(workbook_id: UUID) -> QuerySet[Sighting, tuple[str, str, bool]]:
    return Sighting.objects.filter(workbook=workbook_id).values_list("node", "fingerprint", "connected")


def for_all_viewers(user: User, workbook_id: UUID, name: str, describe: Callable[[OpenBranch], Shown]) -> Shown:
    """Returns `describe` of the branch. Live views share it among all viewers, so it must not depend on the user."""
    changes.only_about(workbook_id)
    reused(("viewer", user.pk, workbook_id), lambda: permissions.require(user, Role.VIEWER, workbook_id, Workbook.KIND))
    return reused((describe, workbook_id, name), lambda: describe(open_branch(user, workbook_id, name)), [workbook_id])


def setup_of(workbook_id: UUID) -> str:
    """Names a workbook's imports and settings to `live.changes`. They decide who may edit it, and where it runs."""
    return f"setup of {workbook_id}"


def require_unprotected(branch: Branch) -> None:
    if branch.protected:
        raise Forbidden(f"{branch} is protected. Make your change on a branch, and merge it.", protected=True)


def require_runnable(branch: Branch) -> None:
    if branch.protected and not branch.runs_while_protected:
        raise Forbidden(f"Run is off while {branch} is protected, unless an owner allows it.")


def default_fallbacks(user: User, resource_ids: Iterable[UUID], branch: str) -> list[str] | None:
    """Returns the branch's ancestors in the workbooks that are, or produce, these resources, or None if none has it.

    Whoever can't view a workbook knows of its branch only if one of these datasets has it too.
    """
    ids = list(resource_ids)
    produced = Dataset.objects.filter(pk__in=ids)
    behind = Q(workbook__in=ids) | Q(workbook__in=produced.values("producer"))
    forked = produced.filter(branches__name=branch)
    known = Q(workbook__resource__in=permissions.allowed(user)) | Q(workbook__in=forked.values("producer"))
    chains = [found.fallbacks() for found in Branch.objects.filter(behind, known, name=branch).order_by("pk")]
    return max(chains, key=len) if chains else [] if branch == MASTER else None


def unreadable_imports(user: User, graph: Graph) -> list[Node]:
    """Returns the imports that the user can't view. A trashed or deleted dataset bars nobody, and only fails jobs."""
    barred = set(_hidden([node.dataset for node in graph.nodes.values() if node.dataset], user=user))
    return [node for node in graph.nodes.values() if node.dataset in barred]


@prepared
def _hidden(ids: Collection[UUID], *, user: User) -> QuerySet[Resource, UUID]:
    viewable = permissions.allowed(user, with_trash=True)
    return Resource.objects.filter(pk__in=ids).exclude(pk__in=viewable).values_list("pk", flat=True)


def unreadable_repositories(user: User, graph: Graph) -> set[str]:
    """Returns the ids of the repositories of shared code that bar the user, as an import would."""
    chosen = [UUID(repository) for repository in graph.settings.shared_code]
    return set(map(str, _hidden(chosen, user=user))) if chosen else set()


def require_imports(user: User, graph: Graph) -> None:
    if unreadable_repositories(user, graph):
        raise Forbidden("To edit or run here you must be able to view the repositories of the shared code.")
    for node in unreadable_imports(user, graph):
        raise Forbidden(f"To edit or run here you must be able to view every import, and you can't view {node.name}.")
