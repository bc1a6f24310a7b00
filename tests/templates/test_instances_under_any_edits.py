"""Two branches edit a template's nodes at random, and merge."""

from contextlib import suppress
from uuid import UUID

from hypothesis import given
from hypothesis import strategies as st

from common.errors import Refused
from flintbook.example.templates import TEMPLATES
from tests.workbook.local import EDITS
from workbook.graph.edits.draft import Draft
from workbook.graph.merge import Resolution
from workbook.graph.model import Graph, Node
from workbook.graph.reconcile import reconcile
from workbook.templating import instances, placing

ROOTS = Graph(Node(id=name, name=name, kind="sql", code="SELECT 1") for name in "ab")
ADDED = placing.add(ROOTS, placing.Release(UUID(int=1), "Summary", 1, TEMPLATES["Delay summary"]), ["a"])
BASE = instances.settle(ADDED, ROOTS)

NODES = st.sampled_from(list(BASE.nodes))
MEMBERS = st.sampled_from(list(BASE.nodes)[2:])
VALUES = st.sampled_from([{"minutes": "1"}, {"minutes": "2"}, {"minutes": None}, {"group": "x"}, {"flights": "b"}])


def edit(op, **fields):
    return st.fixed_dictionaries({"op": st.just(op), **fields})


CHANGES = st.lists(
    edit("fill_template", id=MEMBERS, values=VALUES)
    | edit("rename", id=NODES, name=st.sampled_from(["c", "d", "flights"]))
    | edit("connect", source=NODES, target=MEMBERS)
    | edit("disconnect", source=NODES, target=MEMBERS)
    | edit("delete", ids=st.tuples(NODES))
    | edit("detach_template", id=MEMBERS),
    max_size=5,
)


def assert_true_to_their_forms(graph):
    graph.check()
    members = [node for node in graph.nodes.values() if node.template]
    assert len({node.values.get("minutes") for node in members}) <= 1
    for node in members:
        filled = "minutes" in node.values and len(node.inputs) == 1
        assert ("form first" not in node.code) == filled
        assert not filled or f" {node.values['minutes']})" in node.code
        assert node.kind == "sql" or f"def {node.name}({'flights' if node.inputs else ''})" in node.code


def edited(changes):
    graph = BASE
    for change in EDITS.validate_python(changes):
        with suppress(Refused):
            draft = Draft(graph, graph, graph)
            change.apply(draft)
            settled = instances.settle(draft.graph, graph)
            settled.check()
            graph = settled
        assert_true_to_their_forms(graph)
    return graph


@given(CHANGES, CHANGES, st.randoms())
def test_code_follows_values_through_edits_and_a_merge(our_changes, their_changes, chance):
    ours, theirs = edited(our_changes), edited(their_changes)
    merged, clashes = reconcile(BASE, ours, theirs, {})
    assert_true_to_their_forms(merged)
    resolutions = {clash.key: Resolution(side=chance.choice(["ours", "theirs"])) for clash in clashes}
    assert_true_to_their_forms(reconcile(BASE, ours, theirs, resolutions)[0])
