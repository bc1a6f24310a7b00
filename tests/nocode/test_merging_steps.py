from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.nocode import join, pairs, select, step, step_list
from workbook.graph import wiring
from workbook.graph.merge import Resolution
from workbook.graph.model import Edge, Graph, Node
from workbook.graph.reconcile import reconcile


def limits(words):
    """ "a1 b2" is the steps a and b, which keep one row and two."""
    return step_list("sales", *(step("limit", id=word[0], count=int(word[1:])) for word in words.split()))


def merged_steps(base, ours, theirs, winner):
    """None if there is a clash, and no winner."""
    sides = [graph(made) for made in (base, ours, theirs)]
    keys = [clash.key for clash in reconcile(*sides, {})[1]]
    if keys and not winner:
        return None
    return reconcile(*sides, {key: Resolution(side=winner) for key in keys})[0].nodes["steps"].recipe


def merged(base, ours, theirs, winner=None):
    found = merged_steps(limits(base), limits(ours), limits(theirs), winner)
    return found and " ".join(f"{each.id}{each.count}" for each in found.steps)


def graph(made):
    steps = Node(id="steps", name="steps", kind="nocode", recipe=made, inputs=[Edge(source="sales", alias="sales")])
    return Graph([Node(id="sales", name="sales", kind="import"), steps])


def test_edits_to_different_steps_merge_by_themselves():
    assert merged("a1 b1 c1", "a2 b1", "a1 b3 c1") == "a2 b3"
    assert merged("a1 b1", "a1 x1 b1 y1", "z1 a1 b1 w1") == "z1 a1 x1 b1 y1 w1"
    assert merged("a1 b1 c1", "a1 x1 b1 c2", "c1 a1 b1") == "c2 a1 x1 b1"


def test_a_clash_costs_only_the_part_that_clashes():
    for base, ours, theirs, if_ours, if_theirs in [
        ("a1 b1", "a2 b1 x1", "a3 b4", "a2 b4 x1", "a3 b4 x1"),
        ("a1 b1", "a1", "a2 b2", "a2", "a2 b2"),
        ("a1 b1 c1", "b1 a1 c2", "a1 c1 b1", "b1 a1 c2", "a1 c2 b1"),
    ]:
        assert [merged(base, ours, theirs, side) for side in (None, "ours", "theirs")] == [None, if_ours, if_theirs]


def test_the_entries_of_one_step_merge_one_by_one():
    def renames(words):
        return step_list("sales", step("rename", renamings=pairs(*words.split())))

    assert merged_steps(*map(renames, ["ax by", "aX by cz", "ax dw"]), None) == renames("aX dw cz")
    sides = [*map(renames, ["ax by", "nm a1 by", "a2 bY"])]
    won = [merged_steps(*sides, side) for side in (None, "ours", "theirs")]
    assert won == [None, renames("nm a1 bY"), renames("nm a2 bY")]


def test_a_column_is_selected_once_and_not_at_all_if_one_side_took_it_out():
    for *sides, expected in [("ab", "abc", "cab", "abc"), ("abc", "cab", "ab", "ab"), ("ab", "ac", "abc", "ac")]:
        found = merged_steps(*(step_list("sales", select(*names)) for names in sides), None)
        assert found == step_list("sales", select(*expected))


def side(own):
    entries = st.tuples(st.sampled_from("abcd" + own), st.integers(1, 2))
    return st.lists(entries, unique_by=lambda entry: entry[0]).map(lambda found: [f"{key}{n}" for key, n in found])


@settings(max_examples=150)
@given(side("xy"), side("zw"), st.sampled_from(["ours", "theirs"]))
def test_a_merge_loses_no_new_step_and_repeats_none(ours, theirs, winner):
    base = "a1 b1 c1 d1"
    result = merged(base, " ".join(ours), " ".join(theirs), winner).split()
    assert len({word[0] for word in result}) == len(result)
    assert set(ours) & set(theirs) | {word for word in ours + theirs if word[0] in "xyzw"} <= set(result)
    assert set(result) <= {*ours, *theirs}
    assert merged(base, base, " ".join(theirs)) == " ".join(theirs)


def test_a_new_step_follows_an_input_that_the_other_side_renamed():
    base = graph(step_list("sales"))
    theirs = graph(step_list("sales", join("sales", "semi", ("id", "id"))))
    result, clashes = reconcile(base, wiring.rename(base, "sales", "orders", []), theirs, {})
    assert not clashes
    assert result.nodes["steps"].recipe == step_list("orders", join("orders", "semi", ("id", "id")))
    assert not result.nodes["steps"].compiled().problem


def test_steps_and_the_sql_that_they_became_are_never_blended():
    base, theirs = graph(limits("a1")), graph(limits("a2"))
    ours = base.put(base.nodes["steps"].as_code())
    result, [clash] = reconcile(base, ours, theirs, {})
    assert result == ours
    assert reconcile(base, ours, theirs, {clash.key: Resolution(side="theirs")})[0] == theirs
