"""Runs the tests of a workbook's nodes, and shows how each failure differs from what it expected."""

from argparse import ArgumentParser, Namespace

from commands.client.api import Api
from commands.client.waiting import Waiter
from commands.run import ids_of
from common.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("workbook", metavar="WORKBOOK")
    parser.add_argument("nodes", metavar="NODE", nargs="*", help="default: every node")


def perform(api: Api, options: Namespace) -> Report:
    workbook = api.find(options.workbook, "workbook")
    ids = ids_of(api, workbook, options)
    with Waiter(api) as waiter:
        run = api.post(f"/workbooks/{workbook['id']}/tests/runs", {"ids": ids}, branch=options.branch)
        waiter.wait_for(run["build"])
    return Report(**api.get(f"/builds/{run['build']}/test-report"))
