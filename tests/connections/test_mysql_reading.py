"""MySQL's values arrive exactly or fail by name, from one state of the database, which no query can change."""

import struct
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pymysql
import pytest

from runtime.connectors.mysql import reading
from runtime.connectors.mysql.session import rows_of
from runtime.connectors.protocol import Span
from runtime.connectors.relations import can_order
from runtime.connectors.rowwise import BATCH_BYTES
from runtime.connectors.tallies import Cursor
from runtime.values.types import spark_name
from tests.support.relations import assert_cursor_agrees, login, opened, read, refusal, rows_in
from tests.support.sources import Source

TEXTS = {
    "''": "",
    "'a'": "a",
    "'A'": "A",
    "'a '": "a ",
    "'é€'": "é€",
    "X'615C'": "a\\",
    "'''%s'": "'%s",
    "X'6109'": "a\t",
}
UUIDS = ["00000002-0000-1000-8000-000000000001", "00000001-0000-1000-8000-000000000002"]


def numbers(*values):
    return {str(value): value for value in values}


def decimals(*texts):
    return {text: Decimal(text) for text in texts}


def strings(*values):
    return {f"'{value}'": value for value in values}


# Each of MySQL's types has Spark's name for it, and what some literals are read as.
TYPES = {
    "tinyint(1)": ("tinyint", numbers(-128, 0, 2)),
    "tinyint unsigned": ("smallint", numbers(255)),
    "smallint unsigned": ("int", numbers(65535)),
    "mediumint unsigned": ("int", numbers(2**24 - 1)),
    "int(8) unsigned zerofill": ("bigint", numbers(0, 42, 2**32 - 1)),
    "bigint": ("bigint", numbers(-(2**63), -987_654_321, 2**63 - 2, 2**63 - 1)),
    "bigint unsigned": ("decimal(20,0)", numbers(0, 2**64 - 2, 2**64 - 1)),
    "decimal(5,2)": ("decimal(5,2)", decimals("-999.99", "0", "0.01")),
    "decimal(4,4) unsigned": ("decimal(4,4)", decimals("0.9999")),
    "decimal(38,0)": ("decimal(38,0)", decimals("9" * 38, "-" + "9" * 38, "0")),
    "decimal(38,38)": ("decimal(38,38)", decimals("0." + "9" * 38, "-0." + "0" * 37 + "1", "0")),
    "decimal(65,30)": ("decimal(38,18)", decimals("9" * 20 + "." + "9" * 18, "-1.5", "0", "100")),
    "float": ("float", {"16777215": 16777215.0, "1.2345678": struct.unpack("f", struct.pack("f", 1.2345678))[0]}),
    "double": ("double", numbers(0.1 + 0.2, 0.3, -1.0005, 1.7976931348623157e308, 5e-324, 1e15, 999999999999999.9)),
    "double(10,2)": ("double", numbers(0.07, 1.1)),
    "date": ("date", strings(date(1, 1, 1), date(1969, 12, 31), date(9999, 12, 31))),
    "datetime(6)": ("timestamp_ntz", strings(datetime(1000, 1, 1), datetime(2024, 3, 31, 2, 30, 0, 1), datetime.max)),
    "timestamp(3)": ("timestamp", {"'2024-03-31 02:30:00.5'": datetime(2024, 3, 31, 2, 30, 0, 500_000, UTC)}),
    "time(6)": (
        "interval day to second",
        {"'-00:00:00.000001'": timedelta(microseconds=-1), "'838:59:58.7'": timedelta(hours=839, seconds=-1.3)},
    ),
    "year": ("smallint", numbers(0, 1901, 2155)),
    "bit(1)": ("boolean", {"0": False, "1": True}),
    "bit(12)": ("bigint", numbers(49, 4095)),
    "bit(64)": ("decimal(20,0)", numbers(1, 2**64 - 1)),
    "enum('z','a')": ("string", strings("z", "a")),
    "set('z','a')": ("string", strings("", "z,a", "a")),
    "json": ("string", strings('{"a": [1, "😀"]}')),
    "uuid": ("string", strings(*UUIDS)),
    "inet6": ("string", strings("::1", "2001:db8::", "::ffff:1.2.3.4")),
    "varchar(9)": ("string", TEXTS),
    "text character set latin1": ("string", TEXTS),
    "char(4) collate utf8mb4_bin": ("string", {"'a '": "a", "'😀'": "😀"}),
    "binary(3)": ("binary", {"X'FF'": b"\xff\0\0"}),
    "longblob": ("binary", {f"REPEAT(X'FE', {size})": b"\xfe" * size for size in (0, 250, 251, 2**16 - 1, 2**16)}),
    "geometry": ("binary", {"POINT(1, 2)": struct.pack("<BIdd", 1, 1, 1, 2)}),
}


@pytest.fixture
def shop():
    return Source("mysql")


