"""Each step's SQL on real Spark, all in one job: its rows, and the columns that the checks foresaw."""

import json
from datetime import UTC, date, datetime

import pyarrow as pa
import pytest

from runtime.values.types import describe
from tests.modules.harness import node, sql
from tests.support.nocode import compute, functions, join, order, pairs, select, step, step_list, where
from workbook.nocode import checks
from workbook.nocode.columns import Shape, family
from workbook.nocode.compiler import compile_steps

ODD = "it's a `b` \\u0041 \\ ${env:HOME} */ --\n;\"é😀"
KEYWORDS = ["select", "order", "current_date", "null", "a.b", "1", "user", "window", "all", "end", "left", "interval"]
TABLES = {
    "sales": pa.table(
        {
            "id": pa.array([1, 2, 3, 4, 5], pa.int32()),
            "shop": ["a", "a", "b", None, "a"],
            "amount": [10, 30, None, 5, 10],
            "code": ["7", "x", None, "31.12.2024", "8"],
            "day": [date(2024, 1, number) for number in range(1, 6)],
        }
    ),
    # Also what a filter's CTE would be called.
    "filtered": pa.table({"key": ["a", "c"], "city": ["Oslo", "Rome"], "id": [100, 200]}),
    "events": pa.table(
        {
            "id": [1, 2, 3, 4],
            "at": [datetime(2024, 1, day, hour, tzinfo=UTC) for day, hour in [(14, 23), (15, 0), (15, 23), (16, 0)]],
            "single": pa.array([0.1, 0.2, None, 1], pa.float32()),
            "long": [2**53, 2**53 + 1, None, 0],
        }
    ),
    "order": pa.table({ODD: [ODD, None, "x"], **{word: [1, 2, 3] for word in KEYWORDS}}),
}
SHOPS = select("id", "shop")
KEY, CITY = ("shop", "key"), [("city", "")]
NUMBERS = {"type": "number"}


def ids(*steps):
    return step_list("sales", *steps, select("id"))


def events(*condition, type="timestamp"):
    return step_list("events", where(*condition, type=type), select("id"))


def window(*names, **fields):
    made = step("window", partition_by=["shop"], columns=functions("amount", *names), **fields)
    return step_list("sales", made, where("shop", "=", "a"), select("id", *names))


def cast(type, **fields):
    return step("cast", casts=[{"column": "code", "type": type, "format": fields.pop("format", "")}], **fields)


def conditions(match, *filters):
    return step("filter", match=match, conditions=[each["conditions"][0] for each in filters])


def expression(typed):
    return step("filter", conditions=[{"operator": "expression", "expression": typed}])


