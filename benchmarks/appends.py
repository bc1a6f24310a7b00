"""Measures what an uploaded append costs as a dataset grows: python -m benchmarks.appends [APPENDS] [ROWS]"""

import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import duckdb

from tests.support.server import DATABASE, Api, Server, eventually

TABLE = """
SELECT i AS id, 'customer ' || i * 7919 % 1000003 AS customer, DATE '2020-01-01' + (i % 1500)::INT AS day,
       (i % 99991 / 100)::DOUBLE AS amount
FROM range({rows}) AS numbers(i)
"""
# An append's time is the median of this many around it.
AROUND = 21
# Only one append can be the first after a snapshot, so each size is uploaded this many times.
SNAPSHOTS = 3
MOST = 2


def upload(api: Api, path: str, name: str, content: bytes, *, append: bool) -> str:
    started = api.post("/uploads", {"name": name, "size": len(content)})
    url, step = f"/uploads/{started['id']}", started["chunk_bytes"]
    for offset in range(0, len(content), step):
        api.http.put(f"{url}/content?offset={offset}", content=content[offset : offset + step]).raise_for_status()
    return api.post(f"{url}/commit", {"path": path, "append": append})["dataset_id"]


def one_row(number: int) -> bytes:
    return f"id,customer,day,amount\n{number},customer {number},2024-01-02,{number}.5\n".encode()


def timed_append(api: Api, path: str, number: int) -> float:
    started = time.perf_counter()
    upload(api, path, "row.csv", one_row(number), append=True)
    return time.perf_counter() - started


def timed_get(api: Api, url: str) -> float:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        api.get(url)
        times.append(time.perf_counter() - started)
    return median(times)


def database_bytes(server: Server) -> int:
    with closing(sqlite3.connect(server.home / DATABASE)) as database:
        pages, free, size = (
            database.execute(f"PRAGMA {it}").fetchone()[0] for it in ("page_count", "freelist_count", "page_size")
        )
    return (pages - free) * size


def compare(label: str, small: float, large: float) -> bool:
    print(f"{label}: {large * 1000:.1f} ms against {small * 1000:.1f} ms, {large / small:.2f} times", flush=True)
    return large <= MOST * small


def long_history(server: Server, api: Api, appends: int) -> bool:
    dataset = upload(api, path := "/Benchmark/events", "row.csv", one_row(0), append=False)
    times, sizes = [], {0: database_bytes(server)}
    for number in range(1, appends + 1):
        times.append(timed_append(api, path, number))
        if number in (appends // 10, appends):
            sizes[number] = database_bytes(server)
    passed = compare(f"Append {appends:,} against append 30", median(times[19:][:AROUND]), median(times[-AROUND:]))
    early, late = (sizes[count] - sizes[0] for count in (appends // 10, appends))
    print(f"The database grew by {late / appends:,.0f} bytes an append, {late / early:.1f} times as much as in a tenth")
    head = api.get(f"/datasets/{dataset}")["head"]
    assert head["row_count"] == appends + 1
    files = f"/transactions/{head['id']}/files"
    print(f"A reader opens {eventually(lambda: (count := len(api.get(files))) < 100 and count)} files")
    history = timed_get(api, f"/datasets/{dataset}/history")
    print(f"A page of the history takes {history * 1000:.0f} ms, and the files {timed_get(api, files) * 1000:.0f} ms")
    return passed


def large_table(api: Api, folder: Path, rows: int) -> bool:
    sizes = (1000, rows)
    first: dict[int, list[float]] = {size: [] for size in sizes}
    for size in sizes:
        duckdb.execute(f"COPY ({TABLE.format(rows=size)}) TO ? (FORMAT parquet)", [str(folder / f"{size}.parquet")])
    for size in sizes * SNAPSHOTS:
        upload(api, f"/Benchmark/{size}", "rows.parquet", (folder / f"{size}.parquet").read_bytes(), append=False)
        first[size].append(timed_append(api, f"/Benchmark/{size}", 0))
    later = [[timed_append(api, f"/Benchmark/{size}", number) for size in sizes] for number in range(AROUND)]
    label = f"on {rows:,} rows against 1,000"
    passed = compare(f"The first row appended {label}", *map(median, first.values()))
    return compare(f"A later row {label}", *map(median, zip(*later, strict=True))) and passed


def main(appends: int = 3000, rows: int = 10_000_000) -> None:
    with TemporaryDirectory() as folder, Server(folder, DATABASE_URL="") as server:
        api = server.api()
        api.http.timeout = None
        api.post("/projects", {"name": "Benchmark"})
        passed = [long_history(server, api, appends), large_table(api, Path(folder), rows)]
    if not all(passed):
        sys.exit(f"An append cost more than {MOST} times as much as on a small dataset.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
