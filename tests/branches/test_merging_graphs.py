from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from common.errors import Refused
from workbook.graph.edits import Edit
from workbook.graph.edits.draft import Draft
from workbook.graph.merge import COSMETIC, Resolution
from workbook.graph.model import Graph
from workbook.graph.reconcile import reconcile

EDIT = TypeAdapter(Edit)
LINES = "SELECT\n  1 AS one,\n  2 AS two,\n  3 AS three\n"


def edited(graph, *edits):
    draft = Draft(graph, graph, graph)
    for edit in edits:
        EDIT.validate_python(edit).apply(draft)
    draft.graph.check()
    return draft.graph


def add(id, code=LINES, name=None, kind="sql", parents=()):
    return {"op": "add_node", "id": id, "kind": kind, "name": name or id, "code": code, "parents": parents}


def replace(graph, id, old, new):
    code = graph.nodes[id].code
    return edited(graph, {"op": "set_text", "id": id, "text": code.replace(old, new), "base": code})


def connect(source, target):
    return {"op": "connect", "source": source, "target": target}


def delete(id):
    return {"op": "delete", "ids": [id]}


def settled(base, ours, theirs, kind, side, text=None):
    """The outcome of a merge whose only conflict is of this kind."""
    [clash] = reconcile(base, ours, theirs, {})[1]
    assert clash.kind == kind
    graph, _ = reconcile(base, ours, theirs, {clash.key: Resolution(side=side, text=text)})
    graph.check()
    return graph


BASE = edited(Graph(), add("a"), add("b"), add("c"), add("d", parents=["c"]))


def test_edits_to_different_lines_merge():
    graph, clashes = reconcile(BASE, replace(BASE, "a", "1 AS", "10 AS"), replace(BASE, "a", "2 AS", "20 AS"), {})
    assert (graph.nodes["a"].code, clashes) == ("SELECT\n  10 AS one,\n  20 AS two,\n  3 AS three\n", [])


@pytest.mark.parametrize(
    ("side", "text", "expected"),
    [
        ("ours", None, "SELECT\n  10 AS one,\n  2 AS two,\n  30 AS three\n"),
        ("theirs", None, "SELECT\n  11 AS one,\n  2 AS two,\n  30 AS three\n"),
        ("theirs", "SELECT 0", "SELECT 0"),
    ],
)
def test_a_side_wins_only_the_lines_in_conflict(side, text, expected):
    ours, theirs = (
        replace(BASE, "a", "1 AS", "10 AS"),
        replace(replace(BASE, "a", "1 AS", "11 AS"), "a", "3 AS", "30 AS"),
    )
    assert settled(BASE, ours, theirs, "field", side, text).nodes["a"].code == expected


def test_a_side_does_not_win_the_lines_that_the_other_edited_and_added_beside_the_conflict():
    ours = replace(BASE, "a", "1 AS one,\n  2 AS two,", "10 AS one,\n  20 AS two,\n  now() AS at,")
    graph = settled(BASE, ours, replace(BASE, "a", "1 AS", "11 AS"), "field", "theirs")
    assert graph.nodes["a"].code == ours.nodes["a"].code.replace("10 AS", "11 AS")


def test_text_that_was_combined_before_an_update_keeps_what_the_update_brought():
    start = LINES.replace("1 AS", "11 AS")
    ours, theirs = replace(BASE, "a", "1 AS", "10 AS"), replace(BASE, "a", "1 AS", "11 AS")
    ours = replace(ours, "a", "3 AS", "30 AS")
    [clash] = reconcile(BASE, ours, theirs, {})[1]
    combined = Resolution(side="theirs", text=start.replace("11", "10 + 11"), start=start)
    graph, _ = reconcile(BASE, ours, theirs, {clash.key: combined})
    assert graph.nodes["a"].code == ours.nodes["a"].code.replace("10", "10 + 11")


def test_a_resolution_lapses_when_its_lines_change_again():
    ours, theirs = replace(BASE, "a", "1 AS", "10 AS"), replace(BASE, "a", "1 AS", "11 AS")
    [before] = reconcile(BASE, ours, theirs, {})[1]
    [elsewhere] = reconcile(BASE, replace(ours, "b", "1 AS", "5 AS"), theirs, {})[1]
    [again] = reconcile(BASE, ours, replace(theirs, "a", "11 AS", "12 AS"), {})[1]
    assert before.key == elsewhere.key != again.key


