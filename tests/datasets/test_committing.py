import hashlib
from uuid import uuid4

import pyarrow as pa
import pytest
from django.contrib.auth.models import User
from django.db import transaction as db
from django.utils import timezone
from guardian.shortcuts import assign_perm

from catalog import datasets, history, hooks, resources
from catalog.models import DatasetBranch, Resource
from common.errors import Conflict, Forbidden, NotFound, Refused


@pytest.fixture
def write(owner, dataset, parquet):
    def write(values, branch="master", user=owner, append_to=None, to=dataset, **options):
        return datasets.commit(
            user, to, branch, datasets.stage([parquet({"n": values})], append_to=append_to), **options
        )

    return write


def member(role, dataset):
    user = User.objects.create(username=role)
    assign_perm(role, user, dataset.resource)
    return user


def test_staging_moves_files_and_makes_them_read_only(parquet, db):
    path = parquet({"n": [1, 2]})
    checksum = hashlib.sha256(path.read_bytes()).hexdigest()
    staged = datasets.stage([path])
    [stored] = staged.paths()
    assert (path.exists(), stored.stat().st_mode & 0o222, staged.files[0].sha256) == (False, 0, checksum)
    assert (staged.columns, staged.row_count) == ([{"name": "n", "type": "bigint"}], 2)
    datasets.discard(staged)
    assert not stored.parent.exists()


def test_committed_files_cannot_be_discarded(owner, dataset, parquet):
    staged = datasets.stage([parquet({"n": [1]})])
    head = datasets.commit(owner, dataset, "master", staged)
    datasets.discard(staged)
    assert head.paths()[0].exists()


def test_no_files_make_a_snapshot_with_no_schema():
    staged = datasets.stage([])
    assert (staged.columns, staged.row_count, staged.files) == (None, None, [])


@pytest.mark.parametrize(
    ("values", "name"),
    [
        (pa.array([255], pa.uint8()), "smallint"),
        (pa.array([2**64 - 1], pa.uint64()), "decimal(20,0)"),
        (pa.array([1], pa.timestamp("s")), "timestamp_ntz"),
        (pa.array([1], pa.duration("s")), "bigint"),
        (pa.array([None]), "int"),
        (pa.array([1], pa.time64("us")), "time(6)"),
        (pa.array([[None]]), "array<int>"),
        (pa.array([["a"]], pa.large_list(pa.large_string())), "array<string>"),
    ],
)
def test_types_get_the_name_that_spark_reads_them_by(parquet, values, name):
    assert datasets.stage([parquet({"v": values})]).columns == [{"name": "v", "type": name}]


def test_a_type_that_spark_noted_in_the_footer_wins(parquet):
    note = '{"type": "struct", "fields": [{"name": "v", "type": "interval hour"}]}'
    path = parquet(pa.table({"v": [1]}, metadata={"org.apache.spark.sql.parquet.row.metadata": note}))
    assert datasets.stage([path]).columns == [{"name": "v", "type": "interval hour"}]


def test_bad_files_are_refused_and_left_alone(parquet, tmp_path):
    truncated, damaged, link = parquet({"n": [1]}), parquet({"n": range(5000)}), tmp_path / "link"
    truncated.write_bytes(truncated.read_bytes()[:-9])
    damaged.write_bytes(b"PAR1" + b"\xff" * 200 + damaged.read_bytes()[204:])
    link.symlink_to(parquet({"n": [1]}))
    causes = {
        truncated: "not a valid Parquet file",
        damaged: "damaged",
        link: "not a regular file",
        parquet({"s": pa.array([b"\xff"]).view(pa.string())}): "damaged",
        parquet({"at": pa.array([1], pa.timestamp("ns"))}): "column at holds timestamps in nanoseconds",
        parquet(pa.table([[1], [2]], names=["a", "a"])): "Two columns are named a",
    }
    for path, cause in causes.items():
        with pytest.raises(Refused, match=cause):
            datasets.stage([path])
        assert path.exists()


def test_an_append_describes_the_whole_view(write):
    first = write([1, 2])
    with pytest.raises(Refused, match=r"column 1 is n \(bigint\) in the dataset, but n \(string\)"):
        write(["x"], append_to=first)
    second = write([3], append_to=first)
    assert (second.kind, second.row_count, second.previous, second.paths()[:1]) == ("append", 3, first, first.paths())
    with pytest.raises(datasets.Overtaken, match="changed while"):
        write([4], append_to=first)
    assert write([1, 2, 3]).content_hash == second.content_hash != first.content_hash


