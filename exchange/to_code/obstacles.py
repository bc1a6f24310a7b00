"""An obstacle is a reason why a node can't be exported."""

import ast

from exchange.to_code.workbook_to_export import WorkbookToExport, typed_table
from runtime import sql_tokens
from runtime.nodes.sources import NodeError
from workbook.code.problems import problems
from workbook.code.python_syntax import parse
from workbook.graph.model import Graph, Node

RAW_FILES = "It works with raw files, and an export reads and writes only tables."


def in_another_language(node: Node, project_language: str) -> str | None:
    """Every project can run a query or hold a table, but only a function of its own language."""
    is_foreign = node.traits.is_function and node.traits.runs_as != project_language
    return f"It is written in {node.traits.label}." if is_foreign else None


def in_any_language(node: Node, graph: Graph) -> str | None:
    for source in (graph.nodes[edge.source] for edge in graph.new_edges(node)):
        if not source.is_stored:
            return f"It reads new rows of {source.name}, which is not saved as a dataset."
    if node.traits.has_steps and (problem := node.compiled().problem):
        return problem
    if node.traits.has_cells:
        try:
            typed_table(node)
        except NodeError as error:
            return str(error)
    if node.traits.is_query and len({edge.alias.lower() for edge in node.inputs}) < len(node.inputs):
        return "SQL can't tell two of its inputs apart, since their names differ only in case."
    return None


def in_python(workbook: WorkbookToExport) -> dict[str, str]:
    """Returns each node's obstacle, by node id. A node that reads one with an obstacle can't be exported either."""
    graph = workbook.graph
    global_error = _syntax_error("python", graph.global_code("python"), is_global=True)
    found: dict[str, str] = {}
    for node in graph.in_run_order:
        own = RAW_FILES if node.id in workbook.raw else in_any_language(node, graph) or _in_code(node, global_error)
        if reason := own or _above(node, graph, found):
            found[node.id] = reason
    return found


def _in_code(node: Node, global_error: str | None) -> str | None:
    if reason := in_another_language(node, "python"):
        return reason
    if node.traits.has_code and (error := _syntax_error(node.kind, node.code)):
        return f"Its code is broken at {error}."
    if node.traits.has_code and node.traits.is_query and not sql_tokens.tokens(node.code):
        return "It has no query."
    if not node.traits.is_function:
        return None
    if global_error and not node.template:
        return f"The global code is broken at {global_error}."
    tree = parse(node.code)
    if not tree or not any(isinstance(statement, ast.FunctionDef) for statement in tree.body):
        return "It defines no function."
    names = {each.attr for each in ast.walk(tree) if isinstance(each, ast.Attribute)}
    has_files = "get_output" in names or any(edge.type == "transform" for edge in node.inputs)
    return RAW_FILES if has_files and "filesystem" in names else None


def _above(node: Node, graph: Graph, found: dict[str, str]) -> str | None:
    parent = next((graph.nodes[edge.source] for edge in node.inputs if edge.source in found), None)
    relation = "is an output of" if node.traits.is_output else "reads"
    return f"It {relation} {parent.name}, which can't be exported." if parent else None


def _syntax_error(language: str, code: str, is_global: bool = False) -> str | None:
    """Returns the first syntax error. Only those are sure to fail: an unknown name may be in code that never runs."""
    for problem in problems(language, code, "", "", {}, is_global):
        if problem.message.startswith("Syntax error"):
            return f"line {problem.line}. {problem.message}"
    return None
