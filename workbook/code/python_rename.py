"""A rename changes one Python variable, and proves that nothing else changed its meaning."""

import ast
import re

from workbook.code.python_scopes import Use, uses
from workbook.code.python_syntax import find_function, named_parameters, parse, parse_or_raise
from workbook.code.text import CannotRewrite, Edit, apply


def rename_self(code: str, old: str, new: str) -> str:
    tree = _parse(code)
    if find_function(tree, old):
        return _rename(code, tree, tree, old, new)
    if find_function(tree, new):
        raise CannotRewrite(f"The code already has a function called {new}.")
    return code


def rename_input(code: str, name: str, old: str, new: str) -> str:
    tree = _parse(code)
    function = find_function(tree, name)
    if not function or old not in (parameter.arg for parameter in named_parameters(function.args)):
        return code
    if any(_reaches_by_text(node, function, old) for node in ast.walk(function)):
        raise CannotRewrite(f"The code may refer to {old} in a way that can't be followed.")
    return _rename(code, tree, function, old, new)


def _parse(code: str) -> ast.Module:
    try:
        return parse_or_raise(code)
    except SyntaxError as error:
        raise CannotRewrite(f"The code has a syntax error: {error.msg}.") from error


def _reaches_by_text(node: ast.AST, function: ast.FunctionDef, name: str) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="locals" | "eval" | "exec")) | ast.Call(func=ast.Name(id="vars"), args=[]):
            return True
        case ast.Call(func=ast.Name(id=function.name)):
            return any(keyword.arg == name for keyword in node.keywords)
        case ast.Constant(value=str(text)):
            # A string can refer to a variable, as in pandas' `query("id in @flights.id")`.
            return re.search(rf"(?<!\w)@{re.escape(name)}\b", text) is not None
    return False


def _rename(code: str, tree: ast.Module, owner: ast.AST, old: str, new: str) -> str:
    before = uses(tree)
    if any(use.name == new and use.owner is owner for use in before):
        raise CannotRewrite(f"The code already uses the name {new}.")
    spans = _locate(code, old, len(before))
    edits = set()
    for index, use in enumerate(before):
        if use.name == old and use.owner is owner:
            if index not in spans or (isinstance(use.node, ast.alias) and not use.node.asname):
                raise CannotRewrite(f"The code also uses {old} in a way that can't be renamed.")
            edits.add(Edit(*spans[index], new))
    result = apply(code, edits)
    if _owners(uses(_parse(result))) != _owners(before):
        raise CannotRewrite(f"The code already uses the name {new}.")
    return result


def _locate(code: str, name: str, count: int) -> dict[int, tuple[int, int]]:
    """Returns the span of each use of the name, by its index among all uses.

    The parser's own positions are unreliable inside f-strings. So every look-alike in the text gets a number,
    and the parser tells which numbers are variables.
    """
    spans = [match.span() for match in re.finditer(rf"(?<![\w.!\\]){re.escape(name)}(?![\w'\"])", code)]
    numbered = {f"{name}__at_{start}": (start, end) for start, end in spans}
    tree = parse(apply(code, (Edit(*span, spelling) for spelling, span in numbered.items())))
    found = uses(tree) if tree else []
    if len(found) != count:
        return {}
    return {index: numbered[use.name] for index, use in enumerate(found) if use.name in numbered}


def _owners(found: list[Use]) -> list[int]:
    """Returns each use's owner, in a form that compares across two parses."""
    scopes: dict[ast.AST, int] = {}
    for use in found:
        scopes.setdefault(use.scope.node, len(scopes))
    return [scopes.get(use.owner, -1) for use in found]
