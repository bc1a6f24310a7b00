import pytest
from django.contrib.auth.models import User
from django.utils import timezone
from filelock import FileLock

from builds.environments.models import Environment
from builds.models import Job, JobSpec, SparkModule
from catalog import datasets, downloads, history, trash, upload_sessions
from catalog.models import Transaction
from common import storage
from common.errors import Conflict, Expired, Forbidden
from operations.collecting import Hourly, collect
from operations.verifying import verify_home
from tests.operations import jobs
from tests.workbook.local import LocalWorkbook
from workbook import running
from workbook.branching import branches, merging
from workbook.states import states_of


def run(book):
    for job in running.run(book.user, book.id, book.branch, "all").jobs.all():
        jobs.finish(jobs.begin(job))
    return Job.objects.last()


@pytest.fixture
def book(admin, upload):
    made = LocalWorkbook(admin)
    made.add("import", "source", dataset=upload().dataset_id)
    made.add("sql", "copy", "SELECT id FROM source")
    return made


def test_retention_counts_from_when_data_was_replaced_and_history_says_what_expired(
    admin, upload, wait, client, settings
):
    settings.UPLOAD_RETENTION_DAYS = 30
    old = upload()
    wait(365)
    collect(admin)
    new = upload()
    Hourly()()
    wait(29)
    # Going back to it, however briefly, starts its time again.
    history.roll_back(admin, old.dataset_id, "master", old.pk)
    history.roll_back(admin, old.dataset_id, "master", new.pk)
    wait(2)
    assert collect(admin).transactions == 0
    wait(31)
    [file] = old.paths()
    # As an engine does that froze while it was collecting.
    with FileLock(settings.HOME / "run" / "collect.lock"):
        Hourly()()
    assert file.exists()
    Hourly()()
    assert not file.exists()

    client.force_login(admin, backend="django.contrib.auth.backends.ModelBackend")
    entries = client.get(f"/api/datasets/{old.dataset_id}/history").json()["entries"]
    assert [(entry["row_count"], bool(entry["expired_at"])) for entry in entries] == [(2, False), (2, True)]
    for path, body in [
        (f"/datasets/{old.dataset_id}/rollback", {"transaction_id": old.pk}),
        (f"/transactions/{old.pk}/table/page", {}),
        ("/diff", {"before": old.pk, "after": new.pk}),
    ]:
        refusal = client.post(f"/api{path}", body, content_type="application/json")
        assert refusal.status_code == 410 and f"expired on {entries[1]['expired_at'][:10]}" in refusal.json()["detail"]
    with pytest.raises(Expired):
        downloads.download_table(admin, old.pk, "csv")


def test_a_retention_of_zero_keeps_history_for_ever(admin, book, wait, settings):
    settings.RETENTION_DAYS = 0
    book.save("copy")
    run(book), run(book)
    collect(admin)
    wait(5000)
    assert collect(admin).removed == []


def test_by_default_only_computed_data_expires(admin, book, upload, wait):
    book.save("copy")
    uploaded, computed = Transaction.objects.get(), run(book).writes.get().transaction
    upload(), run(book)
    collect(admin)
    wait(5000)
    Hourly()()
    collect(admin, older_than_days=0)
    assert list(Transaction.objects.exclude(expired_at=None)) == [computed]
    history.roll_back(admin, uploaded.dataset_id, "master", uploaded.pk)
    assert uploaded.paths()[0].exists()


def test_an_owner_deletes_uploaded_versions_that_nothing_uses(
    admin, book, upload, client, django_capture_on_commit_callbacks
):
    def delete(version):
        with django_capture_on_commit_callbacks(execute=True):
            response = client.delete(f"/api/transactions/{version.pk}")
        return response.status_code == 204 or response.content.decode()

    client.force_login(admin, backend="django.contrib.auth.backends.ModelBackend")
    book.save("copy")
    first, appended = Transaction.objects.get(), upload(append=True)
    [job] = running.run(admin, book.id, "master", "all").jobs.all()
    files, head = appended.paths(), upload()
    entries = client.get(f"/api/datasets/{head.dataset_id}/history").json()["entries"]
    assert [entry["added_size"] for entry in entries] == [path.stat().st_size for path in [*head.paths(), *files[::-1]]]

    assert "current version on master" in delete(head)
    assert "appended to this one" in delete(first)
    assert "a job is to read it" in delete(appended)
    jobs.finish(jobs.begin(job))
    assert "was computed" in delete(Job.objects.get().writes.get().transaction)
    assert (delete(appended), [path.exists() for path in files]) == (True, [True, False])
    assert (delete(first), delete(first), files[0].exists()) == (True, True, False)
    with pytest.raises(Expired, match="was deleted on"):
        history.roll_back(admin, first.dataset_id, "master", first.pk)
    assert verify_home(admin).damage == []