# A list of rows is compared in any order, and a tuple in its own.
CASES = {
    "on a day": (events("at", "=", "2024-01-15"), [[2], [3]]),
    "after a day": (events("at", ">", "2024-01-15"), [[4]]),
    "until the end of a day": (events("at", "between", "2024-01-15 12:00", "2024-01-15"), [[3]]),
    "neither a day nor a time": (events("at", "not_in", "2024-01-15", "2024-01-16 00:00"), [[1]]),
    "a float": (events("single", "=", "0.1", type="float"), [[1]]),
    "a long with an exponent": (events("long", "in", "9.007199254740993e15", type="number"), [[2]]),
    "pivot by day": (step_list("events", step("pivot", column="at", type="timestamp", values=["2024-01-15"])), [[2]]),
    "no steps": (step_list("filtered"), [["a", "Oslo", 100], ["c", "Rome", 200]]),
    "turned off": (
        step_list("filtered", select("nothing") | {"enabled": False}, select("id", "KEY")),
        [[100, "a"], [200, "c"]],
    ),
    "drop": (step_list("filtered", step("drop", columns=["city", "key"])), [[100], [200]]),
    "swap names": (
        step_list(
            "filtered", step("rename", renamings=pairs(("key", "city"), ("city", "key"))), where("key", "=", "Oslo")
        ),
        [[100, "a", "Oslo"]],
    ),
    "rename all": (step_list("filtered", select("id"), step("rename", renamings=pairs(("id", "n")))), [[100], [200]]),
    "cast": (
        step_list("sales", where("id", "=", "1", **NUMBERS), cast("decimal(5, 1)")),
        [[1, "a", 10, "7.0", "2024-01-01"]],
    ),
    "lenient cast": (step_list("sales", cast("int", lenient=True), select("code")), [[7], [8], [None], [None], [None]]),
    "cast by format": (
        step_list("sales", cast("date", lenient=True, format="dd.MM.yyyy"), where("code", "not_null"), select("code")),
        [["2024-12-31"]],
    ),
    "cast a number by format": (
        step_list("filtered", compute("code", "20240000 + id + 1"), cast("date", format="yyyyMMdd"), select("code")),
        [["2024-01-01"], ["2024-02-01"]],
    ),
    "a fraction against whole numbers": (ids(where("amount", ">=", "10.5", **NUMBERS)), [[2]]),
    "between dates": (ids(where("day", "between", "2024-01-02", "2024-01-03", type="date")), [[2], [3]]),
    "any": (ids(conditions("any", where("shop", "is_null"), where("id", "in", "1", "-2", **NUMBERS))), [[1], [4]]),
    "all": (ids(conditions("all", expression("id = 1 OR id > 2 -- odd"), where("shop", "not_in", "b"))), [[1], [5]]),
    "searches": (
        ids(
            conditions(
                "any",
                where("code", "contains", "."),
                where("code", "matches", r"^\d$"),
                where("code", "starts_with", "%"),
            )
        ),
        [[1], [4], [5]],
    ),
    "compute": (
        step_list(
            "filtered",
            compute("key", "upper(key)", replace=True),
            compute("half", "id / 8"),
            compute("big", "half > 20"),
        ),
        [["A", "Oslo", 100, 12.5, False], ["C", "Rome", 200, 25.0, True]],
    ),
    "fill": (
        step_list(
            "sales",
            step("fill", fills=[{"column": "amount", "value": "0", **NUMBERS}, {"column": "code", "value": ""}]),
            where("id", "=", "3", **NUMBERS),
        ),
        [[3, "b", 0, "", "2024-01-03"]],
    ),
    "inner join": (
        step_list("sales", select("amount", "shop"), join("filtered", "inner", KEY)),
        [["a", amount, "Oslo", 100] for amount in (10, 10, 30)],
    ),
    "full join": (
        step_list(
            "sales", SHOPS, where("id", ">", "2", **NUMBERS), join("filtered", "full", KEY, columns=[("id", "n")])
        ),
        [["b", 3, None], [None, 4, None], ["a", 5, 100], ["c", None, 200]],
    ),
    "left join": (
        step_list("filtered", select("key"), join("sales", "left", ("key", "shop"), columns=[("id", "")])),
        [["a", 1], ["a", 2], ["a", 5], ["c", None]],
    ),
    "self join": (
        step_list("filtered", select("id"), join("filtered", "right", ("id", "id"))),
        [[100, "a", "Oslo"], [200, "c", "Rome"]],
    ),
    "semi join": (step_list("sales", SHOPS, join("filtered", "semi", KEY)), [["a", 1], ["a", 2], ["a", 5]]),
    "anti join": (step_list("sales", SHOPS, join("filtered", "anti", KEY)), [["b", 3], [None, 4]]),
    "cross join": (ids(where("shop", "=", "b"), join("filtered", "cross", columns=CITY)), [[3], [3]]),
    "union": (
        step_list(
            "sales",
            where("shop", "=", "b"),
            step(
                "union",
                input="filtered",
                columns=pairs(("city", "right"), ("id", "both"), ("day", "left"), names=("name", "found_in")),
            ),
        ),
        [[None, 3, "2024-01-03"], ["Oslo", 100, None], ["Rome", 200, None]],
    ),
    "aggregate": (
        step_list(
            "sales",
            step(
                "aggregate",
                group_by=["shop"],
                measures=functions("amount", "count_rows", "count", "count_distinct", "sum", "median", "list", "set"),
            ),
        ),
        [
            ["a", 3, 3, 2, 50, 10.0, [10, 10, 30], [10, 30]],
            ["b", 1, 0, 0, None, None, [], []],
            [None, 1, 1, 1, 5, 5.0, [5], [5]],
        ],
    ),
    "aggregate all": (
        step_list(
            "sales",
            where("id", "<", "4", **NUMBERS),
            step("aggregate", measures=functions("id", "avg", "min", "max", "stddev")),
        ),
        [[2.0, 1, 3, 1.0]],
    ),
    "ranks": (
        window("row_number", "rank", "dense_rank", "lag", "lead", "first", "last", order_by=order("amount")),
        [[1, 1, 1, 1, None, 10, 10, 30], [5, 2, 1, 1, 10, 30, 10, 30], [2, 3, 3, 2, 10, None, 10, 30]],
    ),
    "whole group": (window("sum", "count"), [[1, 50, 3], [2, 50, 3], [5, 50, 3]]),
    "running": (window("sum", order_by=order("amount"), frame="running"), [[1, 10], [5, 20], [2, 50]]),
    "moving": (window("avg", order_by=order("-day"), frame="moving"), [[5, 10.0], [2, 20.0], [1, 20.0]]),
    "pivot": (
        step_list(
            "sales", step("pivot", group_by=["amount"], column="shop", values=["b", "a"], function="sum", of="id")
        ),
        [[10, None, 6], [30, None, 2], [None, 3, None], [5, None, None]],
    ),
    "pivot counts": (step_list("sales", step("pivot", column="amount", values=["10", "11"], **NUMBERS)), [[2, 0]]),
    "sort": (ids(step("sort", order_by=order("amount", "-id"))), ([4], [5], [1], [2], [3])),
    "limit in a tie": (
        ids(step("sort", order_by=order("-id")), step("sort", order_by=order("-amount")), step("limit", count=2)),
        ([2], [1]),
    ),
    "limit": (
        step_list("sales", step("limit", count=2), step("aggregate", measures=functions("", "count_rows"))),
        [[2]],
    ),
    "distinct": (step_list("sales", select("shop"), step("deduplicate")), [["a"], ["b"], [None]]),
    "deduplicate": (ids(step("deduplicate", keys=["shop"], order_by=order("-amount"))), [[2], [3], [4]]),
    "deduplicate beside a map": (
        ids(step("sort", order_by=order("-id")), compute("m", "map(1, 2)"), step("deduplicate", keys=["shop"])),
        [[1], [3], [4]],
    ),
    "odd names and values": (
        step_list(
            "order",
            step("fill", fills=[{"column": ODD, "value": ODD}]),
            step("cast", casts=[{"column": ODD, "type": "string"}]),
            where(ODD, "=", ODD),
            step("rename", renamings=pairs(("1", f"{ODD}1"))),
            join("order", "inner", (ODD, ODD), columns=[("null", f"{ODD}2")]),
            step("deduplicate", keys=[ODD], order_by=order(f"-{ODD}1")),
            step("drop", columns=[f"{ODD}2"]),
            step("pivot", group_by=[ODD], column=ODD, values=[f"{ODD}3"]),
            compute("typed", f"concat(`{ODD.replace('`', '``')}`, '${{x}}', r'\\${{y}}')"),
        ),
        [[ODD, 0, ODD + "${x}\\${y}"]],
    ),
    "keywords": (
        step_list(
            "order",
            step("cast", casts=[{"column": word, "type": "int"} for word in KEYWORDS]),
            step("aggregate", group_by=KEYWORDS, measures=functions("null", "sum")),
            step("sort", order_by=order(*(f"-{word}" for word in KEYWORDS))),
            step("limit", count=1),
        ),
        [[3] * (len(KEYWORDS) + 1)],
    ),
}
STRICT_CAST = step_list("sales", cast("int"))

