import shlex
from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User

from catalog.commands import Report, UserCommand
from catalog.uploads import list_offers, upload_file
from common.errors import Refused
from file_readers.options import Notes, Question, ReadOptions


class Command(UserCommand):
    help = "Uploads a file as a new dataset, or as a new transaction on one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path, metavar="FILE", help="CSV, TSV, Excel, JSON, JSON Lines or Parquet; zipped or not")
        add("path", metavar="PATH", help="/Project/folder/name")
        add("--append", action="store_true", help="add to the dataset's rows instead of replacing them")
        add("--raw", action="store_true", help="store the file as it is, not as a table")
        add("--type", action="append", default=[], metavar="COLUMN=TYPE", help="such as zip=string; repeatable")
        add("--null", action="append", default=[], metavar="COLUMN=VALUE", help="a cell to read as null; repeatable")
        add("--encoding", metavar="NAME", help="such as cp1252 or utf-16 (default: UTF-8)")
        add("--delimiter", metavar="CHARACTER", help="or comma, semicolon, tab, pipe, space")
        add("--quote", choices=["double", "backslash", "none"], help="how a quote inside quotes is written")
        add("--member", metavar="NAME", help="the file or folder of parts to read, of several in a zip")
        add("--sheet", metavar="NAME", help="the sheet to read, of several in a workbook")
        add("--records", metavar="PLACE", help="where a JSON object holds its rows, such as result.records")
        add("--header-line", type=int, metavar="N", help="the line that names the columns, or 0 for none")
        add("--header-rows", type=int, metavar="N", help="2 skips a row under the header, such as one of units")
        add("--footer-rows", type=int, metavar="N", help="how many rows at the end are not data")
        add("--decimal", choices=["point", "comma"], help="settles 1,234 and 1.234")
        add("--date-order", choices=["dmy", "mdy", "ymd"], help="settles 01/02/2024")
        add("--century-start", type=int, metavar="YEAR", help="1950 reads two-digit years as 1950 to 2049")
        add("--nanoseconds", choices=["truncate", "text"], help="what to do with times finer than Spark's")

    def perform(self, user: User, options: dict[str, Any]) -> Report:
        for flag, what in (("type", "TYPE"), ("null", "VALUE")):
            if odd := [choice for choice in options[flag] if "=" not in choice]:
                raise Refused(f"--{flag} takes COLUMN={what}, not {odd[0]!r}.")
        options["types"], options["nulls"] = dict(choice.rsplit("=", 1) for choice in options["type"]), {}
        for column, cell in (choice.split("=", 1) for choice in options["null"]):
            options["nulls"].setdefault(column, []).append(cell)
        reading = ReadOptions(**{field.name: options[field.name] for field in fields(ReadOptions)})
        path, where = options["path"], {name: options[name] for name in ("branch", "append", "raw")}
        notes: Notes = {}
        try:
            made = upload_file(user, options["file"], path, options=reading, on_notes=notes.update, **where)
        except Question as question:
            choices = (
                f"  {_flags({question.option: value})}" + (f"  ({label})" if label != value else "")
                for value, label in question.choices.items()
            )
            raise Refused("\n".join([f"{question} Settle it with:", *choices])) from None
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
            "notes": [*notes],
            "offers": list_offers(notes),
        }
        lines = [f"{path}: {holds}."]
        for note, offers in notes.items():
            lines += [note, *(f"  {_flags(offered)}  ({label})" for label, offered in offers.items())]
        return Report(value, "\n".join(lines))


def _flags(options: dict[str, Any]) -> str:
    """Reading options as they are typed."""
    words = []
    for option, value in options.items():
        if option == "types":
            words += [("--type", f"{column}={kind}") for column, kind in value.items()]
        elif option == "nulls":
            words += [("--null", f"{column}={cell}") for column, cells in value.items() for cell in cells]
        else:
            words.append(("--" + option.replace("_", "-"), str(value)))
    return shlex.join(word for pair in words for word in pair)
