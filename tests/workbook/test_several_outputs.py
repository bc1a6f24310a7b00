"""A node's outputs stay with it through edits, history, templates and merges. No Spark."""

import pytest

from builds.models import JobSpec
from catalog.models import Dataset, Resource
from common.errors import Refused
from workbook import console, history
from workbook.api.merge_review import review
from workbook.branching import branches, merging, previews
from workbook.graph import layout
from workbook.graph.merge import Resolution
from workbook.graph.model import MAX_OUTPUTS
from workbook.templating import drafting, library

SPLIT = "def split(orders):\n    return {'good': orders, 'rejects': orders}\n"


@pytest.fixture
def book(book):
    book.add("sql", "orders", "SELECT 1")
    book.add("python", "split", SPLIT)
    return book


def add_outputs(book, *names, node="split"):
    return [book.edit("add_output", id=name, node=node, name=name) for name in names][-1]


def outputs(book, maker="split"):
    graph = book.opened().graph
    return {each.name: each.key for each in graph.outputs_of(graph.named[maker])}


def built(book):
    """The names of the datasets that a build of the branch would write, with the keys that its code returns."""
    specs = JobSpec.objects.filter(source=book.id, branch=book.branch)
    return {Resource.objects.get(pk=spec.output_id).name: list(spec.read_plan().outputs) for spec in specs}


def undo(book, edited):
    return history.undo(book.user, book.id, book.branch, edited.revision.pk)


@pytest.mark.parametrize(
    ("op", "fields", "reason"),
    [
        ("add_node", {"id": "x", "kind": "output"}, "is added to the Python or R node"),
        ("add_node", {"id": "x", "kind": "sql", "parents": ["split"]}, "read one of those: good, rejects"),
        ("add_output", {"node": "orders", "name": "x"}, "Only a Python or R node"),
        ("add_output", {"node": "split", "name": "good"}, "has that output already"),
        ("add_output", {"node": "split", "name": "../x"}, "only letters"),
        ("connect", {"source": "orders", "target": "good"}, "takes no inputs"),
        ("disconnect", {"source": "split", "target": "good"}, "can't be parted"),
        ("update", {"ids": ["good"], "saved": False}, "always saved"),
        ("update", {"ids": ["split"], "saved": True}, "can't also be saved"),
        ("update", {"ids": ["good"], "write": {"mode": "append"}}, "has no write mode"),
        ("set_text", {"id": "good", "text": "x", "base": ""}, "has no code"),
        ("paste", {"nodes": [{"id": "x", "name": "x", "kind": "output"}]}, "Copy the node that returns it"),
    ],
)
def test_an_edit_that_breaks_a_rule_is_refused_with_the_reason(book, op, fields, reason):
    add_outputs(book, "good", "rejects")
    with pytest.raises(Refused, match=reason):
        book.edit(op, **fields)


def test_naming_the_maker_says_which_outputs_it_has(book):
    add_outputs(book, "good", "rejects")
    assert book.add("sql", "total", "SELECT * FROM split").notices == [
        "split has outputs, so read one of those: good, rejects."
    ]
    assert book.parents("total") == []
    with pytest.raises(Refused, match="good, rejects"):
        console.run_command(book.user, book.id, "master", "sql", "SELECT * FROM split", {})


def test_a_card_grows_up_to_the_limit_and_covers_no_other(book):
    book.add("sql", "below", "SELECT * FROM orders")
    add_outputs(book, *(f"part_{number}" for number in range(MAX_OUTPUTS)))
    assert book["split"].y >= book["below"].y + layout.HEIGHT
    with pytest.raises(Refused, match=f"at most {MAX_OUTPUTS} outputs"):
        add_outputs(book, "more")


def test_the_first_output_takes_over_the_dataset_and_the_readers_until_that_is_undone(book):
    unsaved = book.revision
    book.save("split")
    with pytest.raises(Refused, match="saved as a dataset meanwhile"):
        book.edit("add_output", based_on=unsaved, node="split", name="good")
    book.add("sql", "total", "SELECT count(*) FROM split")
    before, dataset = book.opened().graph, book.opened().outputs()["split"]
    added = add_outputs(book, "good")
    after = book.opened().graph
    assert (book["total"].code, book.parents("total")) == ("SELECT count(*) FROM good", ["good"])
    assert book.opened().outputs() == {"good": dataset} and built(book) == {"split": ["good"]}
    undone = undo(book, added)
    assert book.opened().graph == before and built(book) == {"split": []}
    undo(book, undone)
    assert book.opened().graph == after and Dataset.objects.count() == 1


def test_an_output_may_take_its_makers_name_but_no_other_nodes(book, upload):
    upload("/Project/rejects")
    book.add("sql", "total", "SELECT count(*) FROM split")
    for name in ("split", "orders", "rejects"):
        assert book.edit("add_output", node="split", name=name).notices
    assert outputs(book, "make_split") == {"orders_1": "orders", "rejects_1": "rejects", "split": "split"}
    assert book["total"].code == "SELECT count(*) FROM split" and book["split"].code.startswith("def make_split(")


def test_renaming_an_output_renames_its_key_where_that_is_safe(book):
    add_outputs(book, "good", "rejects")
    book.add("sql", "total", "SELECT count(*) FROM good")
    assert not book.edit("rename", id="good", name="kept").notices
    assert book["split"].code == SPLIT.replace("good", "kept") and book["total"].code.endswith("FROM kept")

    book.edit("update", ids=["split"], write={"mode": "append"})
    logic = book.opened().compiler().fingerprints["split"]
    [notice] = book.edit("rename", id="rejects", name="bad").notices
    assert notice.startswith("split still returns it as “rejects”.") and "from all rows" in notice
    assert book.opened().compiler().fingerprints["split"] == logic and built(book)["rejects"] == ["kept", "rejects"]

    book.type("split", book["split"].code.replace("rejects", "bad"))
    book.edit("rename", id="rejects", name="bad")
    assert outputs(book) == {"bad": "bad", "kept": "kept"}


