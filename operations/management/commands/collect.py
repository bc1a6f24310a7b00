from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.contrib.auth.models import User
from django.template.defaultfilters import filesizeformat

from common.report import Report
from operations.collecting import collect
from operations.management.base import UserCommand


class Command(UserCommand):
    help = "Removes data and results that are past their retention, and files that nothing names."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="list what would go, and change nothing")
        parser.add_argument(
            "--older-than", metavar="DAYS", type=int, help="for what was computed (default: FLINTBOOK_RETENTION_DAYS)"
        )
        parser.add_argument(
            "--uploads-older-than",
            metavar="DAYS",
            type=int,
            help="for replaced uploads (default: FLINTBOOK_UPLOAD_RETENTION_DAYS)",
        )

    def perform(self, user: User, options: dict[str, Any]) -> Report:
        dry_run = options["dry_run"]
        days, upload_days = options["older_than"], options["uploads_older_than"]
        done = collect(user, older_than_days=days, uploads_older_than_days=upload_days, dry_run=dry_run)
        summary = (
            f"{'Would free' if dry_run else 'Freed'} {filesizeformat(done.bytes)}. "
            f"Transactions that expire: {done.transactions:,}. Jobs whose results expire: {done.jobs:,}."
        )
        return Report(asdict(done) | {"dryRun": dry_run}, "\n".join([*done.removed, summary]))