def test_earlier_states_of_a_chain_of_appends_stay_with_it(admin, upload):
    first, _, last = upload(), upload(append=True), upload(append=True)
    paths = last.paths()
    assert collect(admin, uploads_older_than_days=0).transactions == 0
    history.roll_back(admin, first.dataset_id, "master", first.pk)
    assert collect(admin, uploads_older_than_days=0).transactions == 2
    assert [path.exists() for path in paths] == [True, False, False]


def test_a_download_outlasts_the_replacement_of_its_data(admin, upload, wait):
    upload()
    download = downloads.download_table(admin, upload(append=True).pk, "csv")
    upload()
    wait(40)
    assert collect(admin, uploads_older_than_days=0).removed == []
    assert b"".join(download.chunks).split() == [b"id,upload", b"1,0", b"2,0", b"1,1", b"2,1"]
    assert collect(admin, uploads_older_than_days=0).transactions == 2


def test_a_queued_job_keeps_what_its_parent_wrote_for_it(admin, book):
    book.add("sql", "child", "SELECT id FROM copy")
    book.save("copy")
    run(book)
    earlier = states_of(book.opened())["copy"].head
    parent, child = running.run(admin, book.id, "master", "all").jobs.all()
    jobs.finish(jobs.begin(parent))
    history.roll_back(admin, earlier.dataset_id, "master", earlier.pk)
    assert collect(admin, older_than_days=0).transactions == 0
    jobs.finish(jobs.begin(child))
    assert collect(admin, older_than_days=0).transactions == 1


def test_a_revert_does_not_bring_back_data_that_expired(admin, book):
    book.save("copy")
    run(book)
    book.branch = branches.create(admin, book.id, "master", "change").name
    book.type("copy", "SELECT id FROM source -- changed")
    run(book)
    merge = merging.merge_now(admin, book.id, "change")
    assert collect(admin, older_than_days=0).transactions == 1

    merging.revert(admin, merge.pk)
    book.branch = "master"
    state = states_of(book.opened())["copy"]
    assert [cause.message for cause in state.causes] == ["Its code changed."] and state.head.paths()[0].exists()


def test_the_results_of_a_job_go_once_no_node_shows_them(admin, book, wait, client):
    old, shown = run(book), run(book)
    wait(29)
    assert collect(admin).jobs == 0
    wait(2)
    assert collect(admin).removed == [f"jobs/{old.pk}"]

    client.force_login(admin, backend="django.contrib.auth.backends.ModelBackend")
    logs = [client.get(f"/api/jobs/{job.pk}/log").json()["text"] for job in (old, shown)]
    assert logs == ["This job's log, preview and plots have expired.", "Worked."]
    assert not client.get(f"/api/jobs/{old.pk}").json()["has_preview"]
    assert client.get(f"/api/jobs/{old.pk}/table").status_code == 410


def test_what_crashes_leave_goes_after_a_day_and_foreign_files_stay(admin, home, book, wait):
    (uncommitted := run(book).folder / "output").mkdir()
    assert collect(admin).removed == [str(uncommitted.relative_to(home))]

    (file := home / "staged").write_text("never committed")
    staged, upload = datasets.stage([file], table=False), upload_sessions.start_upload(admin, "half.csv", 9)
    for folder in ("tmp/spill", f"repositories/{upload}.git", "data/lost+found"):
        (home / folder).mkdir(parents=True)
    assert collect(admin).removed == []
    wait(1.1)
    assert collect(admin).removed == [
        f"data/{staged.id}",
        f"uploads/{upload}",
        "tmp/spill",
        f"repositories/{upload}.git",
    ]
    assert (home / "data/lost+found").exists() and not staged.paths()[0].exists()


def test_an_environment_goes_when_no_branch_or_module_has_used_it(admin, home, book, wait):
    for name in ("built-with", "running", "stopped", "installing"):
        Environment.objects.create(id=name, definition={}, state="installing" if name == "installing" else "ready")
        (home / "environments" / name / "packages").mkdir(parents=True)
    book.save("copy")
    JobSpec.objects.update(environment="built-with")
    SparkModule.objects.create(environment="running", state="ready")
    SparkModule.objects.create(environment="stopped", state="stopped", stopped_at=timezone.now())
    assert collect(admin).removed == []
    wait(31)
    assert collect(admin).removed == ["environments/stopped"]
    assert sorted(path.name for path in home.glob("environments/*")) == ["built-with", "installing", "running"]


def test_no_file_goes_during_a_backup(admin, upload, wait, django_capture_on_commit_callbacks):
    written = upload()
    [file] = written.paths()
    with storage.keeping_files():
        with django_capture_on_commit_callbacks(execute=True):
            trash.trash(admin, [written.dataset_id])
            trash.delete_for_good(admin, [written.dataset_id])
        wait(2)
        Hourly()()
        with pytest.raises(Conflict, match="backup"):
            collect(admin)
        assert not Transaction.objects.exists() and file.exists()
    assert collect(admin).removed == [f"data/{written.pk}"]


def test_only_an_admin_collects(admin):
    with pytest.raises(Forbidden):
        collect(User.objects.create(username="ada"), dry_run=True)
