"""Uploads a file as a new dataset, or as a new transaction on one."""

import shlex
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from commands.client.api import Api, Failed
from common.errors import Refused
from common.report import Report

# The API's reading options have the same names as these command-line options.
READING = (
    *("encoding", "delimiter", "quote", "member", "sheet", "records", "header_line", "header_rows", "footer_rows"),
    *("decimal", "date_order", "century_start", "nanoseconds"),
)


def add_arguments(parser: ArgumentParser) -> None:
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


def perform(api: Api, options: Namespace) -> Report:
    file, reading = options.file, _reading(options)
    if not file.is_file():
        raise Refused(f"There is no file at {file}.")
    size, where = file.stat().st_size, {"path": options.path, "branch": options.branch, "append": options.append}
    started = api.post("/uploads", {"name": file.name, "size": size, "destination": where})
    upload, chunk_bytes = f"/uploads/{started['id']}", started["chunk_bytes"]
    try:
        with file.open("rb") as source:
            for offset in range(0, size, chunk_bytes):
                api.call("PUT", f"{upload}/content", source.read(min(chunk_bytes, size - offset)), offset=offset)
        table = None if options.raw else _table(api.post(f"{upload}/preview", where | {"options": reading}))
        made = api.post(f"{upload}/commit", where | {"options": reading, "raw": table is None})
    except (Refused, OSError, KeyboardInterrupt):
        with suppress(Refused, Failed):
            api.call("DELETE", upload)
        raise
    return _report(options.path, made, table["notes"] if table else [], table["offers"] if table else [])


def _reading(options: Namespace) -> dict[str, Any]:
    for flag, what in (("type", "TYPE"), ("null", "VALUE")):
        if odd := [choice for choice in getattr(options, flag) if "=" not in choice]:
            raise Refused(f"--{flag} takes COLUMN={what}, not {odd[0]!r}.")
    nulls: dict[str, list[str]] = {}
    for column, cell in (choice.split("=", 1) for choice in options.null):
        nulls.setdefault(column, []).append(cell)
    types = dict(choice.rsplit("=", 1) for choice in options.type)
    return {name: getattr(options, name) for name in READING} | {"types": types, "nulls": nulls}


def _table(preview: dict[str, Any]) -> dict[str, Any] | None:
    """A file of no table format has no table, and is stored raw."""
    if question := preview["question"]:
        choices = (
            f"  {_flags({question['option']: it['value']})}" + f"  ({it['label']})" * (it["label"] != it["value"])
            for it in question["choices"]
        )
        raise Refused("\n".join([f"{question['message']} Settle it with:", *choices]))
    return preview["table"]


def _report(path: str, made: dict[str, Any], notes: list[str], offers: list[dict[str, Any]]) -> Report:
    rows, columns = made["row_count"], made["columns"]
    holds = f"{made['file_count']} raw file(s)" if columns is None else f"{rows:,} rows, {len(columns)} columns"
    lines = [f"{path}: {holds}."]
    for note in notes:
        lines += [note, *(f"  {_flags(it['options'])}  ({it['label']})" for it in offers if it["note"] == note)]
    value = {
        "path": path,
        "dataset": made["dataset_id"],
        "transaction": made["transaction_id"],
        "kind": made["kind"],
        "rows": rows,
        "columns": columns,
        "notes": notes,
        "offers": offers,
    }
    return Report(value, "\n".join(lines))


def _flags(options: dict[str, Any]) -> str:
    """Writes reading options as the flags that a user would type."""
    words = []
    for option, value in options.items():
        if option == "types":
            words += [("--type", f"{column}={kind}") for column, kind in value.items()]
        elif option == "nulls":
            words += [("--null", f"{column}={cell}") for column, cells in value.items() for cell in cells]
        else:
            words.append(("--" + option.replace("_", "-"), str(value)))
    return shlex.join(word for pair in words for word in pair)
