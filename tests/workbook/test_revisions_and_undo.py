import pytest

from common.errors import Conflict
from workbook import history, revisions
from workbook.branching import branches, merging, previews
from workbook.graph.merge import Resolution

BASE = "SELECT a,\n  b,\n  c\nFROM t\n"


def undo(book, edited):
    return history.undo(book.user, book.id, "master", edited.revision.pk)


def test_edits_to_different_lines_merge_and_to_one_line_conflict(book, bob):
    book.add("sql", "q", BASE)
    book.type("q", BASE.replace("a,", "ada,"), BASE)
    book.type("q", BASE.replace("c\n", "bob\n"), BASE, user=bob)
    merged = "SELECT ada,\n  b,\n  bob\nFROM t\n"
    assert book["q"].code == merged
    with pytest.raises(Conflict) as conflict:
        book.type("q", BASE.replace("a,", "late,"), BASE, user=bob)
    assert conflict.value.extra["current"] == book["q"].code == merged


def test_deleting_a_node_that_changed_unseen_is_refused(book, bob):
    seen = book.add("sql", "q", BASE).revision.pk
    book.type("q", "SELECT 2", user=bob)
    with pytest.raises(Conflict, match="changed meanwhile"):
        book.edit("delete", based_on=seen, ids=["q"])


def test_undo_takes_back_one_edit_and_keeps_what_others_did_since(book, bob):
    book.add("sql", "t", "SELECT 1")
    book.add("sql", "q", BASE)
    renamed = book.edit("rename", id="t", name="u")
    book.type("q", book["q"].code.replace("a,", "bob,"), user=bob)
    undone = undo(book, renamed)
    assert (book["t"].name, book["q"].code) == ("t", BASE.replace("a,", "bob,"))
    assert undo(book, undone).revision.summary == "Redid: Renamed t to u"
    assert book["q"].code.endswith("FROM u\n")


def test_undo_removes_a_node_that_only_its_author_typed_in(book, bob):
    added = book.add("sql", "q", BASE)
    book.type("q", "SELECT 'mine'")
    undone = undo(book, added)
    assert not book.opened().graph.nodes
    redone = undo(book, undone)
    assert book["q"].code == "SELECT 'mine'"
    book.type("q", "SELECT 'his'", user=bob)
    with pytest.raises(Conflict, match="q changed since"):
        undo(book, redone)


def test_one_node_or_everything_is_restored_as_a_new_revision(book):
    book.add("sql", "t", "SELECT 1")
    past = book.add("sql", "q", BASE).revision.pk
    then = book.opened().graph
    book.type("q", "SELECT 0")
    book.edit("delete", ids=["t"])
    history.restore(book.user, book.id, "master", past, "t")
    history.restore(book.user, book.id, "master", past, "q")
    assert (book["q"].code, book.parents("q")) == (BASE, ["t"])
    book.add("sql", "later")
    assert history.restore(book.user, book.id, "master", past).revision.pk > past
    assert book.opened().graph == then


def test_a_restored_node_stays_saved_and_finds_a_parent_that_was_made_anew(book):
    book.add("sql", "t", "SELECT 1")
    past = book.add("sql", "q", BASE).revision.pk
    book.save("q")
    book.type("q", "SELECT 0")
    book.edit("delete", ids=["t"])
    book.edit("add_node", id="anew", kind="sql", name="t")
    assert history.restore(book.user, book.id, "master", past, "q").notices == []
    assert (book["q"].code, book["q"].saved, book.parents("q")) == (BASE, True, ["anew"])


def test_a_burst_of_typing_is_one_entry_of_the_history(book, bob):
    added = book.add("sql", "q", BASE).revision
    for number in range(3):
        book.type("q", f"SELECT {number}")
    book.type("q", "SELECT 9", user=bob)
    entries = list(revisions.leading_to(book.opened().branch, None, 50).filter(pk__gt=added.pk).order_by("pk"))
    assert [(entry.author.username, entry.before_burst_id) for entry in entries] == [
        ("ada", added.pk),
        ("bob", entries[0].pk),
    ]


def listed_code(book):
    """The code of q in each entry of the history that has it, newest first."""
    graphs = map(revisions.load, revisions.leading_to(book.opened().branch, None, 50))
    return [graph.nodes["q"].code for graph in graphs if "q" in graph.nodes]


def test_code_that_was_overwritten_in_a_burst_has_an_entry_of_its_own(book):
    book.add("sql", "q", "")
    for text in ("SELECT", BASE, "x", "xy"):
        book.type("q", text)
    assert listed_code(book) == ["xy", BASE, ""]


def test_every_save_of_a_burst_can_be_reached(book):
    book.add("sql", "q", BASE)
    made = [book.type("q", f"{BASE}LIMIT {number}").revision for number in range(3)]
    assert revisions.burst_of(made[-1]) == made


def test_a_conflict_offers_two_texts_that_differ_only_where_it_is(book, bob):
    book.add("sql", "q", BASE)
    book.type("q", "SELECT ada,\n  b,\n  c\nFROM u\n")
    with pytest.raises(Conflict) as conflict:
        book.type("q", "SELECT bob,\n  his,\n  c\nFROM t\n", BASE, user=bob)
    assert conflict.value.extra["outcomes"] == [f"SELECT {name},\n  his,\n  c\nFROM u\n" for name in ("ada", "bob")]


def test_text_that_lost_a_conflict_is_in_the_history(book):
    book.add("sql", "q", BASE)
    book.edit("set_text", id="q", text=BASE, base=BASE, unchosen="SELECT 'lost'")
    assert listed_code(book) == [BASE, "SELECT 'lost'", BASE]


def test_lines_that_lost_in_a_merge_can_be_restored_after_their_branch_is_gone(book):
    book.add("sql", "q", BASE)
    branches.create(book.user, book.id, "master", "dev")
    book.type("q", "SELECT 'won'")
    book.branch = "dev"
    book.type("q", "SELECT 'lost'")
    merge = previews.preview(book.user, book.id, "dev")
    merge = previews.resolve(book.user, merge.pk, previews.outcome(merge)[1][0].key, Resolution(side="ours"))
    merge = merging.complete(book.user, merge.pk, merge.version, delete_source=True)
    book.branch = "master"
    source, [lost] = history.left_out(merge.result)
    history.restore(book.user, book.id, "master", source, lost.id)
    assert book["q"].code == "SELECT 'lost'"


@pytest.mark.parametrize("later", ["", "-- more\n"])
def test_an_edit_whose_answer_was_never_seen_is_not_made_again(book, bob, later):
    since = book.add("sql", "q", BASE).revision.pk
    book.type("q", f"-- parting\n{BASE}")
    book.type("q", BASE, user=bob)
    sent = f"-- parting\n{BASE}"
    book.edit("set_text", id="q", text=sent + later, base=BASE, since=since, unanswered=[sent])
    assert book["q"].code == BASE + later


def test_an_edit_that_never_arrived_is_made_late(book, bob):
    since = book.add("sql", "q", BASE).revision.pk
    book.type("q", BASE + "-- another tab\n")
    sent = f"-- parting\n{BASE}"
    book.edit("set_text", id="q", text=sent, base=BASE, since=since, unanswered=[sent])
    assert book["q"].code == sent + "-- another tab\n"
