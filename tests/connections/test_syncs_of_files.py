"""A sync of files loads each one once, and ends as a full rebuild would, however the files were spread over builds."""

import json
import os
import random
from contextlib import ExitStack, contextmanager
from datetime import date
from decimal import Decimal
from types import SimpleNamespace
from unittest.mock import Mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.core.management import CommandError

from builds.engine import in_server
from builds.jobs.executors import Canceled, Work
from catalog import compaction, history, resources
from catalog.models import MASTER, Transaction
from connections import file_previews, looking
from connections.definitions import SyncDefinition
from connections.models import Bookmark, LedgerPage, Sync
from connections.syncing import file_reading, ledgers, of_files, wording
from connections.syncing.ledgers import Entry, Layout, Ledger
from runtime.connectors.file_calls import FileCalls
from runtime.connectors.protocol import Login
from tests.support.commands import call_command
from tests.support.stores import SECRET


class Drop:
    """A folder with a sync of all its files."""

    def __init__(self, desk, folder):
        self.desk, self.folder, self._clock = desk, folder, iter(range(10**9, 2 * 10**9))
        folder.mkdir()
        self.connection = desk.connect(f"file://{folder}")
        self.dataset = desk.sync(self.connection, files="*")

    def put(self, name, content):
        """The file looks old, so that no build waits to see whether it grows."""
        file = self.folder / name
        if isinstance(content, dict):
            pq.write_table(pa.table(content), file)
        else:
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(file, (time := next(self._clock), time))

    def remove(self, name):
        (self.folder / name).unlink()

    def define(self, **definition):
        self.desk.sync(self.connection, self.dataset, files="*", **definition)

    def built(self, **options):
        return self.desk.built(self.dataset, **options).to_pydict()

    def build(self):
        return self.desk.build(self.dataset)

    def failure(self):
        before, said = self.head(), self.desk.failure(self.dataset)
        assert self.head() == before
        return said

    def head(self):
        return self.desk.head(self.dataset)

    def preview(self, **definition):
        return looking.preview(self.desk.admin, self.connection, SyncDefinition(**{"files": "*"} | definition))


@pytest.fixture
def drop(desk, tmp_path, monkeypatch):
    """The connector's calls are made in this process, which saves half a second for each build."""

    @contextmanager
    def connecting(connection, work=None, **_):
        calls = FileCalls(Login(connection.address, "", ""), Mock(), ExitStack())
        yield SimpleNamespace(call=lambda name, answer, **arguments: getattr(calls, name)(**arguments))

    for module in (of_files, file_previews):
        monkeypatch.setattr(module, "connecting", connecting)
    return Drop(desk, tmp_path / "drop")


def test_a_real_connector_loads_what_was_just_closed_and_waits_for_what_is_open(desk, tmp_path):
    drop = Drop(desk, tmp_path / "drop")
    with (drop.folder / "b.csv").open("w") as writing:
        print("n\n2", file=writing, flush=True)
        (drop.folder / "c.csv.part").write_text("n\n3\n")
        (drop.folder / "a.csv").write_text("n\n1\n")
        said = drop.build().said
    assert said == f"It loaded 1 row from the new file a.csv. {wording.WAITING}: b.csv. {wording.LEFT_OUT}: c.csv.part."
    assert drop.built() == {"n": [1, 2]}


def test_a_bucket_and_a_web_address_are_synced(desk, s3, web):
    s3.put(bucket := s3.bucket(), "in/a.csv", "n\n1\n")
    of_bucket = desk.sync(desk.connect(s3.url(bucket, "in"), SECRET, s3.pem), files="*.csv")
    assert desk.built(of_bucket).to_pydict() == {"n": [1]}
    s3.put(bucket, "in/b.csv", "n\n2\n")
    s3.requests.clear()
    assert desk.built(of_bucket).to_pydict() == {"n": [1, 2]}
    assert [target for _, target, _ in s3.requests if "?" not in target] == [f"/{bucket}/in/b.csv"]

    url = web.serve("/rates", '[{"n": 1}]', Content_Type="application/json")
    of_web = desk.sync(desk.connect(url, "token", web.pem), files="*")
    assert desk.built(of_web).to_pydict() == {"n": [1]}
    assert desk.build(of_web).said == wording.UNCHANGED
    web.serve("/rates", '[{"n": 2}]', Content_Type="application/json")
    assert desk.built(of_web).to_pydict() == {"n": [2]}


