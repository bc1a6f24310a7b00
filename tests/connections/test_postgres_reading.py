"""A read from PostgreSQL finds its table, sees one state of it, and changes nothing."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from runtime.connectors.postgres import catalogue, reading, snapshot
from runtime.connectors.protocol import Listed
from tests.support.postgres_reads import Shop, login
from tests.support.relations import refusal, rows_in
from tests.support.server import eventually

SETUP = """
CREATE TABLE orders (region text, gone int, id int, amount numeric(5, 2), PRIMARY KEY (id, region));
ALTER TABLE orders DROP gone;
INSERT INTO orders VALUES ('north', 1, 1.5), ('south', 2, 2.5);
ANALYZE orders;
CREATE SEQUENCE tickets;
CREATE FUNCTION clear() RETURNS int LANGUAGE sql AS 'DELETE FROM orders; SELECT 1';
CREATE VIEW northern AS SELECT id FROM orders WHERE region = 'north';
CREATE MATERIALIZED VIEW totals AS SELECT count(*) FROM orders;
CREATE TABLE days (day int) PARTITION BY RANGE (day);
CREATE TABLE early PARTITION OF days FOR VALUES FROM (0) TO (10);
CREATE TABLE late PARTITION OF days DEFAULT;
INSERT INTO days VALUES (1), (11);
CREATE SCHEMA "Old.shop";
CREATE TABLE "Old.shop"."100% ""sure" AS SELECT 1 AS "a ""%s {0}.b";
CREATE TABLE "Old.shop".archive AS SELECT 3;
CREATE TABLE "Twin" AS SELECT 1;
CREATE TABLE "TWIN" AS SELECT 2;
"""


@pytest.fixture(scope="module")
def shop():
    (shop := Shop()).run(SETUP)
    return shop


def test_a_table_has_its_key_and_an_estimate(shop):
    with shop.opened("orders") as relation:
        assert relation.source_types == ["text", "integer", "numeric(5,2)"]
        assert (relation.primary_key, relation.estimated_rows) == (["id", "region"], 2)
        assert [sum(map(len, relation.batches(limit=limit))) for limit in (0, 1, None)] == [0, 1, 2]


def test_all_that_is_listed_can_be_read(shop, monkeypatch):
    listed = reading.tables(shop.login, "").entries
    assert {entry.name: (entry.kind, shop.values(entry.name)) for entry in listed} == {
        "orders": ("table", ["north", "south"]),
        "northern": ("view", [1]),
        "totals": ("materialized view", [2]),
        "days": ("table", [1, 11]),
        "Twin": ("table", [1]),
        "TWIN": ("table", [2]),
        '"Old.shop"."100% ""sure"': ("table", [1]),
        '"Old.shop".archive': ("table", [3]),
    }
    assert reading.tables(shop.login, "ORD").entries == [Listed("orders", "table", 2)]
    assert len(reading.tables(shop.login, "%").entries) == 1
    monkeypatch.setattr(catalogue, "MAX_LISTED", 3)
    assert (some := reading.tables(shop.login, "")).has_more
    assert some.entries == listed[:3]


def test_a_name_is_found_whatever_its_letter_case(shop):
    assert shop.values("PUBLIC.Early") == [1]
    assert refusal(shop.read, "twin") == "twin could be TWIN or Twin."
    assert refusal(shop.read, "archive") == 'There is no table archive. Did you mean "Old.shop".archive?'
    assert refusal(shop.read, "nowhere.nothing") == "There is no table nowhere.nothing."
    assert refusal(shop.read, query="TABLE nope") == 'A table is missing: relation "nope" does not exist.'


def test_a_key_that_heirs_may_repeat_is_no_key():
    shop = Shop()
    shop.run("CREATE TABLE events (id int PRIMARY KEY); CREATE TABLE old_events () INHERITS (events)")
    shop.run("CREATE TABLE visits (id int PRIMARY KEY) PARTITION BY LIST (id)")
    shop.run("CREATE TABLE all_visits PARTITION OF visits DEFAULT")
    for table, key in (("events", []), ("visits", ["id"])):
        with shop.opened(table) as relation:
            assert relation.primary_key == key


def test_a_foreign_table_is_read():
    shop = Shop()
    with psycopg.connect(shop.server.url(shop.name, "admin")) as admin:
        admin.execute("CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw")
        admin.execute("CREATE FOREIGN TABLE release (major int) SERVER files OPTIONS (filename 'PG_VERSION')")
        admin.execute("GRANT SELECT ON release TO flintbook")
        major = admin.info.server_version // 10_000
    assert reading.tables(shop.login, "").entries == [Listed("release", "foreign table")]
    assert shop.values("release") == [major]


def test_a_role_gets_the_rows_and_columns_that_it_may_read(shop):
    role = f"{shop.name}_clerk"
    shop.as_admin(f"CREATE ROLE {role} LOGIN PASSWORD 'it''s a \\ secret'")
    shop.run(
        f"GRANT SELECT (id, amount) ON orders TO {role}",
        "ALTER TABLE orders ENABLE ROW LEVEL SECURITY",
        "CREATE POLICY own ON orders USING (id = 2)",
    )
    clerk = login(shop.url.replace("flintbook@", f"{role}@"), "it's a \\ secret")
    assert [entry.name for entry in reading.tables(clerk, "").entries] == ["orders"]
    with shop.opened("orders", by=clerk) as relation:
        assert (rows_in(relation).to_pydict(), relation.primary_key) == ({"id": [2], "amount": [2.5]}, [])
    lacks = f"{role} lacks a right in the database: permission denied for"
    assert refusal(shop.read, "days", by=clerk) == f"{lacks} table days."
    assert refusal(shop.read, query="SELECT region FROM orders", by=clerk) == f"{lacks} table orders."
    assert refusal(shop.read, '"Old.shop".archive', by=clerk) == f"{lacks} schema Old.shop."


@pytest.mark.parametrize(
    "query",
    [
        "SELECT ';%s' ;\n",
        "SELECT ';%s' -- the end; or not",
        "SELECT -- é; ü\n $$;%s$$; -- done; really\n /* a; /* b; */ c */ ;",
        ";WITH one AS (VALUES (';%s')) TABLE one",
    ],
)
def test_a_query_may_end_in_a_semicolon_or_a_comment(shop, query):
    assert shop.values(query=query) == [";%s"]


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("SELECT 1; COMMIT; DELETE FROM orders", "multiple commands"),
        ("SELECT 1) AS a; COMMIT; DELETE FROM orders; SELECT * FROM (SELECT 1", "syntax error"),
        ("SELECT 1) AS a, (SELECT 2", "syntax error"),
        ("DELETE FROM orders RETURNING id; -- all", "must be one SELECT"),
        ("WITH gone AS (DELETE FROM orders RETURNING id) TABLE gone", "must be one SELECT"),
        ("SELECT * INTO copied FROM orders", "must be one SELECT"),
        ("-- nothing", "must be one SELECT"),
        ("SELECT 1\0", "null character"),
        ("SELECT nextval('tickets')", "read-only transaction"),
        ("SELECT clear()", "read-only transaction"),
        ("SELECT set_config('transaction_read_only', 'off', true), clear()", "must be set before any query"),
        ("SELECT 1 / (id - 2) FROM orders", "PostgreSQL reported an error: division by zero."),
    ],
)
def test_a_query_changes_nothing(shop, query, said):
    assert said in refusal(shop.read, query=query)
    assert shop.run("SELECT count(*), (SELECT is_called FROM tickets) FROM orders") == [(2, False)]


def test_columns_of_one_name_or_none_are_left_for_the_caller_to_refuse(shop):
    for query, names in (("SELECT 1 AS a, 2 AS a", ["a", "a"]), ("SELECT", [])):
        with shop.opened(query=query) as relation:
            assert relation.schema.names == names


def wait_for_a_lock(shop):
    eventually(
        lambda: shop.run(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'"
        )
    )


@pytest.fixture
def stock(shop):
    shop.run(
        "CREATE TABLE stock (n int) PARTITION BY LIST (n)",
        "CREATE TABLE shelf PARTITION OF stock DEFAULT",
        "INSERT INTO stock VALUES (1)",
    )
    yield shop
    shop.run("DROP TABLE stock")


def test_all_reads_see_one_state(stock):
    with ThreadPoolExecutor() as aside, stock.opened("stock") as relation:
        stock.run("INSERT INTO stock VALUES (2)")
        aside.submit(stock.run, "TRUNCATE shelf")
        wait_for_a_lock(stock)
        assert rows_in(relation).to_pydict() == {"n": [1]}
        assert relation.numbers(f"SELECT count(*) FROM {relation.from_clause}") == [(1,)]
    assert stock.values("stock") == []


@pytest.mark.parametrize("selection", [{"table": "stock"}, {"query": "SELECT n FROM stock"}])
def test_a_read_that_starts_amid_a_reload_gets_the_new_rows(stock, selection):
    with ThreadPoolExecutor() as aside, stock.connect() as loader:
        with loader.transaction():
            loader.execute("TRUNCATE shelf; INSERT INTO shelf VALUES (5)")
            values = aside.submit(stock.values, **selection)
            wait_for_a_lock(stock)
        assert values.result() == [5]


def test_a_change_that_gets_in_line_as_the_read_starts_goes_first(stock, monkeypatch):
    begin, changes = snapshot.Snapshot.begin, ["ALTER TABLE stock ADD more numeric(2, 1) DEFAULT random() * 0 + 1.5"]

    def begin_behind_a_change(self, locking):
        if changes:
            aside.submit(stock.run, changes.pop())
            wait_for_a_lock(stock)
        return begin(self, locking)

    monkeypatch.setattr(snapshot.Snapshot, "begin", begin_behind_a_change)
    monkeypatch.setattr(snapshot, "LOCK_PATIENCE", "50ms")
    with ThreadPoolExecutor() as aside:
        assert stock.read("stock").to_pydict() == {"n": [1], "more": [1.5]}
