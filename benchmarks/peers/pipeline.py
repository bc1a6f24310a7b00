"""The pipeline that everything builds: 30 queries over generated flights, which Spark, Sail and DuckDB all read."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb

REGIONS = range(9)
INPUTS = {
    "flights": """
        SELECT n AS id, CAST(hash(n) % 300 AS INT) AS origin, CAST(hash(n + 1) % 14 AS INT) AS carrier,
            CAST(hash(n + 2) % 12 + 1 AS INT) AS mon, CAST(hash(n + 3) % 240 AS INT) - 30 AS delay,
            CAST(hash(n + 4) % 2500 + 100 AS INT) AS miles
        FROM range({rows}) numbers(n)""",
    "airports": """
        SELECT CAST(n AS INT) AS origin, concat('A', n) AS code, CAST(n % 9 AS INT) AS region
        FROM range(300) numbers(n)""",
}


def _region(number: int) -> dict[str, tuple[list[str], str]]:
    flights, monthly, worst = (f"{stage}{number}" for stage in ("region", "monthly", "worst"))
    totals = "count(*) AS n, CAST(sum(delay) AS BIGINT) AS late"
    place = "row_number() OVER (PARTITION BY mon ORDER BY late DESC, carrier) AS place"
    return {
        flights: (["located"], f"SELECT * FROM located WHERE region = {number}"),
        monthly: ([flights], f"SELECT region, carrier, mon, {totals} FROM {flights} GROUP BY region, carrier, mon"),
        worst: ([monthly], f"SELECT * FROM (SELECT *, {place} FROM {monthly}) ranked WHERE place <= 3"),
    }


WORST = [f"worst{number}" for number in REGIONS]
# Each node's parents and query, parents first.
NODES = {
    "clean": (["flights"], "SELECT * FROM flights WHERE delay > -25"),
    "located": (
        ["clean", "airports"],
        "SELECT clean.*, code, region FROM clean JOIN airports ON clean.origin = airports.origin",
    ),
    **{name: node for number in REGIONS for name, node in _region(number).items()},
    "report": (WORST, " UNION ALL ".join(f"SELECT * FROM {name}" for name in WORST)),
}


@dataclass(frozen=True)
class Workload:
    """The inputs and the graph, in a folder that a peer's program can be pointed at."""

    folder: Path
    rows: int

    def input(self, name: str) -> Path:
        return self.folder / f"{name}.parquet"

    def write(self) -> None:
        self.folder.mkdir()
        for name, query in INPUTS.items():
            duckdb.sql(query.format(rows=self.rows)).write_parquet(str(self.input(name)))
        (self.folder / "graph.json").write_text(json.dumps({"inputs": list(INPUTS), "nodes": NODES}))

    def build_with_duckdb(self) -> None:
        with duckdb.connect() as database:
            for name in INPUTS:
                database.read_parquet(str(self.input(name))).create_view(name)
            for name, (_, query) in NODES.items():
                database.sql(query).write_parquet(self._answer(name))
                database.read_parquet(self._answer(name)).create_view(name)

    def check(self, who: str, results: Mapping[str, Sequence[Path]]) -> None:
        """Every node must have the columns and rows that DuckDB gave it, in any order."""
        for name in NODES:
            found, expected = _summary([*map(str, results[name])]), _summary([self._answer(name)])
            if found != expected:
                raise SystemExit(f"{who} disagrees with DuckDB on {name}: {found}, and not {expected}.")

    def _answer(self, name: str) -> str:
        return str(self.folder / f"answer-{name}.parquet")


def _summary(files: list[str]) -> object:
    table = duckdb.read_parquet(files)
    # A row number is an int in Spark and a bigint in DuckDB.
    values = (
        name if kind == "VARCHAR" else f"{name}::BIGINT" for name, kind in zip(table.columns, table.types, strict=True)
    )
    return table.columns, table.aggregate(f"count(*), sum(hash({', '.join(values)}))").fetchall()
