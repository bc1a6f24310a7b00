"""Sends to the three databases, by the connector's own functions."""

import itertools
import json
import math
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import certifi
import pyarrow as pa
import pyarrow.parquet as pq
import pymysql
import pytest

from runtime.connectors.addresses import parse
from runtime.connectors.mysql import writing as mysql_writing
from runtime.connectors.protocol import Destination, Login
from runtime.connectors.sending import rules, writers
from runtime.connectors.sqlite import session as sqlite_session
from runtime.connectors.sqlite import writing as sqlite_writing
from runtime.refusal import Refused
from runtime.values.types import SPARK_SCHEMA_KEY
from tests.support.sources import Source

MARK = "Written by the Flintbook export 1"
SERVERS = pytest.mark.parametrize("source", ["postgresql", "mysql"], indirect=True)


class Sender:
    """It sends each table as a file. `midway` is called after each file's rows, and `waits` when it has to wait."""

    def __init__(self, source, folder):
        self.source, self.kind, self.run = source, source.kind, source.run
        self.login = Login(parse(source.url), source.secret or "", certifi.where())
        self._folder, self._numbers = folder, itertools.count()

    def send(self, *tables, to="t", key=(), takes_over=False, mark=MARK, midway=None, waits=None, **options):
        class Listener:
            def log(self, line):
                if waits and line == writers.WAITING:
                    waits()

            def progress(self, done, total):
                if midway:
                    midway()

        files = [self._folder / f"{next(self._numbers)}.parquet" for _ in tables]
        for table, file in zip(tables, files, strict=True):
            pq.write_table(pa.table(table), file, **options)
        rules.send(self.login, Listener(), files, to, list(key), mark, takes_over)

    def refusal(self, *tables, **options):
        with pytest.raises(Refused) as refused:
            self.send(*tables, **options)
        return str(refused.value)

    def rows(self, columns="*", table="t"):
        return self.run(f"SELECT {columns} FROM {table} ORDER BY 1")

    def tables(self):
        listing = {
            "postgresql": "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
            "mysql": "SHOW TABLES",
            "sqlite": "SELECT name FROM sqlite_master WHERE type = 'table'",
        }
        return sorted(name for (name,) in self.run(listing[self.kind]))

    def of_kind(self, postgresql, mysql, sqlite):
        return {"postgresql": postgresql, "mysql": mysql, "sqlite": sqlite}[self.kind]

    @contextmanager
    def snapshot(self):
        """Yields a function that reads in a snapshot from now, which holds no lock on the table."""
        self.run("CREATE TABLE IF NOT EXISTS other (n int)")
        with closing(self.source.connect()) as connection:
            cursor = connection.cursor()

            def read(sql):
                cursor.execute(sql)
                return list(cursor.fetchall())

            begin = "BEGIN ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION WITH CONSISTENT SNAPSHOT", "BEGIN"
            cursor.execute(self.of_kind(*begin))
            read("SELECT * FROM other")
            yield read

    def end_sessions(self):
        if self.kind == "postgresql":
            return self.source.server.end_sessions(self.source.url)
        with closing(self.source.server.connect()) as admin, admin.cursor() as cursor:
            cursor.execute("SELECT id FROM information_schema.processlist WHERE db = %s", [self.source.name])
            for (session,) in cursor.fetchall():
                try:
                    cursor.execute(f"KILL {session}")
                except pymysql.Error as error:
                    assert "Unknown thread" in str(error)


@pytest.fixture
def there(source, tmp_path):
    return Sender(source, tmp_path)


