from argparse import ArgumentParser
from typing import Any

from flintbook.management.commands import start


class Command(start.Command):
    help = "Like start, with Django's usual arguments. It does not reload, since that would end running jobs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("addrport", nargs="?", default="8000", help="PORT or ADDRESS:PORT")
        parser.add_argument("--noreload", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        self.start(*start.read_address(options["addrport"]))