RUN_ALL = """
    import json, pandas as pd
    from runtime.nodes.sql_steps import run_query
    def run(query):
        try:
            table = run_query(spark, query, {"sales": sales, "filtered": filtered, "events": events, "order": order})
            return {"columns": table.dtypes, "rows": table.collect()}
        except Exception as error:
            return {"error": str(error)[:1000]}
    return pd.DataFrame({"json": [json.dumps({name: run(query) for name, query in QUERIES.items()}, default=str)]})
"""


@pytest.fixture(scope="module")
def results(module):
    step_lists = {name: made for name, (made, _) in CASES.items()} | {"strict cast": STRICT_CAST}
    queries = {name: compile_steps(made, TABLES).sql for name, made in step_lists.items()}
    inputs = [module.dataset(alias, table) for alias, table in TABLES.items()]
    job = module.run(node(RUN_ALL, f"QUERIES = {queries!r}", **{alias: alias for alias in TABLES}), inputs=inputs)
    return json.loads(job.rows[0]["json"])


@pytest.mark.parametrize("name", CASES)
def test_a_step_gives_the_right_rows_and_the_foreseen_columns(results, name):
    made, expected = CASES[name]
    assert "error" not in results[name], results[name]["error"]
    rows, columns = results[name]["rows"], results[name]["columns"]
    if isinstance(expected, tuple):
        assert tuple(rows) == expected
    else:
        assert sorted(rows, key=repr) == sorted(expected, key=repr)

    checked, shape = checks.check(made, {alias: Shape(describe(table.schema)[1]) for alias, table in TABLES.items()})
    assert not [problem for each in checked for problem in each.problems if problem.severity != "warning"]
    assert shape.names == [column for column, _ in columns]
    for column, type in columns:
        assert shape.type_of(column) in (type, family(type), "")


def test_a_value_that_does_not_fit_fails_a_strict_cast(results):
    assert "CAST_INVALID_INPUT" in results["strict cast"]["error"]


def test_column_lineage_sees_through_the_steps(module):
    made = step_list(
        "sales",
        cast("int", lenient=True),
        compute("amount", "amount * code", replace=True),
        step("deduplicate", keys=["shop"]),
        join("filtered", "left", KEY, columns=CITY),
        step("rename", renamings=pairs(("city", "town"))),
        select("amount", "town"),
    )
    inputs = [module.dataset(alias, TABLES[alias]) for alias in made.inputs]
    query = sql("steps", compile_steps(made, TABLES).sql, sales="sales", filtered="filtered")
    origins = module.run(query, inputs=inputs, save=True).succeeded().outcome.origins
    assert [(each.name, set(map(tuple, each.sources)), each.complete) for each in origins] == [
        ("amount", {("sales", "amount"), ("sales", "code")}, True),
        ("town", {("filtered", "city")}, True),
    ]
