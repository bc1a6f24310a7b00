"""Creates or changes a connection to a database, a bucket, a web address or a folder on the server."""

import sys
from argparse import ArgumentParser, Namespace
from getpass import getpass
from pathlib import Path

from commands.client.api import Api
from commands.client.branches import require_master
from commands.client.command_line import require_unicode
from common.errors import Refused
from common.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="PATH")
    add("--url", required=True, help="such as postgresql://user@host/db, s3://bucket/prefix or file:///folder")
    add("--secret-stdin", action="store_true", help="read the password, secret key or token from standard input")
    add("--certificate", metavar="FILE", type=Path, help="trust these authorities, in PEM, in place of the system's")
    add("--test", action="store_true", help="also log in, and exit with 1 if that fails")


def perform(api: Api, options: Namespace) -> Report:
    require_master(options, "A connection")
    draft = {
        "url": options.url,
        "secret": _secret() if options.secret_stdin else None,
        "certificate": options.certificate and options.certificate.read_text(errors="replace"),
    }
    answer = api.post("/paths/connections", draft | {"path": options.path})
    connection = answer["connection"]
    value = {name: connection[name] for name in ("id", "path", "kind", "url", "has_secret")}
    value["created"] = answer["created"]
    text = f"{'Created' if answer['created'] else 'Changed'} the connection {connection['path']}."
    value["drops_rows"] = [each["name"] for each in connection["transfers"] if each["drops_rows"]]
    if value["drops_rows"]:
        text += (
            f"\nThe next build replaces the rows of {', '.join(value['drops_rows'])} with those that the source has "
            "now, also if a schedule starts it. If a new address is the cause, go back to the old one to keep them."
        )
    if connection["hidden_transfers"]:
        text += f"\nSyncs and exports that use it, and that you can't view: {connection['hidden_transfers']}."
    if not options.test:
        return Report(value, text)
    try:
        said, works = api.post("/connection-tests", {"id": connection["id"]}), True
    except Refused as refusal:
        said, works = str(refusal), False
    return Report(value | {"works": works, "test": said}, f"{text}\n{said}", failed=not works)


def _secret() -> str:
    secret = getpass("Secret: ") if sys.stdin.isatty() else sys.stdin.buffer.read().decode(errors="surrogateescape")
    require_unicode({"--secret-stdin": secret})
    return secret.removesuffix("\n").removesuffix("\r")
