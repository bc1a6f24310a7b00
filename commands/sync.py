"""Makes a sync the producer of a dataset. `build DATASET` then runs it."""

from argparse import ArgumentParser, Namespace
from typing import Any

from commands.client.api import Api
from commands.client.branches import require_master
from commands.upload import READING
from common.errors import Refused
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
    add(
        "--answer",
        metavar="OPTION=VALUE",
        action="append",
        default=[],
        help="how to read the files, as date_order=dmy, type=zip=string or null=age=-1; remembered",
    )
    add("--forget-answers", action="store_true", help="drop the remembered answers, and the files' --as-text")


def perform(api: Api, options: Namespace) -> Report:
    require_master(options, "A sync")
    definition = {name: getattr(options, name) for name in ("table", "query", "files", "cursor", "key", "as_text")}
    placement: dict[str, Any] = {"path": options.dataset}
    if options.files:
        transfer = _transfer(api, options.dataset)
        earlier = {} if options.forget_answers else transfer.get("sync") or {}
        if transfer.get("version"):
            placement["version"] = transfer["version"]
        definition["answers"] = _answered(earlier.get("answers", {}), options.answer)
        definition["as_text"] = list(
            dict.fromkeys([*(earlier["as_text"] if earlier.get("files") else ()), *options.as_text])
        )
    elif options.answer:
        raise Refused("Only a sync of files takes answers.")
    connection = api.find(options.connection, "connection")["id"]
    sync = api.post("/syncs", placement | {"connection": connection, "definition": definition})
    value = {"id": sync["dataset"], "path": options.dataset, "connection": options.connection} | definition
    text = f"{options.dataset} is synced from {options.connection}. A build of it runs the sync."
    if sync["drops_rows"]:
        text += "\nThe next build replaces its rows with those that the source has now, also if a schedule starts it."
    return Report(value | {"drops_rows": sync["drops_rows"]}, text)


def _transfer(api: Api, path: str) -> dict[str, Any]:
    try:
        dataset = api.find(path, "dataset")["id"]
    except Refused:
        return {}
    return api.get(f"/datasets/{dataset}/transfer")["transfer"] or {}


def _answered(earlier: dict[str, Any], given: list[str]) -> dict[str, Any]:
    """Returns the earlier answers with the given ones on top. An empty value takes an answer back."""
    answers: dict[str, Any] = {"types": {}, "nulls": {}} | earlier
    for answer in given:
        option, has_value, value = answer.partition("=")
        option = option.replace("-", "_")
        if option == "type" and "=" in value:
            column, kind = value.rsplit("=", 1)
            answers["types"][column] = kind
        elif option == "null" and "=" in value:
            column, cell = value.split("=", 1)
            answers["nulls"][column] = list(dict.fromkeys([*answers["nulls"].get(column, ()), cell])) if cell else []
        elif option in READING and has_value:
            answers[option] = value
        else:
            raise Refused(
                f"--answer takes type=COLUMN=TYPE, null=COLUMN=VALUE or OPTION=VALUE, not {answer!r}. "
                f"The options are {', '.join(READING)}."
            )
    return {
        option: _filled(value) if isinstance(value, dict) else value
        for option, value in answers.items()
        if value not in ("", None)
    }


def _filled(by_column: dict[str, Any]) -> dict[str, Any]:
    return {column: value for column, value in by_column.items() if value}
