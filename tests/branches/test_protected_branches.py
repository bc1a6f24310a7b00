import pytest

from builds.jobs import queue
from catalog import datasets, moving, resources, sharing, trash
from catalog.models import AuditEntry
from catalog.permissions import Role
from common.errors import Conflict, Forbidden, Refused
from notifications.inbox import inbox_of
from workbook import console, editing, history, outputs, running
from workbook.branching import branches, merging, previews, protection
from workbook.graph.merge import Resolution
from workbook.graph.model import Graph

CHANGES = {
    "edit": lambda book: book.edit("master", {"op": "delete", "ids": ["a"]}, user=book.owner),
    "undo": lambda book: history.undo(book.owner, book.id, "master", book.open().branch.head_id),
    "restore": lambda book: history.restore(book.owner, book.id, "master", book.open().branch.head.parent_id),
    "replace": lambda book: editing.commit(book.open(), Graph(), "Imported"),
    "run": lambda book: running.run(book.owner, book.id, "master", "all"),
    "console": lambda book: console.run_command(book.owner, book.id, "master", "sql", "SELECT 1", {}),
    "trash it": lambda book: trash.trash(book.owner, [book.id]),
    "trash its output": lambda book: trash.trash(book.owner, [book.dataset("a").pk]),
    "trash its project": lambda book: trash.trash(book.owner, [book.project.pk]),
}


def batch(book, logic_from, fallbacks=()):
    spec = book.open(logic_from).compiler().spec("a")
    return queue.accept(book.editor, [spec], {}, branch="master", fallbacks=fallbacks, interactive=False)


def requested(book):
    book.protect()
    book.fork("dev")
    book.write("dev", "a", "SELECT 2")
    return merging.request(book.editor, previews.preview(book.editor, book.id, "dev").pk, "Two")


@pytest.mark.parametrize("change", CHANGES)
def test_not_even_an_owner_changes_a_protected_branch(book, change):
    book.protect()
    with pytest.raises(Forbidden, match="protected"):
        CHANGES[change](book)
    book.protect(protected=False)
    CHANGES[change](book)


def test_only_an_owner_sets_or_lifts_protection_and_it_is_audited(book):
    book.fork("dev")
    book.protect("dev")
    for protected in (True, False):
        with pytest.raises(Forbidden, match="owner"):
            protection.protect(book.editor, book.id, "dev", protected=protected, allows_runs=True)
    with pytest.raises(Forbidden, match="protected"):
        branches.delete(book.owner, book.id, "dev")
    assert AuditEntry.objects.get(action="protect").detail == "dev, with Run off"


def test_run_can_be_allowed_and_taking_it_away_stops_runs(book):
    book.protect(allows_runs=True)
    run, build = running.run(book.editor, book.id, "master", "saved"), batch(book, "master")
    book.protect()
    assert (run.jobs.get().status, build.jobs.get().status) == ("canceled", "queued")


def test_a_build_takes_no_other_logic_or_fallback(book):
    book.fork("dev")
    book.write("dev", "a", "SELECT 2")
    earlier = [batch(book, "dev"), batch(book, "master", ["dev"])]
    book.protect()
    assert [build.jobs.get().status for build in earlier] == ["canceled", "canceled"]
    with pytest.raises(Forbidden, match="other logic"):
        batch(book, "dev")
    with pytest.raises(Forbidden, match="can't fall back on dev"):
        batch(book, "master", ["dev"])


def test_an_import_that_is_pinned_to_another_branch_stays_out(book):
    flights = datasets.create_dataset(book.owner, "flights", book.project.pk)
    book.protect()
    book.fork("dev")
    imported = {"op": "add_node", "id": "f", "kind": "import", "name": "f", "dataset": flights.pk}
    book.edit("dev", imported, {"op": "update", "ids": ["f"], "branch": "trial"})
    for attempt in (book.merge, book.protect):
        with pytest.raises(Refused, match="f is read from the branch trial"):
            attempt("dev")
    merge = previews.preview(book.editor, book.id, "dev")
    with pytest.raises(Refused, match="f is read from the branch trial"):
        merging.complete(book.editor, merge.pk, merge.version)


def test_a_dataset_that_arrives_later_is_protected_even_from_its_own_owner(book):
    home = resources.home_of(book.editor)
    sharing.set_role(book.editor, home, book.owner, Role.EDITOR)
    folder, _ = resources.make_parents(book.editor, "/~/data/later")
    outputs.change_folder(book.editor, book.id, folder.pk, move_existing=False)
    book.protect()
    book.fork("dev")
    book.add("dev", "later", saved=True)
    book.merge("dev")
    later = book.dataset("later")
    assert dict(later.branches.values_list("name", "protected")) == {"master": True, "dev": False}
    for attempt in (
        lambda: trash.trash(book.editor, [later.pk]),
        lambda: moving.rename(book.editor, later.pk, "old"),
        lambda: moving.rename(book.editor, folder.pk, "old"),
        lambda: moving.move(book.editor, [later.pk], book.project.pk),
        lambda: outputs.change_folder(book.editor, book.id, book.project.pk, move_existing=False),
    ):
        with pytest.raises(Forbidden, match="protected"):
            attempt()


