"""Appends, added columns and merges by key, and how a reader finds what is new."""

import datetime
import json
import math
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from catalog import datasets, growth, history
from catalog.models import DataFile
from common.errors import Refused
from runtime.values.types import SPARK_SCHEMA_KEY
from table_queries import MemorySource, ParquetSource, sha256
from table_queries.hashing import TableHash, content_hash


@pytest.fixture
def commit(owner, dataset):
    return lambda staged, branch="master": datasets.commit(owner, dataset, branch, staged)


@pytest.fixture
def write(commit, parquet):
    """write(*tables, to): a snapshot, or an append that may widen."""
    return lambda *tables, to=None: commit(datasets.stage([*map(parquet, tables)], append_to=to, widen=True))


@pytest.fixture
def merge(commit, parquet):
    return lambda table, into, key=("id",): commit(datasets.stage_merge([parquet(table)], into, key))


def read(paths):
    return pa.concat_tables(map(pq.read_table, paths)).to_pydict()


def caseless(columns):
    field = {"name": "id", "type": "string", "nullable": True, "metadata": {"__COLLATIONS": {"id": "spark.UTF8_LCASE"}}}
    return pa.table(columns, metadata={SPARK_SCHEMA_KEY: json.dumps({"type": "struct", "fields": [field]})})


def hide(*paths):
    """Whoever opens these files from now on fails."""
    for path in paths:
        path.unlink()


def test_an_append_opens_no_earlier_file_and_has_the_hash_of_the_whole(write):
    whole = pa.table({"n": [1, None, 3], "text": ["a" * 70, "", None], "nested": [[{"x": 1.5}], None, [None]]})
    first = write(whole.slice(0, 1))
    hide(*first.paths())
    last = write(whole.slice(2), to=write(whole.slice(1, 1), to=first))
    assert (last.content_hash, last.row_count) == (content_hash(MemorySource(whole)), 3)
    assert [(file.row_count, file.ranges[0]) for file in last.stored_files()] == [(1, [1, 1]), (1, None), (1, [3, 3])]
    assert DataFile.objects.count() == 3


@pytest.mark.parametrize("state", ["", "commoncrypto-big:AAAA", "damaged"])
def test_a_state_that_cannot_be_used_costs_one_rehash(write, state):
    first = write({"n": [1]})
    saved = DataFile.objects.get().hash_state
    DataFile.objects.update(hash_state=saved[:-8] if state == "damaged" else state)
    second = write({"n": [2]}, to=first)
    hide(*second.paths())
    assert write({"n": [3]}, to=second).content_hash == content_hash(MemorySource(pa.table({"n": [1, 2, 3]})))


def test_a_system_without_the_library_gives_the_same_hash(monkeypatch):
    source = MemorySource(pa.table({"n": [1, None], "text": ["a", "b" * 200]}))
    expected = content_hash(source)
    monkeypatch.setattr(sha256, "_library", lambda: None)
    assert (content_hash(source), TableHash(source.schema, source.columns).saved()) == (expected, "")


def test_an_append_of_no_rows_adds_nothing(write, parquet, tmp_path):
    first = write({"n": [1]})
    same = write({"n": pa.array([], pa.string())}, to=write(to=first))
    assert (same.content_hash, same.paths(), same.added_size) == (first.content_hash, first.paths(), 0)
    assert growth.position(same, first.content_hash) == 1
    [(name, path)] = growth.files_after(same, 1, tmp_path / "new" / "scratch")
    assert (name, ParquetSource([path]).columns, read([path])) == ("part-00000.parquet", first.columns, {"n": []})
    with pytest.raises(datasets.SchemaChanged):
        datasets.stage([parquet({"other": pa.array([], pa.string())})], append_to=same)


def test_rows_can_follow_nothing(write, merge, tmp_path):
    nothing = write(to=write())
    assert (growth.position(nothing, nothing.content_hash), growth.files_after(nothing, 0, tmp_path)) == (0, [])
    rows = merge({"id": [1]}, nothing)
    assert (rows.kind, growth.position(rows, nothing.content_hash)) == ("append", 0)


