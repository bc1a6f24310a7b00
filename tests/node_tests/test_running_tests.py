import json
import sys

import pytest

from tests.support import exports
from tests.support.git import GitFolder
from tests.support.node_tests import case, run_tests, set_tests, verdicts
from tests.support.workbooks import Folder, Workbook, finished

ORDERS = [{"id": 1, "amount": -5}, {"id": 2, "amount": 7}]
KEPT = [{"id": 2, "amount": 7}]


@pytest.fixture
def folder(server):
    return Folder(server)


@pytest.fixture
def book(folder):
    book = folder.workbook()
    book.import_dataset("orders", folder.dataset("orders", {"id": [90, 91], "amount": [1, 2], "note": ["a", "b"]}))
    return book


def errors(found):
    return {name: test["error"] for name, test in found.items()}


def test_verdicts_hold_until_the_code_the_types_or_the_test_change(server, folder, book):
    book.sql("paid", "SELECT * FROM orders WHERE amount > 0", saved=True)
    job = book.succeed("paid")["paid"]
    good = case("good", [{"id": 2, "amount": 7, "note": None}], orders=ORDERS)
    others = [
        case("wrong", [{"id": 3}], orders=ORDERS),
        case("unknown", [], orders=[{"price": 1}]),
        case("misfit", [], orders=[{"id": "x"}]),
        case("no input", []),
    ]
    set_tests(book, "paid", good, *others)
    done = server.cli("test", book.path, "paid", "--json", exit_code=1)
    found = {test["name"]: test for test in json.loads(done.stdout)["tests"]}
    assert errors(found) == {
        "good": None,
        "wrong": "1 row is missing and 1 row is unexpected.",
        "unknown": "The test names the column “price”, but the input orders has only id, amount, note.",
        "misfit": "Row 1 of the test does not fit the input orders: id is of type bigint, and 'x' is not.",
        "no input": "The test gives no rows for the input orders. Give it some, or an empty table.",
    }
    assert found["wrong"]["differences"][0]["unexpected"]["samples"] == [{"row": {"id": "2"}, "copies": 1}]
    assert list(verdicts(book).values()) == ["passed", "failed", "error", "error", "error"]
    state = book.state("paid")
    assert (state["job"]["id"], state["dataset"]["transaction"], state["stale"]) == (job["id"], job["transaction"], [])

    set_tests(book, "paid", good | {"name": "fine"})
    folder.dataset("orders", {"id": [5], "amount": [6], "note": ["other rows"]})
    assert verdicts(book) == {"fine": "passed"}
    set_tests(book, "paid", good | {"inputs": others[1]["inputs"]})
    assert verdicts(book) == {"good": "outdated"}
    set_tests(book, "paid", good)
    book.set_code("paid", "SELECT * FROM orders")
    assert verdicts(book) == {"good": "outdated"}
    book.set_code("paid", "SELECT * FROM orders WHERE amount > 0")
    assert verdicts(book) == {"good": "passed"}
    folder.dataset("orders", {"id": [5], "amount": [6.5], "note": ["another type"]})
    assert verdicts(book) == {"good": "outdated"}

    folder.share("reader", "viewer", book.id)
    reader = book.seen_by(server.api("reader"))
    reader.api.get(f"/jobs/{found['wrong']['job']}/findings", status=403)


def test_every_type_can_be_written_and_a_parents_rows_are_not_computed(book):
    typed = {
        "CAST(NULL AS DECIMAL(30, 10))": "12345678901234567890.0123456789",
        "current_timestamp()": "2024-01-02 03:04:05.000006",
        "localtimestamp()": "2024-01-02 03:04:05",
        "current_date()": "2024-02-29",
        "X'00'": "0x00ff",
        "CAST(1 AS FLOAT)": "NaN",
        "''": "",
        "true": "false",
        "INTERVAL 1 DAY": "1 02:30:00",
        "array(named_struct('a', 1, 'b', map('k', 1.5D)))": '[{"a": null, "b": {"k": 0.1}}, null]',
        "parse_json('1')": '{"a":[1,"b"]}',
    }
    listed = ", ".join(f"{sql} AS c{at}" for at, sql in enumerate(typed))
    more = "'a' COLLATE UTF8_LCASE AS word, INTERVAL '1' MONTH AS span"
    book.sql("wide", f"SELECT {listed}, {more} FROM orders WHERE raise_error('computed') IS NULL", saved=True)
    book.sql("same", "SELECT * EXCEPT (span), CAST(span AS INT) AS span FROM wide")
    row = {f"c{at}": text for at, text in enumerate(typed.values())} | {"span": 14}
    set_tests(book, "same", case("types", [row | {"word": "abc"}, {}], wide=[row | {"word": "ABC"}, {}]))
    assert errors(run_tests(book)) == {"types": None}


