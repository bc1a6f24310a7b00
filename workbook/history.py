"""Going back: undoing one revision, and restoring a node or the whole workbook."""

from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from catalog.errors import Conflict, NotFound
from catalog.permissions import Role
from workbook import revisions
from workbook.access import open_branch, require_unprotected
from workbook.editing import Edited, commit
from workbook.graph import wiring
from workbook.graph.merge import merge
from workbook.graph.model import Graph, Node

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
    after = revisions.load(revision)
    graph, clashes = merge(after, opened.graph, revisions.load(revision.parent))
    alone = not opened.branch.revisions.filter(pk__gt=revision_id).exclude(author=user).exists()
    for clash in clashes:
        # Typing in a node does not stop its author from undoing its creation. A redo brings the text back.
        if clash.kind == "deleted" and alone and clash.item in graph.nodes:
            graph = wiring.delete(graph, [clash.item])
        else:
            item = opened.graph.items.get(clash.item) or after.items.get(clash.item)
            raise Conflict(f"That can't be undone, because {getattr(item, 'name', 'the global code')} changed since.")
    action = revision.summary.removeprefix(UNDID).removeprefix(REDID)
    return Edited(opened, commit(opened, graph, (REDID if revision.summary.startswith(UNDID) else UNDID) + action))


@transaction.atomic
def restore(user: User, workbook_id: UUID, branch: str, revision_id: int, item_id: str | None = None) -> Edited:
    """Adds a revision, so what it replaces stays in the history."""
    opened = open_branch(user, workbook_id, branch, Role.EDITOR)
    require_unprotected(opened.branch)
    past = revisions.load(revisions.find(opened.workbook, revision_id))
    if item_id is None:
        return Edited(opened, commit(opened, past, f"Restored the workbook to revision {revision_id}"))
    item = past.items.get(item_id)
    if item is None:
        raise NotFound(f"Revision {revision_id} has no such node.")
    notices: list[str] = []
    graph = _with_node(opened.graph, item, notices) if isinstance(item, Node) else opened.graph.put(item)
    summary = f"Restored {getattr(item, 'name', 'the global code')} from revision {revision_id}"
    return Edited(opened, commit(opened, graph, summary), notices)


def _with_node(graph: Graph, past: Node, notices: list[str]) -> Graph:
    """The node as it was, under the name and in the place that it has now."""
    inputs = tuple(edge for edge in past.inputs if edge.source in graph.nodes)
    node = wiring.with_inputs(past, inputs).but(group=past.group if past.group in graph.groups else None)
    if present := graph.nodes.get(past.id):
        kept = {name: getattr(present, name) for name in ("x", "y", "group", "saved")}
        graph = graph.put(wiring.with_name(node, present.name).but(**kept))
    else:
        wiring.check_name(graph, node.name)
        graph = wiring.adopt_readers(graph.put(node), node.name)
    if len(inputs) < len(past.inputs):
        # Another node may have taken the name of one that is gone.
        graph = wiring.follow_code(graph, past.id, notices)
    bound = {edge.alias for edge in graph.nodes[past.id].inputs}
    notices += [f"Its input {edge.alias} no longer exists." for edge in past.inputs if edge.alias not in bound]
    return graph
