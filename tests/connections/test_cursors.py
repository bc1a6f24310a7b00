"""A sync with a cursor misses no row and doubles none, however rows share its values or commit late."""

import random
import re
from contextlib import ExitStack, closing, contextmanager
from types import SimpleNamespace

import certifi
import pytest
from pydantic import validate_call

from catalog import history
from connections import sealing
from connections.models import Bookmark
from connections.syncing import by_cursor, new_rows, positions
from runtime.connectors.database_calls import DatabaseCalls
from runtime.connectors.protocol import Login
from tests.support.sources import Source

READ_AGAIN = "read again"


@pytest.fixture
def without_a_process(monkeypatch):
    """The connector's own calls and drivers run here, since hundreds of processes would take minutes."""

    @contextmanager
    def connecting(connection, work, **rights):
        login = Login(connection.address, sealing.unseal(connection), certifi.where())
        with ExitStack() as closing:
            calls = DatabaseCalls(login, SimpleNamespace(log=work.log, progress=max), closing)

            def call(name, answer=None, **arguments):
                return validate_call(getattr(calls, name))(**arguments)

            yield SimpleNamespace(call=call, run=call)

    monkeypatch.setattr(by_cursor, "connecting", connecting)


def rows(table):
    return sorted(zip(*table.to_pydict().values(), strict=True), key=repr)


def rows_read(job):
    return int(re.search(r"Read ([\d,]+) rows? from", job.log)[1].replace(",", ""))


@pytest.mark.parametrize("kind", ["postgresql", "mysql"])
def test_a_row_that_commits_late_is_found(desk, kind):
    shop = Source(kind)
    shop.run("CREATE TABLE orders (id int PRIMARY KEY, n int)", "INSERT INTO orders VALUES (1, 0)")
    orders = desk.sync(desk.connect(shop), table="orders", cursor="ID")
    with closing(shop.connect()) as slow:
        for statement in ("BEGIN", "INSERT INTO orders VALUES (2, 0)"):
            slow.cursor().execute(statement)
        shop.run("INSERT INTO orders VALUES (3, 0)")
        assert desk.built(orders)["id"].to_pylist() == [1, 3]
        slow.cursor().execute("COMMIT")
    job = desk.build(orders)
    assert (job.said, job.incremental, desk.head(orders).kind) == ("It added 1 row.", True, "append")
    assert desk.table(orders)["id"].to_pylist() == [1, 3, 2]


# Each maps a cursor's type to its value at a tick of the clock.
CURSORS = {
    "bigint": lambda tick: tick - 20,
    "decimal(12,2)": lambda tick: f"{tick - 20}.25",
    "double precision": lambda tick: f"{tick}.125",
    "date": lambda tick: f"'{1960 + tick}-02-03'",
    "timestamp(6)": lambda tick: f"'{1971 + tick // 10}-02-03 04:05:06.00000{tick % 10}'",
    "varchar(20)": lambda tick: f"'é''{tick:03}'",
}


@pytest.mark.parametrize("mode", ["by key", "with a primary key", "with no key"])
def test_any_history_of_changes_arrives_once(desk, source, mode, without_a_process, monkeypatch):
    monkeypatch.setattr(positions, "MAX_SPANS", 5)
    monkeypatch.setattr(positions, "KEPT_APART", 1)
    connection, chance = desk.connect(source), random.Random(f"{source.kind} {mode}")
    # Each database meets every type of cursor, in one mode or another.
    first = ["by key", "with a primary key", "with no key"].index(mode) * 2
    for number, (kind, value) in enumerate(list(CURSORS.items())[first : first + 2]):
        table, now, expected = f"orders{number}", 10, {}
        source.run(f"CREATE TABLE {table} (id int {'PRIMARY KEY' * ('primary' in mode)}, at_ {kind} NULL, n int)")
        orders = desk.sync(connection, table=table, cursor="at_", key=["id"] * (mode == "by key"))
        ticks, ids = {}, iter(range(1000))
        for _ in range(9):
            statements, is_in_order = [], chance.random() < 0.4
            for _ in range(chance.choice([0, 1, 3, 8])):
                now += chance.choice([0, 0, 1, 2])
                action = chance.choice(["insert", "insert", "change"] + ["late", "null", "delete"] * (not is_in_order))
                tick = chance.randint(0, now) if action == "late" else None if action == "null" else now
                at, old = "NULL" if tick is None else value(tick), chance.choice([*ticks] or [None])
                if action == "delete" and old is not None and mode != "with no key":
                    statements.append(f"DELETE FROM {table} WHERE id = {old}")
                    del ticks[old]
                elif action == "change" and old is not None and mode == "by key":
                    statements.append(f"UPDATE {table} SET at_ = {at}, n = n + 1 WHERE id = {old}")
                    ticks[old] = tick
                else:
                    ticks[new := next(ids)] = tick
                    statements.append(f"INSERT INTO {table} VALUES ({new}, {at}, 0)")
            source.run("SELECT 1", *statements)
            before, version = dict(expected), desk.head(orders)
            # A row that was deleted in the source stays.
            expected |= dict(source.run(f"SELECT id, n FROM {table}"))
            job = desk.build(orders)
            assert job.status == "succeeded", job
            assert rows(desk.table(orders).select(["id", "n"])) == sorted(expected.items(), key=repr)
            assert (desk.head(orders) == version) == (version is not None and before == expected)
            assert not (is_in_order and READ_AGAIN in job.log and None not in ticks.values()), statements


