"""The commands that work on the home's database itself share the options, output and exit codes of the others."""

import sys
from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from accounts.users import user_named
from commands.client.command_line import add_common_options, output_of, require_unicode
from common.errors import DISK_FULL, Refused, is_disk_full
from common.report import Report


class ReportingCommand(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--no-color",
        "--force-color",
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        add_common_options(parser)
        return parser

    def report(self, options: dict[str, Any]) -> Report:
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            require_unicode(options)
            report = self.report(options)
        except Refused as refusal:
            raise CommandError(str(refusal), returncode=2) from refusal
        except (OSError, OperationalError) as error:
            if is_disk_full(error):
                raise CommandError(DISK_FULL) from error
            if not isinstance(error, OSError) or error.filename is None:
                raise
            raise CommandError(f"{error.filename}: {error.strerror}.", returncode=2) from error
        self.stdout.write(output_of(report, as_json=options["json"]))
        if report.failed:
            sys.exit(1)


class UserCommand(ReportingCommand):
    def perform(self, user: User, options: dict[str, Any]) -> Report:
        raise NotImplementedError

    def report(self, options: dict[str, Any]) -> Report:
        return self.perform(user_named(options["user"]), options)
