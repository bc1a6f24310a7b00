"""Python code is checked for syntax errors, unknown names and unbound parameters."""

import ast
import re
from collections.abc import Collection, Iterator

from pyflakes import messages
from pyflakes.checker import Checker

from runtime.nodes.node_function import Function
from workbook.code.python_scopes import uses
from workbook.code.python_syntax import find_function, named_parameters, parse, parse_or_raise
from workbook.code.text import NEWLINE, Finding, line_starts, offset_of, suggestion

PREDEFINED = frozenset(
    {"spark", "Transforms", "set_output_image_type", "output_image_type", "synchronous_node_execution"}
)

# Code with these faults parses, but can't be compiled or is sure to fail.
_ERRORS = (
    messages.BreakOutsideLoop,
    messages.ContinueOutsideLoop,
    messages.DefaultExceptNotLast,
    messages.DuplicateArgument,
    messages.ImportStarNotPermitted,
    messages.ReturnOutsideFunction,
    messages.TwoStarredExpressions,
    messages.YieldOutsideFunction,
)
_DEFINES_ANY_NAME = re.compile(r"\bimport\s*\*|\b(?:globals|exec)\(")


def in_node(code: str, name: str, global_code: str, parents: Collection[str]) -> Iterator[Finding]:
    try:
        tree = parse_or_raise(code)
    except SyntaxError as error:
        yield _syntax_error(code, error)
        return
    function = find_function(tree, name)
    if function:
        yield from _unbound_parameters(code, function, parents)
    elif not any(use.name == name and use.binds and use.owner is tree for use in uses(tree)):
        wanted = f"def {name}({', '.join(parents)}):"
        yield Finding(0, _line_end(code, 0), f"This node needs a function: {wanted}")
    yield from _flakes(code, tree, global_code)


def in_global_code(code: str) -> Iterator[Finding]:
    try:
        tree = parse_or_raise(code)
    except SyntaxError as error:
        yield _syntax_error(code, error)
        return
    # A node's own code may yet define a name that a global helper uses.
    for finding in _flakes(code, tree, ""):
        yield finding._replace(severity="warning") if finding.message.startswith("Unknown name") else finding


def _syntax_error(code: str, error: SyntaxError) -> Finding:
    starts = line_starts(code)

    def offset(line: int | None, column: int | None) -> int:
        start = starts[min(max(line or 1, 1), len(starts)) - 1]
        return min(start + max((column or 1) - 1, 0), _line_end(code, start))

    start = offset(error.lineno, error.offset)
    end = offset(error.end_lineno, error.end_offset)
    if end <= start:
        # Something must be underlined: the rest of the line, or else the last character before it.
        end = _line_end(code, start)
        if end == start:
            end = len(code[:start].rstrip())
            start = max(end - 1, 0)
    return Finding(start, end, f"Syntax error: {error.msg}")


def _unbound_parameters(code: str, function: ast.FunctionDef, parents: Collection[str]) -> Iterator[Finding]:
    required, starts = Function.in_python(function.name, function.args).required, line_starts(code)
    for parameter in named_parameters(function.args):
        if parameter.arg in required and parameter.arg not in parents:
            start = offset_of(code, starts, parameter.lineno, parameter.col_offset)
            message = f"No input is called {parameter.arg}.{suggestion(parameter.arg, parents)}"
            # A decorator may supply the argument.
            yield Finding(start, start + len(parameter.arg), message, "warning" if function.decorator_list else "error")


def _flakes(code: str, tree: ast.Module, global_code: str) -> Iterator[Finding]:
    try:
        found = Checker(tree, builtins=PREDEFINED | _global_names(global_code), withDoctest=False).messages
    except (RecursionError, MemoryError, ValueError):
        return
    starts = line_starts(code)
    names_are_known = not (_DEFINES_ANY_NAME.search(code) or _DEFINES_ANY_NAME.search(global_code))
    variables = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} if found else set()
    for flake in found:
        start = offset_of(code, starts, flake.lineno, flake.col)
        if isinstance(flake, _ERRORS):
            yield Finding(start, _line_end(code, start), f"Syntax error: {flake.message % flake.message_args}")
        elif isinstance(flake, messages.UndefinedName) and names_are_known:
            (name,) = flake.message_args
            # Inside an f-string the parser's column is only roughly right.
            word = re.compile(rf"\b{re.escape(name)}\b")
            match = word.search(code, start) or word.search(code, starts[min(flake.lineno, len(starts)) - 1])
            # A name that occurs only in a quoted annotation is never looked up.
            if match and name in variables:
                yield Finding(*match.span(), f"Unknown name {name}.")


def _global_names(global_code: str) -> set[str]:
    tree = parse(global_code)
    if tree is None:
        return set(re.findall(r"\w+", global_code))
    return {use.name for use in uses(tree) if use.binds and use.owner is tree}


def _line_end(code: str, position: int) -> int:
    match = NEWLINE.search(code, position)
    return match.start() if match else len(code)
