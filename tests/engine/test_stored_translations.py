import pytest
from django.contrib.auth.models import User

from builds.engine import job_lifecycle, translations
from builds.models import Build, JobSpec, Translation
from builds.planning import batch
from catalog import resources, sharing, trash
from catalog.permissions import Role
from tests.crashes.faults import query
from tests.engine.test_module_lifecycle import jvms_of
from tests.support.server import Server, eventually
from tests.support.workbooks import Folder
from tests.workbook.local import LocalWorkbook
from workbook import running


@pytest.fixture
def book(db):
    ada, _ = (User.objects.create_user(name) for name in ("ada", "bob"))
    book = LocalWorkbook(ada)
    sharing.share(ada, book.id, "bob", Role.EDITOR)
    sharing.share(ada, resources.resolve(ada, "/Project").pk, "bob", Role.EDITOR)
    book.add("sql", "node", "SELECT 1 AS n")
    book.save("node")
    return book


def run(book, name="ada", **fields):
    build = running.run(User.objects.get(username=name), book.id, "master", "all", join=False)
    Build.objects.filter(pk=build.pk).update(**fields)
    return job_lifecycle.prepare(Build.objects.get(pk=build.pk).jobs.first())


def build(book):
    request = batch.BuildRequest(datasets=list(JobSpec.objects.values_list("output", flat=True)))
    return job_lifecycle.prepare(batch.start(book.user, request).jobs.first())


def leave(prepared, text):
    translations.store(prepared, translations.find(prepared), text)


def found(*jobs):
    return [translations.find(prepared).text for prepared in jobs]


def test_a_job_uses_only_a_batch_jobs_translation_or_its_own_users(book):
    adas, bobs, batched = run(book), run(book, "bob"), build(book)
    isolated, elsewhere = run(book, isolated=True), run(book, branch="other")
    leave(isolated, "a trial's")
    leave(adas, "ada's")
    assert found(adas, bobs, batched, isolated, elsewhere) == ["ada's", None, None, None, None]
    leave(batched, "the build's")
    leave(bobs, None)
    assert found(bobs, batched, isolated, elsewhere) == ["the build's"] * 3 + [None]

    User.objects.create_user("eve")
    sharing.share(book.user, book.id, "eve", Role.EDITOR)
    assert found(build(book)) == [None]


def test_a_translation_is_replaced_when_its_logic_changes_and_deleted_with_its_workbook(book):
    leave(build(book), "first")
    assert not translations.others_need_spark(build(book))
    book.type("node", "SELECT 2 AS n")
    changed = build(book)
    assert found(changed) == [None] and translations.others_need_spark(changed)
    leave(changed, "second")
    assert list(Translation.objects.values_list("text", flat=True)) == ["second"]
    book.add("python", "in_python")
    book.save("in_python")
    assert translations.others_need_spark(build(book))

    Build.objects.all().delete()
    trash.trash(book.user, [book.id])
    trash.delete_for_good(book.user, [book.id])
    assert not Translation.objects.exists()


@pytest.mark.spark
def test_a_rebuild_starts_no_spark_and_leaves_the_spare_alone(tmp_path):
    def rebuild(*values, exit_code=0):
        folder.dataset("raw", {"n": values})
        return server.json("build", book.path, exit_code=exit_code)["jobs"]

    with Server(tmp_path, SPARE_MODULES=1) as server:
        folder = Folder(server)
        book = folder.workbook()
        book.import_dataset("raw", folder.dataset("raw", {"n": [1]}))
        book.sql("doubled", "SELECT n + n AS n FROM raw", saved=True)
        book.sql("total", "SELECT max(n) AS n FROM doubled", saved=True)
        assert [job["engine"] for job in rebuild(1, 2)] == ["duckdb"] * 2
        assert not [outcome for (outcome,) in query(server, "SELECT outcome FROM builds_job") if "SELECT" in outcome]

        server.stop()
        server.start()
        [spare] = eventually(lambda: jvms_of(server))
        assert [job["engine"] for job in rebuild(3, 4)] == ["duckdb"] * 2
        assert book.rows("total") == [["8"]] and jvms_of(server) == [spare]

        server.stop()
        # With this heap, no JVM can start.
        server.env |= {"FLINTBOOK_JAVA_OPTIONS": "-Xms1k", "FLINTBOOK_SPARE_MODULES": "0"}
        server.start()
        assert [job["status"] for job in rebuild(5)] == ["succeeded"] * 2
        assert book.rows("total") == [["10"]]
        changed = book.api.get(f"/jobs/{rebuild(0.5, exit_code=1)[0]['id']}")
        assert changed["failure"]["message"] == "Spark could not start. Its log says why."
