"""History lets a user undo one revision, or restore a node or the whole workbook."""

from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from catalog.permissions import Role
from common.errors import Conflict, NotFound
from workbook import revisions
from workbook.access import OpenBranch, open_branch, require_unprotected
from workbook.editing import Edited, commit_arrivals
from workbook.graph import returning, wiring
from workbook.graph.merge import merge, substance
from workbook.graph.model import Graph, Item, Node
from workbook.models import Revision
from workbook.templating import instances

UNDID, REDID = "Undid: ", "Redid: "


@transaction.atomic
def undo(user: User, workbook_id: UUID, branch: str, revision_id: int) -> Edited:
    """Takes back one revision and keeps all that came after it. Undoing an undo is a redo."""
    opened = open_branch(user, workbook_id, branch, Role.EDITOR)
    require_unprotected(opened.branch)
    if opened.workbook.merges.filter(result=revision_id, status="merged").exists():
        raise Conflict("That revision is a merge. Revert it from the list of merges, so that it can be merged again.")
    revision = opened.branch.revisions.filter(pk=revision_id).exclude(parent=None).first()
    if revision is None:
        raise NotFound(f"The branch {branch} has no revision {revision_id} to undo.")
    before, after = revisions.load(revision.parent), revisions.load(revision)
    deleted = [node for key, node in before.nodes.items() if key not in after.nodes and key not in opened.graph.nodes]
    # The deleted nodes come back afterwards, so that a reader which was edited since is no obstacle.
    rest = instances.settle(wiring.delete(before, [node.id for node in deleted]), before)
    graph, clashes = merge(after, opened.graph, rest)
    alone = not opened.branch.revisions.filter(pk__gt=revision_id).exclude(author=user).exists()
    for clash in clashes:
        # Typing in a node does not stop its author from undoing its creation. A redo brings the text back.
        if clash.kind == "deleted" and alone and clash.item in graph.nodes:
            graph = wiring.delete(graph, [clash.item])
        else:
            item = opened.graph.items.get(clash.item) or after.items.get(clash.item)
            raise Conflict(f"That can't be undone, because {getattr(item, 'name', 'the global code')} changed since.")
    notices: list[str] = []
    graph = returning.bring_back(graph, deleted, before, revisions.BranchPast(opened.branch, user), notices)
    action = revision.summary.removeprefix(UNDID).removeprefix(REDID)
    return commit_arrivals(opened, graph, (REDID if revision.summary.startswith(UNDID) else UNDID) + action, notices)


@transaction.atomic
def restore(user: User, workbook_id: UUID, branch: str, revision_id: int, item_id: str | None = None) -> Edited:
    """Restores an item or the whole workbook as a new revision, so what it replaces stays in the history."""
    opened = open_branch(user, workbook_id, branch, Role.EDITOR)
    require_unprotected(opened.branch)
    past = revisions.load(revisions.find(opened.workbook, revision_id))
    if item_id is None:
        return commit_arrivals(opened, past, f"Restored the workbook to revision {revision_id}", [])
    item = past.items.get(item_id)
    if item is None:
        raise NotFound(f"Revision {revision_id} has no such node.")
    notices: list[str] = []
    graph = _with_node(opened, item, past, notices) if isinstance(item, Node) else opened.graph.put(item)
    summary = f"Restored {getattr(item, 'name', 'the global code')} from revision {revision_id}"
    return commit_arrivals(opened, graph, summary, notices)


def left_out(revision: Revision) -> tuple[int, list[Item]] | None:
    """Returns a merge's source revision, and the items of it that were in a conflict and differ from the result."""
    done = revision.workbook.merges.filter(result=revision).first()
    if done is None:
        return None
    base, target, source, result = map(
        revisions.load, (done.base, done.target_revision, done.source_revision, revision)
    )
    disputed = dict.fromkeys(clash.item for clash in merge(base, target, source)[1] if clash.item in source.items)
    lost = [source.items[key] for key in disputed if substance(source.items[key]) != substance(result.items.get(key))]
    return done.source_revision_id, lost


def _with_node(opened: OpenBranch, node: Node, then: Graph, notices: list[str]) -> Graph:
    """Restores the node as it was, under the name and in the place that it has now."""
    graph, past = opened.graph, revisions.BranchPast(opened.branch, opened.user)
    if present := graph.nodes.get(node.id):
        kept = {name: getattr(present, name) for name in ("x", "y", "group", "saved", "returned_as", "dataset_of")}
        restored = wiring.with_name(returning.fitted(graph, node, graph.nodes), present.name).but(**kept)
        return returning.with_parents(graph.put(restored), node, past, notices)
    deletions = past.before_deleting([node.id])
    before, maker = deletions[0][0] if deletions else then, then.maker(node)
    # A maker comes back with the outputs that its code returned then, and an output with its maker if that is gone.
    ids = [node.id] if maker.id in graph.nodes else then.with_outputs([maker.id])
    nodes = [then.nodes[key] for key in ids if key not in graph.nodes]
    return returning.bring_back(graph, nodes, before, past, notices)