def test_a_replace_keeps_what_is_attached_and_doubles_nothing(there):
    assert rules.look_at(there.login, "t", MARK) == Destination(exists=False)
    there.send({"id": [1, 2], "v": ["a", "b"]})
    there.run("CREATE VIEW seen AS SELECT id FROM t", "CREATE UNIQUE INDEX one ON t (id)")
    for _ in range(2):
        there.send({"id": [2], "v": ["c"]}, {"id": [3], "v": pa.array([None], pa.string())}, to="T")
    assert (there.rows(), there.rows(table="seen")) == ([(2, "c"), (3, None)], [(2,), (3,)])
    assert rules.look_at(there.login, "t", MARK).is_own
    assert "keeps its old ones" in there.refusal({"id": [1, 1], "v": ["a", "b"]})
    assert "is a view" in there.refusal({"id": [1]}, to="seen", takes_over=True)
    assert there.rows() == [(2, "c"), (3, None)]
    there.send(pa.schema({"id": pa.int64(), "v": pa.string()}).empty_table())
    assert there.rows() == []


def test_a_table_of_another_is_asked_for(there):
    there.run("CREATE TABLE t (ID int, note varchar(9) DEFAULT 'new', v int)", "INSERT INTO t VALUES (1, 'old', 1)")
    with pytest.raises(Refused, match=r"did not create it.*delete all its rows.*--take-over") as refused:
        there.send({"id": [5]})
    assert refused.value.extra == {"takes_over": True}
    assert "whose key is in the dataset" in there.refusal({"id": [5]}, key=["id"])
    assert "has no column extra" in there.refusal({"id": [1], "extra": [1]}, takes_over=True)
    assert there.rows() == [(1, "old", 1)]
    for _ in range(2):
        there.send({"V": [7, 8], "Id": [1, 2]}, key=["Id"], takes_over=True)
    assert there.rows() == [(1, "old", 7), (2, "new", 8)]
    there.send({"id": [3]}, takes_over=True)
    assert there.rows() == [(3, "new", None)]
    found = rules.look_at(there.login, "t", MARK)
    assert found.exists and not found.is_own
    there.send({"id": [3]}, to="mine")
    assert "did not create it" in there.refusal({"id": [3]}, to="mine", mark="Written by the Flintbook export 2")


def test_an_upsert_tells_keys_apart_and_leaves_unchanged_rows_alone(there):
    there.send({"k": ["a", "A", "a "], "n": [1, 1, 1], "v": ["x", "x", None]}, key=["k", "n"])
    there.run("CREATE TABLE touched (k text)")
    note = "INSERT INTO touched VALUES (new.k)"
    if there.kind == "postgresql":
        there.run(f"CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {note}; RETURN new; END $$")
    there.run(
        "CREATE TRIGGER g AFTER UPDATE ON t FOR EACH ROW "
        + there.of_kind("EXECUTE FUNCTION f()", note, f"BEGIN {note}; END")
    )
    there.send({"k": ["A", "a ", "b"], "n": [1, 1, 1], "v": ["X", None, "y"]}, key=["k", "n"])
    assert sorted(there.rows("k, v")) == [("A", "X"), ("a", "x"), ("a ", None), ("b", "y")]
    assert there.rows(table="touched") == [("A",)]
    with pytest.raises(Exception, match=r"(?i)duplicate|unique"):
        there.run("INSERT INTO t VALUES ('a', 1, 'again')")


