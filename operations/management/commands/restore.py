from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings

from common.report import Report
from notifications import pause
from operations.management.base import ReportingCommand
from operations.management.reports import report_of
from operations.restoring import restore


class Command(ReportingCommand):
    help = "Verifies a backup, and makes the empty FLINTBOOK_HOME a copy of it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("backup", metavar="BACKUP", type=Path, help="a folder that `backup` made")
        parser.add_argument(
            "--accept-damage", action="store_true", help="leave damaged files out, and restore the rest"
        )

    def report(self, options: dict[str, Any]) -> Report:
        done = report_of(restore(options["backup"], accept_damage=options["accept_damage"]), "Restored", settings.HOME)
        return replace(done, text=f"{done.text}\n{pause.NOTICE} `flintbook resume` resumes them.")