def test_an_editor_takes_over_no_protected_dataset(book):
    book.protect()
    book.fork("dev")
    book.edit("dev", {"op": "delete", "ids": ["a"]})
    book.merge("dev")
    with pytest.raises(Conflict, match="can't be saved"):
        book.edit(
            "dev",
            {"op": "add_node", "id": "z", "kind": "sql", "name": "a"},
            {"op": "update", "ids": ["z"], "saved": True},
        )


def test_only_an_owner_approves_merges_and_reverts(book):
    merge = requested(book)
    merging.comment(book.viewer, merge.pk, "Looks right.")
    with pytest.raises(Forbidden):
        merging.approve(book.editor, merge.pk, merge.version)
    with pytest.raises(Conflict, match="approval"):
        merging.complete(book.owner, merge.pk, merge.version)
    merging.approve(book.owner, merge.pk, merge.version)
    with pytest.raises(Forbidden, match="only an owner"):
        merging.complete(book.editor, merge.pk, merge.version)
    merging.complete(book.owner, merge.pk, merge.version, delete_source=True)
    assert book.code()["a"] == "SELECT 2"
    with pytest.raises(Forbidden, match="only an owner"):
        merging.revert(book.editor, merge.pk)
    merging.revert(book.owner, merge.pk)
    assert book.code()["a"] == "SELECT 1"
    audited = AuditEntry.objects.filter(resource_id=book.id).order_by("pk").values_list("action", flat=True)
    assert list(audited) == ["protect", "approve merge", "merge", "delete branch", "revert merge"]


def test_owners_hear_of_a_request_and_those_who_took_part_hear_the_rest(book):
    def heard(user):
        return [item.message.title.removesuffix(" “Two” in Delays") for item in inbox_of(user).reverse()]

    merge = requested(book)
    merging.approve(book.owner, merge.pk, merge.version)
    book.write("dev", "a", "SELECT 3")
    previews.update(book.editor, merge.pk)
    merge = merging.comment(book.viewer, merge.pk, "Why three?")
    merging.merge_now(book.owner, book.id, "dev", reviewed=merging.label(merge))
    book.write("dev", "a", "SELECT 4")
    book.merge("dev")
    assert heard(book.owner) == ["editor asks to merge", "editor needs a new approval of", "viewer commented on"]
    assert heard(book.editor) == ["owner approved", "viewer commented on", "owner approved", "owner merged"]
    assert heard(book.viewer) == ["owner approved", "owner merged"]
    latest = inbox_of(book.owner).first().message
    assert (latest.body, latest.url) == ("Why three?", f"/merges/{merge.pk}")


def test_a_later_edit_voids_the_approval_and_what_the_owner_saw(book):
    merge = requested(book)
    merging.approve(book.owner, merge.pk, merge.version)
    book.write("dev", "a", "SELECT 666")
    assert merging.approver(previews.open_live(book.owner, merge.pk)) is None
    with pytest.raises(Conflict, match="dev changed"):
        merging.complete(book.owner, merge.pk, merge.version)
    updated = previews.update(book.editor, merge.pk)
    with pytest.raises(Conflict, match="approval"):
        merging.complete(book.owner, merge.pk, updated.version)
    with pytest.raises(Conflict, match="since you looked"):
        merging.approve(book.owner, merge.pk, merge.version)


def test_a_merge_waits_for_a_moved_target_and_for_its_conflicts(book):
    merge = requested(book)
    merging.approve(book.owner, merge.pk, merge.version)
    book.fork("other")
    book.write("other", "a", "SELECT 3")
    book.merge("other")
    with pytest.raises(Conflict, match="master changed"):
        merging.complete(book.owner, merge.pk, merge.version)
    merge = previews.update(book.editor, merge.pk)
    with pytest.raises(Conflict, match="conflicts in a"):
        merging.approve(book.owner, merge.pk, merge.version)
    [clash] = previews.outcome(merge)[1]
    merge = previews.resolve(book.editor, merge.pk, clash.key, Resolution(side="theirs", text="SELECT 5"))
    merging.merge_now(book.owner, book.id, "dev", reviewed=merging.label(merge))
    assert book.code()["a"] == "SELECT 5"


def test_an_approval_ends_with_its_givers_role(book):
    merge = requested(book)
    sharing.share(book.owner, book.id, "viewer", Role.OWNER)
    merging.approve(book.viewer, merge.pk, merge.version)
    sharing.share(book.owner, book.id, "viewer", None)
    with pytest.raises(Conflict, match="approval"):
        merging.complete(book.owner, merge.pk, merge.version)