def test_each_file_is_loaded_once_and_replaces_only_its_own_rows(drop):
    assert drop.failure() == "No file matches *."
    drop.put("b.csv", "n\n1\n2\n")
    drop.put("c.csv", "n\n3\n")
    drop.put("empty.csv", "")
    assert drop.built() == {"n": [1, 2, 3]}
    first = drop.head()
    drop.put("b.csv", "n\n1\n2\n")
    assert (drop.build().said, drop.head()) == (wording.UNCHANGED, first)

    drop.put("a.csv", "n\n4\n")
    assert drop.build().incremental
    assert (drop.head().kind, drop.head().paths()[:1]) == (Transaction.APPEND, first.paths())
    drop.remove("b.csv")
    drop.put("c.csv", "n\n30\n31\n")
    assert drop.build().said == "It reloaded 2 rows from the file c.csv."
    for name in ("a.csv", "c.csv", "empty.csv"):
        drop.remove(name)
    assert drop.built() == {"n": [1, 2, 30, 31, 4]}
    drop.put("b.csv", "n\n1\n2\n")
    assert drop.build().said == wording.UNCHANGED


def test_columns_fit_by_name_and_widen_without_changing_a_value(drop):
    drop.put("1.csv", "id,code,price,note\n1,7,2,\n")
    drop.put("2.csv", 'NOTE,Code,id\n,"1,234,567",2\n')
    drop.built()
    drop.put("3.csv", "id,price,note,extra\n3,2.50,2027-01-05,x\n")
    assert drop.build().said.endswith(
        "New column: extra. Changed types: price (bigint to double), note (string to date)."
    )
    drop.remove("1.csv")
    drop.put("4.csv", "id,code,price\n4,007,free\n")
    assert drop.built() == {
        "id": [1, 2, 3, 4],
        "code": ["7", "1,234,567", None, "007"],
        "price": ["2", None, "2.50", "free"],
        "note": [None, None, date(2027, 1, 5), None],
        "extra": [None, None, "x", None],
    }
    # The correction of a file narrows the type again, though other files have gone.
    drop.remove("3.csv")
    drop.put("4.csv", "id,code,price\n4,007,0\n")
    assert drop.built()["price"] == [2.0, None, 2.5, 0.0]


def test_formats_mix_and_what_cannot_fit_fails_by_name(drop):
    drop.put("1.jsonl", '{"n": 1, "tags": [], "who": {"age": 3}}')
    drop.built()
    drop.remove("1.jsonl")
    drop.put("2.jsonl", '{"n": 2, "tags": [{"k": 1}], "who": {"name": "Ann", "age": 3.5}}')
    drop.put("3.parquet", {"n": [Decimal("1.25")]})
    assert drop.built() == {
        "n": [1, 2, Decimal("1.25")],
        "tags": [[], [{"k": 1}], None],
        "who": [{"age": 3.0, "name": None}, {"age": 3.5, "name": "Ann"}, None],
    }
    drop.put("4.csv", "who\nBob\n")
    assert drop.failure().startswith("4.csv: The column who is string, but struct<age:double,name:string> in other")
    drop.define(as_text=["WHO", "n"])
    table = drop.built()
    assert (table["who"][::3], table["n"]) == (['{"age": 3}', "Bob"], ["1", "2", "1.25", None])
    drop.put("5.csv", f"big\n{2**53 + 1}\n")
    drop.put("6.csv", "big\n0.5\n")
    assert drop.failure().startswith("5.csv: The column big has a value that does not fit double")
    drop.define(as_text=["who", "bigg"])
    assert drop.failure().startswith("There is no column bigg.")


def test_an_ambiguous_file_follows_the_others_and_is_never_read_the_other_way(drop):
    drop.put("1.csv", 'day,amount\n25/03/2027,"1.234,5"\n')
    drop.built()
    drop.remove("1.csv")
    drop.put("2.csv", "day,amount\n03/04/2027,2.500\n")
    assert drop.built() == {"day": [date(2027, 3, 25), date(2027, 4, 3)], "amount": [1234.5, 2500.0]}
    assert drop.head().kind == Transaction.APPEND
    drop.put("3.csv", "day\n04/26/2027\n")
    said = drop.failure()
    assert said.startswith("2.csv: It can be read in two ways") and "1.csv has “Day first" in said


