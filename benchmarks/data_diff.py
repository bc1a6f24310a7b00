"""Compares two generated tables over HTTP and checks the counts: python -m benchmarks.data_diff [ROWS]"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.upload_memory import peak_megabytes
from tests.support.server import Server

TABLE = """
SELECT i AS id, 'customer ' || i * 7919 % 1000003 AS customer, DATE '2020-01-01' + (i % 1500)::INT AS day,
       (i % 99991 / 100)::DOUBLE + {change} AS amount, nullif(i % 7, 0)::INT AS items, i % 3 = 0 AS paid
FROM range({start}, {stop}) AS numbers(i) ORDER BY {order}
"""
COMMIT = """
from pathlib import Path
from catalog import commands, datasets, resources
admin = commands.first_admin()
dataset = datasets.create_dataset(admin, "orders", resources.create_project(admin, "Benchmark").pk)
for file in {files!r}:
    print(datasets.commit(admin, dataset, "master", datasets.stage([Path(file)])).pk)
"""


def main(rows: int) -> None:
    shift = rows // 1000
    tables = [
        TABLE.format(change="0", start=0, stop=rows, order="i"),
        TABLE.format(change="(i % 100 = 0)::INT", start=shift, stop=rows + shift, order="hash(i)"),
    ]
    changed = sum(1 for n in range(0, rows, 100) if n >= shift)
    with TemporaryDirectory() as folder, Server(folder, SPARE_MODULES=0) as server:
        files = [str(Path(folder) / f"{side}.parquet") for side in ("before", "after")]
        for table, file in zip(tables, files, strict=True):
            duckdb.execute(f"COPY ({table}) TO ? (FORMAT parquet)", [file])
        before, after = server.shell(COMMIT.format(files=files)).split()
        api = server.api()
        api.http.timeout = None
        print(f"Server's peak RSS at the start: {peak_megabytes(server.process.pid)} MB")
        cases: list[tuple[str, str, list[str] | None, list[int]]] = [
            ("Equal content", before, None, [0, 0, 0]),
            ("By the suggested key", after, None, [changed, shift, shift]),
            ("With no key", after, [], [0, shift + changed, shift + changed]),
        ]
        for label, other, key, expected in cases:
            started = time.monotonic()
            found = api.post("/diff", {"before": before, "after": other, "key": key})
            seconds = time.monotonic() - started
            assert [found[kind]["count"] for kind in ("changed", "added", "removed")] == expected
            print(f"{label}: {seconds:.2f} s, peak RSS {peak_megabytes(server.process.pid)} MB", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000_000)
