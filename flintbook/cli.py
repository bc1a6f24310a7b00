"""The `flintbook` command, which is also manage.py, starts here. It loads Django only once a command needs it."""

import os
import sys

import commands
from commands.client.command_line import carry_out
from commands.client.servers import HomeServer, RemoteServer, Server
from flintbook.location import locate_home
from flintbook.overview import overview, own_commands
from flintbook.refusing import refuse

# These commands read no state, or manage the migrations themselves.
WITHOUT_HOME = {"help", "version", "--help", "-h", "--version", "check", "makemigrations", "migrate", "showmigrations"}
# These commands work on a home that is empty or broken, and leave it so.
WITHOUT_HOME |= {"restore", "verify"}
# After one of these Django commands, the database would no longer name the home's files, and they would be collected.
HARMFUL = {"flush", "loaddata"}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "flintbook.settings"
    has_home = bool(os.environ.get("FLINTBOOK_HOME") or not os.environ.get("FLINTBOOK_URL"))
    match sys.argv[1:]:
        case [] | ["help" | "--help" | "-h"]:
            print(overview(own_commands(has_home=has_home)))
        case ["help", "--commands"]:
            print("\n".join(_all_names() if has_home else sorted(commands.NAMES)))
        case ["help", name, *_] if name in commands.NAMES:
            _run_as_client(name, ["--help"])
        case [name, *arguments] if name in commands.NAMES:
            _run_as_client(name, arguments)
        case [name, *_] if has_home:
            _run_in_django(name)
        case [name, *_]:
            refuse(f"`{name}` is no command for the server at FLINTBOOK_URL. To use a home here, set FLINTBOOK_HOME.")


def _run_as_client(name: str, arguments: list[str]) -> None:
    def find_server() -> Server:
        url, token = os.environ.get("FLINTBOOK_URL", "").strip(), os.environ.get("FLINTBOOK_TOKEN", "").strip()
        return RemoteServer(url, token) if url or token else HomeServer(locate_home(), lambda: _temporary_server(name))

    sys.exit(carry_out(name, arguments, find_server))


def _temporary_server(command: str) -> Server:
    from flintbook.home import loading, prepare_home

    prepare_home()
    with loading():
        from flintbook.temporary_server import TemporaryServer

        return TemporaryServer(command)


def _all_names() -> list[str]:
    import django
    from django.core.management import get_commands

    django.setup()
    return sorted({*commands.NAMES, *get_commands()})


def _run_in_django(name: str) -> None:
    from django.conf import settings
    from django.core.management import execute_from_command_line

    from common.errors import Refused
    from flintbook import team
    from flintbook.home import prepare_home

    if name in HARMFUL:
        refuse(f"`{name}` knows nothing of the home's files, and would lose data. Use `backup` and `restore`.")
    if name not in WITHOUT_HOME:
        try:
            prepare_home()
        except Refused as refusal:
            refuse(str(refusal))
    elif name == "restore" and settings.TEAM:
        team.check_postgres()
    execute_from_command_line(sys.argv)
