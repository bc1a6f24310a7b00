"""SQLite's values take their column's type or fail by name, from one state of a file that no query can change."""

import math
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from runtime.connectors.protocol import Span
from runtime.connectors.relations import can_order
from runtime.connectors.rowwise import BATCH_BYTES
from runtime.connectors.sqlite import reading, session
from runtime.connectors.tallies import Cursor
from runtime.values.types import spark_name
from tests.support.relations import assert_cursor_agrees, login, opened, read, refusal, rows_in
from tests.support.sources import Source

NOON = datetime(2024, 1, 31, 12, tzinfo=UTC)
NOONS = ["2024-01-31 12:00", "2024-01-31T12:00:00Z", "2024-01-31 13:30:00+01:30", "2024-01-31T07:00:00.000-0500"]
NOONS += ["2024-01-31 12:00:00.0000000 +00:00", "2024-01-31 13:00:00 +0100 CET", "2024-01-31 12:00:00 UTC"]
NOONS += [1706702400, 1706702400000, 2460341.0]


def same(*values):
    return [(value, value) for value in values]


def decimals(*values):
    return [(value, Decimal(repr(value))) for value in values]


# Each case has a declared type, Spark's name for it, and pairs of what is stored and what is read.
CASES = [
    ("INTEGER", "bigint", same(-(2**63), -987_654_321, 0, 2**63 - 1)),
    ("unsigned big int", "bigint", same(1)),
    ("DOUBLE PRECISION", "double", same(0.1 + 0.2, 0.3, -1.0005, 5e-324, 1e15, math.inf)),
    ("VARCHAR(3) COLLATE NOCASE", "string", same("", "a", "A", "a ", "é", "😀", "\uffee", "a\0b", "'", "10", "9")),
    ("BLOB", "binary", [(b"\xff", b"\xff"), ("é", "é".encode())]),
    ("BOOLEAN", "boolean", [(0, False), (1, True), ("t", True), ("FALSE", False)]),
    ("DECIMAL(10, 2)", "decimal(10,2)", decimals(-99999999.99, 0, 0.07, 5)),
    (
        "DECIMAL(10, 2)",
        "decimal(10,2)",
        [(0.1 + 0.7, Decimal("0.8")), (0.1 + 0.2, Decimal("0.3")), *decimals(0.8, 0.79)],
    ),
    ("NUMERIC(20)", "decimal(20,0)", decimals(2**63 - 1, 2**63 - 2, -(2**63), 1e19, 1)),
    ("decimal", "decimal(38,18)", decimals(1 / 3, 0.1 + 0.2, 0.3, -12345.678, 1e-18, 0, 2**53 + 1)),
    ("DATE", "date", [("0001-01-01", date.min), ("1969-12-31 00:00:00", date(1969, 12, 31))]),
    ("DATE", "date", [("2024-02-29", date(2024, 2, 29))]),
    ("DATETIME", "timestamp", [*((each, NOON) for each in NOONS), ("2024-01-31", NOON.replace(hour=0))]),
    (
        "TIMESTAMP",
        "timestamp",
        [(NOONS[0], NOON), ("2024-01-31T11:00:00.5", NOON.replace(hour=11, microsecond=500000))],
    ),
    ("timestamp with time zone", "timestamp", [(NOONS[1], NOON), (NOONS[2], NOON)]),
    ("", "bigint", same(1, 2)),
    ("", "double", same(1, 2.5)),
    ("", "binary", same(b"a")),
    ("POINT", "string", same("1,2")),
    ("", "string", [(1, "1"), ("a", "a"), (2.5, "2.5"), (b"\xff", "X'FF'")]),
    ("", "string", []),
]


@pytest.fixture
def shop(tmp_path):
    return Source("sqlite", tmp_path)


def store(shop, declared, values, encoding="UTF-8"):
    shop.file.unlink()
    with closing(shop.connect()) as connection:
        connection.executescript(
            f"PRAGMA synchronous = OFF; PRAGMA encoding = '{encoding}'; CREATE TABLE t (v {declared})"
        )
        connection.executemany("INSERT INTO t VALUES (?)", [(value,) for value in (*values, None)])


