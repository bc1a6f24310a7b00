"""A node's tests branch and merge with it. What they do to a merge once they have run is in tests/node_tests."""

import pytest

from common.errors import Conflict, Refused
from tests.support.node_tests import case, edit_of
from workbook import history
from workbook.api.merge_review import review
from workbook.branching import merging, previews

ONE = case("one", [{"x": 1}, {"x": 2}], a=[{"x": 1}, {"x": 2}])
TWO = case("two", [], a=[])


def held(book, branch="master", node="c"):
    return book.open(branch).graph.nodes[node].model_dump(mode="json")["tests"]


def put(book, branch, *tests, node="c"):
    return book.edit(branch, edit_of(node, tests, held(book, branch, node)))


@pytest.fixture
def book(book):
    book.add("master", "c", "SELECT * FROM a", saved=True)
    put(book, "master", ONE, TWO)
    return book


def test_a_test_is_no_part_of_the_logic_and_an_edit_to_one_can_be_undone(book):
    before = book.open().compiler().spec("c")
    made = put(book, "master", TWO).revision
    after = book.open().compiler().spec("c")
    assert (after.logic, after.plan) == (before.logic, before.plan)
    history.undo(book.editor, book.id, "master", made.pk)
    assert held(book) == [ONE, TWO]


def test_edits_to_different_cells_and_tests_both_survive_a_merge_with_a_renamed_input(book):
    book.fork("dev")
    put(book, "master", case("one", [{"x": 1}, {"x": 2}], a=[{"x": 7}, {"x": 2}]))
    book.edit("master", {"op": "rename", "id": "a", "name": "orders"})
    put(book, "dev", case("one", [{"x": 1}, {"x": 2}], a=[{"x": 1}, {"x": 8}]), TWO, case("new", [], a=[]))
    book.merge("dev")
    assert held(book) == [case("one", [{"x": 1}, {"x": 2}], orders=[{"x": 7}, {"x": 8}]), case("new", [], orders=[])]


def test_two_edits_of_one_cell_clash(book):
    put(book, "master", ONE | {"name": "mine"}, TWO)
    book.edit("master", edit_of("c", [ONE, TWO | {"name": "other"}], [ONE, TWO]))
    assert [test["name"] for test in held(book)] == ["mine", "other"]
    with pytest.raises(Conflict, match="same test"):
        book.edit("master", edit_of("c", [ONE | {"name": "theirs"}, TWO], [ONE, TWO]))


def test_tests_follow_a_copy_a_conversion_and_the_names_of_outputs(book):
    nodes = [book.open().graph.nodes[key].model_dump(mode="json") for key in "ac"]
    book.edit("master", {"op": "paste", "nodes": nodes})
    assert list(book.open().graph.named["c_1"].tests[0].inputs) == ["a_1"]

    book.edit("master", {"op": "add_node", "id": "n", "kind": "nocode", "parents": ["a"]})
    put(book, "master", ONE, node="n")
    book.edit("master", {"op": "rename", "id": "a", "name": "z"}, {"op": "convert_to_sql", "id": "n"})
    assert held(book, node="n") == [ONE | {"inputs": {"z": ONE["inputs"]["a"]}}]

    code = "def p(z):\n    return {'good': z}\n"
    book.edit("master", {"op": "add_node", "id": "p", "kind": "python", "name": "p", "code": code})
    put(book, "master", TWO, node="p")
    book.edit("master", {"op": "add_output", "id": "good", "node": "p", "name": "good"})
    assert list(held(book, node="p")[0]["expected"]) == ["good"]
    book.edit("master", {"op": "rename", "id": "good", "name": "fine"})
    assert list(held(book, node="p")[0]["expected"]) == ["fine"]


def test_limits(book):
    book.edit("master", {"op": "add_node", "id": "t", "kind": "table"})
    for node, tests, cause in [
        ("t", [TWO], "no code or steps"),
        ("b", [TWO, TWO], "one id"),
        ("b", [case(f"n{n}", []) for n in range(51)], "at most 50 tests"),
        ("b", [case("long", [{"x": 1}] * 201)], "at most 200 rows"),
    ]:
        with pytest.raises(Refused, match=cause):
            put(book, "master", *tests, node=node)


def test_a_protected_branch_takes_no_code_whose_tests_have_not_run(book):
    book.fork("dev")
    book.protect()
    put(book, "dev", case("one", [], a=[]))
    merge = previews.preview(book.owner, book.id, "dev")
    shown = review(book.viewer, merge)
    assert shown.weakened_tests == ["It changes the test “one” of c.", "It removes the test “two” of c."]
    book.protect("dev")
    book.protect(protected=False)
    book.write("master", "b", "SELECT 2")
    with pytest.raises(Conflict, match="“one” of c has not run"):
        book.update("dev")
    book.protect()
    merge = previews.preview(book.owner, book.id, "dev")
    with pytest.raises(Conflict, match="“one” of c has not run"):
        merging.complete(book.owner, merge.pk, merge.version, anyway=True)


def test_a_revert_on_a_protected_branch_pairs_no_test_with_code_that_it_never_met(book):
    merges = {}
    for node in "ab":
        book.fork(node)
        book.write(node, node, "SELECT 2")
        merges[node] = book.merge(node)
    put(book, "master", ONE, TWO, case("later", [{"x": 3}], a=[{"x": 3}]))
    book.protect()
    with pytest.raises(Conflict, match="The test “later” of c never ran"):
        merging.revert(book.owner, merges["a"].pk)
    merging.revert(book.owner, merges["b"].pk)
    assert book.code()["b"] == "SELECT 1"
