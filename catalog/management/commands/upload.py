import shlex
from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User

from catalog.commands import Report, UserCommand
from catalog.errors import Refused
from catalog.readers.options import Question, ReadOptions
from catalog.uploads import upload_file


class Command(UserCommand):
    help = "Uploads a file as a new dataset, or as a new transaction on one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path, metavar="FILE", help="CSV, TSV, Excel, JSON, JSON Lines or Parquet; zipped or not")
        add("path", metavar="PATH", help="/Project/folder/name")
        add("--append", action="store_true", help="add to the dataset's rows instead of replacing them")
        add("--raw", action="store_true", help="store the file as it is, not as a table")
        add("--type", action="append", default=[], metavar="COLUMN=TYPE", help="such as zip=string; repeatable")
        add("--encoding", metavar="NAME", help="such as cp1252 or utf-16 (default: UTF-8)")
        add("--delimiter", metavar="CHARACTER", help="or comma, semicolon, tab, pipe, space")
        add("--quote", choices=["double", "none"], help="none reads quotes as plain text")
        add("--member", metavar="NAME", help="the file to read, of several in a zip")
        add("--sheet", metavar="NAME", help="the sheet to read, of several in a workbook")
        add("--header-line", type=int, metavar="N", help="the line that names the columns, or 0 for none")
        add("--footer-rows", type=int, metavar="N", help="how many rows at the end are not data")
        add("--decimal", choices=["point", "comma"], help="settles 1,234 and 1.234")
        add("--date-order", choices=["dmy", "mdy"], help="settles 01/02/2024")
        add("--nanoseconds", choices=["truncate", "text"], help="what to do with times finer than Spark's")

    def perform(self, user: User, options: dict[str, Any]) -> Report:
        if odd := [choice for choice in options["type"] if "=" not in choice]:
            raise Refused(f"--type takes COLUMN=TYPE, not {odd[0]!r}.")
        options["types"] = dict(choice.rsplit("=", 1) for choice in options["type"])
        reading = ReadOptions(**{field.name: options[field.name] for field in fields(ReadOptions)})
        path, where = options["path"], {name: options[name] for name in ("branch", "append", "raw")}
        try:
            made = upload_file(user, options["file"], path, options=reading, **where)
        except Question as question:
            flag = "--" + question.option.replace("_", "-")
            choices = (
                f"  {flag} {shlex.quote(value)}" + (f"  ({label})" if label != value else "")
                for value, label in question.choices.items()
            )
            raise Refused("\n".join([f"{question} Settle it with:", *choices])) from None
        notes = made.note.split("\n")[1:]
        holds = (
            f"{len(made.files)} raw file(s)"
            if made.columns is None
            else f"{made.row_count:,} rows, {len(made.columns)} columns"
        )
        value = {
            "path": path,
            "dataset": str(made.dataset_id),
            "transaction": str(made.pk),
            "kind": made.kind,
            "rows": made.row_count,
            "columns": made.columns,
            "notes": notes,
        }
        return Report(value, "\n".join([f"{path}: {holds}.", *notes]))
