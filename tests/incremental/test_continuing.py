"""Nodes on a real server take each row once, whether they append by themselves or by choice."""

import pytest

from tests.support.nocode import join, select, step_list
from tests.support.workbooks import Folder, Gate, Workbook, finished


class Shop:
    def __init__(self, server):
        self.server, self.folder = server, Folder(server)
        self.book = self.folder.workbook()
        self.book.import_dataset("orders", self.load(1, 2, append=False))

    def load(self, *ids, append=True, amount=10, **options):
        return self.folder.dataset("orders", {"id": ids, "amount": [amount] * len(ids)}, append=append, **options)

    def ids(self, node, book=None):
        return [int(row[0]) for row in (book or self.book).rows(node)]

    def run(self, node, book=None):
        return (book or self.book).run(node)[node]

    def build(self, node, **options):
        body = {"datasets": [self.folder.find(node)], **options}
        [*_, planned] = self.book.api.post("/builds/plan", body)
        jobs = [finished(self.book.api, job["id"]) for job in self.book.api.post("/builds", body)["jobs"]]
        return planned["reason"], jobs

    def roll_back(self, node, transaction):
        self.book.api.post(f"/datasets/{self.folder.find(node)}/rollback", {"transaction_id": transaction})

    def branch(self, name):
        self.book.post("/branches", {"name": name, "parent": "master"})
        return Workbook(self.book.api, self.book.id, name, self.book.path)

    def merge(self, branch):
        self.server.json("branch", self.book.path, "merge", branch.branch)


@pytest.fixture
def shop(server):
    return Shop(server)


def did(job):
    assert job["status"] == "succeeded", job["failure"]
    return job["incremental"] or job["why_in_full"]


def test_new_rows_carry_down_a_chain_and_end_in_the_content_of_a_full_rebuild(shop):
    def hashes():
        return [book.api.get(f"/datasets/{shop.folder.find(name)}")["head"]["content_hash"] for name in ("a", "b")]

    book = shop.book
    book.sql("a", "SELECT id, amount * 1.5 AS gross, date'2026-01-01' AS day FROM orders WHERE id != 4", saved=True)
    book.python("b", "def b(a):\n    return a.withColumn('h', __import__('pyspark').sql.functions.hash('id'))", True)
    book.sql("total", "SELECT count(*) FROM b", saved=True)
    assert {did(job) for job in book.run().values()} == {"It has not been built before."}
    for ids in ((3, 4), (4,), (5,)):
        shop.load(*ids)
        a, b, total = book.run().values()
        assert did(a) is True and did(b) is (True if ids != (4,) else did(b))
    assert did(total) == "It groups or sums the rows of an input that grew."
    assert shop.ids("b") == [1, 2, 3, 5] and book.rows("total") == [["4"]]
    grown = hashes()
    assert {did(job) for job in book.run().values()} == {"No input has new rows."}
    for job in book.post("/runs", {"scope": "all", "full": True})["jobs"]:
        assert did(finished(book.api, job)) == "A rebuild from all rows was asked for."
    assert hashes() == grown
    shop.load(9, append=False)
    assert did(shop.run("a")) == "The data of orders was replaced, and not appended to."
    assert shop.ids("a") == [9]


def test_a_node_that_appends_takes_each_row_once(shop):
    book = shop.book
    book.sql("log", "SELECT id, count(*) OVER () AS batch FROM orders WHERE 1 / amount > 0", saved=True)
    book.write("log", "append", new=["orders"])
    first = shop.run("log")
    shop.load(3)
    assert did(shop.run("log")) is True
    assert shop.run("log")["status"] == "skipped"
    assert book.rows("log") == [["1", "2"], ["2", "2"], ["3", "1"]]

    shop.roll_back("log", first["transaction"])
    shop.load(4)
    assert did(shop.run("log")) is True and shop.ids("log") == [1, 2, 3, 4]

    before = book.api.get(f"/datasets/{shop.folder.find('orders')}")["head"]["id"]
    shop.load(5, amount=0)
    assert shop.run("log")["status"] == "failed"
    shop.roll_back("orders", before)
    shop.load(6)
    assert did(shop.run("log")) is True and shop.ids("log") == [1, 2, 3, 4, 6]

    reason, [job] = shop.build("log", full=True)
    assert "rebuilt from all rows" in reason and did(job) == "A rebuild from all rows was asked for."
    assert [row[1] for row in book.rows("log")] == ["5"] * 5


def test_a_rollback_during_a_job_makes_it_start_again_from_there(shop):
    book = shop.book
    with Gate() as gate:
        book.python("log", f"def log(orders):\n    if orders.first().id == 4: {gate.wait}\n    return orders", True)
        book.write("log", "append", new=["orders"])
        first = shop.run("log")
        shop.load(3)
        shop.run("log")
        shop.load(4)
        [job] = book.start("log")
        gate.expect()
        shop.roll_back("log", first["transaction"])
    assert did(finished(book.api, job)) is True and shop.ids("log") == [1, 2, 3, 4]


def test_a_merge_by_key_corrects_rows_and_refuses_a_repeated_key(shop):
    book = shop.book
    book.sql("latest", "SELECT * FROM orders", saved=True)
    book.write("latest", "merge", "id", new=["orders"])
    shop.run("latest")
    shop.load(1, 3, amount=20)
    assert did(shop.run("latest")) is True
    assert sorted(book.rows("latest")) == [["1", "20"], ["2", "10"], ["3", "20"]]
    shop.load(77, 77)
    assert "77" in shop.run("latest")["failure"]["message"] and len(book.rows("latest")) == 3


