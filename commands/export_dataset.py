"""Defines an export, which sends a dataset to a table or a file. `build PATH` then runs it."""

from argparse import ArgumentParser, Namespace

from commands.client.api import Api
from commands.client.branches import require_master
from common.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="PATH", help="where the export itself is kept")
    add("--dataset", metavar="DATASET", required=True)
    add("--to", dest="connection", metavar="CONNECTION", required=True)
    destination = parser.add_mutually_exclusive_group(required=True)
    destination.add_argument("--table", metavar="T", default="")
    destination.add_argument("--file", metavar="NAME", default="", help="a name that ends in .parquet or .csv")
    add("--key", metavar="COLUMN", action="append", default=[], help="upsert by this key, and keep the other rows")
    add("--for-spreadsheets", action="store_true", help="keep a spreadsheet from taking a CSV's text for formulas")
    add("--take-over", action="store_true", help="agree to write to a table that Flintbook did not create")


def perform(api: Api, options: Namespace) -> Report:
    require_master(options, "An export")
    definition = {name: getattr(options, name) for name in ("table", "file", "key", "for_spreadsheets")}
    request = {
        "path": options.path,
        "sent": api.find(options.dataset, "dataset")["id"],
        "connection": api.find(options.connection, "connection")["id"],
        "definition": definition,
        "takes_over": options.take_over,
    }
    export = api.post("/exports", request)
    value = {"id": export["dataset"]} | {name: getattr(options, name) for name in ("path", "dataset", "connection")}
    text = f"{options.path} sends {options.dataset} to {options.table or options.file}. A build of it runs the export."
    return Report(value | definition, text)