@pytest.fixture(scope="module")
def typed():
    """The table has a column of each type, which ends in nulls."""
    shop, columns = Source("mysql"), [[*values, *["NULL"] * (9 - len(values))] for _, values in TYPES.values()]
    shop.run(
        "SET time_zone = '+00:00'",
        f"CREATE TABLE typed ({', '.join(f'`{kind}` {kind} NULL' for kind in TYPES)})",
        *(f"INSERT INTO typed VALUES ({', '.join(row)})" for row in zip(*columns, strict=True)),
    )
    return shop


def as_admin(shop, *statements):
    with closing(shop.server.connect(shop.name)) as admin:
        return [rows_of(admin, statement) for statement in statements][-1]


@pytest.mark.parametrize("selection", [{"table": "typed"}, {"query": "SELECT * FROM typed LIMIT 100"}])
def test_each_type_is_exact(typed, selection):
    table = read(typed, **selection)
    found = {name: (spark_name(table[name].type), table[name].drop_null().to_pylist()) for name in table.column_names}
    assert found == {name: (kind, list(values.values())) for name, (kind, values) in TYPES.items()}


@pytest.mark.parametrize(
    ("mode", "as_text"),
    [("", ()), ("NO_BACKSLASH_ESCAPES,ANSI,PAD_CHAR_TO_FULL_LENGTH", ()), ("", tuple(TYPES.keys() - {"longblob"}))],
)
def test_a_cursor_compares_and_tallies_as_the_values_do(typed, mode, as_text):
    with opened(typed, "typed", as_text=as_text) as relation:
        rows_of(relation._connection, "SET sql_mode = %s", mode)
        for field in relation.schema:
            if can_order(field.type):
                assert_cursor_agrees(relation, field.name)


def test_a_cursor_uses_its_index(shop):
    kinds = {"bigint unsigned": "seq", "decimal(9,2)": "seq", "double": "seq"}
    kinds |= dict.fromkeys(["date", "datetime", "timestamp"], "'2001-01-01' + INTERVAL seq DAY")
    columns = ", ".join(f"`{kind}` {kind}, KEY (`{kind}`)" for kind in kinds)
    shop.run(f"CREATE TABLE t ({columns})", f"INSERT INTO t SELECT {', '.join(kinds.values())} FROM seq_1_to_500")
    with opened(shop, "t") as relation:
        last = rows_in(relation)[-1:]
        for field in relation.schema:
            condition = Cursor(relation, field).within([Span(last[field.name].cast("string")[0].as_py())])
            assert shop.run(f"EXPLAIN SELECT * FROM t WHERE {condition}")[0][3] == "range", condition


@pytest.mark.parametrize(
    ("kind", "value", "name"),
    [
        ("date", "0000-00-00", "date"),
        ("date", "2024-00-10", "date"),
        ("date", "0000-01-01", "date"),
        ("datetime", "2023-02-31 00:00:00", "timestamp_ntz"),
        ("timestamp", "0000-00-00 00:00:00", "timestamp"),
        ("decimal(60,0)", str(2**128 + 1), "decimal(38,0)"),
        ("decimal(50,20)", "0." + "0" * 19 + "1", "decimal(38,18)"),
    ],
)
def test_a_value_with_no_place_fails_by_name_or_becomes_text(shop, kind, value, name):
    rows = f"(NULL), (20240101), ('{value}'), (20240101), (NULL)"
    shop.run("SET sql_mode = ALLOW_INVALID_DATES", f"CREATE TABLE t (odd {kind} NULL)", f"INSERT INTO t VALUES {rows}")
    assert refusal(read, shop, "t").startswith(f"The column odd holds {value}, which has no place in the type {name}.")
    assert read(shop, "t", as_text=("ODD",))["odd"][2].as_py() == value


def test_odd_names_views_and_empty_tables(shop):
    shop.run(
        "CREATE TABLE `a.b``\"%s` (`x``%s'.` int, y int, hidden int INVISIBLE DEFAULT 0, PRIMARY KEY (y, `x``%s'.`))",
        'CREATE VIEW Seen AS SELECT count(*) AS n FROM `a.b``"%s`',
    )
    odd, view = reading.tables(login(shop), "").entries
    assert (odd.name, odd.kind, view.name, view.kind) == ('"a.b`""%s"', "table", "Seen", "view")
    assert reading.tables(login(shop), "%").entries == [odd]
    with opened(shop, f"{shop.name}.{odd.name}") as relation:
        assert rows_in(relation).to_pydict() == {"x`%s'.": [], "y": [], "hidden": []}
        assert (relation.primary_key, relation.source_types[0]) == (["y", "x`%s'."], "int(11)")
    assert read(shop, "seen").to_pydict() == {"n": [0]}
    assert "has no table gone" in refusal(read, shop, "gone")
    assert refusal(read, shop, query="SELECT * FROM gone").startswith("A table is missing")
    assert refusal(read, shop, query="SELECT 1 AS a, 2 AS a").startswith("Two columns are named a.")


@pytest.mark.parametrize("ending", ["", ";", " ; -- it's done;\n", " # why", " /* ; */ ;; /* a */", " -- a\n;"])
def test_a_query_may_end_in_a_semicolon_or_a_comment(typed, ending):
    query = "/* first */ WITH a AS (SELECT 2--1 AS `;`, 'it\\'s; -- 100%' AS b) SELECT * FROM a" + ending
    assert read(typed, query=query).to_pylist() == [{";": 3, "b": "it's; -- 100%"}]


