"""Times a sync from PostgreSQL against COPY and pandas, and measures its memory: python -m benchmarks.syncs [ROWS]"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from tests.support.server import Server
from tests.support.services import postgres_program
from tests.support.sources import Source

TABLE = """
CREATE TABLE {table} (
    id bigint PRIMARY KEY, customer_id integer NOT NULL, product text NOT NULL, quantity integer NOT NULL,
    amount numeric(12, 2) NOT NULL, status text NOT NULL, email text NOT NULL, note text, is_gift boolean NOT NULL,
    delivery_day date, created_at timestamptz NOT NULL
)
"""
ORDERS = """
INSERT INTO {table}
SELECT i, customer, 'SKU-' || i * 31 % 4999, 1 + i % 7, i * 104729 % 99991 / 100.0,
    (ARRAY['placed', 'paid', 'sent', 'delivered', 'returned'])[1 + i * 13 % 17 % 5],
    'customer' || customer || '@example.com', CASE WHEN i % 5 = 0 THEN 'Leave at door ' || md5(i::text) END, i % 11 = 0,
    date '2024-01-03' + (i / 14400)::int, timestamptz '2024-01-01Z' + i * interval '6.000137 seconds'
FROM generate_series({first}::bigint, {last}) AS i, LATERAL (SELECT i * 7919 % 1000003) AS chosen(customer)
"""
PANDAS = """
import sys, time, warnings, pandas, psycopg, pyarrow.parquet
warnings.simplefilter("ignore")
started = time.perf_counter()
pandas.read_sql("SELECT * FROM orders", psycopg.connect(sys.argv[1])).to_parquet(sys.argv[2])
print(time.perf_counter() - started)
"""
# COPY and the sync take turns this many times, and each one's time is the median.
ROUNDS = 3
NEW_ROWS = 1000
MOST_AGAINST_COPY = 2
MOST_MEMORY = 1.5


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def fill(source: Source, table: str, rows: int) -> None:
    statements = TABLE.format(table=table), ORDERS.format(table=table, first=1, last=rows)
    source.run(*statements, f"VACUUM (FREEZE, ANALYZE) {table}")


def copy(url: str) -> None:
    """Plain psql, which throws the text away."""
    command = [postgres_program("psql"), "-X", url, "-c", "COPY orders TO STDOUT", "-o", os.devnull]
    subprocess.run(command, check=True)


def with_pandas(url: str, file: Path) -> float:
    """Neither Python's start nor its imports are timed."""
    return float(subprocess.run([sys.executable, "-c", PANDAS, url, file], check=True, stdout=subprocess.PIPE).stdout)


def connect(server: Server, source: Source) -> None:
    server.api().post("/projects", {"name": "Benchmark"})
    server.cli("connection", "/Benchmark/shop", "--url", source.server.url(source.name))


def define(server: Server, name: str, *options: str) -> Callable[[], object]:
    """Returns the whole command `flintbook build`, for a new sync."""
    server.cli("sync", f"/Benchmark/{name}", "--from", "/Benchmark/shop", *options)
    return partial(server.cli, "build", f"/Benchmark/{name}")


def rows_of(server: Server, name: str) -> int:
    return server.json("show", f"/Benchmark/{name}")["rows"]


def peak_megabytes(folder: Path, source: Source, table: str) -> float:
    """The most that a fresh server and its connector hold together during one sync."""
    folder.mkdir()
    with Server(folder, DATABASE_URL="") as server:
        connect(server, source)
        building = threading.Thread(target=define(server, "synced", "--table", table))
        building.start()
        process, peak = psutil.Process(server.process.pid), 0
        while building.is_alive():
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            time.sleep(0.02)
        assert rows_of(server, "synced") == source.run(f"SELECT count(*) FROM {table}")[0][0]
    return peak / 2**20


def speed(server: Server, source: Source, folder: Path, rows: int) -> bool:
    url = source.server.url(source.name)
    builds = [define(server, f"orders {at}", "--table", "orders") for at in range(ROUNDS)]
    copies, syncs = zip(*[(timed(partial(copy, url)), timed(build)) for build in builds], strict=True)
    assert all(rows_of(server, f"orders {at}") == rows for at in range(ROUNDS))
    copied, synced = median(copies), median(syncs)
    print(f"COPY TO STDOUT, from psql to {os.devnull}: {copied:.2f} s ({min(copies):.2f} to {max(copies):.2f})")
    print(f"A full sync of {rows:,} rows: {synced:.2f} s ({min(syncs):.2f} to {max(syncs):.2f})", end=", ")
    print(f"{synced / copied:.2f} times COPY")
    print(f"A sync that finds nothing changed: {timed(builds[0]):.2f} s", flush=True)
    by_pandas = with_pandas(url, folder / "pandas.parquet")
    print(f"pandas' read_sql and to_parquet: {by_pandas:.2f} s, {by_pandas / synced:.1f} times the sync", flush=True)
    return synced <= MOST_AGAINST_COPY * copied and synced < by_pandas


def by_cursor(server: Server, source: Source, rows: int) -> None:
    build = define(server, "new orders", "--table", "orders", "--cursor", "id")
    print(f"The first sync by a cursor: {timed(build):.2f} s")
    source.run(ORDERS.format(table="orders", first=rows + 1, last=rows + NEW_ROWS))
    print(f"A later one, which finds {NEW_ROWS:,} new rows: {timed(build):.2f} s")
    assert rows_of(server, "new orders") == rows + NEW_ROWS


def main(rows: int = 5_000_000) -> None:
    source = Source("postgresql")
    fill(source, "orders", rows)
    fill(source, "few_orders", rows // 10)
    with source.server.connect() as admin:
        admin.execute("CHECKPOINT")
    with TemporaryDirectory() as name:
        folder = Path(name)
        small, large = (peak_megabytes(folder / table, source, table) for table in ("few_orders", "orders"))
        print(f"Peak memory: {large:.0f} MB against {small:.0f} MB for a tenth of the rows, {large / small:.2f} times")
        with Server(folder, DATABASE_URL="") as server:
            connect(server, source)
            is_quick = speed(server, source, folder, rows)
            by_cursor(server, source, rows)
    if not is_quick or large > MOST_MEMORY * small:
        sys.exit("The sync missed a target.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
