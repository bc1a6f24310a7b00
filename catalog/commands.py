"""What every command that acts for a user shares: its common options, its output and its exit codes."""

import json
import sys
from argparse import ArgumentParser
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from catalog.models import MASTER
from common.errors import DISK_FULL, Refused, is_disk_full


@dataclass(frozen=True)
class Report:
    value: object
    text: str
    failed: bool = False


def first_admin() -> User | None:
    return User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()


def user_named(name: str | None) -> User:
    user = User.objects.filter(username=name, is_active=True).first() if name is not None else first_admin()
    if user is None:
        raise Refused("There is no active admin." if name is None else f"There is no active user named {name}.")
    return user


def _require_unicode(options: dict[str, Any]) -> None:
    """Python keeps an argument's undecodable bytes as lone surrogates, which can't be stored or printed."""
    for name, value in options.items():
        try:
            json.dumps(value, ensure_ascii=False, default=str).encode()
        except UnicodeEncodeError:
            raise Refused(f"The argument {name} holds bytes that are not valid text.") from None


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
        self._add_common_options(parser)
        return parser

    def report(self, options: dict[str, Any]) -> Report:
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            _require_unicode(options)
            report = self.report(options)
        except Refused as refusal:
            raise CommandError(str(refusal), returncode=2) from refusal
        except (OSError, OperationalError) as error:
            if is_disk_full(error):
                raise CommandError(DISK_FULL) from error
            if not isinstance(error, OSError) or error.filename is None:
                raise
            raise CommandError(f"{error.filename}: {error.strerror}.", returncode=2) from error
        self.stdout.write(json.dumps(report.value) if options["json"] else report.text)
        if report.failed:
            sys.exit(1)

    def _add_common_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", metavar="NAME", help="act with this user's rights (default: the first admin)")
        parser.add_argument("--branch", metavar="NAME", default=MASTER, help="default: master")
        parser.add_argument("--json", action="store_true", help="print one JSON value and nothing else")


class UserCommand(ReportingCommand):
    def perform(self, user: User, options: dict[str, Any]) -> Report:
        raise NotImplementedError

    def report(self, options: dict[str, Any]) -> Report:
        return self.perform(user_named(options["user"]), options)
