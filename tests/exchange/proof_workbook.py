"""One workbook with every kind of node, every step and the most awkward text, since each run costs a JVM."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal
from textwrap import dedent

import pyarrow as pa

from tests.exchange.random_pipelines import random_pipeline
from tests.support.nocode import compute, functions, join, order, pairs, select, step, step_list, where
from workbook.nocode import text

ODD = 'it\'s """ `b` \\u000a \\\\u0041 \\ ${env:HOME} */ /* --  \n\r\t;\u2028 é😀\\'
BIG = 2**53 + 1
SALES = pa.table(
    {
        "id": pa.array(range(1, 9), pa.int32()),
        "shop": ["a", "a", "b", None, "a", "it's", "${x}", "b"],
        "amount": [10, 2, None, -1, 10, 0, 2, 7],
        "share": [0.5, 2.5, None, -1.0, 0.5, 8.0, 0.25, 2.0],
        "code": ["7", "x", None, "31.12.2024", "8", "", "\\u0041", "a"],
        "day": [date(2024, 1, 1), date(2024, 1, 2), None, date(1500, 3, 1), *[date(2024, 1, 5)] * 4],
        "open": [True, False, None, True, True, False, None, True],
    }
)
SHOPS = pa.table({"key": ["a", "c", None, "b"], "city": ["Oslo", "Rome", "b", "a"], "id": [2, 200, 7, None]})
EXACT = pa.table(
    {
        "long": [BIG, None],
        "price": pa.array([Decimal("1.10"), None], pa.decimal128(9, 2)),
        "at": pa.array([datetime(2024, 3, 31, 23, 30, tzinfo=UTC), None], pa.timestamp("us", "UTC")),
        "ratio": [float("nan"), None],
        ODD: [ODD, None],
    }
)
# As pandas writes them, and Spark can't read them.
NANOS = pa.table({"at": EXACT["at"].cast(pa.timestamp("ns", "UTC"))})
# Spark counts NaN as the largest number, but a file's footer says that the largest is 1.
FLOATS = pa.table({"value": [-0.0, float("nan"), 1.0]})
PARTED = FLOATS.append_column("part", pa.array([1] * 3, pa.int32()))
INPUTS = {"sales": SALES, "_shops": SHOPS, "exact": EXACT, "nanos": NANOS, "floats": FLOATS, "parted": PARTED}
FORM_TYPES = {
    "sales": dict(
        zip(SALES.column_names, ["number", "text", "number", "number", "text", "date", "boolean"], strict=True)
    ),
    "_shops": {"key": "text", "city": "text", "id": "number"},
}
NUMBER, KEY = {"type": "number"}, ("shop", "key")
SUMMARIES = ("count_rows", "count", "count_distinct", "sum", "avg", "min", "max", "median", "stddev", "list", "set")
OVER_ROWS = ("first", "last", "count", "sum", "avg", "min", "max")


def _window(frame, *names, **fields):
    columns = [each | {"name": f"{frame} {each['name']}", "offset": 2} for each in functions("amount", *names)]
    return step(
        "window", columns=columns, frame=frame, **{"partition_by": ["shop"], "order_by": order("-day")} | fields
    )


def _casts(*casts, lenient=False):
    return step("cast", casts=pairs(*casts, names=("column", "type", "format")), lenient=lenient)


def _either(match, *filters):
    return step("filter", match=match, conditions=[each["conditions"][0] for each in filters])


# Each group is gathered into one saved table, since a job costs more than a query.
GROUPS = {
    "filters": [
        *([where("amount", operator, "2", **NUMBER)] for operator in ("=", "!=", "<", "<=", ">", ">=")),
        *([where("code", operator, "a", "7")] for operator in ("in", "not_in", "is_null", "not_null")),
        *([where("code", operator, "4")] for operator in ("contains", "ends_with")),
        [_either("any", where("code", "starts_with", "\\u"), where("code", "matches", r"^\d$"))],
        [_either("all", where("open", "=", "true", type="boolean"), where("share", "between", "0.5", "1e1", **NUMBER))],
        [where("day", "<", "2024-01-02", type="date"), where("amount", "!=", "-3000000000", **NUMBER)],
        [step("filter", conditions=[{"operator": "expression", "expression": "sales.id > 6 -- */ \\u"}])],
        [where("id", "=", "0", **NUMBER) | {"enabled": False}],
        [_either("all", *[where("code", "not_in", *map(str, range(1000)))] * 3)],
    ],
    "joins": [
        *([join("_shops", how, KEY, columns=[("id", "n")])] for how in ("left", "inner", "right", "full", "semi")),
        [select("amount", "shop"), join("_shops", "anti", KEY), join("_shops", "cross", columns=[("city", "")])],
        [select("amount", "shop"), join("_shops", "inner", KEY)],
        [select("id"), join("sales", "left", ("id", "id"))],
        [
            step(
                "union",
                input="_shops",
                columns=pairs(("city", "right"), ("id", "both"), ("day", "left"), names=("name", "found_in")),
            )
        ],
    ],
    "groupings": [
        [step("aggregate", group_by=["shop"], measures=functions("amount", *SUMMARIES))],
        [step("aggregate", measures=functions("share", "sum", "count_rows"))],
        [step("pivot", group_by=["open"], column="shop", values=["a", "it's", "${x}"], function="set", of="id")],
        [step("pivot", column="amount", values=["10", "11"], **NUMBER)],
        [select("shop"), step("deduplicate")],
        [step("deduplicate", keys=["shop"], order_by=order("-amount"))],
        [step("sort", order_by=order("-day")), step("limit", count=2)],
    ],
}
STEP_LISTS = {
    "columns": step_list(
        "sales",
        step("drop", columns=["open"]),
        step("rename", renamings=pairs(("id", "share"), ("share", "id"))),
        *(compute(name, "code") for name in ("as_int", "as_day", "as_time")),
        compute("typed", "'01/02/2024'"),
        _casts(("amount", "decimal(5,1)", ""), ("typed", "date", "dd/MM/yyyy")),
        _casts(
            ("as_int", "int", ""),
            ("as_day", "date", "dd.MM.yyyy"),
            ("as_time", "timestamp", "dd.MM.yyyy"),
            lenient=True,
        ),
        compute("shop", "upper(shop)", replace=True),
        step(
            "fill",
            fills=pairs(
                ("id", "number", "0"),
                ("as_int", "number", "1.5"),
                ("day", "date", "2000-01-01"),
                ("code", "text", ODD),
                names=("column", "type", "value"),
            ),
        ),
        step("limit", count=100),
        step("sort", order_by=order("amount", "-share")),
    ),
    "windows": step_list(
        "sales",
        _window("group", "row_number", "rank", "dense_rank", "lag", "lead", *OVER_ROWS),
        _window("running", *OVER_ROWS),
        _window("moving", *OVER_ROWS, preceding=1),
        step("window", columns=functions("share", "max")),
    ),
    "new": step_list(
        "exact",
        step("fill", fills=[{"column": ODD, "value": ODD}]),
        where(ODD, "=", ODD),
        where("at", ">", "2024-03-31 23:00:00", type="timestamp"),
        where("at", "<=", "2024-03-31", type="timestamp"),
        step("rename", renamings=pairs(("long", "a.b"), ("price", "*"))),
        join("exact", "inner", (ODD, ODD), columns=[("long", f"{ODD}2")]),
        compute("hour", f"concat(hour(at), `{ODD.replace('`', '``')}`, '${{x}}')"),
        select("*", "a.b", ODD, f"{ODD}2", "hour"),
    ),
}
MANUAL_TYPES = {
    ODD: "string",
    "int": "int",
    "bigint": "bigint",
    "double": "double",
    "boolean": "boolean",
    "date": "date",
}
TABLES = {
    "table": (
        MANUAL_TYPES,
        [
            [ODD, "-2147483648", str(-(2**63)), "5e-324", "true", "1500-03-01"],
            ["", " +7 ", str(BIG), "-inf", "false", "2024-02-29"],
            ["😀" * 30_000, "", "1", "nan", "", ""],
            [None] * 6,
        ],
    ),
    # Past what one Java method holds.
    "many": ({"n": "bigint"}, [[str(number)] for number in range(4999)] + [[None]]),
    "none": ({"n": "date"}, []),
}
QUERIES = {
    "col": f"""-- \\u000a */ "'\r\nSELECT {text.string(ODD)} AS odd, 'a  \n\tb\"\"\"' AS lines, \"x\" AS quoted,\n"""
    "  CAST(at AS STRING) AS at, typeof(1 / 2) AS ratio, '${spark.sql.ansi.enabled}' AS ansi FROM exact; ; -- end\n",
    # Its parent's name is a table of its own here, and SQL takes another spelling of an input's.
    "sql": "WITH exact AS (SELECT count(*) AS n FROM COL) SELECT * FROM exact, (SELECT count(n), sum(n) FROM many), "
    "(SELECT count(*) AS no_rows, typeof(min(n)) AS type FROM none)",
    "footers": " UNION ALL ".join(
        f"SELECT value FROM {table} WHERE value {test}" for table in ("floats", "parted") for test in ("> 2", "= 0")
    ),
}
GLOBAL_CODE = """
    from pyspark.sql import functions as F
    _calls = []
    def counted():
        _calls.append(1)
        return len(_calls) * STEP
"""
PYTHON = {
    "__init__": """
        from __future__ import annotations
        STEP = 5
        class Model:
            def predict(self, number: Unknown):
                return number * 2
        def __init__():
            counted()
            return Model()
    """,
    "json": "def json(exact):\n    exact['twice'] = exact['long'] * 2\n    return exact.set_index('price')\n",
    "Json": """
        import datetime, json, pandas
        from pyspark.sql import SparkSession
        STEP = 1
        def Json(json, __init__, table):
            assert SparkSession.builder.getOrCreate() is spark
            spark.stop()
            pandas.options.display.max_rows = 3
            __import__("decimal").getcontext().prec = 2
            __import__("statistics").left_behind = open("left behind", "w")
            spark.conf.set("spark.sql.session.timeZone", "Asia/Kolkata")
            predict = F.udf(lambda number: number and __init__.predict(number), "long")
            ids = spark.sql("SELECT explode(array(9223372036854775707L, NULL)) AS id")
            ids = ids.select(F.pandas_udf(lambda each: each - 1, "long")("id").alias("id")).toPandas()
            assert ids.id[0] == 9223372036854775706 and type(ids.groupby([7, 8]).sum().index) is not pandas.Index
            facts = [counted(), list({"a", "b", "c", "d", "e"}), datetime.datetime.fromtimestamp(0), table.dtypes]
            return json.select(predict("long").alias("predicted"), F.lit(str(facts)).alias("facts"))
    """,
    "nothing": "def nothing():\n    import matplotlib.pyplot as plt\n    plt.plot([1, 2])\n    plt.show()\n",
    "written": """
        def written(nothing, nanos):
            table = nanos.dataframe().select(F.hour("at").alias("hour"), F.lit(nothing is None).alias("got_none"))
            table = table.withColumn("option", F.lit(__import__("pandas").options.display.max_rows))
            left = [hasattr(__import__("statistics"), "left_behind"), __import__("os").path.exists("left behind")]
            table = table.withColumn("left", F.lit(str([*left, __import__("decimal").Decimal(1000) / 3])))
            Transforms.get_output().write_dataframe(table.withColumn("branch", F.lit(Transforms.get_output().branch)))
    """,
    "split": """
        STEP = 1
        def split(sales):
            assert Transforms.previous_output("good") is None
            return {"rejects": sales.where("amount <= 0").toPandas(), "good": sales.where("amount > 0")}
    """,
    "clash": "def clash(sales):\n    return {'distinct': sales.dropna().limit(1), 'repeated': sales}\n",
}
TEMPLATE = {
    "parameters": [{"name": "rows", "type": "dataset"}, {"name": "note", "type": "text", "default": ODD}],
    "steps": [
        {
            "name": "noted",
            "language": "python",
            "global_code": "OWN = 1",
            "code": "def noted(rows):\n    return rows.assign(note={{{note}}}, own=OWN, sees='counted' in globals())\n",
            "inputs": [{"alias": "rows", "source": "rows", "type": "pandas"}],
        }
    ],
}
# Saved, and failing wherever they run.
FAILING = {
    "halfway": "SELECT IF(id < 8, id, raise_error('Too far')) AS id FROM sales",
    "below_halfway": "SELECT * FROM halfway",
    "no_input": "SELECT * FROM absent",
    "no_query": "INSERT OVERWRITE LOCAL DIRECTORY 'stray' USING parquet SELECT 1",
    "bad_key": "SELECT * FROM sales WHERE id > 3",
}
OUTPUTS = {"split": ["good", "rejects"], "clash": ["distinct", "repeated"]}
KEYS = {"split": ["ID"], "clash": ["shop"], "bad_key": ["shop"], "new": [ODD, "a.b"]}
UNSAVED = {"many", "none", "__init__", *OUTPUTS}
ONLY_IN_PYTHON = ["json", "Json", "nothing", "written", "noted", "below_python", "good", "refused"]


