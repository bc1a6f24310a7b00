"""Creating a workbook, and the one gate that every change to its graph passes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from pydantic import ValidationError

from catalog import events, permissions, resources
from catalog.errors import Refused
from catalog.models import MASTER, Resource
from catalog.permissions import Role
from workbook import outputs, revisions
from workbook.access import Opened, open_branch, require_imports, require_unprotected, unreadable_imports
from workbook.graph import manual_entry, wiring
from workbook.graph.edits import Draft, Edit
from workbook.graph.model import Graph
from workbook.models import Branch, Revision, Workbook
from workbook.templating import instances


@dataclass(frozen=True)
class Edited:
    opened: Opened
    # None if nothing changed.
    revision: Revision | None
    notices: Sequence[str] = ()


@transaction.atomic
def create_workbook(user: User, name: str, folder_id: UUID | str) -> Workbook:
    workbook = Workbook.objects.create(resource=resources.create(user, Workbook.KIND, name, folder_id))
    first = Revision.objects.create(workbook=workbook, summary="Created the workbook", author=user)
    first.branch = Branch.objects.create(workbook=workbook, name=MASTER, head=first)
    first.save()
    return workbook


@transaction.atomic
def edit(
    user: User, workbook_id: UUID | str, branch: str, edits: Sequence[Edit], based_on: int | None = None
) -> Edited:
    """Applies all the edits as one revision, or none of them."""
    opened = open_branch(user, workbook_id, branch, Role.EDITOR)
    require_unprotected(opened.branch)
    is_current = based_on is None or based_on == opened.branch.head_id
    seen = opened.graph if is_current else revisions.load(revisions.find(opened.workbook, based_on or 0))
    draft = Draft(opened.graph, seen, opened.graph, partial(revisions.former_inputs, opened.branch.head))
    summaries = []
    for change in edits:
        summaries.append(change.apply(draft))
        if cycle := draft.graph.cycle():
            raise Refused(f"That would make a cycle: {cycle}.")
    summary = "; ".join(summaries) if len(summaries) < 4 else f"{summaries[0]}, and {len(summaries) - 1} more changes"
    return Edited(opened, commit(opened, draft.graph, summary), draft.notices)


def commit(opened: Opened, graph: Graph, summary: str) -> Revision | None:
    """Makes the graph the head of a branch that an editor opened in this same database transaction."""
    require_unprotected(opened.branch)
    graph = instances.settle(graph, opened.graph)
    if graph == opened.graph:
        require_imports(opened.user, graph)
        return None
    return store(opened, graph, summary)


def store(opened: Opened, graph: Graph, summary: str) -> Revision:
    """Adds a revision, also to a protected branch. Only a merge, which has its own checks, comes here directly."""
    before = opened.graph
    graph = instances.settle(graph, before)
    graph.check()
    changed = [node for node in graph.nodes.values() if before.nodes.get(node.id) != node]
    _check_imports(opened, graph)
    for node in changed:
        if node.kind == "table":
            manual_entry.check(node)
    try:
        revision = revisions.append(opened.branch, before, graph, opened.user, summary)
    except ValidationError as error:
        problem = error.errors()[0]
        raise Refused(f"{problem['loc'][-1]}: {problem['msg']}") from None
    opened.graph = graph
    outputs.provide(opened, (node for node in changed if not getattr(before.nodes.get(node.id), "saved", False)))
    if opened.branch.is_scratch:
        return revision
    outputs.publish(opened)
    Resource.objects.filter(pk=opened.workbook.pk).update(updated_at=timezone.now())
    events.announce(events.resource_topic(opened.workbook.pk), "graph", branch=opened.branch.name, revision=revision.pk)
    return revision


def _check_imports(opened: Opened, graph: Graph) -> None:
    user, before = opened.user, opened.graph
    barred = unreadable_imports(user, before)
    known = {node.dataset for node in before.nodes.values()} - {node.dataset for node in barred}
    for node in graph.nodes.values():
        if node.dataset and node.dataset not in known and node.dataset != _dataset_of(before, node.id):
            dataset = permissions.require(user, Role.VIEWER, node.dataset, Resource.DATASET).dataset
            if dataset.producer_id == opened.workbook.pk:
                raise Refused(f"{dataset} is an output of this workbook. Connect its node instead.")
    if barred:
        # An owner can always remove an import, or rebind it, and so win the workbook back.
        freed = [node.id for node in barred if _dataset_of(graph, node.id) != node.dataset]
        only_that = wiring.delete(before, [key for key in freed if key not in graph.nodes]).put(
            *(graph.nodes[key] for key in freed if key in graph.nodes and graph.nodes[key].kind == "import")
        )
        if graph != instances.settle(only_that, before) or not permissions.may(user, Role.OWNER, opened.workbook.pk):
            require_imports(user, before)


def _dataset_of(graph: Graph, node_id: str) -> UUID | None:
    return graph.nodes[node_id].dataset if node_id in graph.nodes else None