def test_columns_may_be_added_or_moved(write, tmp_path):
    first = write({"a": [1], "b": ["x"]})
    moved = write({"b": ["y"], "a": [2]}, to=first)
    assert moved.paths()[0] == first.paths()[0]
    wide = write({"b": ["z"], "new": [[1.5]], "a": [3]}, to=moved)
    whole = {"b": ["x", "y", "z"], "new": [None, None, [1.5]], "a": [1, 2, 3]}
    assert (read(wide.paths()), wide.content_hash) == (whole, content_hash(MemorySource(pa.table(whole))))
    new = growth.files_after(wide, growth.position(wide, first.content_hash), tmp_path / "scratch")
    assert read(path for _, path in new)["a"] == [2, 3] and not (tmp_path / "scratch").exists()


@pytest.mark.parametrize(
    ("batch", "cause"),
    [
        ({"id": ["b"]}, "has the column n, but the new rows lack it"),
        ({"id": ["b"], "n": [1.5]}, "column n is bigint in the dataset, but double"),
        (caseless({"id": ["b"], "n": [1]}), "column id is string in the dataset, but string collate UTF8_LCASE"),
    ],
)
def test_another_change_of_schema_is_refused(write, parquet, batch, cause):
    first, file = write({"id": ["a"], "n": [1]}), parquet(batch)
    with pytest.raises(datasets.SchemaChanged, match=cause):
        datasets.stage([file], append_to=first, widen=True)
    with pytest.raises(datasets.SchemaChanged, match=cause):
        datasets.stage_merge([file], first, ["id"])
    assert file.exists()


def test_new_rows_have_the_collation_of_their_table(write, commit, parquet, tmp_path):
    grown = commit(datasets.stage([parquet({"id": ["b"]})], append_to=write(caseless({"id": ["a"]}))))
    [(_, path)] = growth.files_after(grown, 1, tmp_path / "scratch")
    assert content_hash(ParquetSource([path])) == content_hash(MemorySource(caseless({"id": ["b"]})))


def test_a_position_outlasts_a_rebuild_of_the_same_rows_but_no_other(owner, dataset, write, commit, tmp_path):
    first = write({"n": [1]})
    second = write({"n": [2]}, to=first)
    last = commit(datasets.again(write({"n": [3]}, to=write({"n": [1, 2]}))))
    assert [growth.position(last, each.content_hash) for each in (first, second, last)] == [1, 2, 3]
    assert read(path for _, path in growth.files_after(last, 1, tmp_path / "scratch")) == {"n": [2, 3]}
    history.roll_back(owner, dataset.pk, "master", first.pk)
    other = write({"n": [7, 8, 9]}, to=first)
    assert [growth.position(other, each.content_hash) for each in (first, second, last)] == [1, None, None]


def test_an_append_is_never_moved_onto_another_head(write, commit, parquet):
    first = write({"n": [1]})
    late, branched = (datasets.stage([parquet({"n": [n]})], append_to=first) for n in (2, 3))
    write({"n": [4]}, to=first)
    with pytest.raises(datasets.Overtaken):
        commit(late)
    assert read(commit(branched, "new branch").paths()) == {"n": [1, 3]}


def test_raw_files_grow_in_any_order_of_names(commit, tmp_path, django_assert_num_queries):
    def staged(names, to=None):
        for name in names:
            (tmp_path / name).write_text(name)
        return datasets.stage([tmp_path / name for name in names], table=False, append_to=to)

    first = commit(staged("b"))
    with django_assert_num_queries(1):
        in_order = staged("dc", first)
    last = commit(staged("a", commit(in_order)))
    assert (in_order.content_hash, last.content_hash) == (staged("bcd").content_hash, staged("abcd").content_hash)
    new = growth.files_after(last, growth.position(last, first.content_hash), tmp_path / "scratch")
    assert [(name, path.read_text()) for name, path in new] == [("d", "d"), ("c", "c"), ("a", "a")]
    # Here the first file is not the one that the earlier content had.
    assert growth.position(commit(staged("abcd")), first.content_hash) is None


