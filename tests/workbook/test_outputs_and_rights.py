import pytest

from builds.jobs import job_access
from builds.models import JobSpec
from catalog import resources, sharing, trash
from catalog.permissions import Role
from common.errors import Conflict, Forbidden, NotFound, Refused
from workbook import console, outputs, running


def test_saving_makes_a_dataset_and_saving_again_relinks_it(book, ada):
    book.add("sql", "clean")
    book.save("clean")
    dataset = resources.resolve(ada, "/Project/clean").pk
    book.save("clean", saved=False)
    assert not JobSpec.objects.exists()
    book.edit("rename", id="clean", name="tidy")
    book.save("clean")
    assert JobSpec.objects.get().output_id == dataset


def test_a_node_never_takes_a_dataset_that_has_another_producer(book, upload):
    upload("/Project/clean")
    book.add("sql", "clean")
    with pytest.raises(Conflict, match=r"clean can't be saved\. The name clean is taken"):
        book.save("clean")
    assert not book["clean"].saved


def test_nothing_else_writes_a_nodes_dataset_but_its_successor_does(book, upload):
    book.add("sql", "clean")
    book.save("clean")
    with pytest.raises(Conflict, match="one producer"):
        upload("/Project/clean")
    dataset = book.opened().outputs()["clean"]
    with pytest.raises(Refused, match="output of this workbook"):
        book.add("import", "again", dataset=dataset)
    book.edit("delete", ids=["clean"])
    book.edit("add_node", id="successor", kind="python", name="clean")
    book.save("successor")
    assert book.opened().outputs() == {"successor": dataset}


def test_changing_the_output_folder_moves_all_datasets_or_none(book, ada, upload):
    for name in "ab":
        book.add("sql", name)
    book.save("a", "b")
    clash = upload("/Project/data/b")
    data = resources.resolve(ada, "/Project/data").pk
    with pytest.raises(Conflict):
        outputs.change_folder(ada, book.id, data, move_existing=True)
    assert resources.find(ada, "/Project/a") and book.opened().workbook.output_folder is None
    trash.trash(ada, [clash])
    outputs.change_folder(ada, book.id, data, move_existing=True)
    book.add("sql", "c")
    book.save("c")
    assert set(resources.paths_of(book.opened().outputs().values()).values()) == {f"/Project/data/{n}" for n in "abc"}


def test_a_fingerprint_follows_logic_and_ignores_looks(book, upload):
    book.add("import", "raw", dataset=upload("/Project/raw"))
    book.add("python", "middle", parents=["raw"])
    book.add("sql", "end", parents=["middle"])
    book.save("end")
    seen = [JobSpec.objects.get().fingerprint]
    book.edit("move", positions={"middle": {"x": 5, "y": 5}})
    book.edit("set_text", id="end", field="description", text="Notes", base="")
    book.add("sql", "unrelated")
    assert JobSpec.objects.get().fingerprint == seen[0]
    for change in (
        lambda: book.type("middle", book["middle"].code + "\n# edited"),
        lambda: book.edit("set_input_type", id="middle", alias="raw", type="pandas"),
        lambda: book.edit("set_text", id="global:python", text="LIMIT = 1", base=""),
        lambda: book.edit("update", ids=["raw"], dataset=upload("/Project/other")),
        lambda: book.edit("set_ansi", ansi=False),
    ):
        change()
        seen.append(JobSpec.objects.get().fingerprint)
    assert len(set(seen)) == len(seen)


def test_editing_and_running_need_every_import_but_an_owner_can_remove_one(book, ada, bob, upload):
    secret = upload("/Private/secret", user=bob)
    with pytest.raises(NotFound):
        book.add("import", "secret", dataset=secret)
    book.add("import", "secret", dataset=secret, user=bob)
    book.add("python", "child", parents=["secret"], user=bob)
    with pytest.raises(Forbidden, match="can't view secret"):
        book.type("child", "def child(secret):\n    print(secret.collect())\n")
    with pytest.raises(Forbidden, match="can't view secret"):
        running.run(ada, book.id, "master", "all")
    book.edit("delete", ids=["secret"])
    book.type("child", "def child():\n    pass\n")


def test_results_need_the_inputs_that_their_job_read(book, ada, bob, upload):
    secret = upload("/Private/secret", user=bob)
    book.add("import", "secret", dataset=secret, user=bob)
    book.add("python", "child", parents=["secret"], user=bob)
    job = running.run(bob, book.id, "master", "all").jobs.get()
    book.edit("delete", ids=["secret"])
    with pytest.raises(Forbidden):
        job_access.open_results(ada, job.pk)
    sharing.share(bob, secret, "ada", Role.VIEWER)
    assert job_access.open_results(ada, job.pk) == job


def test_a_console_command_is_its_users_alone(book, ada, bob):
    job = console.run_command(bob, book.id, "master", "python", "1", {})
    with pytest.raises(NotFound):
        job_access.find(ada, job.pk)


def test_a_deleted_workbook_leaves_its_datasets(book, ada):
    book.add("sql", "clean")
    book.save("clean")
    running.run(ada, book.id, "master", "all")
    trash.trash(ada, [book.id])
    trash.delete_for_good(ada, [book.id])
    assert resources.find(ada, "/Project/clean") and not JobSpec.objects.exists()
