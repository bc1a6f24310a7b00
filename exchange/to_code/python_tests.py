"""The tests of a workbook's nodes become unit tests of its Python project here."""

import json
import re
from collections.abc import Mapping, Sequence
from textwrap import indent

from exchange.to_code import python_runtime
from workbook.access import OpenBranch
from workbook.graph.model import Node, free_name
from workbook.templating.literals import string
from workbook.testing.model import Rows
from workbook.testing.schemas import known_schemas

FOLDER = "tests/nodes/"
HEAD = f"""\
import unittest

from pipeline.graph import PIPELINE
from {python_runtime.PACKAGE}.standalone.node_tests import check
from {python_runtime.PACKAGE}.testing.cases import Cells


class NodeTest(unittest.TestCase):
"""


def files_of(opened: OpenBranch, nodes: Sequence[Node]) -> dict[str, str]:
    """Returns a module for each of the nodes that has tests, and the types and the runtime that they need."""
    modules: dict[str, Node] = {}
    for node in (node for node in nodes if node.tests and node.traits.takes_inputs):
        modules[free_name(f"test_{node.name}", modules)] = node
    if not modules:
        return {}
    known = known_schemas(opened, list(modules.values()))
    types = {node.name: known[node.id] for node in nodes if node.id in known}
    return {
        **python_runtime.files(("runtime.standalone.node_tests",)),
        f"{FOLDER}__init__.py": "",
        f"{FOLDER}types.json": json.dumps(types, indent=2, sort_keys=True) + "\n",
        **{f"{FOLDER}{name}.py": _module(node) for name, node in modules.items()},
    }


def _module(node: Node) -> str:
    methods: dict[str, str] = {}
    for test in node.tests:
        name = free_name("test_" + re.sub(r"\W+", "_", test.name, flags=re.ASCII).strip("_").lower(), methods)
        arguments = (
            f"PIPELINE,\n{_text(node.name)},\ninputs={_tables(test.inputs)},\nexpected={_tables(test.expected)},\n"
        )
        methods[name] = f"def {name}(self):\n" + _indented(f"{_text(test.name)}\ncheck(\n{_indented(arguments)})\n")
    return HEAD + _indented("\n".join(methods.values()))


def _tables(tables: Mapping[str, Rows]) -> str:
    return _block("{}", [f"{_text(name)}: {_cells(rows)}" for name, rows in tables.items()])


def _cells(table: Rows) -> str:
    return "Cells" + _block("()", [_row(table.columns), _block("()", list(map(_row, table.rows)))])


def _row(cells: Sequence[str | None]) -> str:
    return f"({', '.join('None' if cell is None else _text(cell) for cell in cells)}{',' * (len(cells) == 1)})"


def _block(brackets: str, entries: Sequence[str]) -> str:
    lines = "".join(f"{entry},\n" for entry in entries)
    return f"{brackets[0]}\n{_indented(lines)}{brackets[1]}" if entries else brackets


def _indented(text: str) -> str:
    return indent(text, "    ")


def _text(text: str) -> str:
    return string(text, "python")
