"""A sync without a cursor asks the source in every build, and makes a version only of what has changed."""

import pytest

from builds.planning import batch
from builds.planning.pipeline import Pipeline
from catalog import growth
from catalog.models import MASTER, Transaction
from connections import defining
from tests.support.sources import Source

ORDERS = ["CREATE TABLE orders (id int, note text)", "INSERT INTO orders VALUES (1, 'a'), (2, 'b')"]


@pytest.fixture
def shop(tmp_path):
    (source := Source("postgresql")).run(*ORDERS)
    return source


def test_only_a_change_makes_a_version(desk, shop):
    orders = desk.sync(desk.connect(shop), table="orders")
    assert desk.built(orders).to_pydict() == {"id": [1, 2], "note": ["a", "b"]}
    first = desk.head(orders)
    [entry] = batch.preview(desk.admin, batch.BuildRequest(datasets=[orders]))
    assert (entry.status, entry.reason) == ("planned", batch.READS_OUTSIDE)
    assert Pipeline(MASTER, []).causes == {}

    # This moves the first row to the end of the table.
    shop.run("UPDATE orders SET note = 'a' WHERE id = 1")
    job = desk.build(orders)
    assert (job.status, job.said) == ("succeeded", "Nothing has changed in the source.")
    assert list(Transaction.objects.filter(dataset=orders)) == [first]

    # Each column keeps its values, and only the rows differ.
    shop.run("UPDATE orders SET id = 3 - id")
    assert sorted(zip(*desk.built(orders).to_pydict().values(), strict=True)) == [(1, "b"), (2, "a")]

    before = desk.head(orders)
    shop.run("INSERT INTO orders VALUES (3, 'c')")
    desk.built(orders)
    assert growth.position(desk.head(orders), before.content_hash) == 2

    shop.run("ALTER TABLE orders ADD paid boolean, DROP note, ALTER id TYPE bigint")
    said = "It read 3 rows. New column: paid. Lost column: note. Changed type: id (int to bigint)."
    assert desk.build(orders).said == desk.head(orders).note == said


def test_a_sync_takes_over_from_uploads_and_hands_back(desk, shop):
    orders = desk.dataset({"id": [9], "note": ["uploaded"]})
    desk.sync(desk.connect(shop), orders, table="orders", cursor="id")
    assert desk.built(orders)["id"].to_pylist() == [1, 2]
    defining.stop_syncing(desk.admin, orders)
    assert Pipeline(MASTER, []).specs == {}
    assert desk.table(desk.dataset({"id": [7]}, orders))["id"].to_pylist() == [7]


def test_a_failure_keeps_the_rows_and_a_branch_keeps_to_itself(desk, shop):
    orders = desk.sync(desk.connect(shop), table="orders")
    desk.built(orders)
    shop.run("DELETE FROM orders")
    assert len(desk.built(orders, branch="trial", fallbacks=[MASTER])) == 0
    shop.run("DROP TABLE orders")
    assert "orders" in desk.failure(orders)
    assert len(desk.table(orders)) == 2
