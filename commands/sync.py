"""Makes a sync the producer of a dataset. `build DATASET` then runs it."""

from argparse import ArgumentParser, Namespace

from commands.client.api import Api
from common.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", metavar="DATASET")
    add("--from", dest="connection", metavar="CONNECTION", required=True)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--table", metavar="T", default="", help="a table or a view, as orders or shop.orders")
    source.add_argument("--query", metavar="Q", default="", help="a SELECT in the database's own SQL")
    source.add_argument("--files", metavar="GLOB", default="", help="a pattern, as orders/*.csv")
    add("--cursor", metavar="COLUMN", default="", help="read only new rows, which this column tells apart")
    add("--key", metavar="COLUMN", action="append", default=[], help="a changed row replaces the one with its key")
    add("--as-text", metavar="COLUMN", action="append", default=[], help="read this column as text")


def perform(api: Api, options: Namespace) -> Report:
    definition = {name: getattr(options, name) for name in ("table", "query", "files", "cursor", "key", "as_text")}
    connection = api.find(options.connection, "connection")["id"]
    sync = api.post("/syncs", {"path": options.dataset, "connection": connection, "definition": definition})
    value = {"id": sync["dataset"], "path": options.dataset, "connection": options.connection} | definition
    return Report(value, f"{options.dataset} is synced from {options.connection}. A build of it runs the sync.")