def test_a_merge_opens_only_the_files_that_can_match_and_those_after_them(write, merge):
    head = write({"id": [1, 2], "n": [0, 0]})
    for ids in ([3, 5], [6, 7]):
        head = write({"id": ids, "n": [0, 0]}, to=head)
    first, _, third = head.paths()
    hide(first)
    merged = merge({"id": [9, 3], "n": [1, 1]}, head, ["ID"])
    whole = {"id": [1, 2, 5, 6, 7, 9, 3], "n": [0, 0, 0, 0, 0, 1, 1]}
    assert (merged.kind, merged.content_hash) == ("merge", content_hash(MemorySource(pa.table(whole))))
    assert merged.paths()[::2] == [first, third] and growth.position(merged, head.content_hash) is None

    grown = merge({"id": [4], "n": [2]}, merged)
    assert (grown.kind, growth.position(grown, merged.content_hash)) == ("append", 7)
    same = merge({"n": [1, 0], "id": [3, 6]}, grown)
    assert (same.content_hash, same.paths()) == (grown.content_hash, grown.paths())


@pytest.mark.parametrize(
    ("stored", "given"),
    [
        ([-0.0, 1.0], [0.0]),
        ([math.nan, 1.0], [-math.nan]),
        (pa.array([0.1, 5], pa.float32()), pa.array([0.1], pa.float32())),
        (["é" * 40 + "b", "é" * 40 + "a"], ["é" * 40 + "b"]),
        ([b"\xff\x00", b"\x01"], [b"\xff\x00"]),
        ([Decimal("-1.50"), Decimal("2.25")], [Decimal("-1.50")]),
        (pa.array([10**37 + 1, 1], pa.decimal128(38)), pa.array([10**37 + 1], pa.decimal128(38))),
        ([datetime.date(1, 1, 1), datetime.date(2024, 1, 1)], [datetime.date(1, 1, 1)]),
        (pa.array([9, 1], pa.timestamp("ms", "UTC")), pa.array([9000], pa.timestamp("us", "UTC"))),
        (pa.array([9, 1], pa.timestamp("us", "UTC")), pa.array([9], pa.timestamp("us", "UTC"))),
        (pa.array([2**32 - 1, 1], pa.uint32()), [2**32 - 1]),
        (pa.array([-3, 1], pa.int8()), pa.array([-3], pa.int8())),
        ([True, False], [True]),
        ([[1, None], [1]], [[1, None]]),
        ([{"a": -0.0}, {"a": None}], [{"a": 0.0}]),
    ],
)
def test_keys_compare_as_in_spark(write, merge, stored, given):
    merged = merge({"id": given, "n": [3]}, write({"id": stored, "n": [1, 2]}))
    assert read(merged.paths())["n"] == [2, 3]


def test_keys_follow_their_collation_and_all_of_their_columns(write, merge):
    first = write(caseless({"id": ["a", "a", "b"], "day": [1, 2, 2], "n": [0, 0, 0]}))
    merged = merge(caseless({"id": ["A"], "day": [2], "n": [1], "new": ["x"]}), first, ["id", "day"])
    assert read(merged.paths()) == {"id": ["a", "b", "A"], "day": [1, 2, 2], "n": [0, 0, 1], "new": [None, None, "x"]}


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ({"n": [1]}, "The new rows have no key column id. Their columns are n."),
        ({"n": [1, 2], "id": [7, None]}, "The key (id) is null in 1 of the new rows: (id = null, n = 2)."),
        (
            caseless({"id": ["a", "b", "A", *"ccccc"]}),
            "The key (id) is repeated in 7 of the new rows: (id = a); (id = A); (id = c); (id = c); (id = c); "
            "and 2 more.",
        ),
    ],
)
def test_a_batch_with_bad_keys_is_refused_and_left_alone(parquet, batch, message):
    with pytest.raises(Refused) as refusal:
        datasets.stage_merge([file := parquet(batch)], None, ["id"])
    assert (str(refusal.value), file.exists()) == (message, True)
