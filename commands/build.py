"""Builds datasets in a batch build, and waits for it."""

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from commands.client.api import Api
from commands.client.waiting import Waiter
from common.report import Report

NEVER_RAN = dict.fromkeys(
    [
        "module",
        "createdAt",
        "startedAt",
        "finishedAt",
        "error",
        "engine",
        "kept_on_spark",
        "why_in_full",
        "rows_added",
        "versions",
    ]
)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="+", help="a dataset, or a workbook for all its saved nodes")
    add("--strategy", choices=["ancestors", "between", "selected"], default="ancestors")
    add("--force", action="store_true", help="also build what is up to date")
    add("--full", action="store_true", help="rebuild the named datasets from all rows, in place of those they have")
    add("--dry-run", action="store_true", help="show the plan and build nothing")
    add("--plan", metavar="ID", help="build only if this is still the plan, as --dry-run named it")
    add("--fallback", metavar="BRANCH", action="append", help="in order (default: the branch's ancestors)")


def perform(api: Api, options: Namespace) -> Report:
    request = {
        name: getattr(options, name) for name in ("paths", "strategy", "force", "full", "branch", "dry_run", "plan")
    }
    with Waiter(api) as waiter:
        answer = api.post("/paths/builds", request | {"fallbacks": options.fallback})
        for entry in answer["left_out"]:
            print(f"{entry['name']} is left out. {entry['reason']}", file=sys.stderr)
        return _plan(answer["plan"], answer["entries"]) if options.dry_run else waiter.wait_for(answer["build"])


def _plan(plan: str, entries: list[dict[str, Any]]) -> Report:
    jobs = [entry | NEVER_RAN | {"isInteractive": False, "incremental": False} for entry in entries]
    lines = [f"{entry['name']}: {entry['status']}. {entry['reason']}" for entry in entries]
    text = "\n".join([*lines, f"To build exactly this, pass --plan {plan}"])
    return Report({"status": "planned", "plan": plan, "jobs": jobs}, text)
