import math
import struct

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.values.parquet import BATCH_ROWS
from table_queries import MemorySource, ParquetSource, hashing
from table_queries.hashing import content_hash
from tests.datasets.samples import TABLE
from tests.support.collations import collated


def hash_of(values, kind=None, name="v"):
    return content_hash(MemorySource(pa.table({name: values if kind is None else pa.array(values, kind)})))


def test_files_row_groups_and_encodings_leave_no_trace(parquet):
    layouts = [
        [parquet(TABLE)],
        [parquet(TABLE, row_group_size=1, use_dictionary=False, compression="zstd", store_schema=False)],
        [parquet(TABLE[:1]), parquet(TABLE[:0]), parquet(TABLE[1:], use_deprecated_int96_timestamps=True)],
    ]
    assert {content_hash(ParquetSource(files)) for files in layouts} == {content_hash(MemorySource(TABLE))}


def test_a_collation_is_content(parquet):
    tables = [pa.table({"v": ["a"]}), *(collated({"v": ["a"]}, v=name) for name in ("UTF8_LCASE", "UNICODE"))]
    assert len({content_hash(ParquetSource([parquet(table)])) for table in tables}) == 3


def test_the_number_of_threads_leaves_no_trace(parquet, monkeypatch):
    long = TABLE.take([row % len(TABLE) for row in range(BATCH_ROWS + 1)])
    source, hashes = ParquetSource([parquet(long)]), set()
    for threads in (1, 2, 3):
        monkeypatch.setattr(hashing, "MAX_THREADS", threads)
        hashes.add(content_hash(source))
    assert len(hashes) == 1


def test_arrows_own_variants_leave_no_trace(parquet):
    words = pa.array(["b", "a", "b"])
    required = pa.table([words], pa.schema([pa.field("v", pa.string(), nullable=False)]))
    tables = [required, {"v": words.dictionary_encode()}, {"v": words.cast(pa.large_string())}]
    assert {content_hash(ParquetSource([parquet(table)])) for table in tables} == {hash_of(words)}


def test_what_lies_under_a_null_leaves_no_trace():
    second_is_null = pa.array([False, True])
    numbers = pa.Array.from_buffers(pa.int64(), 2, [pa.py_buffer(b"\x01"), pa.array([1, 99]).buffers()[1]])
    lists = pa.ListArray.from_arrays([0, 1, 3], [1, 98, 99], mask=second_is_null)
    structs = pa.StructArray.from_arrays([pa.array([1, 99])], ["a"], mask=second_is_null)
    for array in (numbers, lists, structs):
        assert hash_of(array) == hash_of(array.to_pylist(), array.type)
    assert hash_of(struct.unpack("d", b"\xff" * 8), pa.float64()) == hash_of([math.nan])


@pytest.mark.parametrize(
    ("kind", "variants"),
    [
        (pa.float64(), [[], [None], [math.nan], [0.0], [-0.0], [0.0, None], [None, 0.0], [None, None]]),
        (pa.string(), [[None], [""], ["ab", ""], ["a", "b"], ["b", "a"], ["\0"]]),
        (pa.list_(pa.int8()), [[None], [[]], [[None]], [[0]], [[1], [2]], [[1, 2], []]]),
        (pa.struct([("a", pa.bool_())]), [[None], [{"a": None}], [{"a": False}], [{"a": True}]]),
        (pa.map_(pa.string(), pa.string()), [[None], [[]], [[("a", None)]], [[("a", "")]], [[("", "a")]]]),
    ],
)
def test_different_values_differ(kind, variants):
    assert len({hash_of(values, kind) for values in variants}) == len(variants)


def test_the_schema_counts():
    assert len({hash_of([0], pa.int32()), hash_of([0], pa.date32()), hash_of([0], pa.int32(), name="V")}) == 3


NESTED = pa.list_(pa.struct([("s", pa.string()), ("n", pa.int8())]))
entries = st.none() | st.fixed_dictionaries({"s": st.none() | st.text("a", max_size=2), "n": st.none() | st.just(0)})
values = st.lists(st.none() | st.lists(entries, max_size=2), max_size=4)


@given(values, values, values)
def test_hashes_are_equal_just_when_values_are(before, first, second):
    sliced = pa.array(before + first, NESTED)[len(before) :]
    assert hash_of(sliced) == hash_of(first, NESTED)
    assert (hash_of(sliced) == hash_of(second, NESTED)) == (first == second)