def test_an_upsert_overwrites_no_row_of_another_key(there):
    if there.kind == "postgresql":
        there.run("CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
    loose = there.of_kind("loose", "utf8mb4_general_ci", "NOCASE")
    unique = "UNIQUE" + there.of_kind("", "", " ON CONFLICT REPLACE")
    there.run(f"CREATE TABLE t (k varchar(9) COLLATE {loose}, mail int {unique})", "INSERT INTO t VALUES ('a', 1)")
    options = {"key": ["k"], "takes_over": True}
    assert "k = 'A' for the same as another" in there.refusal({"k": ["A"], "mail": [2]}, **options)
    assert "for the same as another" in there.refusal({"k": ["b", "B"], "mail": [2, 3]}, **options)
    assert "mail" in there.refusal({"k": ["c", "b"], "mail": [5, 1]}, **options)
    assert there.rows() == [("a", 1)]


def test_every_type_arrives_exactly(there):
    moment, span = datetime(2999, 1, 2, 3, 4, 5, 678901), -timedelta(days=400, hours=2, microseconds=1)
    text, microseconds = "a\tb\n\\N '\"%s ? 😀\\", span // timedelta(microseconds=1)
    same = {
        "tiny": pa.array([-128], pa.int8()),
        "long": [-(2**63)],
        "dbl": [0.1 + 0.2],
        "huge": [1.7976931348623157e308],
        "txt": [text],
        "bin": [b"\0\\\xff'"],
        "flag": [True],
    }
    others = {
        "flt": pa.array([1.5e-7], pa.float32()),
        "money": pa.array([Decimal("-0.10")], pa.decimal128(20, 2)),
        "whole": pa.array([Decimal(2**63 - 1)], pa.decimal128(38, 0)),
        "day": [date(1, 1, 1)],
        "instant": [moment.replace(tzinfo=UTC)],
        "wall": [moment],
        "clock": [moment.time()],
        "span": [microseconds],
        "words": [[text, None, "NULL", ""]],
        "blobs": [[b"\0"]],
        "ragged": [[[1.5], [math.nan, -math.inf]]],
        "pairs": pa.array([[("NaN", Decimal("1.50"))]], pa.map_(pa.string(), pa.decimal128(5, 2))),
        "record": [{"a": text, "b": date(2020, 1, 2)}],
        "void": pa.nulls(1),
    }
    table = pa.table({"id": [1]} | same | others)
    noted = {"fields": [{"name": "span", "type": "interval day to second"}]}
    table = table.replace_schema_metadata({SPARK_SCHEMA_KEY: json.dumps(noted)})
    nulls = table.take(pa.array([None], pa.int64())).set_column(0, "id", [[2]])
    for key in ([], [], ["id"]):
        there.send(table, nulls, key=key)
    assert there.rows()[1] == (2, *[None] * (table.num_columns - 1))
    assert there.rows("id, " + ", ".join(f"t.{name}" for name in same))[0][1:] == tuple(
        pa.table(same).to_pylist()[0].values()
    )
    got = dict(zip(others, there.rows("id, " + ", ".join(others))[0][1:], strict=True))
    for name in ("words", "blobs", "ragged", "pairs", "record"):
        got[name] = json.loads(got[name]) if isinstance(got[name], str) else got[name]
    assert got == {
        "flt": there.of_kind(1.5e-7, 1.5e-7, others["flt"][0].as_py()),
        "money": there.of_kind(Decimal("-0.10"), Decimal("-0.10"), -0.1),
        "whole": 2**63 - 1,
        "day": there.of_kind(date(1, 1, 1), date(1, 1, 1), "0001-01-01"),
        "instant": there.of_kind(moment.replace(tzinfo=UTC), moment, str(moment)),
        "wall": there.of_kind(moment, moment, str(moment)),
        "clock": there.of_kind(moment.time(), moment - datetime(2999, 1, 2), str(moment.time())),
        "span": there.of_kind(span, microseconds, microseconds),
        "words": [text, None, "NULL", ""],
        "blobs": there.of_kind([b"\0"], ["0x00"], ["0x00"]),
        "ragged": [[1.5], ["NaN", "-Infinity"]],
        "pairs": {"NaN": 1.5},
        "record": {"a": text, "b": "2020-01-02"},
        "void": None,
    }
    there.send({"v": [moment]}, to="old", use_deprecated_int96_timestamps=True)
    assert there.rows(table="old") == [(got["instant"],)]


def test_a_value_with_no_place_is_kept_or_named(there):
    long = Decimal("0.12345678901234567890123456789")
    cases = [
        (math.nan, "NaN", ["mysql", "sqlite"]),
        (-math.inf, "-Infinity", ["mysql"]),
        ("a\0b", r"'a\x00b'", ["postgresql"]),
        (long, str(long), ["sqlite"]),
    ]
    for value, shown, lacking in cases:
        if there.kind in lacking:
            assert f"The column v holds {shown}, which" in there.refusal({"v": [value]})
            assert there.tables() == []
        else:
            there.send({"v": [value]})
            assert repr(there.rows()) == repr([(value,)])
            there.run("DROP TABLE t")
    assert "v holds text that is not UTF-8" in there.refusal({"v": pa.array([b"\xff"]).view(pa.string())})


EXACT, TOO_FINE = datetime(2020, 1, 2, 3, 4, 5), datetime(2020, 1, 2, 3, 4, 5, 600000)
# Each case is a column's type, a value that it keeps, and values that it would change.
ON_SERVERS = [
    ("numeric(10,2)", Decimal("1.500"), [Decimal("1.005"), 1e-7, 1e9, "1.5"]),
    ("int", 2.0, [2.5, 2**40, math.nan, "007"]),
    ("varchar(3)", "äöü", ["abcd", "abc "]),
    ("char(3)", "abc", ["a "]),
    ("float(24)", 0.5, [0.1, 2**24 + 1]),
    ("double precision", 2**60, [2**53 + 1, Decimal("0.12345678901234567891")]),
    ("timestamp(0) NULL", EXACT, [TOO_FINE]),
    ("date", date(2020, 1, 2), [EXACT]),
]
NARROW = {
    "postgresql": [
        *ON_SERVERS,
        ("cents", 1.5, [1.005]),
        ("numeric(4,1)[]", [1.5], [[1.55]]),
        ("time(0)", time(1), [time(1, 0, 0, 1)]),
    ],
    "mysql": [
        *ON_SERVERS,
        ("enum('a','it''s')", "it's", ["A", "1"]),
        ("binary(2)", b"ab", [b"a"]),
        ("tinytext", "a", ["a" * 255 + " "]),
        ("varchar(3) CHARSET latin1", "ä", ["😀"]),
        ("int AUTO_INCREMENT PRIMARY KEY", 0, [None]),
    ],
    "sqlite": [("int", "seven", ["007", " 1e3 "]), ("real", 2**60, [2**53 + 1]), ("integer PRIMARY KEY", 0, [None])],
}


def test_a_table_that_was_taken_over_rounds_and_cuts_nothing(there):
    if there.kind == "postgresql":
        there.run("CREATE DOMAIN cents AS numeric(10,2)")
    for at, (kind, kept, changed) in enumerate(NARROW[there.kind]):
        there.run(f"CREATE TABLE t{at} (amount {kind})")
        there.send({"amount": [kept]}, to=f"t{at}", takes_over=True)
        for value in changed:
            assert "amount" in there.refusal({"amount": [value]}, to=f"t{at}", takes_over=True), (kind, value)
        assert there.rows(table=f"t{at}") == [(kept,)], kind


def test_names_are_quoted_and_never_cut(there):
    names = ['a"b`c', "%s ?", "x); DROP TABLE t; --", "select", "ü.é"]
    for key in (names[:2], names[:2], []):
        there.send({name: ["v"] for name in names}, to='"it\'s.%s ""`"', key=key)
    there.send({name: ["w"] for name in [*names[1:], "100%"]}, to='"it\'s.%s ""`"')
    assert there.tables() == ["it's.%s \"`"]
    assert "Two columns are named a" in there.refusal({"a": [1], "A": [1]})
    assert there.of_kind("no schema", "no database", "no schemas") in there.refusal({"a": [1]}, to="missing.t")
    if there.kind != "sqlite":
        assert "too long" in there.refusal({"n" * 65: [1]}) and "too long" in there.refusal({"a": [1]}, to="n" * 65)


def test_its_own_table_follows_a_replace(there):
    there.send({"id": [1], "gone": [1], "v": [1]}, key=["id"])
    there.run(
        "CREATE INDEX by_v ON t (v)", "CREATE VIEW seen AS SELECT gone FROM t", "ALTER TABLE t ADD own int DEFAULT 7"
    )
    later = {"id": [None, 2, 2], "v": [1.5, 2.5, 3.5], "added": ["a", "b", "c"]}
    assert "would break the view seen" in there.refusal(later)
    there.run("DROP VIEW seen", "CREATE VIEW seen AS SELECT id FROM t")
    there.send(later)
    assert there.rows("v, id, added, own") == [(1.5, None, "a", 7), (2.5, 2, "b", 7), (3.5, 2, "c", 7)]
    assert len(there.rows()[0]) == 4 and len(there.rows(table="seen")) == 3
    there.run("DROP INDEX by_v" + there.of_kind("", " ON t", ""), "DROP VIEW seen")
    # What somebody else changed stays for as long as the dataset's columns do.
    there.run("ALTER TABLE t ADD theirs int")
    there.send(later)
    assert there.rows("theirs") == [(None,)] * 3 and there.tables() == ["t"]


def test_its_own_table_follows_an_upsert_where_nothing_is_lost(there):
    there.send({"id": [1, 2], "code": ["a", "b"], "v": [5, 5]})
    there.send({"id": [2], "added": ["x"]}, key=["id"])
    assert there.rows() == [(1, "a", 5, None), (2, "b", 5, "x")]
    assert "The new key (v) is null or repeated" in there.refusal({"v": [5]}, key=["v"])
    assert "The new key (more) is null or repeated" in there.refusal({"more": [5]}, key=["more"])
    there.send({"code": ["c", "d"], "id": [1, None]}, key=["code"])
    assert there.rows("code, id") == [("a", 1), ("b", 2), ("c", 1), ("d", None)]
    assert "column's type in the table t" in there.refusal(
        {"code": ["a"], "v": [there.of_kind(0.5, 0.5, "05")]}, key=["code"]
    )


def test_a_replace_empties_no_other_table(there):
    there.send({"id": [1]}, key=["id"])
    child = "CREATE TABLE child (id bigint, FOREIGN KEY (id) REFERENCES t (id) ON DELETE {})"
    for rule, said in (("CASCADE", "rows of child"), ("SET NULL", "rows of child"), ("NO ACTION", "foreign key")):
        there.run("DROP TABLE IF EXISTS child", child.format(rule), "INSERT INTO child VALUES (1)")
        assert said in there.refusal({"id": [2]}, mark="another", takes_over=True).lower()
        assert there.rows(table="child") == there.rows() == [(1,)]


def test_mysql_refuses_what_it_cannot_do_in_one_step_and_cascades_into_no_hidden_table(tmp_path):
    there = Sender(source := Source("mysql"), tmp_path)
    there.run("CREATE TABLE loose (id int) ENGINE = MyISAM")
    assert "MyISAM, which has no transactions" in there.refusal({"id": [1]}, to="loose", takes_over=True)
    there.send({"id": [1], "v": [1]})
    there.run("CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET new.id = new.id + 10", "CREATE INDEX i ON t (id)")
    assert "without losing the trigger g" in there.refusal({"id": [1]})
    there.send(later := {"id": [1], "v": [1], "added": [2]})
    assert there.rows() == [(11, 1, 2)]
    with closing(source.server.connect()) as admin, admin.cursor() as cursor:
        cursor.execute(f"CREATE DATABASE hidden_{source.name}")
        cursor.execute(f"USE hidden_{source.name}")
        refers = f"(id bigint, FOREIGN KEY (id) REFERENCES {source.name}.t (id)"
        cursor.execute(f"CREATE TABLE child {refers} ON DELETE CASCADE) SELECT 11 AS id")
        there.send(later)
        assert cursor.execute("SELECT * FROM child") == 1
        cursor.execute(f"CREATE TABLE strict {refers}) SELECT 11 AS id")
        assert "foreign key" in there.refusal(later)


@pytest.mark.parametrize("key", [[], ["id"]], ids=["replace", "upsert"])
def test_a_reader_sees_the_old_rows_or_the_new(there, key):
    def halves(value):
        return [{"id": range(start, start + 2000), "v": [value] * 2000} for start in (0, 2000)]

    def old_or_new(read):
        """MySQL tells an older snapshot to retry, and SQLite's has no such table yet."""
        try:
            return read("SELECT count(*), min(v), max(v) FROM t")
        except Exception as error:
            assert "definition has changed" in str(error) or "no such table" in str(error)
            return "refused"

    listed, seen, done = [], set(), threading.Event()
    with there.snapshot() as read:
        there.send(*halves(1), key=key, midway=lambda: listed.extend(there.tables()))
        assert old_or_new(read) in ([(4000, 1, 1)], "refused") and set(listed) == {"other"}

    def look():
        seen.update(there.run("SELECT count(*), min(v), max(v) FROM t"))

    def poll():
        while not done.is_set():
            look()

    with there.snapshot() as read, ThreadPoolExecutor() as pool:
        polling = pool.submit(poll)
        try:
            there.send(*halves(2), key=key, midway=look)
        finally:
            done.set()
        polling.result()
        assert old_or_new(read) == [(4000, 1, 1)]
    look()
    assert seen == {(4000, 1, 1), (4000, 2, 2)}
    with there.snapshot() as read:
        there.send(*halves(2.5))
        assert old_or_new(read) in ([(4000, 2, 2)], [(4000, 2.5, 2.5)], "refused")


@SERVERS
def test_a_session_that_is_ended_midway_leaves_the_old_rows(there):
    new = {"id": [2], "v": [2]}
    assert "lost midway" in there.refusal(new, new, midway=there.end_sessions)
    assert there.tables() == []
    there.send({"id": [1], "v": [1]})
    for rows, key in ((new, []), ({"id": ["retyped"]}, []), (new | {"added": [1]}, ["id"])):
        assert "lost midway" in there.refusal(rows, key=key, midway=there.end_sessions)
        assert there.rows() == [(1, 1)] and there.tables() == ["t"]


def test_mysql_clears_away_the_copy_of_a_send_that_was_ended(tmp_path, monkeypatch):
    there, run = Sender(Source("mysql"), tmp_path), mysql_writing._Writer.run
    there.send({"id": [1]})

    def ending(writer, sql, *values):
        if sql.startswith("RENAME"):
            there.end_sessions()
        return run(writer, sql, *values)

    with monkeypatch.context() as patch:
        patch.setattr(mysql_writing._Writer, "run", ending)
        assert "lost midway" in there.refusal({"id": ["retyped"]})
    assert there.rows() == [(1,)] and len(there.tables()) == 2
    there.send({"id": [2]})
    assert there.tables() == ["t"]


def test_a_send_waits_for_a_sqlite_file_that_cannot_even_be_opened(tmp_path, monkeypatch):
    there, is_busy = Sender(Source("sqlite", tmp_path), tmp_path), sqlite_writing._is_busy
    there.run("PRAGMA journal_mode = DELETE")
    monkeypatch.setattr(sqlite_session, "CONNECT_SECONDS", 0)
    with closing(there.source.connect()) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        monkeypatch.setattr(sqlite_writing, "_is_busy", lambda error: holder.rollback() or is_busy(error))
        there.send({"id": [1]})
    assert there.rows() == [(1,)]


def test_two_sends_take_turns_and_a_wait_is_bounded(there, monkeypatch):
    waiting, second = threading.Event(), []

    def start_second():
        second.append(pool.submit(there.send, {"id": [2]}, waits=waiting.set))
        assert waiting.wait(30)

    with ThreadPoolExecutor() as pool:
        there.send({"id": [1]}, midway=start_second)
        second[0].result()
    assert there.rows() == [(2,)]
    monkeypatch.setattr(writers, "TURN_SECONDS", 1)
    monkeypatch.setattr(writers, "LOCK_SECONDS", 1)
    with closing(there.source.connect()) as holder:
        for sql in ("BEGIN", "UPDATE t SET id = 3"):
            holder.cursor().execute(sql)
        assert "held a lock on the table t for over 1 seconds" in there.refusal({"id": [4]})
    assert there.rows() == [(2,)]