@pytest.mark.parametrize(("declared", "name", "pairs"), CASES)
def test_values_take_their_type_and_a_cursor_agrees(shop, declared, name, pairs):
    for encoding, selection in (("UTF-8", {"table": "t"}), ("UTF-16le", {"query": "SELECT v FROM t"})):
        store(shop, declared, [stored for stored, _ in pairs], encoding)
        with opened(shop, **selection) as relation:
            column = rows_in(relation)["v"]
            assert (spark_name(column.type), column.to_pylist()) == (name, [*(value for _, value in pairs), None])
            if can_order(column.type):
                assert_cursor_agrees(relation, "v")
        with opened(shop, **selection, as_text=("v",)) as relation:
            assert_cursor_agrees(relation, "v")


@pytest.mark.parametrize(
    ("declared", "value", "text"),
    [
        ("INT", 1.5, "1.5"),
        ("INT", "", ""),
        ("REAL", "n/a", "n/a"),
        ("TEXT", b"\xff", "X'FF'"),
        ("BLOB", 1, "1"),
        ("BOOL", 2, "2"),
        ("DECIMAL(4,2)", 1.005, "1.005"),
        ("DECIMAL(4,2)", 100, "100"),
        ("DECIMAL(4,2)", 1e-50, "1.0e-50"),
        ("DATE", "2023-02-29", "2023-02-29"),
        ("DATE", "2024-01-31 12:00", "2024-01-31 12:00"),
        ("DATE", 20240131, "20240131"),
        ("DATETIME", "0000-01-01", "0000-01-01"),
        ("DATETIME", "31/01/2024", "31/01/2024"),
        ("DATETIME", "2024-01-31 12:00:00.123456789", "2024-01-31 12:00:00.123456789"),
    ],
)
def test_a_value_that_does_not_fit_fails_by_name_or_becomes_text(shop, declared, value, text):
    store(shop, declared, [value])
    said = f"The column v holds {text if isinstance(value, bytes) else repr(value)}, which has no place"
    assert refusal(read, shop, "t").startswith(said)
    assert read(shop, "t", as_text=("V",))["v"].to_pylist() == [text, None]
    if "DATE" in declared:
        with opened(shop, "t") as relation:
            sql = Cursor(relation, relation.schema.field("v")).tally(relation.from_clause, [], ["v"])
            assert refusal(relation.numbers, sql).startswith(said)


def test_what_no_type_of_a_column_can_hold(shop):
    shop.run("CREATE TABLE t (v TEXT)", "INSERT INTO t VALUES (CAST(X'61E9' AS TEXT))")
    assert refusal(read, shop, "t").startswith("The column v holds 'a\\xe9'")
    assert read(shop, "t", as_text=("v",))["v"].to_pylist() == ["a\\xe9"]
    assert f"holds {2**53 + 1}" in refusal(read, shop, query=f"SELECT 0.5 AS v UNION SELECT {2**53 + 1}")


def test_a_cursor_on_a_number_uses_its_index(shop):
    shop.run("CREATE TABLE t (a INTEGER PRIMARY KEY, b REAL UNIQUE, c DECIMAL(9,2) UNIQUE)")
    with opened(shop, "t") as relation:
        for field in relation.schema:
            condition = Cursor(relation, field).within([Span("5")])
            assert relation.numbers(f"EXPLAIN QUERY PLAN SELECT * FROM t WHERE {condition}")[0][3].startswith("SEARCH")


