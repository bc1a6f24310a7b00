from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import DatabaseError

from accounts.users import user_named
from common.errors import Refused
from common.report import Report
from operations import database, database_identity, verifying
from operations.access import require_admin
from operations.management.base import ReportingCommand
from operations.management.reports import report_of


class Command(ReportingCommand):
    help = "Checks every file of the home, or of a backup, against its hash."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("backup", metavar="BACKUP", type=Path, nargs="?", help="default: the home")

    def report(self, options: dict[str, Any]) -> Report:
        folder = (options["backup"] or settings.HOME).resolve()
        if folder != settings.HOME:
            # Without a user, the home is left alone: it may be broken, or have to stay empty for a restore.
            if options["user"]:
                require_admin(user_named(options["user"]))
            return report_of(verifying.verify_backup(folder), "Checked", folder)
        try:
            database_identity.require_own_database()
            if not database.has_tables():
                raise Refused(f"There is nothing to verify: the database of {folder} is empty.")
            database.require_migrated()
            findings = verifying.verify_home(user_named(options["user"]))
        except DatabaseError as error:
            findings = verifying.Findings(0, [verifying.Damage("The database", f"can't be read: {error}")])
        return report_of(findings, "Checked", folder)
