import pytest

from builds.engine import job_lifecycle
from catalog import resources, sharing, trash
from catalog.permissions import Role
from common.errors import Refused
from tests.support.calling import call
from tests.workbook.local import LocalWorkbook
from workbook import outputs, running


def start(user, book):
    return job_lifecycle.prepare(running.run(user, book.id, "master", "all").jobs.get())


def test_an_import_and_its_readers_runs_tell_the_trash_from_deletion_and_from_no_access(book, ada, bob, upload):
    dataset = upload("/Private/raw")
    book.add("import", "raw", dataset=dataset)
    book.add("sql", "child", parents=["raw"])

    def absence(user):
        return call(user, "get", f"/workbooks/{book.id}/states").json()["raw"].get("absence")

    assert (absence(ada), absence(bob)) == (None, "hidden")
    trash.trash(ada, [dataset])
    with pytest.raises(Refused, match=r"^The dataset of raw is in the trash\.$"):
        start(ada, book)
    assert (absence(ada), absence(bob)) == ("trashed", "hidden")
    trash.delete_for_good(ada, [dataset])
    assert absence(ada) == "deleted"
    with pytest.raises(Refused, match=r"^The dataset of raw was deleted for good\.$"):
        start(ada, book)


def at_home(user):
    draft = LocalWorkbook(user, "/~/Draft")
    draft.add("sql", "clean")
    draft.save("clean")
    return draft


def move(user, draft, path, **options):
    """How many datasets it was offered to bring, and where they are afterwards."""
    body = {"ids": [draft.id], "folder_id": resources.resolve(user, path).pk}
    offered = call(user, "post", "/resources/dependents", body).json()["left_behind"] if options else None
    assert call(user, "post", "/resources/move", body | options).status_code == 204
    return offered, sorted(resources.paths_of(draft.opened().outputs().values()).values())


@pytest.mark.parametrize("has_own_folder", [False, True])
def test_a_workbook_that_leaves_home_brings_its_datasets_so_that_a_teammate_can_run_it(ada, bob, has_own_folder):
    draft = at_home(ada)
    if has_own_folder:
        own = resources.create(ada, "folder", "results", resources.home_of(ada).pk)
        outputs.change_folder(ada, draft.id, own.pk, move_existing=True)
    assert move(ada, draft, "/Project", with_datasets=True) == (1, ["/Project/clean"])
    assert running.run(bob, draft.id, "master", "all").jobs.count() == 1
    assert call(bob, "get", f"/workbooks/{draft.id}").json()["output_path"] == "/Project"


def test_datasets_stay_if_they_are_not_asked_along_and_the_workbook_counts_them(ada, bob):
    draft = at_home(ada)
    assert move(ada, draft, "/Project") == (None, ["/~ada/clean"])
    assert call(ada, "get", f"/workbooks/{draft.id}").json()["outputs_elsewhere"] == 1


def test_a_move_inside_a_project_leaves_a_chosen_output_folder_alone(book, ada):
    project = resources.resolve(ada, "/Project").pk
    data, _ = (resources.create(ada, "folder", name, project) for name in ("data", "archive"))
    outputs.change_folder(ada, book.id, data.pk, move_existing=False)
    book.add("sql", "clean")
    book.save("clean")
    assert move(ada, book, "/Project/archive", with_datasets=True) == (0, ["/Project/data/clean"])


def test_a_clash_of_a_dataset_that_comes_along_moves_nothing(ada, bob, upload):
    draft, project = at_home(ada), resources.resolve(ada, "/Project").pk
    upload("/Project/clean")
    answer = call(ada, "post", "/resources/move", {"ids": [draft.id], "folder_id": project, "with_datasets": True})
    assert answer.status_code == 409 and resources.find(ada, "/~/Draft")


def test_an_editor_of_a_workbook_may_ask_who_reads_a_dataset_of_it_that_they_only_view(ada, bob):
    draft = at_home(ada)
    dataset = draft.opened().outputs()["clean"]
    sharing.share(ada, draft.id, "bob", Role.EDITOR)
    sharing.share(ada, dataset, "bob", Role.VIEWER)
    assert call(bob, "post", "/resources/dependents", {"ids": [dataset], "branch": "master"}).status_code == 200
