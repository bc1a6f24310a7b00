"""The `flintbook` command, which is also manage.py."""

import os
import sys

from flintbook import handover
from flintbook.handover.client import hand_over
from flintbook.refusing import refuse

# These read no state, or manage the migrations themselves.
WITHOUT_HOME = {"help", "version", "--help", "-h", "--version", "check", "makemigrations", "migrate", "showmigrations"}
# These work on a home that is empty or broken, and leave it so.
WITHOUT_HOME |= {"restore", "verify"}
# After one of these Django commands, the database would no longer name the home's files, and they would be collected.
HARMFUL = {"flush", "loaddata"}


def main() -> None:
    # A team's commands have a database of their own to check.
    if len(sys.argv) > 1 and sys.argv[1] in handover.COMMANDS and not os.environ.get("FLINTBOOK_DATABASE_URL"):
        sys.argv[1:] = hand_over(sys.argv[1:])
    _run_here()


def _run_here() -> None:
    from django.conf import settings
    from django.core.management import execute_from_command_line

    from common.errors import Refused
    from flintbook import team
    from flintbook.home import prepare_home
    from flintbook.overview import overview

    os.environ["DJANGO_SETTINGS_MODULE"] = "flintbook.settings"
    if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
        return print(overview())
    if sys.argv[1] in HARMFUL:
        refuse(f"`{sys.argv[1]}` knows nothing of the home's files, and would lose data. Use `backup` and `restore`.")
    if sys.argv[1] not in WITHOUT_HOME:
        try:
            prepare_home()
        except Refused as refusal:
            refuse(str(refusal))
    elif sys.argv[1] == "restore" and settings.TEAM:
        team.check_postgres()
    execute_from_command_line(sys.argv)