def test_a_query_can_not_write(shop):
    shop.run(
        "CREATE TABLE t ENGINE = MyISAM SELECT 1 AS n",
        "CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM t; RETURN 1; END",
    )
    file = shop.server.folder / "out.txt"
    as_admin(shop, "GRANT FILE ON *.* TO flintbook")
    try:
        for query in (
            "DELETE FROM t RETURNING n",
            "DROP TABLE t",
            "SELECT 1; DELETE FROM t",
            f"SELECT 1 INTO OUTFILE '{file}'",
            f"SELECT 1 /*! INTO OUTFILE '{file}' */",
            f"LOAD DATA LOCAL INFILE '{file}' INTO TABLE t",
            "-- nothing",
        ):
            assert refusal(read, shop, query=query).startswith(("A sync's query must be", "A sync only reads")), query
        assert "SQL syntax" in refusal(read, shop, query="SELECT 1) AS a, (SELECT 2")
    finally:
        as_admin(shop, "REVOKE FILE ON *.* FROM flintbook")
    assert refusal(read, shop, query="SELECT wipe()").startswith("A sync only reads")
    assert shop.run("SELECT * FROM t") == [(1,)] and not file.exists()


def test_all_reads_see_one_state(shop):
    shop.run("CREATE TABLE t SELECT 1 AS n")
    with opened(shop, "t") as table, opened(shop, query="SELECT n, NOW(6) FROM t") as query:
        first = rows_in(query)
        shop.run("INSERT INTO t VALUES (2)")
        assert rows_in(table).to_pydict() == {"n": [1]} and rows_in(query) == first


@pytest.mark.parametrize("engine", ["MyISAM", "Aria", "MEMORY"])
def test_a_table_with_no_snapshots_is_locked_or_watched(shop, engine):
    shop.run(f"CREATE TABLE t ENGINE = {engine} SELECT 1 AS n", "CREATE VIEW v AS SELECT * FROM t")
    with opened(shop, "t") as relation:
        with pytest.raises(pymysql.OperationalError, match="Lock wait"):
            shop.run("SET lock_wait_timeout = 0", "INSERT INTO t VALUES (2)")
        assert len(rows_in(relation)) == len(rows_in(relation)) == 1
    for selection in ({"table": "v"}, {"query": "SELECT * FROM v"}):
        with opened(shop, **selection) as relation:
            assert rows_in(relation) == rows_in(relation)
            shop.run("UPDATE t SET n = n + 1")
            assert f"{shop.name}.t changed while it was read" in refusal(rows_in, relation)


def test_a_user_who_may_only_select(shop):
    shop.run("CREATE TABLE t ENGINE = MyISAM SELECT 1 AS n", "CREATE TABLE other SELECT 1 AS n")
    as_admin(shop, f"CREATE USER {shop.name} IDENTIFIED BY 'pä€'", f"GRANT SELECT ON t TO {shop.name}")
    shop.url, shop.secret = shop.url.replace("flintbook@", f"{shop.name}@"), "pä€"
    assert read(shop, "t").to_pydict() == {"n": [1]}
    assert "lacks a right" in refusal(read, shop, query="SELECT * FROM other")


def test_batches_are_bounded_when_rows_turn_wide(shop):
    query = "SELECT seq, REPEAT('x', IF(seq > 5000, 500000, 1)) AS filler FROM seq_1_to_5030"
    with opened(shop, query=query) as relation:
        batches = list(relation.batches())
        assert sum(map(len, batches)) == 5030 and max(batch.nbytes for batch in batches) < BATCH_BYTES + 600_000
        assert sum(map(len, relation.batches(limit=7))) == 7
    # This row takes more than one packet.
    wide = read(shop, query="SELECT REPEAT('x', 1 << 24) AS a, REPEAT('y', 300) AS b")
    assert wide.to_pylist() == [{"a": "x" * 2**24, "b": "y" * 300}]


def test_a_result_is_never_cut_short_in_silence(shop):
    with opened(shop, query="SELECT seq FROM seq_1_to_100000000") as relation:
        next(batches := relation.batches())
        as_admin(shop, f"KILL {relation._connection.thread_id()}")
        assert "was lost midway" in refusal(list, batches)
    assert "only a part" in refusal(read, shop, query="SELECT REPEAT('x', 1 << 25) AS a")
    shop.run("CREATE TABLE t SELECT seq FROM seq_1_to_5")
    as_admin(shop, "SET GLOBAL sql_select_limit = 2")
    try:
        assert len(read(shop, "t")) == 5
    finally:
        as_admin(shop, "SET GLOBAL sql_select_limit = DEFAULT")


def test_a_dataset_gets_every_type(desk, typed):
    desk.built(dataset := desk.sync(desk.connect(typed), table="typed"))
    assert desk.head(dataset).columns == [{"name": name, "type": kind} for name, (kind, _) in TYPES.items()]
