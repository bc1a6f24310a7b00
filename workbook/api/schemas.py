from ninja import Schema

from workbook import revisions
from workbook.access import OpenBranch
from workbook.editing import Edited
from workbook.graph.model import ColorGroup, Node


class GraphOut(Schema):
    revision: int
    # The order lists every node's id in run order. With `since`, it is null if that revision has the same order.
    order: list[str] | None
    # With `since`, only the nodes that differ from that revision's are listed.
    nodes: list[Node]
    groups: list[ColorGroup]
    global_code: dict[str, str]
    ansi: bool
    accelerate: bool
    # The environment is given by its id.
    environment: str


class EditedOut(Schema):
    graph: GraphOut
    # The edit made this revision, which /undo takes back. It is null if nothing changed.
    made: int | None
    notices: list[str]


def describe_graph(opened: OpenBranch, since: int | None = None) -> GraphOut:
    graph, head = opened.graph, opened.branch.head
    seen = opened.workbook.revisions.filter(pk=since).first() if since else None
    known = seen.versions if seen else {}
    order = [node.id for node in graph.in_run_order]
    # An edit's answer is kept for a day, in case the edit is sent again, so it must stay small.
    is_known = seen and order == [node.id for node in revisions.load(seen).in_run_order]
    return GraphOut(
        revision=head.pk,
        order=None if is_known else order,
        nodes=[node for node in graph.in_run_order if known.get(node.id) != head.versions[node.id]],
        groups=list(graph.groups.values()),
        global_code={language: graph.global_code(language) for language in ("python", "r")},
        ansi=graph.settings.ansi,
        accelerate=graph.settings.accelerate,
        environment=graph.settings.environment,
    )


def describe_edit(edited: Edited, since: int | None) -> EditedOut:
    made = edited.revision.pk if edited.revision else None
    return EditedOut(graph=describe_graph(edited.opened, since), made=made, notices=list(edited.notices))
