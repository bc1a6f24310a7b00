"""The pipeline that everything builds: 30 queries over generated flights, which Spark and DuckDB both read."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import duckdb

REGIONS = range(9)
INPUTS = {
    "flights": """
        SELECT n AS id, CAST(hash(n) % 300 AS INT) AS origin, CAST(hash(n + 1) % 14 AS INT) AS carrier,
            CAST(hash(n + 2) % 12 + 1 AS INT) AS mon, CAST(hash(n + 3) % 240 AS INT) - 30 AS delay,
            CAST(hash(n + 4) % 2500 + 100 AS INT) AS miles
        FROM range({first}, {first} + {rows}) numbers(n)""",
    "airports": """
        SELECT CAST(n AS INT) AS origin, concat('A', n) AS code, CAST(n % 9 AS INT) AS region
        FROM range(300) numbers(n)""",
}


class Failed(Exception):
    """Some work failed, gave a wrong result, or did not run in the way that its row measures."""


@dataclass(frozen=True)
class Node:
    parents: list[str]
    query: str
    # This expression says the same as the query, with PySpark's DataFrames.
    frame: str


def _region(number: int) -> dict[str, Node]:
    flights, monthly, worst = (f"{stage}{number}" for stage in ("region", "monthly", "worst"))
    totals = "count(*) AS n, CAST(sum(delay) AS BIGINT) AS late"
    place = "row_number() OVER (PARTITION BY mon ORDER BY late DESC, carrier) AS place"
    window = 'Window.partitionBy("mon").orderBy(F.desc("late"), "carrier")'
    return {
        flights: Node(
            ["located"],
            f"SELECT * FROM located WHERE region = {number}",
            f'located.filter(F.col("region") == {number})',
        ),
        monthly: Node(
            [flights],
            f"SELECT region, carrier, mon, {totals} FROM {flights} GROUP BY region, carrier, mon",
            f'{flights}.groupBy("region", "carrier", "mon").agg(F.count("*").alias("n"), F.sum("delay").alias("late"))',
        ),
        worst: Node(
            [monthly],
            f"SELECT * FROM (SELECT *, {place} FROM {monthly}) ranked WHERE place <= 3",
            f'{monthly}.withColumn("place", F.row_number().over({window})).filter(F.col("place") <= 3)',
        ),
    }


WORST = [f"worst{number}" for number in REGIONS]
# Parents come first.
NODES = {
    "clean": Node(["flights"], "SELECT * FROM flights WHERE delay > -25", 'flights.filter(F.col("delay") > -25)'),
    "located": Node(
        ["clean", "airports"],
        "SELECT clean.*, code, region FROM clean JOIN airports ON clean.origin = airports.origin",
        'clean.join(airports, "origin").select(*clean.columns, "code", "region")',
    ),
    **{name: node for number in REGIONS for name, node in _region(number).items()},
    "report": Node(
        WORST,
        " UNION ALL ".join(f"SELECT * FROM {name}" for name in WORST),
        WORST[0] + "".join(f".union({name})" for name in WORST[1:]),
    ),
}


@dataclass(frozen=True)
class Workload:
    """The inputs and the graph, in a folder that a peer's program can be pointed at."""

    folder: Path
    rows: int
    # Each batch has other flights.
    batch: int = 0

    def input(self, name: str) -> Path:
        return self.folder / f"{name}.parquet"

    def write(self) -> None:
        self.folder.mkdir()
        for name, query in INPUTS.items():
            duckdb.sql(query.format(rows=self.rows, first=self.batch * self.rows)).write_parquet(str(self.input(name)))
        nodes = {name: [node.parents, node.query] for name, node in NODES.items()}
        (self.folder / "graph.json").write_text(json.dumps({"inputs": list(INPUTS), "nodes": nodes}))

    def build_with_duckdb(self) -> float:
        """Writes the answers that `check` compares with, and returns the seconds that this took."""
        start = time.perf_counter()
        with duckdb.connect() as database:
            for name in INPUTS:
                database.read_parquet(str(self.input(name))).create_view(name)
            for name, node in NODES.items():
                database.sql(node.query).write_parquet(self._answer(name))
                database.read_parquet(self._answer(name)).create_view(name)
        return time.perf_counter() - start

    def check(self, who: str, results: Mapping[str, Sequence[Path]]) -> None:
        """Every node must have the columns and rows that DuckDB gave it, in any order."""
        for name, expected in self._expected.items():
            if (found := _summary([*map(str, results[name])])) != expected:
                raise Failed(f"{who} disagrees with DuckDB on {name}: {found}, and not {expected}.")

    @cached_property
    def _expected(self) -> dict[str, object]:
        return {name: _summary([self._answer(name)]) for name in NODES}

    def _answer(self, name: str) -> str:
        return str(self.folder / f"answer-{name}.parquet")


def _summary(files: list[str]) -> object:
    table = duckdb.read_parquet(files)
    # A row number is an int in Spark and a bigint in DuckDB.
    values = (
        name if kind == "VARCHAR" else f"{name}::BIGINT" for name, kind in zip(table.columns, table.types, strict=True)
    )
    return table.columns, table.aggregate(f"count(*), sum(hash({', '.join(values)}))").fetchall()