def test_a_question_is_answered_without_losing_rows_or_earlier_answers(drop):
    path, connection = (resources.path_of(Sync.objects.get().dataset.resource), "/Shop/file 0")

    def sync(*options):
        call_command("sync", path, "--from", connection, "--files", "*", *options)
        return Sync.objects.get().definition

    drop.put("1.csv", "day,who,n\n2027-01-01,Zoë,1\n")
    drop.put("2.csv", "day,who,n\n2027-01-02,Åsa,2\n2027-01-02,Bo,3\n".encode("utf-16"))
    drop.built()
    drop.remove("1.csv")
    drop.put("3.csv", "day,who,n\n03/04/2027,René,4\n".encode("cp1252"))
    assert "--answer encoding=cp1252 (Western European (Windows))" in drop.failure()
    sync("--answer", "encoding=cp1252")
    assert drop.failure() == (
        "3.csv: Column 'day', line 2: '03/04/2027' is ambiguous. It could be 2027-04-03 or 2027-03-04. Answer in the "
        "sync's settings, or run `flintbook sync` again with --answer date_order=dmy (Day first: 31/12/2024) or "
        "--answer date_order=mdy (Month first: 12/31/2024)."
    )
    sync("--answer", "date_order=dmy")
    assert drop.built()["who"] == ["Zoë", "Åsa", "Bo", "René"]

    drop.put("4.csv", "day,who,n\n05/04/2027,Cy,none\n05/04/2027,Di,5\nEOF\n")
    drop.put("3.csv", "day,who,n\n03/04/2027,Al,4\n03/04/2027,Ed,4\n")
    sync("--answer", "footer_rows=1", "--answer", "null=n=none", "--answer", "type=n=int", "--as-text", "who")
    table = drop.built()
    assert (table["n"], table["day"][-1]) == ([1, 2, 3, 4, 4, None, 5], date(2027, 4, 5))
    assert sync("--answer", "footer_rows=", "--answer", "type=n=") == {
        "files": "*",
        "as_text": ["who"],
        "answers": {"encoding": "cp1252", "date_order": "dmy", "nulls": {"n": ["none"]}},
    }
    assert sync("--forget-answers") == {"files": "*"}
    for wrong, cause in (("order=dmy", "The options are"), ("date_order=dym", "'dmy', 'mdy' or 'ymd'")):
        with pytest.raises(CommandError, match=cause):
            sync("--answer", wrong)


def test_rows_stay_with_their_files_through_compaction_branches_and_rollbacks(drop):
    heads = []
    for number in range(11):
        drop.put(f"{number:02}.csv", f"n\n{number}\n")
        drop.built()
        heads.append(drop.head())
    compaction.Compactor()()
    assert drop.head().file_count == 2
    drop.put("03.csv", "n\n30\n31\n")
    changed = [0, 1, 2, 30, 31, *range(4, 11)]
    assert drop.built(branch="trial", fallbacks=[MASTER])["n"] == changed
    assert drop.head().row_count == 11
    assert drop.built()["n"] == changed
    history.roll_back(drop.desk.admin, drop.dataset, MASTER, heads[1].pk)
    drop.remove("00.csv")
    assert drop.built()["n"] == changed
    assert drop.built(full=True)["n"] == changed[1:]


CELLS = {
    "a": [["1", "20"], ["1", "20"], ["2.50", "3"], ["", "NA"], ["007", "8"], ["1.234"], ["true"], ["1,5"]],
    "b": [["25/03/2027"], ["25/03/2027", ""], ["03/04/2027"], ["2027-01-02"], ["2027-01-02 10:00"], [""]],
    "c": [["x"], [""], ["5"], ["0.1234567890123456789012"], ["1.5"], ["03/25/2027"]],
}


