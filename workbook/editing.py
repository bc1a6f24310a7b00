"""Workbooks are created here, and every change to a workbook's graph passes through `store`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from pydantic import ValidationError

from builds.environments import shared_code
from catalog import permissions, resources
from catalog.models import MASTER, Resource
from catalog.permissions import Role
from common.errors import Conflict, Refused
from common.validation import explain
from live import changes
from workbook import code, outputs, revisions
from workbook.access import (
    OpenBranch,
    open_branch,
    require_imports,
    require_unprotected,
    setup_of,
    unreadable_imports,
    unreadable_repositories,
)
from workbook.graph import manual_entry, wiring
from workbook.graph.edits import Edit
from workbook.graph.edits.draft import Draft
from workbook.graph.edits.nodes import AddOutput, PasteNodes
from workbook.graph.edits.text import SetText
from workbook.graph.model import Graph, free_name, title_of
from workbook.models import Branch, Revision, Workbook
from workbook.templating import instances
from workbook.testing.following import follow_outputs

Stored = TypeVar("Stored")


@dataclass(frozen=True)
class Edited:
    opened: OpenBranch
    # The revision is None if nothing changed.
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
    draft = Draft(opened.graph, seen, opened.graph, revisions.BranchPast(opened.branch, user))
    summaries = []
    for change in edits:
        summaries.append(change.apply(draft))
        if cycle := draft.graph.cycle():
            raise Refused(f"That would make a cycle: {cycle}.")
    summary = "; ".join(summaries) if len(summaries) < 4 else f"{summaries[0]}, and {len(summaries) - 1} more changes"
    for change in edits:
        if (
            isinstance(change, SetText)
            and change.unchosen not in (None, change.text)
            and change.id in draft.found.items
        ):
            title = title_of(draft.found.items[change.id])
            commit(opened, change.had_it_won(draft.found), f"Wrote a version of {title} that lost a conflict")
            summary = f"Resolved a conflict in {title}"
    if any(isinstance(change, PasteNodes | AddOutput) for change in edits):
        return commit_arrivals(opened, draft.graph, summary, draft.notices)
    return Edited(opened, commit(opened, draft.graph, summary), draft.notices)


def commit_arrivals(opened: OpenBranch, graph: Graph, summary: str, notices: list[str]) -> Edited:
    """Commits nodes that arrive saved, under names that the user did not choose just now and that may be taken."""
    return Edited(opened, with_free_names(commit, opened, graph, summary, notices), notices)


def with_free_names(
    write: Callable[[OpenBranch, Graph, str], Stored],
    opened: OpenBranch,
    graph: Graph,
    summary: str,
    notices: list[str],
) -> Stored:
    """Renames each new node whose dataset can't have its name, until `write` succeeds."""
    before, head = opened.graph, opened.branch.head
    while True:
        try:
            with transaction.atomic():
                return write(opened, graph, summary)
        except Conflict as conflict:
            node = graph.nodes.get(str(conflict.extra.get("node")))
            if node is None or node.id in before.nodes:
                raise
        opened.graph, opened.branch.head = before, head
        files = Resource.objects.filter(parent=outputs.folder_of(opened.workbook)).values_list("name", flat=True)
        name = free_name(node.name[: code.MAX_NAME_LENGTH - 5], {*graph.named, *files})
        notices.append(f"The output folder has something named {node.name}, so the node is named {name}.")
        graph = wiring.rename(graph, node.id, name, notices)


def commit(opened: OpenBranch, graph: Graph, summary: str) -> Revision | None:
    """Makes the graph the head of a branch that an editor opened in this same database transaction."""
    require_unprotected(opened.branch)
    graph = instances.settle(graph, opened.graph)
    if graph == opened.graph:
        require_imports(opened.user, graph)
        return None
    return store(opened, graph, summary)


def store(opened: OpenBranch, graph: Graph, summary: str) -> Revision:
    """Adds a revision, also to a protected branch. Only a merge, which has its own checks, comes here directly."""
    before = opened.graph
    graph = follow_outputs(instances.settle(graph, before), before)
    graph.check()
    changed = [node for node in graph.nodes.values() if before.nodes.get(node.id) != node]
    _check_imports(opened, graph)
    for node in changed:
        if node.traits.has_cells:
            manual_entry.check(node)
    try:
        with changes.narrowed(*_concerned(opened, graph)):
            revision = revisions.append(opened.branch, before, graph, opened.user, summary)
    except ValidationError as error:
        raise Refused(explain(error.errors())) from None
    opened.graph = graph
    provided = {(node.id, node.producer_key) for node in before.nodes.values() if node.saved}
    outputs.provide(opened, (node for node in changed if (node.id, node.producer_key) not in provided))
    if opened.branch.is_scratch:
        return revision
    switched = [{node.id for node in each.nodes.values() if node.reads_outside} for each in (before, graph)]
    outputs.publish(opened, anew=graph.settings != before.settings or switched[0] != switched[1])
    resources.touch(opened.workbook.pk)
    return revision


def _concerned(opened: OpenBranch, graph: Graph) -> list[object]:
    """Names what an edit concerns to live views. Most edits change only code and layout, which few views show."""
    before, after = (
        (it.settings, [node for node in it.nodes.values() if node.dataset]) for it in (opened.graph, graph)
    )
    return [opened.workbook.pk, *[setup_of(opened.workbook.pk)] * (before != after)]


def _check_imports(opened: OpenBranch, graph: Graph) -> None:
    user, before = opened.user, opened.graph
    barred = unreadable_imports(user, before)
    known = {node.dataset for node in before.nodes.values()} - {node.dataset for node in barred}
    for node in graph.nodes.values():
        if node.dataset and node.dataset not in known and node.dataset != _dataset_of(before, node.id):
            dataset = permissions.require(user, Role.VIEWER, node.dataset, Resource.DATASET).dataset
            if dataset.producer_id == opened.workbook.pk:
                raise Refused(f"{dataset} is an output of this workbook. Connect its node instead.")
    shared_code.require_choosable(user, graph.settings, before.settings)
    hidden = unreadable_repositories(user, before)
    if barred or hidden:
        # An owner can always remove an import or a repository, or rebind an import, and so win the workbook back.
        removed = hidden - graph.settings.shared_code.keys()
        kept = {repository: pin for repository, pin in before.settings.shared_code.items() if repository not in removed}
        freed = [node.id for node in barred if _dataset_of(graph, node.id) != node.dataset]
        only_that = wiring.delete(before, [key for key in freed if key not in graph.nodes]).put(
            before.settings.model_copy(update={"shared_code": kept}),
            *(graph.nodes[key] for key in freed if key in graph.nodes and graph.nodes[key].traits.is_import),
        )
        if graph != instances.settle(only_that, before) or not permissions.may(user, Role.OWNER, opened.workbook.pk):
            require_imports(user, before)


def _dataset_of(graph: Graph, node_id: str) -> UUID | None:
    return graph.nodes[node_id].dataset if node_id in graph.nodes else None
