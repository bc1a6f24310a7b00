"""Every command has the same common options, the same two forms of output and the same exit codes."""

import json
import sys
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import ExitStack, closing
from importlib import import_module
from types import ModuleType
from typing import Any

from commands.client.api import Api, Failed
from commands.client.servers import Server
from common.errors import Refused
from common.report import Report


def load(name: str) -> ModuleType:
    return import_module(f"commands.{name}")


def parser_of(name: str) -> ArgumentParser:
    parser = ArgumentParser(f"flintbook {name}", description=load(name).__doc__)
    load(name).add_arguments(parser)
    add_common_options(parser, default_user="the token's, or else the first admin")
    return parser


def add_common_options(parser: ArgumentParser, default_user: str = "the first admin") -> None:
    parser.add_argument("--user", metavar="NAME", help=f"act with this user's rights (default: {default_user})")
    parser.add_argument("--branch", metavar="NAME", default="master", help="default: master")
    parser.add_argument("--json", action="store_true", help="print one JSON value and nothing else")


def carry_out(name: str, arguments: list[str], find_server: Callable[[], Server]) -> int:
    """Runs a command, prints its report or the cause of its failure, and returns its exit code."""
    options = parser_of(name).parse_args(arguments)
    # The server is closed after the printing, since a temporary one may stay for other people's jobs.
    with ExitStack() as afterwards:
        try:
            require_unicode(vars(options))
            server = afterwards.enter_context(closing(find_server()))
            report = load(name).perform(Api(server, options.user), options)
        except Refused as refusal:
            return _complain(str(refusal), 2)
        except Failed as failure:
            return _complain(str(failure), 1)
        except KeyboardInterrupt:
            return _complain("The command was interrupted.", 1)
        except OSError as error:
            if error.filename is None:
                raise
            return _complain(f"{error.filename}: {error.strerror}.", 2)
        print(output_of(report, as_json=options.json), flush=True)
        return int(report.failed)


def output_of(report: Report, *, as_json: bool) -> str:
    return json.dumps(report.value) if as_json else report.text


def require_unicode(options: dict[str, Any]) -> None:
    """Python keeps an argument's undecodable bytes as lone surrogates, which can't be stored or printed."""
    for name, value in options.items():
        try:
            json.dumps(value, ensure_ascii=False, default=str).encode()
        except UnicodeEncodeError:
            raise Refused(f"The argument {name} holds bytes that are not valid text.") from None


def _complain(cause: str, exit_code: int) -> int:
    # The commands that Django runs begin their errors with the same word.
    print(f"CommandError: {cause}", file=sys.stderr)
    return exit_code
