import random

import pyarrow.parquet as pq
import pytest

from catalog import compaction, downloads, history, trash
from catalog.compaction import Compactor
from catalog.models import DataFile, Transaction
from common.errors import Conflict
from operations.collecting import collect
from operations.verifying import verify_home
from operations.versions import delete_version
from tests.operations import jobs
from tests.workbook.local import LocalWorkbook
from workbook import running
from workbook.states import states_of


@pytest.fixture
def versions(upload):
    return [upload([n], append=True) for n in range(11)]


def ids_in(paths):
    return [value for path in paths for value in pq.read_table(path)["id"].to_pylist()]


def test_small_files_are_joined_and_nothing_else_changes(admin, versions, upload):
    book = LocalWorkbook(admin)
    book.add("import", "source", dataset=versions[0].dataset_id)
    book.add("sql", "copy", "SELECT id FROM source")
    jobs.finish(jobs.begin(running.run(admin, book.id, "master", "all").jobs.get()))
    before = set(Transaction.objects.values_list("pk", "content_hash", "row_count", "added_size"))
    assert Compactor()() is None
    assert set(Transaction.objects.values_list("pk", "content_hash", "row_count", "added_size")) == before
    assert [len(version.paths()) for version in versions] == [*range(1, 10), 1, 2]
    assert [ids_in(version.paths()) for version in versions] == [list(range(n + 1)) for n in range(11)]
    assert states_of(book.opened())["copy"].causes == []
    assert upload([11], append=True).file_count == 3


@pytest.mark.parametrize("holder", ["job", "download"])
def test_replaced_files_outlast_whoever_holds_them_and_then_go(admin, home, versions, wait, holder):
    paths = versions[-1].paths()
    if holder == "job":
        book = LocalWorkbook(admin)
        book.add("import", "source", dataset=versions[0].dataset_id)
        book.add("sql", "copy", "SELECT id FROM source")
        prepared = jobs.begin(running.run(admin, book.id, "master", "all").jobs.get())
    else:
        chunks = downloads.download_table(admin, versions[-1].pk, "csv").chunks
    Compactor()()
    wait(3)
    collect(admin, uploads_older_than_days=0)
    assert ids_in(paths) == list(range(11))
    jobs.finish(prepared) if holder == "job" else list(chunks)
    collect(admin, uploads_older_than_days=0)
    assert set(home.glob("data/*/*")) == set(versions[-1].paths()) and DataFile.objects.count() == 2


def test_a_deleted_version_leaves_no_copy_of_its_rows(admin, home, versions, django_capture_on_commit_callbacks):
    Compactor()()
    Transaction.objects.filter(pk=versions[8].pk).update(expired_at=versions[8].created_at)
    history.roll_back(admin, versions[0].dataset_id, "master", versions[6].pk)
    with pytest.raises(Conflict, match="appended to this one"):
        delete_version(admin, versions[7].pk)
    with django_capture_on_commit_callbacks(execute=True):
        for at in (10, 9, 7):
            delete_version(admin, versions[at].pk)
    assert sorted(ids_in(home.glob("data/*/*"))) == list(range(7)) and DataFile.objects.count() == 7


def test_a_deleted_dataset_takes_its_joined_files(admin, home, versions, django_capture_on_commit_callbacks):
    Compactor()()
    with django_capture_on_commit_callbacks(execute=True):
        trash.trash(admin, [versions[0].dataset_id])
        trash.delete_for_good(admin, [versions[0].dataset_id])
    assert list(home.glob("data/*")) == []


def test_a_damaged_file_is_not_copied_and_holds_up_no_later_one(admin, versions, upload):
    damaged = versions[0].paths()[0]
    damaged.chmod(0o600)
    damaged.write_bytes(versions[1].paths()[1].read_bytes())
    head = [upload([n], append=True) for n in range(11, 20)][-1]
    task = Compactor()
    assert task() is not None and task() is None
    assert (len(head.paths()), len(verify_home(admin).damage)) == (11, 1)


def test_a_crash_before_the_commit_leaves_a_file_that_is_collected(admin, home, versions, wait, monkeypatch):
    def die(*_):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(compaction, "_swap", die)
        patch.setattr("catalog.data_folder.discard", die)
        Compactor()()
    assert len(list(home.glob("data/*/*"))) == 12
    wait(2)
    collect(admin)
    assert set(home.glob("data/*/*")) == set(versions[-1].paths())


@pytest.mark.parametrize("sizes", [[1], [1, 1, 1, 2, 30], [1] * 9 + [200]])
def test_three_thousand_appends_leave_few_files_and_few_copies(sizes):
    chance, files, copied, most = random.Random(0), [], 0, 0
    for _ in range(3000):
        files.append(DataFile(id=None, row_count=chance.choice(sizes), size=0))
        while (start := compaction._next_run(files)) is not None:
            run = slice(start, start + compaction.FILES_JOINED)
            files[run] = [DataFile(id=None, row_count=sum(file.row_count for file in files[run]), size=0)]
            copied += files[start].row_count
        most = max(most, len(files))
    assert most <= 40 and copied <= 8 * sum(file.row_count for file in files)
