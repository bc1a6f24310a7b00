"""Reads, edits and writes back a type of many objects over HTTP: python -m benchmarks.objects [OBJECTS [EDITS]]"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import psutil

from benchmarks.upload_memory import peak_megabytes
from tests.support.server import Server, eventually

TABLE = """
SELECT i AS id, 'customer ' || i * 7919 % 1000003 AS customer, DATE '2020-01-01' + (i % 1500)::INT AS day,
       (i % 99991 / 100)::DOUBLE AS amount, 'open' AS status FROM range({rows}) AS numbers(i)
"""
BULK = 10_000


def main(rows: int, edits: int) -> None:
    with TemporaryDirectory() as folder, Server(folder) as server:
        file = Path(folder) / "orders.parquet"
        duckdb.execute(f"COPY ({TABLE.format(rows=rows)}) TO ? (FORMAT parquet)", [str(file)])
        server.cli("upload", file, "/Benchmark/orders")
        api, process = server.api(), psutil.Process(server.process.pid)

        def timed(label: str, work: Callable[[], Any]) -> Any:
            started, used = time.monotonic(), sum(process.cpu_times()[:2])
            result = work()
            seconds, cpu = time.monotonic() - started, sum(process.cpu_times()[:2]) - used
            print(f"{label}: {seconds:.2f} s, {cpu:.2f} s of the server's CPU", flush=True)
            return result

        [project], [dataset] = (api.get("/resources", kinds=kind)["items"] for kind in ("project", "dataset"))
        properties = [{"column": name} for name in ("id", "customer", "day", "amount")]
        new = {"name": "Order", "folder_id": project["id"], "backing": dataset["id"], "key": "id", "title": "customer"}
        new["properties"] = [*properties, {"column": "status", "editable": True}]
        defined = timed("Defining the type", lambda: api.post("/object-types", new))
        url = f"/object-types/{defined['id']}"

        closed = {"status": {"source": "static", "value": "closed"}}
        form = {
            "name": "Close",
            "parameters": [{"name": "orders", "type": "objects", "object_type": defined["id"]}],
            "rules": [{"kind": "modify", "parameter": "orders", "values": closed}],
        }
        action = api.post(f"{url}/actions", {"form": form})

        def close(keys: range) -> None:
            for start in range(0, len(keys), BULK):
                chosen = [{"key": str(key)} for key in keys[start : start + BULK]]
                api.post(f"/actions/{action}/submit", {"objects": {"orders": chosen}})

        def search(label: str, **query: object) -> int:
            return timed(label, lambda: api.post(f"{url}/search", {"limit": 100, **query}))["total"]

        spread = range(0, rows, rows // edits)
        timed(f"{len(spread):,} edits, {BULK:,} at a time", lambda: close(spread))
        assert search("First page, reading the whole log") == rows
        timed("One edit", lambda: close(range(1, 2)))
        search("First page after it")
        search("Last page", offset=rows - 100)
        assert search("Filter", filters=[{"column": 4, "op": "eq", "value": "closed"}]) == len(spread) + 1
        search("Sort", sort=[{"column": 3, "descending": True}])
        assert search("Search", search="closed") == len(spread) + 1
        timed("One object", lambda: api.get(f"{url}/object", key=rows - 1))

        def build() -> None:
            url = f"/builds/{api.post('/builds', {'datasets': [defined['store']['writeback']['id']]})['id']}"
            assert eventually(lambda: (found := api.get(url))["finished_at"] and found["status"]) == "succeeded"

        timed("Writeback", build)
        timed("Writeback with nothing new", build)
        print(f"Server's peak RSS: {peak_megabytes(server.process.pid)} MB")


if __name__ == "__main__":
    given = [int(argument) for argument in sys.argv[1:]]
    main(*given, *[1_000_000, 100_000][len(given) :])
