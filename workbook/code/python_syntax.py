"""These functions parse Python that may be half-typed, and find a node's function in it."""

import ast
import re
import threading
import warnings
from itertools import dropwhile, pairwise

from workbook.code import signature
from workbook.code.signature import Signature
from workbook.code.text import Token, scan

GRAMMAR = re.compile(
    r"""(?P<comment>\#[^\r\n]*|\\(?=[\r\n]))
    |(?P<string>(?P<long>'{3}|"{3})(?:\\.|(?!(?P=long)).)*+(?P=long)?
        |(?P<short>['"])(?:\\\r\n|\\.|(?!(?P=short))[^\r\n])*+(?P=short)?)
    |(?P<name>\w+)
    |(?P<symbol>\*\*|[=!<>:]=|\S)""",
    re.VERBOSE | re.DOTALL,
)

FILENAME = "<node code>"
# Odd escapes in a user's strings are no matter for the server's log.
warnings.filterwarnings("ignore", module=FILENAME)
# Early releases of Python 3.11 share the parser's depth counter between threads.
_parsing = threading.Lock()


def parse_or_raise(code: str) -> ast.Module:
    """Parses the code, and turns every failure into a SyntaxError."""
    try:
        with _parsing:
            return ast.parse(code, FILENAME)
    except (RecursionError, MemoryError) as error:
        raise SyntaxError("the code is nested too deeply") from error
    except ValueError as error:
        raise SyntaxError(str(error)) from error


def parse(code: str) -> ast.Module | None:
    try:
        return parse_or_raise(code)
    except SyntaxError:
        return None


def find_function(tree: ast.Module, name: str) -> ast.FunctionDef | None:
    """Returns the top-level function that ends up with this name."""
    return next((each for each in reversed(tree.body) if isinstance(each, ast.FunctionDef) and each.name == name), None)


def function_names(code: str) -> list[Token]:
    """Returns the names of the top-level functions, even in broken code."""
    return [
        name
        for keyword, name in pairwise(scan(GRAMMAR, code))
        if keyword.text == "def" and name.kind == "name" and code[keyword.start - 1 : keyword.start] in "\r\n\f"
    ]


def find_signature(code: str, name: str) -> tuple[Signature, ast.arguments] | None:
    """Returns the signature of the function with this name, if that much of the code is valid."""
    named = [token for token in function_names(code) if token.text == name]
    return read_signature(code, named[-1]) if named else None


def read_signature(code: str, name: Token) -> tuple[Signature, ast.arguments] | None:
    tokens = scan(GRAMMAR, code, name.end)
    if code.startswith("[", name.end):
        tokens = dropwhile(lambda token: token.text != "(", tokens)
    found = signature.read(name, tokens, lambdas=True)
    tree = found and parse(f"def f{code[found.opening.start : found.closing.end]}: pass")
    function = tree and find_function(tree, "f")
    return (found, function.args) if found and function else None


def named_parameters(arguments: ast.arguments) -> list[ast.arg]:
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]


def dotted_name(node: ast.expr) -> str | None:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else None
