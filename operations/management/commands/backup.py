from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User

from common.report import Report
from operations.backing_up import back_up
from operations.management.base import UserCommand
from operations.management.reports import report_of


class Command(UserCommand):
    help = "Copies one consistent state of the home to a new folder. The server can stay up."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="FOLDER", type=Path, help="a new folder outside the home")
        parser.add_argument(
            "--with-connections-key", action="store_true", help="also copy the key to the connections' secrets"
        )

    def perform(self, user: User, options: dict[str, Any]) -> Report:
        findings = back_up(user, options["folder"], with_connections_key=options["with_connections_key"])
        return report_of(findings, "Backed up", options["folder"])
