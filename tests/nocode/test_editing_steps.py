"""A no-code node among the workbook's other features, through the use cases."""

import json

import pytest
from django.contrib.auth.models import User

from catalog import uploads
from commands.export_workbook import write_folder
from common.errors import Conflict, Forbidden, Refused
from exchange import exporting, importing
from tests.support.nocode import compute, join, select, step, step_list, where
from tests.workbook.local import LocalWorkbook
from workbook import history
from workbook.access import open_branch
from workbook.api.merge_review import review
from workbook.branching import branches, previews, protection
from workbook.nocode import editor
from workbook.nocode.model import StepList

SHOPS = {"columns": [{"name": "shop", "type": "string"}, {"name": "size", "type": "int"}], "rows": []}
JOINED = step_list("sales", where("shop", "=", "a"), join("shops", "left", ("shop", "shop")))


@pytest.fixture
def book(db, tmp_path):
    made = LocalWorkbook(User.objects.create(username="ada", is_superuser=True))
    (tmp_path / "sales.csv").write_text("id,shop\n1,a\n")
    made.add("import", "sales", dataset=uploads.upload_file(made.user, tmp_path / "sales.csv", "/Project/s").dataset_id)
    made.add("table", "shops", json.dumps(SHOPS))
    made.add("nocode", "steps", parents=["sales"])
    return made


def fill(book, made, base=None, node="steps"):
    base = base or book[node].recipe
    return book.edit("set_text", id=node, field="recipe", text=made.model_dump_json(), base=base.model_dump_json())


def test_edges_follow_the_steps_and_steps_follow_their_parents(book):
    assert book["steps"].recipe == step_list("sales")
    fill(book, JOINED)
    assert book.parents("steps") == ["sales", "shops"]
    book.edit("rename", id="shops", name="stores")
    assert book["steps"].recipe.inputs == ["sales", "stores"]

    book.edit("delete", ids=["shops"])
    assert book["steps"].compiled().problem == "Step 2 (Join): stores is not connected to this node."
    book.add("sql", "stores", "SELECT 1")
    assert book.parents("steps") == ["sales", "stores"]

    book.edit("disconnect", source="stores", target="steps")
    assert book["steps"].recipe.inputs == ["sales"]
    book.edit("connect", source="stores", target="steps")
    assert not book["steps"].compiled().problem
    fill(book, step_list("stores"))
    assert book.parents("steps") == ["stores"]


def test_a_copy_reads_the_copy_of_its_parent(book):
    fill(book, JOINED)
    book.edit("paste", nodes=[book["shops"], book["steps"]])
    copy = book.opened().graph.named["steps_1"]
    assert copy.recipe.inputs == [edge.alias for edge in copy.inputs] == ["sales", "shops_1"]


def test_two_editors_share_a_node_unless_they_change_the_same_field(book):
    fill(book, JOINED)
    fill(book, step_list("sales", where("shop", "=", "b"), join("shops", "left", ("shop", "shop"))))
    fill(book, step_list("sales", where("shop", "=", "a"), join("shops", "inner", ("shop", "shop"))), base=JOINED)
    assert book["steps"].recipe == step_list("sales", where("shop", "=", "b"), join("shops", "inner", ("shop", "shop")))
    with pytest.raises(Conflict, match="same step"):
        fill(book, step_list("sales", where("shop", "=", "c"), join("shops", "left", ("shop", "shop"))), base=JOINED)


def test_what_is_no_list_of_steps_is_refused(book):
    with pytest.raises(Refused, match="Entry 1 of steps"):
        book.edit("set_text", id="steps", field="recipe", text='{"steps": [{"id": "a", "kind": "melt"}]}', base="{}")
    with pytest.raises(Refused, match="made of steps"):
        book.type("steps", "SELECT 1")
    with pytest.raises(Refused, match="not a no-code node"):
        fill(book, JOINED, node="shops")


def test_converting_keeps_the_logic_and_can_be_undone(book):
    fill(book, step_list("sales", select()))
    with pytest.raises(Refused, match=r"Step 1 \(Select\): Choose a column"):
        book.edit("convert_to_sql", id="steps")
    fill(book, JOINED.model_copy(update={"steps": JOINED.steps[1:]}))
    before, fingerprint = book["steps"], book.opened().compiler().fingerprints["steps"]
    revision = book.edit("convert_to_sql", id="steps").revision
    assert (book["steps"].kind, book["steps"].code, book["steps"].recipe) == ("sql", before.compiled().sql, StepList())
    assert book.opened().compiler().fingerprints["steps"] == fingerprint
    history.undo(book.user, book.id, "master", revision.pk)
    assert book["steps"] == before


def test_checks_see_through_parents_that_have_not_run(book):
    fill(book, JOINED)
    book.add("nocode", "child", parents=["steps"])
    book.add("python", "unrun")
    checked = editor.check(book.user, book.id, "master", "child", step_list("steps", join("unrun", "cross")))
    assert checked.inputs["steps"].names == ["shop", "id", "size"]
    assert checked.inputs["unrun"].columns is None
    assert book.parents("child") == ["steps"]


def test_half_filled_steps_survive_export_and_import(book, tmp_path):
    odd = "a'`\\${x}\n@transform_pandas(\r\n"
    fill(book, step_list("sales", compute(odd, "1"), step("limit", enabled=False), join("shops", "cross")))
    book.add("nocode", "half", recipe=step_list("steps", compute("", "upper("), step("pivot"), where("id", "in", odd)))
    write_folder(exporting.export_files(book.opened()), tmp_path / "out", replace=False)
    importing.import_workbook(book.user, tmp_path / "out", "/Project/Copy", "master", {})
    copy = open_branch(book.user, book.opened().workbook.resource.parent.children.get(name="Copy").pk, "master").graph
    for name in ("steps", "half"):
        assert (copy.named[name].kind, copy.named[name].recipe) == ("nocode", book[name].recipe)
        assert [edge.alias for edge in copy.named[name].inputs] == [edge.alias for edge in book[name].inputs]


def test_a_protected_branch_changes_only_by_a_merge_whose_conflict_shows_both_outcomes(book):
    fill(book, step_list("sales", step("limit", count=1)))
    branches.create(book.user, book.id, "master", "dev")
    fill(book, step_list("sales", step("limit", count=2)))
    protection.protect(book.user, book.id, "master", protected=True)
    with pytest.raises(Forbidden, match="protected"):
        fill(book, step_list("sales"))
    book.branch = "dev"
    fill(book, step_list("sales", step("limit", count=3), select("id")))
    [conflict] = review(book.user, previews.preview(book.user, book.id, "dev", into_parent=True)).conflicts
    assert [StepList.model_validate_json(text) for text in conflict.texts] == [
        step_list("sales", step("limit", count=count), select("id")) for count in (2, 3)
    ]
