import itertools
from functools import reduce

from hypothesis import given, settings
from hypothesis import strategies as st

from common import dag
from common.errors import Refused
from tests.workbook.local import EDITS
from workbook import code
from workbook.graph import layout
from workbook.graph.edits.draft import Draft
from workbook.graph.model import Graph
from workbook.graph.reconcile import reconcile

ids = st.sampled_from("abcde")
edits = st.one_of(
    st.fixed_dictionaries(
        {
            "op": st.just("add_node"),
            "id": ids,
            "kind": st.sampled_from(["python", "sql"]),
            "parents": st.lists(ids, max_size=2),
        }
    ),
    st.fixed_dictionaries({"op": st.sampled_from(["connect", "disconnect"]), "source": ids, "target": ids}),
    st.fixed_dictionaries({"op": st.just("rename"), "id": ids, "name": st.sampled_from(["x", "y", "z", "unnamed"])}),
    st.fixed_dictionaries({"op": st.just("delete"), "ids": st.lists(ids, min_size=1, max_size=1)}),
    st.fixed_dictionaries({"op": st.just("add_output"), "id": ids, "node": ids, "name": st.sampled_from("xyz")}),
    st.fixed_dictionaries({"op": st.just("update"), "ids": st.tuples(ids), "saved": st.booleans()}),
)
choices = st.one_of(
    st.fixed_dictionaries({"op": st.just("set_input_rows"), "id": ids, "alias": ids, "rows": st.just("new")}),
    st.fixed_dictionaries(
        {
            "op": st.just("update"),
            "ids": st.lists(ids, min_size=1, max_size=1),
            "write": st.sampled_from([{"mode": "append"}, {"mode": "merge", "key": ["id"]}]),
        }
    ),
)


@settings(max_examples=150)
@given(st.lists(edits, min_size=10, max_size=40))
def test_edges_are_parameters_and_new_nodes_land_on_none(changes):
    graph = Graph()
    for edit in EDITS.validate_python(changes):
        draft = Draft(graph, graph, graph)
        try:
            edit.apply(draft)
            draft.graph.check()
        except Refused:
            continue
        graph = draft.graph
    for node in graph.nodes.values():
        if node.kind == "python":
            assert {edge.alias for edge in node.inputs} <= set(code.references("python", node.code, node.name))
        if node.kind == "output":
            assert node.saved and graph.maker(node).kind == "python" and not graph.maker(node).saved
        else:
            assert not any(graph.outputs_of(graph.nodes[parent]) for parent in graph.parents[node.id])
    for a, b in itertools.combinations(layout.cards(graph.nodes.values()), 2):
        assert abs(a.x - b.x) >= layout.WIDTH or abs(a.y - b.y) >= layout.HEIGHT


def choices_in(graph):
    nodes = graph.nodes.values()
    return {node.id: node.write for node in nodes} | {(e.source, n.id): e.rows for n in nodes for e in n.inputs}


@settings(max_examples=60)
@given(st.lists(choices, min_size=3, max_size=10), st.lists(edits, max_size=10))
def test_no_other_edit_or_merge_changes_a_mode_or_a_choice_of_rows(chosen, others):
    def applied(graph, change):
        draft = Draft(graph, graph, graph)
        try:
            EDITS.validate_python([change])[0].apply(draft)
            draft.graph.check()
        except Refused:
            return graph
        return draft.graph

    def agree(first, second):
        first, second = choices_in(first), choices_in(second)
        return all(first[key] == second[key] for key in first.keys() & second.keys())

    nodes = [
        {"op": "add_node", "id": id, "name": id, "kind": kind, "parents": list("abcd"[:at])}
        for at, (id, kind) in enumerate(zip("abcd", ["sql", "python", "sql", "python"], strict=True))
    ]
    base = reduce(applied, nodes, Graph())
    graph = ours = reduce(applied, chosen, base)
    for change in others:
        before, graph = graph, applied(graph, change)
        assert agree(before, graph)
    theirs = reduce(applied, (change for change in others if change["op"] == "rename"), base)
    merged, clashes = reconcile(base, ours, theirs, {})
    assert not clashes and choices_in(merged) == choices_in(ours)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9))))
def test_order_puts_parents_first_and_cycles_are_found(links):
    parents = {vertex: [a for a, b in links if b == vertex] for vertex in range(10)}
    looped = any(vertex in dag.reachable(parents, [vertex]) for vertex in parents)
    assert bool(dag.find_cycle(parents)) == looped
    if not looped:
        order = dag.ordered(parents)
        assert all(order.index(a) < order.index(b) for a, b in links)
