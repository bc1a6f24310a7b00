"""What `flintbook help` says. Django's own list would bury Flintbook's commands among fifty others."""

import textwrap

import django
from django.conf import settings
from django.core.management import get_commands, load_command_class

FIRST = ("start", "upload", "import_workbook", "run", "build", "show", "download")
WIDTH = 100


def own_commands() -> dict[str, str]:
    """Each with its app."""
    return {name: app for name, app in get_commands().items() if app in settings.OWN_APPS}


def overview() -> str:
    django.setup()
    commands = own_commands()
    lines = ["usage: flintbook COMMAND [options]", ""]
    for name in [*FIRST, *sorted(commands.keys() - FIRST)]:
        summary = load_command_class(commands[name], name).help
        lines += textwrap.wrap(summary, WIDTH, initial_indent=f"  {name:<17}", subsequent_indent=" " * 19)
    return "\n".join([*lines, "", "`flintbook help COMMAND` lists a command's options."])
