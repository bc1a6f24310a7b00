"""`flintbook help` prints this overview, since Django's own list would bury Flintbook's commands among fifty others."""

import textwrap

import commands
from commands.client.command_line import load

FIRST = ("start", "upload", "import_workbook", "run", "build", "show", "download")
WIDTH = 100


def own_commands(*, has_home: bool = True) -> dict[str, str]:
    """Gives each command's summary, by its name. With no home, only the clients of the API are of use."""
    summaries = {name: str(load(name).__doc__) for name in commands.NAMES}
    return summaries | _django_commands() if has_home else summaries


def overview(summaries: dict[str, str]) -> str:
    lines = ["usage: flintbook COMMAND [options]", ""]
    for name in [*(name for name in FIRST if name in summaries), *sorted(summaries.keys() - FIRST)]:
        lines += textwrap.wrap(summaries[name], WIDTH, initial_indent=f"  {name:<17}", subsequent_indent=" " * 19)
    return "\n".join([*lines, "", "`flintbook help COMMAND` lists a command's options."])


def _django_commands() -> dict[str, str]:
    # Loading Django's settings makes the home folder, and takes a second.
    import django
    from django.conf import settings
    from django.core.management import get_commands, load_command_class

    django.setup()
    return {
        name: load_command_class(app, name).help for name, app in get_commands().items() if app in settings.OWN_APPS
    }
