"""A graph becomes the files of a PySpark project here."""

import ast
import math
import re
from collections.abc import Mapping, Sequence
from datetime import date

from exchange.to_code import python_runtime, python_tests, texts
from exchange.to_code.workbook_to_export import LOCAL_SETTINGS, WorkbookToExport, typed_table
from workbook.code import check_name
from workbook.code.python_syntax import parse_or_raise
from workbook.code.text import NEWLINE
from workbook.graph.model import Edge, Graph, Node, free_name
from workbook.templating.literals import string

FOLDER = "pipeline/"
# A later export deletes the files in these folders that it does not write.
GENERATED_FOLDERS = (f"{FOLDER}nodes/", f"{FOLDER}runtime/", python_tests.FOLDER)
STEPS = f"{python_runtime.PACKAGE}.standalone.steps"
GLOBAL_IMPORT = "from pipeline.global_code import *"
# Python and Windows keep these file names for themselves.
RESERVED_FILES = ("__init__", "aux", "con", "nul", "prn", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10)))
# A repository has its own sharing, so data must not slip into it.
IGNORED = "*.parquet\n.venv/\n__pycache__/\n"


def files_of(
    workbook: WorkbookToExport,
    nodes: list[Node],
    left_out: Mapping[str, str],
    versions: Mapping[str, str],
    memory_mb: int,
) -> dict[str, str]:
    """Returns the files by path. `nodes` are in run order, with all their parents. `left_out` has reasons by name."""
    modules: dict[str, str] = {}
    for node in nodes:
        if node.traits.runs_as:
            modules[node.id] = free_name(node.name, [*RESERVED_FILES, *modules.values()])
    return {
        "README.md": texts.readme("python_readme", workbook, nodes, left_out),
        "requirements.txt": "".join(f"{name}=={version}\n" for name, version in sorted(versions.items())),
        "tests/__init__.py": "",
        "tests/test_pipeline.py": texts.filled("python_test"),
        f"{FOLDER}.gitignore": "__pycache__/\n",
        f"{FOLDER}__init__.py": "",
        f"{FOLDER}__main__.py": texts.filled("python_main"),
        f"{FOLDER}graph.py": _graph_module(workbook, nodes, modules, memory_mb),
        f"{FOLDER}global_code.py": workbook.graph.global_code("python"),
        f"{FOLDER}nodes/__init__.py": "",
        **{f"{FOLDER}nodes/{name}.py": _module(workbook.graph.nodes[key]) for key, name in modules.items()},
        **python_runtime.files(),
    }


def _graph_module(workbook: WorkbookToExport, nodes: list[Node], modules: Mapping[str, str], memory_mb: int) -> str:
    def entry(node: Node) -> str:
        inputs = [f"{_literal(edge.alias)}: {_input(edge, node, workbook.graph)}" for edge in node.inputs]
        parts = [f'"nodes/{modules[node.id]}.py"']
        parts += ["{" + ", ".join(inputs) + "}"] * bool(inputs) + ["saved=True"] * node.saved
        write, outputs = workbook.graph.write_of(node), workbook.graph.outputs_of(node)
        names = ", ".join(f"{_literal(each.name)}: {_literal(each.key)}" for each in outputs)
        parts += [f"outputs={{{names}}}"] * bool(outputs)
        parts += [f"mode={_literal(write.mode)}"] * (write.mode != "replace")
        parts += [f"key={_tuple(write.key)}"] * (write.mode == "merge")
        return f"{_literal(node.name)}: Node({', '.join(parts)})"

    def block(entries: list[str]) -> str:
        return "".join(f"\n        {entry}," for entry in entries) + "\n    " * bool(entries)

    driver = {"spark.driver.memory": f"{memory_mb}m", "spark.driver.defaultJavaOptions": "-Xss4m"}
    settings = LOCAL_SETTINGS | driver | {"spark.ui.showConsoleProgress": "false"} | workbook.spark_settings
    return texts.filled(
        "python_graph",
        imports=block([_literal(node.name) for node in nodes if node.traits.is_import]),
        nodes=block([entry(node) for node in nodes if node.id in modules]),
        settings=block([f"{_literal(name)}: {_literal(value)}" for name, value in settings.items()]),
    )


def _input(edge: Edge, node: Node, graph: Graph) -> str:
    parent = graph.nodes[edge.source]
    # Only a function takes anything but Spark's tables, and only a function returns objects.
    takes_table = edge.type == "spark" or (edge.type == "object" and not parent.traits.is_function)
    is_spark = takes_table or not node.traits.is_function
    parts = [_literal(parent.name)] + [_literal(edge.type)] * (not is_spark)
    return f"Input({', '.join(parts + ['rows=' + _literal('new')] * (edge in graph.new_edges(node)))})"


def _tuple(names: Sequence[str]) -> str:
    return f"({', '.join(map(_literal, names))}{',' * (len(names) == 1)})"


def _module(node: Node) -> str:
    # Python takes an encoding from the first two lines, so the description starts on the third.
    lines = texts.comment_lines(node.description)
    comment = "".join(f"# {line}".rstrip() + "\n" for line in (node.name, "", *lines)) + "\n" if lines else ""
    if node.traits.is_function:
        return comment + (node.code if node.template else _with_global_code(node.code))
    return comment + (_table_module(node) if node.traits.has_cells else _sql_module(node.as_code()))


def _with_global_code(code: str) -> str:
    """Adds the import of the global code at the top, or as early as `from __future__` allows."""
    end = 0
    for statement in parse_or_raise(code).body:
        if statement.lineno <= end or (isinstance(statement, ast.ImportFrom) and statement.module == "__future__"):
            end = statement.end_lineno or end
    lines = NEWLINE.split(code)
    return "\n".join([*lines[:end], GLOBAL_IMPORT, "", *lines[end:]])


def _sql_module(node: Node) -> str:
    aliases = [edge.alias for edge in node.inputs]
    if any(check_name(alias) or alias in ("sql", "QUERY") for alias in aliases):
        parameters, arguments = ["**inputs"], ["**inputs"]
    else:
        parameters, arguments = aliases, [f"{alias}={alias}" for alias in aliases]
    return (
        f"from {STEPS} import sql\n\nQUERY = {_long_string(node.code)}\n\n\n"
        f"def {free_name(node.name, ['sql', 'QUERY'])}({', '.join(parameters)}):\n"
        f"    return sql({', '.join(['QUERY', *arguments])})\n"
    )


def _table_module(node: Node) -> str:
    columns, rows = typed_table(node)
    listed = ["".join(f"    [{', '.join(map(_literal, item))}],\n" for item in items) for items in (columns, rows)]
    dates = "from datetime import date\n\n" * any(kind == "date" for _, kind in columns)
    return (
        f"{dates}from {STEPS} import table\n\nCOLUMNS = [\n{listed[0]}]\nROWS = [\n{listed[1]}]\n\n\n"
        f"def {free_name(node.name, ['table', 'COLUMNS', 'ROWS'])}():\n    return table(COLUMNS, ROWS)\n"
    )


def _literal(value: object) -> str:
    if isinstance(value, str):
        return string(value, "python")
    if isinstance(value, date):
        return f"date({value.year}, {value.month}, {value.day})"
    return f'float("{value}")' if isinstance(value, float) and not math.isfinite(value) else repr(value)


def _long_string(text: str) -> str:
    escaped = "".join(
        letter if letter == "\n" or (letter.isprintable() and letter != "\\") else ascii(letter)[1:-1]
        for letter in text
    )
    return '"""\\\n' + re.sub(r'"(?="|\Z)', r'\\"', escaped) + '"""'
