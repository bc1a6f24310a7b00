"""Uploads a generated CSV over HTTP and prints the server's peak memory: python -m benchmarks.upload_memory [MB]"""

import re
import sys
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.server import Server

HEADER = b"id,zip,amount,day,country,comment\n"
ROWS_PER_CHUNK = 60_000


def chunks() -> Iterator[bytes]:
    """Chunks of one size. Ids and comments never repeat, so that no dictionary makes the table small."""
    rows = "".join(
        f"1@@@@{n:06},{n * 7 % 10**5:05},{100 + n % 900}.{n % 100:02},2024-{1 + n % 12:02}-{1 + n % 28:02},"
        f'{("NA", "DE", "US")[n % 3]},"Order @@@@-{n**3 % 10**12:012}, packed and sent on the day it was placed"\n'
        for n in range(ROWS_PER_CHUNK)
    ).encode()
    return (rows.replace(b"@@@@", b"%04d" % number) for number in count())


def peak_megabytes(pid: int) -> int:
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) // 1024


def main(megabytes: int) -> None:
    chunk_size = len(next(chunks()))
    chunk_count = -(-megabytes * 2**20 // chunk_size)
    size = len(HEADER) + chunk_count * chunk_size
    with TemporaryDirectory() as folder, Server(folder) as server:
        (seed := Path(folder) / "seed.csv").write_bytes(HEADER)
        dataset = server.json("upload", seed, "/Benchmark/orders")["dataset"]
        api = server.api()
        api.http.timeout = None
        before, started = peak_megabytes(server.process.pid), time.monotonic()
        url = "/uploads/" + api.post("/uploads", {"name": "orders.csv", "size": size})["id"]
        api.http.put(f"{url}/content?offset=0", content=HEADER).raise_for_status()
        for offset, chunk in zip(range(len(HEADER), size, chunk_size), chunks(), strict=False):
            api.http.put(f"{url}/content?offset={offset}", content=chunk).raise_for_status()
        print(f"Sent {size / 2**20:,.0f} MB; peak so far {peak_megabytes(server.process.pid)} MB", flush=True)
        api.post(f"{url}/preview", {})
        rows = api.post(f"{url}/commit", {"dataset_id": dataset})["row_count"]
        assert rows == chunk_count * ROWS_PER_CHUNK
        print(f"Stored {rows:,} rows in {time.monotonic() - started:.0f} s")
        print(f"Server's peak RSS: {peak_megabytes(server.process.pid)} MB ({before} MB before the upload)")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2048)