def test_edges_follow_the_code_that_wins():
    base = edited(BASE, add("e", "def e():\n    return 1\n", kind="python"))
    graph = settled(base, edited(base, connect("a", "e")), edited(base, connect("b", "e")), "field", "theirs")
    assert (graph.nodes["e"].code, graph.parents["e"]) == ("def e(b):\n    return 1\n", ["b"])


@pytest.mark.parametrize(
    ("kind", "code", "old", "new"),
    [
        ("python", "def e(a):\n    x = 1\n    y = 2\n    return x\n", "y = 2", "y = a.count()"),
        ("r", "e <- function(a) {\n  x <- 1\n  y <- 2\n  x\n}\n", "y <- 2", "y <- nrow(a)"),
        ("sql", "SELECT\n  1 AS x,\n  2 AS y\nFROM a\n", "1 AS x", "a.one AS x"),
    ],
)
def test_a_new_use_of_an_input_follows_the_other_sides_rename(kind, code, old, new):
    base, rename = edited(BASE, add("e", code, kind=kind)), {"op": "rename", "id": "a", "name": "flights"}
    renamed, used = edited(base, rename), replace(base, "e", old, new)
    assert reconcile(base, renamed, used, {}) == reconcile(base, used, renamed, {}) == (edited(used, rename), [])


def test_an_inputs_new_type_follows_the_other_sides_rename():
    base, rename = (
        edited(BASE, add("e", "def e(a):\n    pass\n", kind="python")),
        {"op": "rename", "id": "a", "name": "z"},
    )
    typed = edited(base, {"op": "set_input_type", "id": "e", "alias": "a", "type": "pandas"})
    assert reconcile(base, edited(base, rename), typed, {}) == (edited(typed, rename), [])


def test_delete_against_edit():
    ours, theirs = edited(BASE, delete("a")), replace(BASE, "a", "1 AS", "10 AS")
    assert "a" not in settled(BASE, ours, theirs, "deleted", "ours").nodes
    assert settled(BASE, ours, theirs, "deleted", "theirs").nodes["a"] == theirs.nodes["a"]


def test_delete_against_a_new_reader():
    ours, theirs = edited(BASE, delete("a")), edited(BASE, add("e", "SELECT * FROM a"))
    assert settled(BASE, ours, theirs, "missing", "ours").parents["e"] == []
    assert settled(BASE, ours, theirs, "missing", "theirs").parents["e"] == ["a"]


def test_two_nodes_take_one_name_and_their_readers_stay_with_them():
    ours = edited(BASE, add("x", name="total"), add("of_x", "SELECT * FROM total"))
    theirs = edited(BASE, add("y", name="total"), add("of_y", "SELECT * FROM total"))
    graph = settled(BASE, ours, theirs, "name", "theirs")
    assert (graph.nodes["x"].name, graph.nodes["y"].name) == ("total_1", "total")
    assert (graph.parents["of_x"], graph.parents["of_y"]) == (["x"], ["y"])
    assert "FROM total_1" in graph.nodes["of_x"].code


def test_a_cycle_made_by_both_sides():
    ours, theirs = edited(BASE, connect("a", "b")), edited(BASE, connect("b", "a"))
    assert settled(BASE, ours, theirs, "cycle", "ours").parents == ours.parents
    assert settled(BASE, ours, theirs, "cycle", "theirs").parents == theirs.parents


def test_positions_and_colours_never_conflict():
    def restyled(graph, x, color):
        group = {"op": "put_group", "group": {"id": "g", "name": color, "color": color}}
        moved = {"op": "move", "positions": {key: {"x": x, "y": x} for key in graph.nodes}}
        return edited(graph, group, moved, {"op": "update", "ids": ["b"], "group": "g"})

    ours, theirs = restyled(edited(BASE, delete("a")), 1, "#111111"), restyled(BASE, 2, "#222222")
    assert reconcile(BASE, ours, theirs, {}) == (theirs.without(["a"]), [])