@pytest.fixture
def shop(tmp_path, without_a_process):
    return Source("postgresql")


def test_it_reads_little_more_than_what_is_new(desk, shop):
    shop.run("CREATE TABLE orders AS SELECT md5(n::text)::uuid AS id, 2 * n AS at FROM generate_series(1, 6400) n")
    orders = desk.sync(desk.connect(shop), table="orders", cursor="at", key=["id"])
    desk.built(orders)
    shop.run("UPDATE orders SET at = 20000 + at WHERE at % 128 = 2")
    job = desk.build(orders)
    assert (job.said, rows_read(job)) == ("It added 0 rows, and changed 100.", 101)
    # The count stays the same, and so does the sum of the cursors.
    shop.run("UPDATE orders SET id = gen_random_uuid() WHERE at = 4000")
    job = desk.build(orders)
    assert job.said == "It added 1 row." and rows_read(job) < 250


def test_a_late_row_that_repeats_a_key_is_an_error(desk, shop):
    shop.run("CREATE TABLE orders AS SELECT n AS id, n AS at FROM generate_series(1, 100) n")
    orders = desk.sync(desk.connect(shop), table="orders", cursor="at", key=["id"])
    desk.built(orders)
    shop.run("INSERT INTO orders VALUES (90, 10)")
    assert desk.failure(orders).startswith("The key (id) is repeated in 2 of the new rows")


@pytest.mark.parametrize("key", [[], ["id"]])
def test_rows_that_share_the_highest_value_are_compared_only_if_they_differ(desk, shop, key, monkeypatch):
    shop.run("CREATE TABLE orders AS SELECT n AS id, 5 AS at FROM generate_series(1, 3) n")
    orders = desk.sync(desk.connect(shop), table="orders", cursor="at", key=key)
    for count in (3, 4):
        assert len(desk.built(orders)) == count
        with monkeypatch.context() as patch:
            patch.delattr(new_rows, "stored_like")
            assert desk.build(orders).said == "The source has no new rows."
        shop.run("INSERT INTO orders VALUES (4, 5)")


def test_the_cursor_goes_back_with_the_data(desk, shop):
    shop.run("CREATE TABLE orders AS SELECT 1 AS id")
    orders = desk.sync(desk.connect(shop), table="orders", cursor="id")
    desk.built(orders)
    first = desk.head(orders)
    shop.run("INSERT INTO orders VALUES (2), (2), (3)")
    desk.built(orders)
    history.roll_back(desk.admin, orders, "master", first.pk)
    assert rows(desk.built(orders)) == [(1,), (2,), (2,), (3,)]
    Bookmark.objects.all().delete()
    shop.run("DELETE FROM orders WHERE id = 1", "INSERT INTO orders VALUES (2)")
    assert rows(desk.built(orders)) == [(1,), (2,), (2,), (2,), (3,)]
    assert rows(desk.built(orders, full=True)) == [(2,), (2,), (2,), (3,)]


@pytest.mark.parametrize(("key", "filled"), [([], None), (["id"], "old")])
def test_a_new_column_is_accepted_and_a_lost_one_is_not(desk, shop, key, filled):
    shop.run("CREATE TABLE orders AS SELECT 1 AS id, 1 AS at")
    orders = desk.sync(desk.connect(shop), table="orders", cursor="at", key=key)
    desk.built(orders)
    shop.run("ALTER TABLE orders ADD note text DEFAULT 'old'", "INSERT INTO orders VALUES (2, 1, 'new')")
    assert desk.build(orders).said.endswith("New column: note.")
    shop.run("INSERT INTO orders VALUES (3, 1, 'new')")
    assert rows(desk.built(orders)) == [(1, 1, filled), (2, 1, "new"), (3, 1, "new")]
    shop.run("ALTER TABLE orders DROP note")
    assert re.search("has the column note, but .* --full", desk.failure(orders))


def test_what_can_not_be_told_apart_is_an_error(desk, shop):
    shop.run("CREATE TABLE orders AS SELECT 1 AS id, 5 AS at, 0 AS n, true AS paid")
    connection = desk.connect(shop)
    unkeyed, keyed = (desk.sync(connection, table="orders", cursor="at", key=key) for key in ([], ["id"]))
    for orders in (unkeyed, keyed):
        desk.built(orders)
    shop.run("UPDATE orders SET n = 1")
    assert desk.build(unkeyed).said == "The source has no new rows."
    shop.run("INSERT INTO orders VALUES (1, 5, 2)")
    assert desk.failure(unkeyed).startswith("Rows whose at is 5 were changed or deleted in the source")
    assert desk.failure(keyed).startswith("The key (id) is repeated in 2 of the new rows")
    assert "The cursor paid has the type boolean." in desk.failure(desk.sync(connection, table="orders", cursor="paid"))
    missing = desk.sync(connection, table="orders", cursor="when")
    assert desk.failure(missing) == "There is no column when. The columns are id, at, n, paid."
