import os
import secrets
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User

from catalog import datasets, downloads, resources
from catalog.commands import Report, UserCommand
from catalog.models import Resource, Transaction
from common.errors import Refused

FORMATS: dict[str, downloads.Format] = {".csv": "csv", ".parquet": "parquet", ".xlsx": "xlsx"}


class Command(UserCommand):
    help = "Writes a dataset to a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", metavar="PATH", help="the dataset, as /Project/folder/name")
        parser.add_argument("--output", metavar="FILE", type=Path, required=True, help="a .csv, .parquet or .xlsx file")

    def perform(self, user: User, options: dict[str, Any]) -> Report:
        path, branch, output = options["path"], options["branch"], Path(options["output"])
        dataset = resources.resolve(user, path, Resource.DATASET)
        head = datasets.heads([dataset.pk], [branch]).get(dataset.pk)
        if head is None:
            raise Refused(f"{path} has no data on the branch {branch}.")
        try:
            _write_whole(_choose(user, head, output), output)
        except OSError as error:
            raise Refused(f"Can't write {output}: {error.strerror or error}.") from None
        what = head.files[0]["name"] if head.row_count is None else f"{head.row_count:,} rows"
        value = {"output": str(output), "rows": head.row_count, "transaction": str(head.pk)}
        return Report(value, f"Wrote {what} to {output}.")


def _choose(user: User, head: Transaction, output: Path) -> downloads.Download:
    if head.columns is None and len(head.files) == 1:
        return downloads.download_file(user, head.pk, 0)
    if head.columns and output.suffix.lower() not in FORMATS:
        raise Refused(f"The extension of {output.name} names no format. Use {', '.join(FORMATS)}.")
    return downloads.download_table(user, head.pk, FORMATS.get(output.suffix.lower(), "csv"))


def _write_whole(download: downloads.Download, output: Path) -> None:
    """The output appears complete or not at all, and a failure leaves an older file as it was."""
    partial = output.parent / f".flintbook-{secrets.token_hex(8)}.part"
    try:
        with partial.open("xb") as file:
            file.writelines(download.chunks)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)
