"""Writes a dataset to a file."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from commands.client.api import Api
from common.errors import Refused
from common.report import Report

FORMATS = {".csv": "csv", ".parquet": "parquet", ".xlsx": "xlsx"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="the dataset, as /Project/folder/name")
    parser.add_argument("--output", metavar="FILE", type=Path, required=True, help="a .csv, .parquet or .xlsx file")


def perform(api: Api, options: Namespace) -> Report:
    path, branch, output = options.path, options.branch, options.output
    head = api.get(f"/datasets/{api.find(path, 'dataset')['id']}", branch=branch)["head"]
    if head is None:
        raise Refused(f"{path} has no data on the branch {branch}.")
    if head["column_count"] and output.suffix.lower() not in FORMATS:
        raise Refused(f"The extension of {output.name} names no format. Use {', '.join(FORMATS)}.")
    transaction = f"/transactions/{head['id']}"
    with _written_whole(output) as file:
        if head["column_count"] is None and head["file_count"] == 1:
            what = api.get(f"{transaction}/files")[0]["name"]
            api.save(f"{transaction}/files/0", file)
        else:
            api.save(f"{transaction}/download", file, format=FORMATS.get(output.suffix.lower()))
            what = f"{head['row_count']:,} rows"
    value = {"output": str(output), "rows": head["row_count"], "transaction": head["id"]}
    return Report(value, f"Wrote {what} to {output}.")


@contextmanager
def _written_whole(output: Path) -> Iterator[IO[bytes]]:
    """The output appears complete or not at all, and a failure leaves an older file as it was."""
    partial = output.parent / f".flintbook-{os.urandom(8).hex()}.part"
    try:
        try:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(output)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise Refused(f"Can't write {output}: {error.strerror or error}.") from None
