from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User

from catalog.commands import Report, UserCommand
from common.errors import Refused
from exchange.importing import import_workbook


class Command(UserCommand):
    help = "Imports an exported workbook, or replaces the graph of one that exists. Nothing in it is run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="FOLDER", type=Path)
        parser.add_argument("path", metavar="PATH")
        parser.add_argument("--bind", metavar="ALIAS=PATH", action="append", default=[], help="an input's dataset")

    def perform(self, user: User, options: dict[str, Any]) -> Report:
        bindings: dict[str, str] = {}
        for binding in options["bind"]:
            alias, _, path = binding.partition("=")
            if not path:
                raise Refused(f"--bind takes ALIAS=PATH, not {binding}.")
            if bindings.setdefault(alias, path) != path:
                raise Refused(f"{alias} is bound twice.")
        imported = import_workbook(user, options["folder"], options["path"], options["branch"], bindings)
        nodes = imported.opened.graph.nodes
        unbound = [node.name for node in imported.placeholders]
        lines = [
            f"Imported {len(nodes)} nodes into {options['path']}.",
            *imported.notes,
            *(f"{name} is a placeholder. Bind it with --bind {name}=PATH, or in the browser." for name in unbound),
        ]
        value = {
            "id": str(imported.opened.workbook.pk),
            "nodes": len(nodes),
            "unbound": unbound,
            "notes": imported.notes,
        }
        return Report(value, "\n".join(lines))
