"""Runs a workbook's nodes interactively, and waits for them."""

from argparse import ArgumentParser, Namespace

from commands.client.api import Api
from commands.client.waiting import Waiter
from common.errors import Refused
from common.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("workbook", metavar="WORKBOOK")
    parser.add_argument("nodes", metavar="NODE", nargs="*", help="default: every node")
    parser.add_argument("--with-ancestors", action="store_true", help="also run all that the nodes are made from")
    parser.add_argument("--full", action="store_true", help="rebuild the nodes' datasets from all rows")


def perform(api: Api, options: Namespace) -> Report:
    workbook = api.find(options.workbook, "workbook")
    route, ids = f"/workbooks/{workbook['id']}", ids_of(api, workbook, options)
    scope = "all" if not ids else "ancestors" if options.with_ancestors else "nodes"
    with Waiter(api) as waiter:
        # A command reports on its own jobs and cancels them on an interrupt, so it joins none that are under way.
        run = api.post(
            f"{route}/runs", {"scope": scope, "ids": ids, "full": options.full}, branch=options.branch, join=False
        )
        return waiter.wait_for(run["build"])


def ids_of(api: Api, workbook: dict[str, str], options: Namespace) -> list[str]:
    outline = api.get(f"/workbooks/{workbook['id']}/outline", branch=options.branch) if options.nodes else []
    named = {node["name"]: node["id"] for node in outline}
    if missing := [name for name in options.nodes if name not in named]:
        raise Refused(f"{workbook['name']} has no node named {missing[0]}.")
    return [named[name] for name in options.nodes]
