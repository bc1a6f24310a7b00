"""A write mode is always sound, and an edge keeps its choice of rows through whatever happens to its node."""

import json

import pytest
from pydantic import ValidationError

from catalog import resources
from common.errors import Conflict, Refused
from runtime.protocol import Write
from tests.branches.test_merging_graphs import add, edited
from workbook import assistance, history, revisions
from workbook.graph.model import Graph
from workbook.graph.reconcile import reconcile
from workbook.templating import drafting, library
from workbook.templating.definition import TemplateContent

CODE = {"sql": "SELECT * FROM orders", "python": "def log(orders):\n    return orders\n"}
BY_ID = {"mode": "merge", "key": ["id"]}


def add_log(book, kind="sql"):
    book.add("sql", "orders", "SELECT 1 AS id")
    book.add(kind, "log", CODE.get(kind), parents=[] if kind in CODE else ["orders"])
    book.edit("update", ids=["log"], write=BY_ID)
    return book.edit("set_input_rows", id="log", alias="orders", rows="new")


def rows(node):
    return [edge.rows for edge in node.inputs]


@pytest.mark.parametrize(
    ("write", "sentence"),
    [
        ({"mode": "merge"}, "needs a key"),
        ({"mode": "append", "key": ["id"]}, "Only a merge has a key"),
        ({"mode": "merge", "key": ["id", "ID"]}, "column id twice"),
        ({"mode": "merge", "key": [""]}, "1 to 255 characters"),
        ({"mode": "merge", "key": [f"c{number}" for number in range(33)]}, "at most 32 columns"),
    ],
)
def test_a_wrong_key_is_refused_on_every_way_in(book, write, sentence):
    book.add("sql", "log", "SELECT 1")
    step = {"name": "log", "language": "sql", "code": "", "write": write}
    for way_in in (
        lambda: book.edit("update", ids=["log"], write=write),
        lambda: book.edit("paste", nodes=[{"id": "copy", "name": "copy", "kind": "sql", "write": write}]),
        lambda: TemplateContent(steps=[step]),
    ):
        with pytest.raises(ValidationError, match=sentence):
            way_in()


def test_imports_and_outputs_have_no_mode(book):
    book.add("import", "orders")
    book.add("python", "split", "def split(orders):\n    return {}")
    book.edit("add_output", id="good", node="split", name="good")
    for op, fields in (
        ("update", {"ids": ["orders"], "write": BY_ID}),
        ("update", {"ids": ["good"], "write": BY_ID}),
        ("set_input_rows", {"id": "good", "alias": "split", "rows": "new"}),
        ("paste", {"nodes": [{"id": "copy", "name": "copy", "kind": "import", "write": BY_ID}]}),
    ):
        with pytest.raises(Refused):
            book.edit(op, **fields)


def test_a_mode_that_a_colleague_set_is_not_overwritten_unseen(book, bob):
    book.add("sql", "log", "SELECT 1")
    seen = book.revision
    assert book.edit("update", bob, ids=["log"], write=BY_ID).revision.summary == "Set log to merge by id"
    with pytest.raises(Conflict, match="The write mode of log was changed"):
        book.edit("update", based_on=seen, ids=["log"], write={"mode": "append"})


@pytest.mark.parametrize("kind", ["sql", "python", "nocode"])
def test_new_rows_survive_a_typo_a_rename_a_deletion_and_a_paste(book, kind):
    chosen = add_log(book, kind)
    field = "recipe" if kind == "nocode" else "code"
    text = json.dumps(book["log"].recipe.model_dump(mode="json")) if kind == "nocode" else book["log"].code
    typo = text.replace("orders", "order")
    book.edit("set_text", id="log", field=field, text=typo, base=text)
    assert rows(book["log"]) == []
    book.edit("set_text", id="log", field=field, text=text, base=typo)
    assert rows(book["log"]) == ["new"]

    for deleted in ("orders", "log"):
        history.undo(book.user, book.id, "master", book.edit("delete", ids=[deleted]).revision.pk)
    book.edit("rename", id="orders", name="sales")
    copy = book.edit("paste", nodes=[book["log"].model_dump()]).opened.graph.named["log_1"]
    assert [(rows(node), node.write) for node in (book["log"], copy)] == [(["new"], Write("merge", ("id",)))] * 2
    book.edit("rename", id="orders", name="orders")
    history.undo(book.user, book.id, "master", chosen.revision.pk)
    assert rows(book["log"]) == ["all"]


@pytest.mark.parametrize("way", ["add", "rename", "output"])
def test_a_node_that_takes_a_deleted_parents_name_gives_new_rows_too(book, way):
    add_log(book)
    book.edit("delete", ids=["orders"])
    for number in range(revisions.VERSIONS_RECALLED + 2):
        book.add("python", f"other_{number}")
    if way == "add":
        book.edit("add_node", id="new", kind="sql", name="orders")
    elif way == "rename":
        book.edit("rename", id="other_0", name="orders")
    else:
        book.edit("add_output", node="other_0", name="orders")
    assert rows(book["log"]) == ["new"]


def test_an_instance_starts_as_its_template_was_made_and_then_keeps_its_own_choice(book):
    add_log(book)
    book.add("sql", "other", "SELECT 2 AS id")
    content = drafting.draft(book.opened().graph, ["log"])
    template = library.create_template(book.user, "Log", resources.resolve(book.user, "/Project").pk, content).id
    node = library.use_template(book.user, book.id, "master", template, ["orders"]).opened.graph.named["log_1"]
    assert (rows(node), node.write) == (["new"], book["log"].write)

    book.edit("set_input_rows", id=node.id, alias="orders", rows="all")
    for source in ("other", None, "orders"):
        book.edit("fill_template", id=node.id, values={"orders": source})
        assert rows(book[node.id]) == ["all"] * bool(source)
    version = library.save_version(book.user, template, content.model_copy(update={"description": "New"}), 1).version
    library.change_version(book.user, book.id, "master", node.id, version)
    assert rows(book[node.id]) == ["all"]


def test_a_type_a_choice_of_rows_and_a_mode_merge_apart_but_two_modes_clash():
    base = edited(Graph(), add("orders"), add("log", CODE["python"], kind="python"))
    edge = {"id": "log", "alias": "orders"}
    ours = edited(base, {"op": "set_input_rows", "rows": "new", **edge})
    theirs = edited(
        base, {"op": "set_input_type", "type": "pandas", **edge}, {"op": "update", "ids": ["log"], "write": BY_ID}
    )
    merged, clashes = reconcile(base, ours, theirs, {})
    [merged_edge] = merged.nodes["log"].inputs
    assert (clashes, merged_edge.type, merged_edge.rows, merged.nodes["log"].write.key) == (
        [],
        "pandas",
        "new",
        ("id",),
    )
    appending = edited(base, {"op": "update", "ids": ["log"], "write": {"mode": "append"}})
    assert [clash.field for clash in reconcile(base, appending, theirs, {})[1]] == ["write"]


@pytest.mark.parametrize(
    ("kind", "code"),
    [
        ("python", "def log():\n    # Transforms.previous_output()\n    return Transforms.previous_output()"),
        ("r", "log <- function() {\n    # previous.output()\n    previous.output()\n}"),
    ],
)
def test_the_editor_warns_of_a_previous_output_only_where_reading_it_would_fail(book, kind, code):
    def lines():
        return [problem.line for problem in assistance.problems_in(book.opened(), "log", code)]

    book.add(kind, "log", code)
    assert lines() == []
    book.save("log")
    assert lines() == [3]
    book.edit("update", ids=["log"], write=BY_ID)
    assert lines() == []
