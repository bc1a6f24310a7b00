from collections import Counter
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from django.contrib.auth.models import User
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog import datasets, resources, sharing
from catalog.comparing import compare
from catalog.permissions import Role
from common.errors import NotFound, Refused
from table_queries import as_source
from table_queries.diff import diff
from tests.datasets.samples import TABLE, TEXTS

NAN = float("nan")
# Few values, so that rows collide, and each close to another or to how rows are written out.
VALUES = {
    "n": (pa.int64(), [0, 2**53, 2**53 + 1]),
    "s": (pa.string(), ["", "null", "\x1f", "\x1b0", "\x1b2", "\0"]),
    "t": (pa.string(), ["", "\x1f"]),
    "f": (pa.float64(), [NAN, 0.0, -0.0, 0.1 + 0.2, 0.3]),
    "l": (pa.list_(pa.string()), [[], [None], ["null"], ["", ""], ['", "'], ["\x1f"]]),
    "r": (pa.struct([("x", pa.float32())]), [{"x": None}, {"x": NAN}]),
}


def diff_of(before, after, key=None):
    return diff(as_source(pa.table(before)), as_source(pa.table(after)), key)


def counts(found):
    return found.unchanged, found.changed.count, found.added.count, found.removed.count


@st.composite
def comparisons(draw):
    names = draw(st.lists(st.sampled_from(list(VALUES)), min_size=1, max_size=4, unique=True))
    row = st.fixed_dictionaries({name: st.sampled_from([None, *VALUES[name][1]]) for name in names})
    before = draw(st.lists(row, min_size=1, max_size=8))
    edited = [
        {**old, **{name: value for name, value in draw(row).items() if draw(st.integers(0, 3)) == 0}} for old in before
    ]
    after = draw(st.permutations(edited + draw(st.lists(row, max_size=2))))[draw(st.booleans()) :] or before
    return names, before, after, names[: draw(st.integers(0, len(names)))]


def naive(names, before, after, key):
    def texts(row, columns):
        return tuple(repr(row[name]) for name in columns)

    olds, news = (Counter(texts(row, names) for row in rows) for rows in (before, after))
    old_keys, new_keys = (Counter(texts(row, key) for row in rows) for rows in (before, after))
    pairs = [
        (old, new)
        for old in olds - news
        for new in news - olds
        if key and old[: len(key)] == new[: len(key)] and old_keys[old[: len(key)]] == new_keys[new[: len(key)]] == 1
    ]
    return {
        "counts": (
            (olds & news).total(),
            len(pairs),
            (news - olds).total() - len(pairs),
            (olds - news).total() - len(pairs),
        ),
        "marks": sorted([at for at in range(len(names)) if old[at] != new[at]] for old, new in pairs),
        "changes": [sum(old[at] != new[at] for old, new in pairs) for at in range(len(names))],
        "repeated": sum(count > 1 for count in (old_keys | new_keys).values()) if key else 0,
        "null keys": [sum(any(row[name] is None for name in key) for row in rows) for rows in (before, after)],
    }


@settings(max_examples=120)
@given(comparisons())
def test_it_agrees_with_a_naive_diff(comparison):
    names, before, after, key = comparison
    schema = pa.schema([(name, VALUES[name][0]) for name in names])
    found = diff_of(pa.Table.from_pylist(before, schema), pa.Table.from_pylist(after, schema), key)
    assert {
        "counts": counts(found),
        "marks": sorted(row.changed for row in found.changed.samples),
        "changes": [column.changes for column in found.columns],
        "repeated": found.repeated_keys,
        "null keys": [found.null_keys_before, found.null_keys_after],
    } == naive(*comparison)
    for rows in (found.added, found.removed):
        assert sum(row.copies for row in rows.samples) == rows.count


def test_a_separator_in_a_value_does_not_shift_cells():
    assert counts(diff_of({"a": ["x\x1f"], "b": ["y"]}, {"a": ["x"], "b": ["\x1fy"]}, [])) == (0, 0, 1, 1)


def test_every_type_is_compared_and_sampled():
    numbered = TABLE.add_column(0, "row", [[0, 1, 2, 3]])
    found = diff_of(numbered, TABLE.take([1, 0, 2, 3]).add_column(0, "row", [[0, 1, 2, 3]]), ["row"])
    assert counts(found) == (2, 2, 0, 0)
    first = found.changed.samples[0]
    assert (first.before[1:], first.after[1:], first.changed) == (TEXTS[0], TEXTS[1], list(range(1, 12)))