@pytest.mark.parametrize("way", ["undo", "restore split", "restore rejects", "paste"])
def test_a_deleted_maker_takes_its_outputs_and_brings_them_back(book, way):
    add_outputs(book, "good", "rejects")
    book.add("python", "total", "def total(good):\n    return good\n")
    before, revision = book.opened().graph, book.revision
    deleted = book.edit("delete", ids=["split"])
    assert set(book.opened().graph.nodes) == {"orders", "total"} and built(book) == {}
    if way == "undo":
        undo(book, deleted)
    elif way == "paste":
        book.edit("paste", nodes=[before.nodes[key] for key in ("split", "good", "rejects")])
    else:
        history.restore(book.user, book.id, "master", revision, way.split()[1])
    assert book.opened().graph == before and set(built(book)) == {"good", "rejects"}


def test_without_its_last_output_a_node_is_plain_again(book):
    add_outputs(book, "good")
    book.edit("delete", ids=["good"])
    book.save("split")
    assert built(book) == {"split": []}


def test_a_copy_has_outputs_of_its_own_under_the_same_keys(book):
    book.save("split")
    add_outputs(book, "good", "rejects")
    pasted = book.edit("paste", nodes=[book[key] for key in ("split", "good", "rejects")])
    assert pasted.revision.summary == "Pasted split_1"
    assert outputs(book, "split_1") == {"good_1": "good", "rejects_1": "rejects"}
    assert built(book) == {key: ["good", "rejects"] for key in ["split", "rejects", "good_1", "rejects_1"]}


def test_each_instance_of_a_template_has_its_own_outputs_through_its_versions(book):
    add_outputs(book, "good", "rejects")
    book.add("sql", "total", "SELECT count(*) FROM good")
    content = drafting.draft(book.opened().graph, ["rejects", "total"])
    assert [parameter.name for parameter in content.parameters] == ["orders"]
    template = library.create_template(book.user, "Split", book.opened().workbook.resource.parent_id, content)
    library.use_template(book.user, book.id, "master", template.id, ["orders"])
    named = book.opened().graph.named
    assert outputs(book, "split_1") == {"good_1": "good", "rejects_1": "rejects"}
    assert book.parents(named["total_1"].id) == [named["good_1"].id]

    changed = content.model_dump()
    changed["steps"][0]["outputs"] = [{"name": "good", "key": "good"}, {"name": "late", "key": "late"}]
    library.save_version(book.user, template.id, content.model_validate(changed), 1)
    [notice] = library.change_version(book.user, book.id, "master", named["split_1"].id, 2).notices
    assert "no output rejects_1" in notice and outputs(book, "split_1") == {"good_1": "good", "late": "late"}
    assert book.parents(named["total_1"].id) == [named["good_1"].id]


def on_both(book, on_master, on_branch):
    """Makes the changes, and returns the merge's preview."""
    branches.create(book.user, book.id, "master", "dev")
    book.branch = "dev"
    on_branch()
    book.branch = "master"
    on_master()
    return previews.preview(book.user, book.id, "dev")


def resolved(book, merge, kind, side):
    [conflict] = review(book.user, merge).conflicts
    assert conflict.kind == kind
    previews.resolve(book.user, merge.pk, conflict.key, Resolution(side=side))
    merging.merge_now(book.user, book.id, "dev")


def test_two_branches_that_add_the_same_output_share_it(book):
    def adding(*names):
        return lambda: [book.edit("add_output", node="split", name=name) for name in names]

    assert not review(book.user, on_both(book, adding("good", "late"), adding("good", "rejects"))).conflicts
    merging.merge_now(book.user, book.id, "dev")
    assert set(built(book)) == set(outputs(book)) == {"good", "late", "rejects"} and Dataset.objects.count() == 3


def test_a_new_reader_follows_the_dataset_to_its_output_and_a_revert_gives_that_back(book):
    book.save("split")
    merge = on_both(book, lambda: book.add("sql", "total", "SELECT * FROM split"), lambda: add_outputs(book, "good"))
    shown = review(book.user, merge)
    assert (shown.conflicts, shown.abandoned) == ([], {})
    assert {node.name: node.outputs for node in shown.affected} == {"split": ["good"], "good": [], "total": []}
    merging.merge_now(book.user, book.id, "dev")
    assert book.parents("total") == ["good"] and built(book) == {"split": ["good"]}
    merging.revert(book.user, merge.pk)
    assert book.parents("total") == ["split"] and built(book) == {"split": []}


@pytest.mark.parametrize(("side", "keys", "parent"), [("ours", [], "split"), ("theirs", ["good"], "good")])
def test_outputs_against_saving_and_reading_the_node(book, side, keys, parent):
    def save_and_read():
        book.save("split")
        book.add("sql", "total", "SELECT * FROM split")

    resolved(book, on_both(book, save_and_read, lambda: add_outputs(book, "good")), "outputs", side)
    assert built(book) == {"split": keys} and book.parents("total") == [parent]


@pytest.mark.parametrize(("side", "datasets"), [("ours", set()), ("theirs", {"good", "rejects"})])
def test_a_new_output_against_deleting_the_maker(book, side, datasets):
    add_outputs(book, "good")
    merge = on_both(book, lambda: book.edit("delete", ids=["split"]), lambda: add_outputs(book, "rejects"))
    resolved(book, merge, "missing", side)
    assert set(built(book)) == datasets
