from argparse import ArgumentParser
from typing import Any

from flintbook import team
from flintbook.management.commands import start


class Command(start.Command):
    help = "Serves a team's pages and API, and leaves the jobs to `flintbook engine`. Several can run at once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--bind", metavar="[ADDRESS:]PORT", default="8000", help="default: 127.0.0.1:8000")

    def handle(self, *args: Any, **options: Any) -> None:
        team.require("web")
        self.start(*start.read_address(options["bind"]), with_engine=False)