@pytest.mark.parametrize("seed", range(3))
def test_the_result_does_not_depend_on_how_files_were_spread_over_builds(drop, seed):
    def result(job, dataset):
        if job.status != "succeeded":
            return None
        table = drop.desk.table(dataset)
        table = table.rename_columns([name.lower() for name in table.column_names])
        table = table.select(sorted(table.column_names))
        return table.schema.types, sorted(map(repr, table.to_pylist()))

    chance, oracle, succeeded = random.Random(seed), drop.desk.sync(drop.connection, files="*"), 0
    drop.put("first.csv", "id,b\nfirst,25/03/2027\n")
    for _ in range(6):
        for name in chance.sample("pqrst", chance.randint(1, 2)):
            pools = {key: chance.choice(CELLS[key]) for key in chance.sample(sorted(CELLS), chance.randint(1, 3))}
            lines = [["id", *(chance.choice([key, key.upper()]) for key in pools)]]
            lines += [[f"{name}{row}", *map(chance.choice, pools.values())] for row in range(chance.randint(0, 3))]
            drop.put(f"{name}.csv", "".join(",".join(map(json.dumps, line)) + "\n" for line in lines))
        stepwise, whole = drop.build(), drop.desk.build(oracle, full=True)
        assert result(stepwise, drop.dataset) == result(whole, oracle), (stepwise.said, whole.said)
        succeeded += stepwise.status == "succeeded"
    assert succeeded


def test_a_new_file_adds_one_page_to_a_ledger_of_ten_thousand(drop, tmp_path):
    drop.put("a.csv", "n\n1\n")
    drop.built()
    work, chance = Work(None, 0, {}, tmp_path, tmp_path, drop.dataset, "logic"), random.Random(0)
    layout = Layout(Layout.packed(pa.schema({"n": pa.int64()})))
    ledger = Ledger()
    for content, count in (("before", 10_050), ("after", 1)):
        pages = LedgerPage.objects.count()
        for _ in range(count):
            entry = Entry(chance.randbytes(10).hex(), chance.randbytes(10).hex(), 5, layout)
            ledger.entries[f"orders/{len(ledger.entries):06}.csv"] = entry
        ledgers.save(work, version := SimpleNamespace(content_hash=content), ledger)
    assert ledgers.find(work, version) == ledger
    assert LedgerPage.objects.count() == pages + 1
    assert sum(len(page.content) for page in LedgerPage.objects.all()) < 500_000
    Bookmark.objects.filter(content_hash="before").delete()
    ledgers.save(work, version, ledger)
    assert LedgerPage.objects.count() == pages


def test_a_cancel_stops_a_reader_in_the_middle_of_a_file(drop, monkeypatch):
    drop.put("large.csv", "n,text\n" + "1,abc\n" * 5_000_000)
    works, work_of, read_cells, rows = [], in_server.work_of, file_reading.read_cells, []

    def canceled_meanwhile(*arguments):
        works[0].canceled.set()
        cells = read_cells(*arguments)
        rows.append(pq.read_metadata(cells.path).num_rows)
        return cells

    monkeypatch.setattr(in_server, "work_of", lambda prepared: works.append(work_of(prepared)) or works[0])
    monkeypatch.setattr(file_reading, "read_cells", canceled_meanwhile)
    with pytest.raises(Canceled):
        drop.build()
    assert sum(rows) < 5_000_000 and drop.head() is None


def test_a_preview_shows_the_last_file_or_the_one_that_asks(drop, monkeypatch):
    assert drop.preview().file_count == 0
    drop.put("1.csv", "day,n\n2027-01-01,1\n")
    drop.put("2.csv", "day,n\n03/04/2027,2\n")
    drop.put("3.csv", "day,n\n2027-05-01,3\n2027-05-01,4\n2027-05-01,?\n")
    asking = drop.preview()
    assert (asking.shown, asking.question.option, asking.file_count, asking.rows) == ("2.csv", "date_order", 3, [])
    shown = drop.preview(answers={"date_order": "dmy"})
    assert (shown.shown, shown.rows[0], shown.estimated_rows) == ("3.csv", ["2027-05-01", "3"], 5)
    assert [column.type for column in shown.columns] == ["date", "string"]
    assert shown.offers[0].options == {"types": {"n": "bigint"}, "nulls": {"n": ["?"]}}

    monkeypatch.setattr(file_previews, "READ_BYTES", 2**20)
    drop.put("4.csv", "n,text\n" + '1,"a\nb"\n' * 200_000)
    large = drop.preview()
    assert (large.rows[0], large.estimated_rows) == (["1", "a\nb"], None)
    assert large.notes == ["Only the start was read of: 4.csv."]
