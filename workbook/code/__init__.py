"""This package reads and rewrites the code of nodes. It never runs that code, and expects it to be broken at times.

A `name` is that of a node with no inputs, or else of the function that `running` or `intended` gives for the node.
"""

import keyword
import re
from collections.abc import Sequence
from typing import Protocol

from workbook.code import python, r, sql
from workbook.code.functions import definitions, intended, running
from workbook.code.text import CannotRewrite

__all__ = [
    "CannotRewrite",
    "add_input",
    "check_name",
    "command_to_node",
    "definitions",
    "intended",
    "mentioned_names",
    "references",
    "remove_input",
    "rename_input",
    "rename_self",
    "running",
    "set_input_type",
    "starter",
]

MAX_NAME_LENGTH = 128


class _Language(Protocol):
    def references(self, code: str, name: str) -> list[str] | None: ...
    def starter(self, name: str, aliases: Sequence[str]) -> str: ...
    def add_input(self, code: str, name: str, alias: str) -> str: ...
    def remove_input(self, code: str, name: str, alias: str) -> str: ...
    def rename_self(self, code: str, old: str, new: str) -> str: ...
    def rename_input(self, code: str, name: str, old: str, new: str) -> str: ...
    def mentioned_names(self, command: str) -> set[str]: ...
    def command_to_node(self, command: str, name: str, aliases: Sequence[str]) -> str: ...


_LANGUAGES: dict[str, _Language] = {"python": python, "sql": sql, "r": r}


def check_name(name: str) -> str | None:
    """Returns the reason why a node may not have this name, or None if it may."""
    if not name:
        return "A name can't be empty."
    if len(name) > MAX_NAME_LENGTH:
        return f"A name has at most {MAX_NAME_LENGTH} characters."
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        return "A name has only letters (A to Z), digits and underscores, and doesn't start with a digit."
    if keyword.iskeyword(name) or name == "__debug__":
        return f"{name} is a Python keyword."
    if name == "spark":
        return "spark is the name of the Spark session."
    return None


def references(language: str, code: str, name: str, global_code: str = "") -> dict[str, str | None] | None:
    """Returns the names that a node reads, in order, each with the input type that its annotation sets.

    The result is None if the code can't be read. SQL ignores case, so each table is listed once, as first spelled.
    """
    function = running(language, code, name)
    if language == "python":
        return python.input_types(code, function, global_code)
    names = _LANGUAGES[language].references(code, function)
    return None if names is None else dict.fromkeys(names)


def starter(language: str, name: str, aliases: Sequence[str]) -> str:
    return _LANGUAGES[language].starter(name, aliases)


def add_input(language: str, code: str, name: str, alias: str) -> str:
    """Adds a parameter for the input, unless it is there already or the signature can't be read."""
    return _LANGUAGES[language].add_input(code, running(language, code, name), alias)


def remove_input(language: str, code: str, name: str, alias: str) -> str:
    return _LANGUAGES[language].remove_input(code, running(language, code, name), alias)


def set_input_type(language: str, code: str, name: str, alias: str, type: str, global_code: str = "") -> str:
    """Drops the parameter's annotation if it sets another input type."""
    if language != "python":
        return code
    return python.set_input_type(code, running(language, code, name), alias, type, global_code)


def rename_self(language: str, code: str, old: str, new: str) -> str:
    """Renames the node's function. Raises CannotRewrite rather than change what the code means."""
    return code if old == new else _LANGUAGES[language].rename_self(code, old, new)


def rename_input(language: str, code: str, name: str, old: str, new: str) -> str:
    """Renames one input and its uses. Raises CannotRewrite rather than change what the code means."""
    return code if old == new else _LANGUAGES[language].rename_input(code, running(language, code, name), old, new)


def mentioned_names(language: str, command: str) -> set[str]:
    """Returns the names that a console command reads before defining. Builtins count: a node may be called `input`."""
    return _LANGUAGES[language].mentioned_names(command)


def command_to_node(language: str, command: str, name: str, aliases: Sequence[str]) -> str:
    return _LANGUAGES[language].command_to_node(command, name, aliases)