def test_schema_changes_are_listed_and_rows_are_compared_on_the_shared_columns():
    before = {"gone": [7, 8], "id": pa.array([1, 2], pa.int32()), "v": ["a", "b"]}
    found = diff_of(before, {"v": ["a", "B"], "id": [1, 2], "new": [True, None]})
    assert [tuple(dict(column).values()) for column in found.columns] == [
        ("v", "string", "string", 1),
        ("id", "int", "bigint", 0),
        ("new", None, "boolean", 0),
        ("gone", "bigint", None, 0),
    ]
    assert (found.reordered, found.key, found.sample_columns) == (True, ["id"], [1, 0, 2, 3])
    assert dict(found.changed.samples[0]) == {
        "before": ["2", "b", None, "8"],
        "after": ["2", "B", None, None],
        "changed": [1],
        "copies": 1,
    }
    with pytest.raises(Refused, match="gone can't be in the key"):
        diff_of(before, {"id": [1]}, ["gone"])
    assert counts(diff_of({"a": [1, 2]}, {"b": [1]})) == (0, 0, 1, 2)


@pytest.mark.parametrize(
    ("before", "after", "same"),
    [
        ([100, 1_700_000_000_000, None], [100.0, 1.7e12, None], True),
        ([Decimal("1.50"), Decimal("0.00")], [Decimal("1.5000"), Decimal(0)], True),
        ([Decimal("0.00000001")], [1e-8], True),
        (pa.array([0.1], pa.float32()), pa.array([0.1], pa.float32()).cast(pa.float64()), True),
        (pa.array([0.1], pa.float32()), [0.1], False),
        ([2**53 + 1], [float(2**53)], False),
        ([10], [1.0], False),
        ([7], ["7"], True),
        ([7], ["007"], False),
    ],
)
def test_a_retyped_value_is_the_same_if_nothing_was_lost(before, after, same):
    assert (diff_of({"v": before}, {"v": after}, []).added.count == 0) == same


@pytest.mark.parametrize(
    ("table", "key"),
    [
        ({"name": ["a", "b"], "order_id": [1, 2], "v": [0, 0]}, ["order_id"]),
        ({"origin": ["a", "a", "b"], "month": [1, 2, 1], "count": [7, 8, 9]}, ["origin", "month"]),
        ({"kind": ["a", "a"], "paid": [1, 1], "mean": [0.5, 0.7]}, []),
    ],
)
def test_the_suggested_key(table, key):
    assert diff_of(table, table).key == key


def test_repeated_keys_are_named_and_their_rows_are_not_paired():
    found = diff_of({"k": ["a", "a", "b"], "v": [1, 2, 3]}, {"k": ["b", "a"], "v": [4, 5]}, ["k"])
    assert counts(found) == (0, 1, 1, 2)
    assert [dict(key) for key in found.repeated_key_samples] == [{"key": ["a"], "rows_before": 2, "rows_after": 1}]


def test_each_changed_column_has_a_sample_however_late_or_far_right(parquet):
    n = np.arange(150_000)
    before, after = {"id": n, "a": n, "b": n}, {"id": n, "a": n + 1, "b": n + (n == 149_000)}
    found = diff(as_source([parquet(before)]), as_source([parquet(after, row_group_size=40_000)]), None)
    assert [column.changes for column in found.columns] == [0, 150_000, 1]
    assert [row.after[0] for row in found.changed.samples] == [*map(str, range(50)), "149000"]

    wide = {f"c{at}": [at] for at in range(3000)}
    found = diff_of(wide, {**wide, "c2999": [0]})
    assert [found.sample_columns[cell] for cell in found.changed.samples[0].changed] == [2999]


def test_both_sides_need_view_rights_also_once_the_answer_is_kept(owner, dataset, parquet):
    other = datasets.create_dataset(owner, "private", resources.create_project(owner, "Private").pk)
    shown = datasets.commit(owner, dataset, "master", datasets.stage([parquet({"a": [1]})])).pk
    hidden = datasets.commit(owner, other, "master", datasets.stage([parquet({"a": [2]})])).pk
    vera = User.objects.create(username="vera")
    sharing.share(owner, dataset.pk, "vera", Role.VIEWER)
    assert counts(compare(vera, shown, None, None)) == (0, 0, 0, 1)
    for pair in [(shown, hidden), (hidden, shown)]:
        assert counts(compare(owner, *pair, None)) == (0, 0, 1, 1)
        with pytest.raises(NotFound):
            compare(vera, *pair, None)


def test_equal_content_hashes_read_no_rows(owner, dataset, parquet, monkeypatch):
    files = [parquet({"a": [1, 2]}, compression=codec) for codec in ("zstd", "none")]
    first, second = (datasets.commit(owner, dataset, "master", datasets.stage([file])).pk for file in files)
    monkeypatch.setattr("table_queries.ParquetSource.scan", None)
    found = compare(owner, first, second, None)
    assert (found.identical, counts(found)) == (True, (2, 0, 0, 0))


def test_raw_files_are_compared_by_name_and_checksum(owner, dataset, tmp_path):
    def commit(text):
        (tmp_path / "model.bin").write_text(text)
        return datasets.commit(owner, dataset, "master", datasets.stage([tmp_path / "model.bin"], table=False)).pk

    found = compare(owner, commit("a"), commit("b"), None)
    assert (found.of_files, found.key, found.changed.samples[0].changed) == (True, ["file"], [2])