IDS = st.sampled_from("abcdef")
STEPS = st.lists(
    st.one_of(
        st.builds(connect, IDS, IDS),
        st.builds(connect, IDS, IDS),
        st.builds(delete, IDS),
        st.builds(add, st.sampled_from("ef"), name=st.sampled_from("ag"), parents=st.lists(IDS, max_size=1)),
        st.fixed_dictionaries({"op": st.just("disconnect"), "source": IDS, "target": IDS}),
        st.fixed_dictionaries({"op": st.just("rename"), "id": IDS, "name": st.sampled_from("abg")}),
        st.fixed_dictionaries({"op": st.just("update"), "ids": st.tuples(IDS), "saved": st.just(True)}),
        st.tuples(IDS, st.sampled_from([" one", " two", " three"]), st.sampled_from([" x", " y"])),
    ),
    min_size=3,
    max_size=12,
)


def output(id, node, name):
    return {"op": "add_output", "id": id, "node": node, "name": name}


def save(id):
    return {"op": "update", "ids": [id], "saved": True}


MAKERS = edited(
    Graph(),
    *(add(name, f"def {name}():\n    return {{'x': one, 'y': two}}\n", kind="python") for name in "abc"),
    output("d", "c", "x"),
    save("b"),
)
MAKER_IDS, OUTPUT_IDS = st.sampled_from("abc"), st.sampled_from("def")
STEPS_WITH_OUTPUTS = st.lists(
    st.one_of(
        st.builds(output, OUTPUT_IDS | st.none(), MAKER_IDS, st.sampled_from("xya")),
        st.builds(output, OUTPUT_IDS, MAKER_IDS, st.sampled_from("xy")),
        st.builds(connect, IDS, MAKER_IDS),
        st.builds(delete, IDS),
        st.builds(save, MAKER_IDS),
        st.fixed_dictionaries({"op": st.just("rename"), "id": IDS, "name": st.sampled_from("xyz")}),
    ),
    min_size=2,
    max_size=8,
)


def test_a_kept_maker_does_not_claim_a_node_that_has_the_id_of_its_output():
    ours, theirs = edited(MAKERS, delete("c"), add("e")), edited(MAKERS, output("e", "c", "y"), output("f", "c", "z"))
    [clash] = (clash for clash in reconcile(MAKERS, ours, theirs, {})[1] if clash.kind == "missing")
    graph, _ = reconcile(MAKERS, ours, theirs, {clash.key: Resolution(side="theirs")})
    assert (graph.children["c"], graph.nodes["e"].kind) == (["f", "d"], "sql")


def wander(steps, graph=BASE):
    for step in steps:
        with suppress(Refused, KeyError):
            graph = replace(graph, *step) if isinstance(step, tuple) else edited(graph, step)
    return graph


@pytest.mark.parametrize(("base", "steps"), [(BASE, STEPS), (MAKERS, STEPS_WITH_OUTPUTS)], ids=["plain", "outputs"])
@settings(max_examples=300)
@given(st.data(), st.randoms(use_true_random=False))
def test_a_merge_is_a_valid_graph_however_it_is_resolved(base, steps, data, random):
    ours, theirs, resolutions = wander(data.draw(steps), base), wander(data.draw(steps), base), {}
    assert reconcile(base, ours, base, {}) == reconcile(base, base, ours, {}) == (ours, [])
    while True:
        graph, clashes = reconcile(base, ours, theirs, resolutions)
        graph.check()
        if not (unresolved := [clash.key for clash in clashes if clash.key not in resolutions]):
            break
        resolutions[unresolved[0]] = Resolution(side=random.choice(["ours", "theirs"]))


@settings(max_examples=300)
@given(STEPS, STEPS)
def test_a_merge_loses_no_one_sided_change_without_a_conflict(our_steps, their_steps):
    ours, theirs = wander(our_steps), wander(their_steps)
    graph, clashes = reconcile(BASE, ours, theirs, {})
    disputed = {key for clash in clashes for key in (clash.item, *clash.others)}
    # Settling a name or a deletion also rewrites the nodes that read it.
    disputed |= {child for side in (ours, theirs) for key in disputed for child in side.children.get(key, ())}
    for side, other in ((ours, theirs), (theirs, ours)):
        for key in BASE.nodes.keys() - side.nodes.keys() - disputed:
            assert key not in graph.nodes
        for key in side.nodes.keys() - disputed:
            base, node = BASE.nodes.get(key), side.nodes[key]
            for name, value in node:
                was, elsewhere = getattr(base, name, None), getattr(other.nodes.get(key), name, None)
                if name not in {*COSMETIC, "inputs"} and value != was == elsewhere:
                    assert getattr(graph.nodes[key], name) == value
            assert set(side.parents[key]) - set(BASE.parents.get(key, ())) <= set(graph.parents.get(key, ()))
