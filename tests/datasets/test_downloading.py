import csv
import io
from datetime import datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.core.management import CommandError, call_command

from catalog import datasets, downloads
from catalog.errors import Refused
from catalog.tables import MemorySource
from catalog.tables.hashing import content_hash
from tests.datasets.samples import TABLE, TEXTS

FORMULAS = ["=1+1", "+1", "-1", "@a", "\t=1", " =1", "{=1}", "<r><t>a</t></r>", "http://example.org"]


@pytest.fixture
def commit(owner, dataset, parquet):
    return lambda *tables: datasets.commit(owner, dataset, "master", datasets.stage([parquet(t) for t in tables]))


@pytest.fixture
def download(owner, commit):
    return lambda form, *tables: b"".join(downloads.download_table(owner, commit(*tables).pk, form).chunks)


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