def test_python_with_outputs_and_new_rows_and_r_below_it(book):
    book.python(
        "split",
        """
        import builtins

        def split(orders):
            assert Transforms.previous_output("good") is None and not hasattr(builtins, "seen")
            builtins.seen = True
            1 / (orders.count() - 1)
            return {"good": orders.where("amount > 0"), "rejects": orders.where("amount <= 0")}
        """,
    )
    book.add_outputs("split", "good", "rejects")
    book.write("split", "append", new=["orders"])
    book.add("r", "doubled", "doubled <- function(good) data.frame(twice = good$amount * 2)")
    set_tests(
        book,
        "split",
        case("both", {"good": KEPT, "rejects": [{"id": 1}]}, orders=ORDERS),
        case("one output", {"rejects": []}, orders=ORDERS),
        case("raises", {"good": []}, orders=KEPT),
    )
    set_tests(book, "doubled", case("in r", [{"twice": 14}], good=KEPT))
    assert errors(run_tests(book)) == {
        "both": None,
        "one output": "1 row is unexpected in rejects.",
        "raises": "ZeroDivisionError: division by zero\n  in split, line 6: 1 / (orders.count() - 1)",
        "in r": None,
    }
    assert book.state("good")["dataset"]["transaction"] is None


def test_a_transform_input_has_the_tests_files_and_tests_share_no_cache_with_runs(book):
    book.python("local", "def local(orders):\n    print('computed')\n    return orders.toPandas()")
    code = """
        def counted(orders, local):
            import pandas as pd
            with orders.filesystem().open("part-00000.parquet", "rb") as file:
                return pd.read_parquet(file).assign(locals=len(local))
        """
    book.python("counted", code)
    types = {"orders": "transform", "local": "object"}
    book.edit(*({"op": "set_input_type", "id": "counted", "alias": alias, "type": t} for alias, t in types.items()))
    set_tests(book, "counted", case("files", [{"id": 2, "locals": 0}], orders=KEPT, local=[]))
    runs = [run_tests(book)["files"] for _ in range(2)]
    assert [run["error"] for run in runs] == [None, None]
    jobs = [*(run["job"] for run in runs), book.succeed("counted")["counted"]["id"]]
    assert ["computed\n" in book.api.get(f"/jobs/{job}/log")["text"] for job in jobs] == [True, False, True]
    assert len(book.rows("counted")) == 2


def test_a_failing_test_stops_a_merge_and_the_command_runs_the_tests(server, book):
    book.sql("priced", "SELECT id, amount FROM orders", saved=True)
    book.sql("paid", "SELECT * FROM priced WHERE amount > 0")
    book.succeed("priced")
    set_tests(book, "paid", case("drops refunds", KEPT, priced=ORDERS))
    book.post("/branches", {"name": "dev"})
    book.api.call("PUT", f"{book.url}/protection", {"protected": True}, branch="master")
    assert errors(run_tests(book)) == {"drops refunds": None}
    dev = Workbook(book.api, book.id, "dev")
    dev.set_code("paid", "SELECT * FROM priced")
    done = server.cli("branch", book.path, "merge", "dev", "--anyway", exit_code=2)
    assert "The test “drops refunds” of paid failed. master is protected" in done.stderr

    # The test needs a column that only the merged code of its parent makes. It stays passed when that is built.
    dev.set_code("priced", "SELECT id, amount, false AS refund FROM orders")
    dev.set_code("paid", "SELECT * FROM priced WHERE NOT refund")
    marked = [row | {"refund": row["amount"] < 0} for row in ORDERS]
    set_tests(dev, "paid", case("drops refunds", KEPT, priced=marked))
    assert errors(run_tests(dev)) == {"drops refunds": None}
    merge = f"/merges/{dev.post('/merges', {})['id']}"
    assert "has not run on the merged code" in book.api.get(merge)["blocker"]
    jobs = [finished(book.api, job) for job in book.api.post(f"{merge}/run")["jobs"]]
    review = book.api.get(merge)
    assert [job["status"] for job in jobs] == ["succeeded"] * 3 and len({job["module"] for job in jobs}) == 1
    assert ([test["verdict"] for test in review["tests"]], review["blocker"]) == (["passed"], None)
    assert "It changes the test “drops refunds” of paid." in server.cli("branch", book.path, "merge", "dev").stdout


def test_an_export_has_the_tests_as_its_unit_tests(server, book, tmp_path):
    book.sql("priced", "SELECT id, CAST(amount AS DECIMAL(9, 2)) AS amount FROM orders")
    book.python("split", "def split(priced):\n    return {'good': priced.where('amount > 0')}")
    book.add_outputs("split", "good")
    tests = [case(name, {"good": rows}, priced=ORDERS) for name, rows in {'keeps "paid"': KEPT, "wrong": []}.items()]
    set_tests(book, "split", tests[0] | {"id": "odd"}, tests[1])
    url = (tmp_path / "project.git").as_uri()
    server.cli("export_workbook", book.path, "--as", "python", "--to", url)
    project = GitFolder.clone(url, tmp_path / "project").folder
    said = exports.run(sys.executable, "-m", "unittest", "tests.nodes.test_split", cwd=project, exit_code=1).stderr
    assert "Ran 2 tests" in said and "FAILED (failures=1)" in said
    assert "1 row is unexpected in good.\n+ good: id=2, amount=7.00" in said
    assert "duckdb==" in (project / "requirements.txt").read_text()
