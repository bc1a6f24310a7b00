"""A job leaves its table in the staging folder under these names."""

from pathlib import Path

import pyarrow as pa

from runtime.protocol import PREVIEW_BYTES, PREVIEW_ROWS


def part_file(staging: Path, number: int) -> Path:
    return staging / f"part-{number:05}.parquet"


def write_preview(head: pa.Table, staging: Path) -> bool:
    """Writes the preview, and returns whether rows were left out. Fewer rows fit if they are very large."""
    file, rows = staging / "preview.arrow", PREVIEW_ROWS
    while True:
        with pa.ipc.new_file(str(file), head.schema) as writer:
            writer.write_table(head.slice(0, rows))
        if rows == 0 or file.stat().st_size <= PREVIEW_BYTES:
            return head.num_rows > rows
        rows //= 2
