"""However a deleted node comes back, its readers read it as they did."""

import pytest

from catalog import resources
from catalog.models import Dataset
from common.errors import Conflict
from tests.support.nocode import step_list
from tests.workbook.local import LocalWorkbook
from workbook import history
from workbook.branching import branches, merging, previews
from workbook.graph.merge import Resolution
from workbook.templating import drafting, library

READERS = ["used", "unused", "in_r", "typed", "drawn", "steps", "templated"]


@pytest.fixture
def book(book):
    """`src` is saved, and is read in every way."""
    book.add("sql", "src", "SELECT 1 AS n")
    book.add("sql", "other", "SELECT 2 AS n")
    book.save("src")
    book.add("python", "used", "def used(src, other):\n    return src\n")
    book.add("python", "unused", "def unused(src, other):\n    return other\n")
    book.add("r", "in_r", "in_r <- function(src) {\n  1\n}\n")
    book.add("sql", "typed", "SELECT * FROM src")
    book.add("sql", "drawn", "SELECT 3", parents=["src"])
    book.add("nocode", "steps", recipe=step_list("src"))
    for reader in ("used", "unused"):
        book.edit("set_input_type", id=reader, alias="src", type="pandas")
    book.add("sql", "templated", "SELECT n FROM src")
    template = template_of(book, "templated")
    book.edit("delete", ids=["templated"])
    library.use_template(book.user, book.id, "master", template, ["src"])
    return book


def template_of(book, node):
    content = drafting.draft(book.opened().graph, [node])
    return library.create_template(book.user, f"Like {node}", resources.resolve(book.user, "/Project").pk, content).id


def logic(book):
    named = book.opened().graph.named
    return {name: (named[name].code, named[name].recipe, named[name].inputs) for name in READERS}


def undo(book, deletion, was):
    return history.undo(book.user, book.id, "master", deletion.pk)


def bring_back(book, deletion, was):
    return history.restore(book.user, book.id, "master", deletion.parent_id, "src")


def paste(book, deletion, was):
    return book.edit("paste", nodes=[was])


def keep(book, deletion, was):
    book.branch = "dev"
    book.type("src", "SELECT 10 AS n")
    book.branch = "master"
    merge = previews.preview(book.user, book.id, "dev")
    for clash in previews.outcome(merge)[1]:
        merge = previews.resolve(book.user, merge.pk, clash.key, Resolution(side="theirs"))
    merging.complete(book.user, merge.pk, merge.version)


def delete(book):
    branches.create(book.user, book.id, "master", "dev")
    was = book["src"]
    return book.edit("delete", ids=["src"]).revision, was


every_way = pytest.mark.parametrize("way", [undo, bring_back, paste, keep])


@every_way
def test_its_readers_get_their_edges_and_input_types_back(book, way):
    before, dataset = logic(book), book.opened().outputs()["src"]
    way(book, *delete(book))
    assert logic(book) == before
    assert book["src"].saved and book.opened().outputs() == {"src": dataset}


@every_way
def test_a_reader_that_was_edited_meanwhile_keeps_the_edit(book, way):
    deleted = delete(book)
    book.type("unused", "def unused(other, typed):\n    return typed\n")
    book.type("used", "def used(other):\n    return other\n")
    book.type("typed", "SELECT * FROM other")
    book.type("drawn", "SELECT 4")
    way(book, *deleted)
    assert book["unused"].code == "def unused(other, typed, src):\n    return typed\n"
    assert {edge.alias: edge.type for edge in book["unused"].inputs}["src"] == "pandas"
    assert [book.parents(reader) for reader in ("used", "typed", "drawn")] == [["other"], ["other"], ["src"]]


@every_way
def test_it_takes_a_free_name_if_its_dataset_is_gone_and_another_has_the_name(book, upload, way):
    deleted = delete(book)
    Dataset.objects.get(producer=book.id).resource.delete()
    other = upload("/Project/src")
    way(book, *deleted)
    assert (book["src"].name, book["typed"].code) == ("src_1", "SELECT * FROM src_1")
    assert resources.resolve(book.user, "/Project/src_1").pk == book.opened().outputs()["src"] != other


@pytest.mark.parametrize("way", [undo, bring_back, paste])
def test_a_node_that_took_its_place_keeps_the_name_and_the_readers_that_it_found(book, way):
    deleted = delete(book)
    book.edit("add_node", id="heir", kind="sql", name="src")
    way(book, *deleted)
    assert (book["heir"].name, book["src"].name, book.parents("typed")) == ("src", "src_1", ["heir"])


def test_nodes_that_were_deleted_together_come_back_together(book):
    before = book.opened().graph
    deletion = book.edit("delete", ids=["src", "other", "typed"]).revision
    undo(book, deletion, None)
    assert book.opened().graph == before


@pytest.mark.parametrize("order", [("src", "used"), ("used", "src")])
def test_a_node_and_its_reader_that_were_deleted_one_by_one_come_back_in_any_order(book, order):
    inputs = set(book["used"].inputs)
    before = {key: book.edit("delete", ids=[key]).revision.parent_id for key in ("src", "used")}
    for key in order:
        history.restore(book.user, book.id, "master", before[key], key)
    assert set(book["used"].inputs) == inputs


def test_a_second_paste_is_a_copy(book):
    _, was = delete(book)
    book.edit("paste", nodes=[was])
    copy = book.edit("paste", nodes=[was]).opened.graph.named["src_1"]
    assert not copy.saved and book.parents("typed") == ["src"]


def test_a_template_of_a_saved_node_can_be_used_in_the_same_folder(book):
    template, second = template_of(book, "src"), LocalWorkbook(book.user, "/Project/Second")
    added = library.use_template(book.user, second.id, "master", template)
    assert [(node.name, node.saved) for node in added.opened.graph.nodes.values()] == [("src_1", True)]
    assert added.notices == ["The output folder has something named src, so the node is named src_1."]
    second.add("sql", "src")
    with pytest.raises(Conflict, match="is taken"):
        second.save("src")