def build(folder, seeds, ansi):
    """Returns the workbook, and by name the id of each saved node that an export can compute."""
    workbook, edits, ids = folder.workbook(), [], {}

    def add(kind, name, saved=False, **fields):
        ids[name] = key = f"n{len(ids)}"
        # Only a renaming can give the oddest names.
        edits.append({"op": "add_node", "id": key, "kind": kind, "name": key, **fields})
        edits.append({"op": "rename", "id": key, "name": name})
        if saved:
            edits.append({"op": "update", "ids": [key], "saved": True})
        edits.append({"op": "set_text", "id": key, "field": "description", "text": f"coding: x {ODD}", "base": ""})

    def add_steps(name, made, saved=False):
        add("nocode", name, saved, recipe=made.model_dump(), parents=[ids[alias] for alias in made.inputs])

    def gather(name, members):
        rows = "SELECT '{0}' AS node, typeof(struct(*)) AS types, CAST(struct(*) AS STRING) AS cells FROM {0}"
        add("sql", name, True, code="\nUNION ALL ".join(map(rows.format, members)))

    edits.append({"op": "set_ansi", "ansi": ansi})
    edits.append({"op": "set_text", "id": "global:python", "text": dedent(GLOBAL_CODE), "base": ""})
    for name, table in INPUTS.items():
        add("import", name, dataset=folder.dataset(f"{name} data", table))
    for group, members in GROUPS.items():
        for number, steps in enumerate(members):
            add_steps(f"{group}_{number}", step_list("sales", *steps))
        gather(group, [f"{group}_{number}" for number in range(len(members))])
    for name, made in STEP_LISTS.items():
        add_steps(name, made, True)
    for seed in seeds:
        for name, made in random_pipeline(seed, FORM_TYPES).items():
            add_steps(name, made, not name.endswith("first"))
    for name, (types, rows) in TABLES.items():
        columns = pairs(*types.items(), names=("name", "type"))
        add("table", name, name not in UNSAVED, code=json.dumps({"columns": columns, "rows": rows}, ensure_ascii=False))
    add("import", "absent")
    for name, query in (QUERIES | FAILING).items():
        add("sql", name, True, code=query)
    for name, code in PYTHON.items():
        add("python", name, name not in UNSAVED, code=dedent(code))
    for name, alias, type in (
        ("json", "exact", "pandas"),
        ("Json", "table", "object"),
        ("written", "nanos", "transform"),
    ):
        edits.append({"op": "set_input_type", "id": ids[name], "alias": alias, "type": type})
    for maker, names in OUTPUTS.items():
        edits += ({"op": "add_output", "id": name, "node": ids[maker], "name": name} for name in names)
    for name, key in KEYS.items():
        edits.append({"op": "update", "ids": [ids[name]], "write": {"mode": "merge", "key": key}})
    edits.append({"op": "set_input_rows", "id": ids["split"], "alias": "sales", "rows": "new"})
    # The code of a node that merges goes on returning a renamed output under its old name.
    edits.append({"op": "rename", "id": "rejects", "name": "refused"})
    add("sql", "below_python", True, code="SELECT hour + 1 AS later, id FROM written, good")
    add("r", "in_r", True, code=f"in_r <- function(sales) {{\n  # {ODD}\n  sales\n}}\n")
    for start in range(0, len(edits), 500):
        workbook.edit(*edits[start : start + 500])

    template = folder.api.post("/templates", {"title": "Noted", "folder_id": folder.id, "content": TEMPLATE})
    workbook.post("/template-nodes", {"template": template["id"], "parents": [ids["_shops"]]})
    workbook.edit({"op": "update", "ids": [workbook.nodes()["noted"]["id"]], "saved": True})
    saved = {name: node["id"] for name, node in workbook.nodes().items() if node["saved"]}
    return workbook, {name: key for name, key in saved.items() if name not in ("in_r", *FAILING, *OUTPUTS["clash"])}