def test_raw_files_keep_their_names_and_mix_with_no_table(owner, dataset, tmp_path, write):
    def model(content):
        (tmp_path / "model.bin").write_bytes(content)
        return [tmp_path / "model.bin"]

    head = datasets.commit(owner, dataset, "master", datasets.stage(model(b"1"), table=False))
    assert (head.columns, head.raw_names()) == (None, ["model.bin"])
    assert datasets.stage(model(b"2"), table=False).content_hash != head.content_hash
    with pytest.raises(Refused, match=r"two files named model\.bin"):
        datasets.stage(model(b"2"), table=False, append_to=head)
    with pytest.raises(Refused, match="can't be appended to raw files"):
        write([1], append_to=head)


def test_raw_files_are_named_by_their_paths_below_a_root(dataset, tmp_path):
    names = ["0", "a/fit.bin", "b/c/fit.bin"]
    for name in names:
        (tmp_path / "out" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "out" / name).write_text(name)
    staged = datasets.stage([tmp_path / "out" / name for name in names], table=False, root=tmp_path / "out")
    assert [file.name for file in staged.files] == [path.read_text() for path in staged.paths()] == names


def test_only_an_editor_commits_and_not_in_the_trash(dataset, write):
    with pytest.raises(Forbidden):
        write([1], user=member("viewer", dataset))
    Resource.objects.filter(pk=dataset.resource.parent_id).update(trashed_at=timezone.now())
    with pytest.raises(NotFound):
        write([1])
    assert not dataset.transactions.exists()


def test_a_dataset_has_one_producer_and_protection_stops_only_uploads(owner, dataset, write):
    folder = dataset.resource.parent_id
    book = resources.create(owner, "workbook", "book", folder)
    made = datasets.create_dataset(owner, "made", folder, producer=book, producer_key="a")
    node = {"producer_id": book.pk, "producer_key": "a"}
    for target, writer in [
        (dataset, node),
        (made, {}),
        (made, node | {"producer_key": "b"}),
        (made, node | {"producer_id": uuid4()}),
    ]:
        with pytest.raises(Conflict, match="one producer"):
            write([1], to=target, **writer)
    for target in (dataset, made):
        DatasetBranch.objects.create(dataset=target, name="master", protected=True)
    with pytest.raises(Forbidden, match="protected"):
        write([1])
    assert write([1], to=made, **node).row_count == 1


def test_heads_fall_back_past_trials_and_empty_branches(dataset, write, django_assert_num_queries):
    master = write([1])
    DatasetBranch.objects.create(dataset=dataset, name="scratch:1", head=write([2], "other"), published=False)
    DatasetBranch.objects.create(dataset=dataset, name="empty")
    order = ["missing", "empty", "scratch:1", "master", "other"]
    with django_assert_num_queries(1):
        assert datasets.heads([dataset.pk], order) == {dataset.pk: master}
    filled = write([3], "empty")
    assert datasets.heads([dataset.pk], order) == {dataset.pk: filled}


def test_a_failing_listener_undoes_the_commit(dataset, write, monkeypatch):
    def object_to(dataset_id, branch):
        raise Refused(f"{dataset_id} {branch} {datasets.heads([dataset_id], [branch])[dataset_id].row_count}")

    first = write([1])
    monkeypatch.setattr(hooks.head_moved, "listeners", [object_to])
    with db.atomic(), pytest.raises(Refused, match=f"{dataset.pk} master 2"):
        write([1, 2])
    assert list(dataset.transactions.all()) == [first]


def test_a_rollback_strikes_out_what_came_later_and_can_be_undone(owner, dataset, write):
    def states():
        entries, _ = history.history(owner, dataset.pk, "master", 0, 10)
        return [
            (entry.transaction, "head" if entry.is_head else "struck" if entry.rolled_back else "") for entry in entries
        ]

    first, second, elsewhere = write([1]), write([2]), write([9], "other")
    editor = member("editor", dataset)
    history.roll_back(editor, dataset.pk, "master", first.pk)
    third = write([3], append_to=first)
    assert states() == [(third, "head"), (second, "struck"), (first, "")]

    with pytest.raises(NotFound):
        history.roll_back(owner, dataset.pk, "master", elsewhere.pk)
    with pytest.raises(Forbidden):
        history.roll_back(member("viewer", dataset), dataset.pk, "master", second.pk)
    dataset.branches.update(protected=True)
    with pytest.raises(Forbidden, match="only an owner"):
        history.roll_back(editor, dataset.pk, "master", second.pk)
    history.roll_back(owner, dataset.pk, "master", second.pk)
    assert states() == [(third, "struck"), (second, "head"), (first, "")]
