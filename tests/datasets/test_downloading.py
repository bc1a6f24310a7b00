import csv
import io
from datetime import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.core.management import CommandError

from catalog import datasets, downloads
from common.errors import Refused
from table_queries import MemorySource, TableView, view
from table_queries.hashing import content_hash
from tests.datasets.samples import TABLE, TEXTS
from tests.support.commands import call_command

FORMULAS = ["=1+1", "+1", "-1", "@a", "\t=1", " =1", "{=1}", "<r><t>a</t></r>", "http://example.org"]


@pytest.fixture
def commit(owner, dataset, parquet):
    return lambda *tables: datasets.commit(owner, dataset, "master", datasets.stage([parquet(t) for t in tables]))


@pytest.fixture
def download(owner, commit):
    def fetch(form, *tables, **chosen):
        return b"".join(downloads.download_table(owner, commit(*tables).pk, form, TableView(**chosen)).chunks)

    return fetch


def parse(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def sheet(content):
    return list(openpyxl.load_workbook(io.BytesIO(content)).active.rows)


def test_the_exact_csv_holds_exact_values(download):
    expected = [TABLE.column_names, *([text or "" for text in row] for row in TEXTS)]
    assert parse(download("csv", TABLE[:2], TABLE[2:])) == expected
    assert download("csv", {"s": ["", None], "n": [1, 2]}) == b's,n\n"",1\n,2\n'
    assert download("csv", TABLE.select(["id"])[:0]) == b"id\n"


def test_the_csv_for_spreadsheets_holds_no_formula(download):
    rows = parse(download("spreadsheet_csv", {"=name": FORMULAS[:6], "n": [-1.5] * 6}))
    assert rows == [["'=name", "n"], *([f"'{text}", "-1.5"] for text in FORMULAS[:6])]


def test_several_files_download_as_one_parquet_file(download):
    merged = pq.read_table(pa.BufferReader(download("parquet", TABLE[:1], TABLE[1:3], TABLE[3:])))
    assert content_hash(MemorySource(merged)) == content_hash(MemorySource(TABLE))


def test_excel_keeps_text_as_text(download):
    cells = [(cell.value, cell.data_type) for [cell] in sheet(download("xlsx", {"=name": FORMULAS}))]
    assert cells == [(text, "s") for text in ["=name", *FORMULAS]]


def test_excel_gets_as_text_what_it_would_change(download):
    table = {
        "id": [10**15 - 1, 10**15 + 1],
        "price": [Decimal("1.50"), Decimal("0.12345678901234567")],
        "at": [datetime(2024, 1, 2, 3, 4, 5), datetime(2024, 1, 2, 3, 4, 5, 6)],
        "old": [None, datetime(1899, 1, 1)],
        "x": [0.5, float("nan")],
    }
    assert [[cell.value for cell in row] for row in sheet(download("xlsx", table))[1:]] == [
        [10**15 - 1, 1.5, datetime(2024, 1, 2, 3, 4, 5), None, 0.5],
        ["1000000000000001", "0.12345678901234567", "2024-01-02 03:04:05.000006", "1899-01-01 00:00:00", "NaN"],
    ]
    assert len(sheet(download("xlsx", TABLE))[0]) == TABLE.num_columns


def test_excel_gets_every_digit_of_a_double(download):
    numbers = [0.1 + 0.2, 1.2345678901234568e17, 1e-7, 5e-324, 1.7976931348623157e308]
    cells = [cell.value for [cell] in sheet(download("xlsx", {"x": numbers}))[1:]]
    assert cells == [*numbers[:3], "5e-324", "1.7976931348623157e+308"]


def test_a_view_downloads_its_rows_in_its_order(download):
    filters, sort = [{"column": 0, "op": "not_null"}], [{"column": 0}]
    parquet = pq.read_table(pa.BufferReader(download("parquet", TABLE[:1], TABLE[1:], filters=filters, sort=sort)))
    assert content_hash(MemorySource(parquet)) == content_hash(MemorySource(TABLE.take([1, 2, 0])))
    assert len(pq.read_table(pa.BufferReader(download("parquet", TABLE, filters=filters)))) == 3
    assert [row[0].value for row in sheet(download("xlsx", {"id": [2, None, 1]}, filters=filters))] == ["id", 2, 1]
    assert download("csv", {"id": pa.nulls(2, "int8")}, filters=filters, sort=sort) == b"id\n"
    with pytest.raises(Refused, match="no column 9"):
        download("csv", {"id": [1]}, sort=[{"column": 9}])


def test_a_sorted_download_keeps_its_order_across_buckets(download):
    count = 2 * view.BUCKET_BATCHES * view.BATCH_ROWS + 1000
    keys = np.random.default_rng(1).integers(0, 1000, count)
    chosen = {"filters": [{"column": 0, "op": "ne", "value": "7"}], "sort": [{"column": 0, "descending": True}]}
    found = pq.read_table(pa.BufferReader(download("parquet", {"key": keys, "n": np.arange(count)}, **chosen)))
    order = np.argsort(-keys, kind="stable")
    assert np.array_equal(found["n"], order[keys[order] != 7])


def test_excel_refuses_what_does_not_fit(download):
    with pytest.raises(Refused, match="takes 1,048,575 rows"):
        download("xlsx", {"n": pa.repeat(1, 2**20)})
    with pytest.raises(Refused, match="row 2 of column 1"):
        download("xlsx", {"s": ["a", "a" * 32_768]})


def test_the_command_writes_all_or_nothing(commit, tmp_path):
    def run(name, *options):
        call_command("download", "/Travel/flights", "--output", out / name, "--user", "olive", *options)

    (out := tmp_path / "out").mkdir()
    commit({"s": ["=1", "a" * 40_000]})
    run("a.csv")
    assert (out / "a.csv").read_text().startswith("s\n=1\n")
    (out / "a.xlsx").write_text("older")
    refusals = {
        ("a.xlsx",): "characters",
        ("a.txt",): "names no format",
        ("missing/a.csv",): "Can't write",
        ("a.csv", "--branch", "other"): "no data on the branch other",
    }
    for arguments, cause in refusals.items():
        with pytest.raises(CommandError, match=cause) as refusal:
            run(*arguments)
        assert refusal.value.returncode == 2
    assert (sorted(path.name for path in out.iterdir()), (out / "a.xlsx").read_text()) == (["a.csv", "a.xlsx"], "older")