def test_odd_names_views_and_empty_tables(shop):
    shop.run(
        'CREATE TABLE "a.b""%s" ("x""?`" INT, y INT, z INT AS (y + 1), PRIMARY KEY (y, "x""?`"))',
        'CREATE VIEW Seen AS SELECT count(*) AS n FROM "a.b""%s"',
    )
    odd, view = reading.tables(login(shop), "").entries
    assert (odd.name, odd.kind, view.name, view.kind) == ('"a.b""%s"', "table", "Seen", "view")
    with opened(shop, odd.name) as relation:
        assert rows_in(relation).to_pydict() == {'x"?`': [], "y": [], "z": []}
        assert relation.primary_key == ["y", 'x"?`']
    assert read(shop, "main.seen").to_pydict() == {"n": [0]}
    assert refusal(read, shop, "gone") == "The database has no table gone."
    assert "no such table: gone" in refusal(read, shop, query="SELECT * FROM gone")
    assert refusal(read, shop, query="SELECT 1 AS a, 2 AS A").startswith("Two columns are named")


@pytest.mark.parametrize("ending", ["", ";", " ; -- it's done;\n", " -- why", " /* ; */ ; /* a */"])
def test_a_query_may_end_in_a_semicolon_or_a_comment(shop, ending):
    query = "/* first */ WITH a AS (SELECT value, ';' AS b FROM json_each('[1]')) SELECT * FROM a" + ending
    assert read(shop, query=query).to_pylist() == [{"value": 1, "b": ";"}]


def test_a_query_can_not_write(shop):
    shop.run("CREATE TABLE t AS SELECT 1 AS n")
    other, before = shop.file.with_name("other.db"), shop.file.read_bytes()
    for query in (
        "SELECT 1; DELETE FROM t",
        f"ATTACH '{other}' AS o",
        f"VACUUM INTO '{other}'",
        "PRAGMA user_version=1",
    ):
        assert "must be one SELECT" in refusal(read, shop, query=query)
    assert "syntax error" in refusal(read, shop, query="WITH a AS (SELECT 1) DELETE FROM t RETURNING n")
    assert "not authorized" in refusal(read, shop, query=f"SELECT load_extension('{other}')")
    assert shop.file.read_bytes() == before and not other.exists()


def test_all_reads_see_one_state(shop, monkeypatch):
    shop.run("CREATE TABLE t AS SELECT 1 AS n")
    with opened(shop, "t") as table, opened(shop, query="SELECT n + 0 AS n FROM t") as query:
        shop.run("INSERT INTO t VALUES ('text')")
        assert rows_in(table).to_pydict() == rows_in(query).to_pydict() == {"n": [1]}
    shop.run("DELETE FROM t", "PRAGMA journal_mode = DELETE")
    with opened(shop, "t"), pytest.raises(sqlite3.OperationalError, match="locked"):
        shop.run("PRAGMA busy_timeout = 0", "INSERT INTO t VALUES (1)")
    monkeypatch.setattr(session, "CONNECT_SECONDS", 0.05)
    with closing(shop.connect()) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert refusal(read, shop, "t").startswith(f"Another program kept {shop.file} locked")


def test_batches_are_bounded_when_rows_turn_wide(shop):
    query = """WITH a (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM a LIMIT 5030)
        SELECT zeroblob(iif(n > 5000, 500000, 1)) AS filler FROM a"""
    with opened(shop, query=query) as relation:
        batches = list(relation.batches())
        assert sum(map(len, batches)) == 5030 and max(batch.nbytes for batch in batches) < BATCH_BYTES + 600_000
        assert sum(map(len, relation.batches(limit=7))) == 7


def test_a_file_that_is_damaged_or_missing_or_no_database(shop):
    shop.run("CREATE TABLE t AS SELECT zeroblob(100000) AS v")
    assert reading.test(login(shop)) == "Opened a SQLite database with 1 table."
    shop.file.write_bytes(shop.file.read_bytes()[:50_000])
    assert "is damaged" in refusal(read, shop, "t")
    shop.file.write_text("id,name\n" * 100)
    assert "is not a SQLite database" in refusal(read, shop, "t")
    shop.file.unlink()
    assert refusal(read, shop, "t") == f"There is no file {shop.file} on the server." and not shop.file.exists()
