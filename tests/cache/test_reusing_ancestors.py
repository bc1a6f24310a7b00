"""The cache of ancestors, on a real server. A node here draws a new number each time that it is computed."""

import pytest

from tests.support.screen import Screen
from tests.support.workbooks import Folder, Gate, finished

DRAW = "__import__('uuid').uuid4().hex"


@pytest.fixture
def folder(server):
    return Folder(server)


def log(book, job):
    return book.api.get(f"/jobs/{job['id']}/log")["text"]


def edges(book, node, **types):
    book.edit(*({"op": "set_input_type", "id": node, "alias": alias, "type": kind} for alias, kind in types.items()))


def test_a_child_sees_what_its_ancestor_shows_until_something_changes(folder):
    book = folder.workbook()
    book.import_dataset("numbers", folder.dataset("numbers", {"n": [1]}))
    with Gate() as gate:
        book.python("drawn", gate.node("drawn", "numbers", f"numbers.assign(draw={DRAW})"))
        book.python("child", "def child(drawn):\n    return drawn", saved=True)
        edges(book, "drawn", numbers="pandas")
        # The child is started while its parent still runs.
        jobs = book.start("drawn")
        gate.expect()
        jobs += book.start("child")
        gate.release()
        parent, child = (finished(book.api, job) for job in jobs)
    assert book.rows("child") == book.rows("drawn")
    assert "Reused from an earlier run: drawn." in log(book, child) and not log(book, parent)

    seen = []

    def is_new():
        seen.append(book.rows("child")[0][1])
        return seen.count(seen[-1]) == 1

    book.set_code("drawn", f"def drawn(numbers):\n    return numbers.assign(draw={DRAW})")
    edges(book, "child", drawn="pandas")
    assert is_new() and book.succeed("child") and is_new()
    assert set(book.succeed("child", scope="ancestors")) == {"drawn", "child"} and is_new()
    assert book.rows("child") == book.rows("drawn")
    assert folder.server.json("run", book.path, "child") and not is_new()
    assert folder.server.json("run", book.path, "child", "--with-ancestors") and is_new()
    folder.dataset("numbers", {"n": [2]})
    assert book.succeed("child") and is_new() and book.rows("child")[0][0] == "2"


def test_python_values_come_back_as_they_were_and_what_would_not_is_computed_again(folder):
    book = folder.workbook()
    book.set_code(
        "global:python", "import dataclasses\n@dataclasses.dataclass\nclass Fit:\n    model: object\n    seen: list"
    )
    book.sql("base", "SELECT 1 AS n")
    book.python(
        "frame",
        f"""
        import pandas as pd
        def frame(base):
            index = pd.MultiIndex.from_tuples([("a", 1), ("b", 2)], names=["k", "i"])
            return pd.DataFrame({{0: pd.Categorical(["x", {DRAW}]), "n": pd.array([2**60 + 1, None])}}, index=index)
        """,
    )
    book.python(
        "fit",
        f"""
        from sklearn.linear_model import LinearRegression
        def fit():
            return Fit(LinearRegression().fit([[0], [1]], [1, 3]), [{DRAW}])
        """,
    )
    book.python("stream", "def stream():\n    return (n for n in range(3))")
    book.python("path", "def path():\n    with open('notes.txt', 'w') as f:\n        f.write('hi')\n    return f.name")
    book.python("meddler", "def meddler(fit):\n    fit.seen.append('meddled')")
    book.python(
        "child",
        """
        def child(frame, fit, stream, path, meddler):
            found = [frame.to_dict(), frame.dtypes.tolist(), frame.index, type(fit).__name__, fit.seen[:]]
            frame.iloc[0, 1] = 0
            fit.seen.clear()
            return found, round(fit.model.predict([[2]])[0].item()), list(stream), open(path).read()
        """,
    )
    edges(book, "child", frame="object")
    first, second = (book.succeed("child")["child"] for _ in range(2))
    assert first["text"] == second["text"] and first["text"].endswith("5, [0, 1, 2], 'hi')")
    assert "meddled" not in first["text"] and "Reused" not in log(book, first)
    assert "Reused from an earlier run: fit, frame." in log(book, second)
    assert "stream is not cached" in log(book, second) and "path is not cached" in log(book, second)

    command = book.post("/console/python", {"text": "fit.seen[0]"})["job"]
    assert finished(book.api, command["id"])["text"] in first["text"] and "Reused" in log(book, command)
    book.api.call("DELETE", f"{book.url}/console/python")


def test_r_models_and_tables_are_reused(folder):
    book = folder.workbook()
    book.add(
        "r", "points", "points <- function() data.frame(x = factor(1:4 > 2), y = runif(4), row.names = letters[1:4])"
    )
    book.add("r", "model", "model <- function(points) lm(y ~ x, points)")
    book.add("r", "child", "child <- function(model, points) list(predict(model, points), rownames(points), points$x)")
    edges(book, "child", points="object")
    first, second = (book.succeed("child")["child"] for _ in range(2))
    assert first["text"] == second["text"] and '"a" "b" "c" "d"' in first["text"]
    assert "Reused from an earlier run: points, model." in log(book, second)


def test_a_cached_result_keeps_its_keys_and_its_large_ids(folder):
    book = folder.workbook()
    book.import_dataset("ids", folder.dataset("ids", {"id": [2**62 + 1, 7]}))
    book.python("sums", "def sums(ids):\n    return ids.toPandas().groupby([2013, 2014]).sum()")
    book.add("r", "picked", "picked <- function(sums) sums")
    book.add("r", "child", "child <- function(picked) transform(picked, copy = id)")
    book.succeed("sums")
    edges(book, "child", picked="object")
    for _ in range(2):
        assert "Reused from an earlier run: sums." in log(book, book.succeed("child")["child"])
        assert book.rows("child") == [["2013", str(2**62 + 1), str(2**62 + 1)], ["2014", "7", "7"]]


def test_a_spark_node_is_cached_on_request_and_its_ancestors_are_then_not_run(server, folder, open_page):
    book = folder.workbook()
    book.python(
        "source", f"def source():\n    print('computing')\n    return spark.sql(f\"SELECT '{{{DRAW}}}' AS draw\")"
    )
    book.sql("twice", "SELECT draw, 1 AS n, 2 AS n FROM source")
    book.python("child", "def child(twice):\n    return twice")
    screen = Screen(open_page(server, book.url))

    def run_from_menu(name, item):
        screen.open(name)
        screen.node(name).click(button="right")
        with screen.page.expect_response("**/runs?*") as started:
            screen.choose(item)
        return [finished(book.api, job) for job in started.value.json()["jobs"]]

    assert "twice is cached" in log(book, *run_from_menu("twice", "Run and cache"))
    assert "computing" not in log(book, book.succeed("child")["child"])
    assert book.rows("child") == book.rows("twice")
    before = book.rows("child")
    assert [job["name"] for job in run_from_menu("child", "Run with ancestors")] == ["source", "twice", "child"]
    assert book.rows("child") != before