def test_a_batch_may_add_a_column_but_not_change_one(shop):
    book = shop.book
    book.sql("history", "SELECT * FROM orders", saved=True)
    book.write("history", "append")
    shop.run("history")
    shop.folder.dataset("orders", {"id": [3], "note": ["late"], "amount": [5]})
    assert did(shop.run("history")) is True
    assert book.rows("history") == [["1", None, "10"], ["2", None, "10"], ["3", "late", "5"]]
    shop.folder.dataset("orders", {"id": ["x"], "note": ["late"], "amount": [5]})
    assert "Rebuild from all rows" in shop.run("history")["failure"]["message"]


@pytest.mark.parametrize(
    ("kind", "code"),
    [
        (
            "python",
            """
            def split(orders):
                before = Transforms.previous_output("good")
                seen = before.count() if before else 0
                return {"good": orders.where("amount > 0").selectExpr("id", f"{seen} AS seen"),
                        "rejects": orders.where("amount <= 0").toPandas()}
            """,
        ),
        (
            "r",
            """
            split <- function(orders) {
                good <- orders[orders$amount > 0, ]
                list(good = data.frame(id = good$id, seen = rep(NROW(previous.output("good")), nrow(good))),
                     rejects = orders[orders$amount <= 0, ])
            }
            """,
        ),
    ],
    ids=["python", "r"],
)
def test_several_outputs_come_from_one_job_and_commit_together(shop, kind, code):
    book = shop.book
    book.add(kind, "split", code)
    book.add_outputs("split", "good", "rejects")
    book.write("split", "append", new=["orders"])
    book.edit({"op": "add_node", "id": "steps", "kind": "nocode"})
    steps = step_list("good", join("rejects", "left", ("id", "id")), select("id")).model_dump(mode="json")
    preview = finished(book.api, book.post("/steps/preview", {"id": "steps", "step_list": steps})["id"])
    assert preview["status"] == "succeeded", preview
    assert sorted(book.api.post(f"/jobs/{preview['id']}/table/page", {"limit": 9})["rows"]) == [["1"], ["2"]]
    book.sql("counted", "SELECT count(*) FROM rejects", saved=True)
    assert list(book.succeed("counted")) == ["split", "counted"]
    shop.folder.dataset("orders", {"id": [3, 4], "amount": [5, -1]}, append=True)
    assert did(book.run("good")["split"]) is True
    assert book.rows("good") == [["1", "0"], ["2", "0"], ["3", "2"]] and shop.ids("rejects") == [4]

    rule = {"kind": "row_count", "maximum": 1}
    checks = {"datasets": [shop.folder.find("rejects")], "definitions": [{"rule": rule, "blocking": True}]}
    book.api.post("/health/checks", checks)
    shop.folder.dataset("orders", {"id": [5, 6], "amount": [5, -1]}, append=True)
    assert book.run("split")["split"]["status"] == "failed"
    assert (shop.ids("good"), shop.ids("rejects")) == ([1, 2, 3], [4])
    assert all(book.state(name)["stale"] for name in ("split", "good", "rejects"))


def test_several_outputs_append_by_themselves_and_have_their_own_lineage(shop):
    book = shop.book
    book.python(
        "split", "def split(orders):\n    return {'a': orders.select('id'), 'b': orders.selectExpr('amount id')}"
    )
    book.add_outputs("split", "a", "b")
    shop.run("split")
    shop.load(3)
    _, [job] = shop.build("b")
    assert did(job) is True and len(job["outputs"]) == 2 and shop.ids("a") == [1, 2, 3]
    for name, source in (("a", "id"), ("b", "amount")):
        trace = book.api.get("/lineage/columns", dataset=shop.folder.find(name), column="id")
        assert trace["upstream"][-1]["column"] == source


def test_a_branch_goes_on_from_its_parent_and_a_merge_adopts_no_other_history(shop):
    book = shop.book
    book.sql("history", "SELECT * FROM orders", saved=True)
    book.write("history", "append")
    shop.run("history")
    dev = shop.branch("dev")
    shop.load(3, append=False)
    shop.run("history")
    shop.load(4, append=False)
    assert did(shop.run("history", dev)) is True and shop.ids("history", dev) == [1, 2, 4]
    dev.sql("other", "SELECT 1")
    shop.merge(dev)
    assert shop.ids("history") in ([1, 2, 3], [1, 2, 3, 4])
    shop.run("history")
    assert shop.ids("history") == [1, 2, 3, 4]


def test_a_parent_that_computes_all_rows_again_still_counts_as_grown_if_it_only_added_some(shop):
    book = shop.book
    book.sql("ranked", "SELECT id, rank() OVER (ORDER BY id) AS place FROM orders", saved=True)
    book.sql("log", "SELECT id, count(*) OVER () AS batch FROM ranked", saved=True)
    book.sql("report", "SELECT * FROM log", saved=True)
    book.write("log", "append", new=["ranked"])
    book.succeed()
    shop.load(3)
    _, jobs = shop.build("report", full=True)
    assert [job["incremental"] for job in jobs] == [False, True, False]
    assert book.rows("log") == [["1", "2"], ["2", "2"], ["3", "1"]]
    shop.load(0)
    assert did(book.run()["log"]) == "The data of ranked was replaced, and not appended to."
