"""Times a chain of five nodes after 1% is appended, beside its full build: python -m benchmarks.increments [ROWS]"""

import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.peers.processes import wait_until_idle
from tests.support.server import Server
from tests.support.workbooks import Folder, Workbook

ORDERS = """
SELECT i AS id, i * 7919 % 5000 AS shop, 'customer ' || i * 104729 % 1000003 AS customer,
       DATE '2020-01-01' + (i % 1500)::INT AS day, ((i * 31) % 99991 - 500) / 100 AS amount
FROM range({start}, {end}) AS numbers(i)
"""
SHOPS = "SELECT i AS shop, 'region ' || i % 40 AS region, 1 + i % 25 / 100 AS tax FROM range(5000) AS numbers(i)"
# Each node has its inputs, its SQL, and the same as a DataFrame.
CHAIN = {
    "paid": ("orders", "SELECT * FROM orders WHERE amount > 0", "orders.where(F.col('amount') > 0)"),
    "dated": ("paid", "SELECT *, year(day) AS year FROM paid", "paid.withColumn('year', F.year('day'))"),
    "placed": ("dated, shops", "SELECT * FROM dated JOIN shops USING (shop)", "dated.join(shops, 'shop')"),
    "taxed": (
        "placed",
        "SELECT *, amount * tax AS gross FROM placed",
        "placed.withColumn('gross', F.col('amount') * F.col('tax'))",
    ),
    "report": (
        "taxed",
        "SELECT id, region, year, gross FROM taxed WHERE year > 2020",
        "taxed.where(F.col('year') > 2020).select('id', 'region', 'year', 'gross')",
    ),
}
ROUNDS = 3
MOST = 0.2


def upload(folder: Folder, name: str, query: str, *options: str) -> str:
    file = folder.server.home.parent / f"{name}.parquet"
    duckdb.sql(query).write_parquet(str(file))
    return folder.server.json("upload", file, f"{folder.path}/{name}", *options)["dataset"]


def chain(folder: Folder, kind: str, rows: int) -> Workbook:
    book = folder.workbook()
    book.import_dataset("orders", upload(folder, "orders", ORDERS.format(start=0, end=rows)))
    book.import_dataset("shops", upload(folder, "shops", SHOPS))
    for name, (inputs, query, frame) in CHAIN.items():
        function = f"from pyspark.sql import functions as F\n\ndef {name}({inputs}):\n    return {frame}\n"
        book.add(kind, name, query if kind == "sql" else function, saved=True)
    return book


def timed_build(server: Server, book: Workbook, *options: str, incremental: bool) -> tuple[float, list[str]]:
    """Returns the seconds that the command took, and the content hash of each dataset."""
    wait_until_idle(server)
    started = time.perf_counter()
    jobs = server.json("build", book.path, *options)["jobs"]
    seconds = time.perf_counter() - started
    if [(job["status"], job["incremental"]) for job in jobs] != [("succeeded", incremental)] * len(CHAIN):
        sys.exit(f"Every job was to succeed, with incremental {incremental}: {jobs}")
    heads = (book.api.get(f"/datasets/{book.state(name)['dataset']['id']}")["head"] for name in CHAIN)
    return seconds, [head["content_hash"] for head in heads]


def measure(server: Server, kind: str, rows: int) -> float:
    folder, step = Folder(server), rows // 100
    book, pairs = chain(folder, kind, rows), []
    timed_build(server, book, incremental=False)
    for start in range(rows, rows + ROUNDS * step, step):
        upload(folder, "orders", ORDERS.format(start=start, end=start + step), "--append")
        new, grown = timed_build(server, book, incremental=True)
        full, rebuilt = timed_build(server, book, "--full", incremental=False)
        if grown != rebuilt:
            sys.exit("A full build gave other rows.")
        pairs.append((new, full))
    new, full = map(median, zip(*pairs, strict=True))
    rounds = ", ".join(f"{each[0]:.2f} of {each[1]:.2f}" for each in pairs)
    print(f"{kind}: new rows {new:.2f} s, all rows {full:.2f} s, ratio {new / full:.3f} ({rounds})", flush=True)
    return new / full


def main(rows: int = 10_000_000) -> None:
    with TemporaryDirectory() as folder, Server(Path(folder), SPARE_MODULES=1) as server:
        ratios = [measure(server, kind, rows) for kind in ("sql", "python")]
    if max(ratios) > MOST:
        sys.exit(f"The target is {MOST}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
