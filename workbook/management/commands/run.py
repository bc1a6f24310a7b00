from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from builds.models import Build
from builds.waiting import BuildCommand
from catalog import resources
from common.errors import NotFound
from workbook import running
from workbook.access import open_branch
from workbook.models import Workbook


class Command(BuildCommand):
    help = "Runs a workbook's nodes interactively, and waits for them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("workbook", metavar="WORKBOOK")
        parser.add_argument("nodes", metavar="NODE", nargs="*", help="default: every node")
        parser.add_argument("--with-ancestors", action="store_true", help="also run all that the nodes are made from")

    def submit(self, user: User, options: dict[str, Any]) -> Build:
        workbook = resources.resolve(user, options["workbook"], Workbook.KIND)
        named = open_branch(user, workbook.pk, options["branch"]).graph.named
        for name in set(options["nodes"]) - named.keys():
            raise NotFound(f"{workbook} has no node named {name}.")
        ids = [named[name].id for name in options["nodes"]]
        scope: running.Scope = "ancestors" if options["with_ancestors"] else "nodes"
        # A command reports on its own jobs, cancels them on an interrupt, and may have to run them itself.
        return running.run(user, workbook.pk, options["branch"], scope if ids else "all", ids, join=False)
