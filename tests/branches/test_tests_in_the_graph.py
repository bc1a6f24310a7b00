"""A node's tests branch and merge with it. What they do to a merge once they have run is in tests/node_tests."""

import pytest

from builds.engine import job_lifecycle
from builds.models import Status
from common.errors import Conflict, Refused
from tests.support.node_tests import case, edit_of
from workbook import history, retrying
from workbook.api.merge_review import review
from workbook.branching import merging, previews
from workbook.templating import drafting, library
from workbook.testing import running as testing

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


def test_expected_rows_follow_several_outputs_that_come_and_go(book):
    def expected():
        return list(held(book, node="p")[0]["expected"])

    code = "def p(a):\n    return {'good': a, 'bad': a}\n"
    book.edit("master", {"op": "add_node", "id": "p", "kind": "python", "name": "p", "code": code})
    book.edit("master", {"op": "update", "ids": ["p"], "saved": True})
    put(book, "master", TWO, node="p")
    book.edit("master", *({"op": "add_output", "id": name, "node": "p", "name": name} for name in ("good", "bad")))
    assert expected() == ["good"]
    put(book, "master", case("two", {"bad": [], "good": []}, a=[]), node="p")
    for ids, left in ((["bad"], ["good"]), (["bad", "good"], [""])):
        deleted = book.edit("master", {"op": "delete", "ids": ids}).revision
        assert expected() == left
        history.undo(book.editor, book.id, "master", deleted.pk)
        assert sorted(expected()) == ["bad", "good"]


def test_tests_follow_an_input_that_a_templates_version_calls_otherwise(book):
    content = drafting.draft(book.open().graph, ["c"])
    template = library.create_template(book.owner, "Copy", book.project.pk, content).id
    node = library.use_template(book.owner, book.id, "master", template, ["a"]).opened.graph.named["c_1"].id
    put(book, "master", ONE, node=node)
    changed = content.model_dump(mode="json")
    changed["steps"][0] |= {"code": "SELECT * FROM z", "inputs": [{"alias": "z", "source": "a"}]}
    library.save_version(book.owner, template, content.model_validate(changed), 1)
    library.change_version(book.owner, book.id, "master", node, 2)
    assert held(book, node=node) == [ONE | {"inputs": {"z": ONE["inputs"]["a"]}}]


def end_tests(book, branch, **statuses):
    build = testing.run(book.editor, book.id, branch)
    for job in build.jobs.all():
        job_lifecycle.end(job, statuses.get(job.key.rpartition(":")[2], Status.SUCCEEDED))
    return build


def test_protection_lets_tests_go_on_and_a_retry_runs_those_that_failed(book):
    waiting = testing.run(book.editor, book.id, "master")
    book.protect()
    assert {job.status for job in waiting.jobs.all()} == {Status.QUEUED}
    failed = end_tests(book, "master", two=Status.FAILED)
    assert [job.key for job in retrying.retry(book.editor, failed.pk).jobs.all()] == ["test:c:two"]


@pytest.mark.parametrize("mended", ["a", "c"])
def test_a_revert_brings_no_failing_test_back_to_a_protected_branch(book, mended):
    end_tests(book, "master", two=Status.FAILED)
    book.fork("old")
    book.fork("dev")
    book.write("dev", mended, book.code()[mended] + " LIMIT 5")
    merge = book.merge("dev")
    end_tests(book, "master")
    book.protect()
    with pytest.raises(Conflict, match="The test “two” of c failed on the code that this revert would leave"):
        merging.revert(book.owner, merge.pk)
    assert "LIMIT" in book.code()[mended]
    end_tests(book, "old")
    merging.revert(book.owner, merge.pk)
    assert "LIMIT" not in book.code()[mended]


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
