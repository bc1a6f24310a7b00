"""A function that returns a dict or a named list as a literal shows the names of its outputs before it runs."""

import ast
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from workbook.code import python_syntax, r
from workbook.code.text import CannotRewrite, Edit, Token, apply, line_starts, offset_of, scan

_READS_PREVIOUS = ("previous_output", "previous.output")


class Key(NamedTuple):
    name: str
    # The name is written from this position on, inside any quotes. It is None if the name is written with escapes.
    start: int | None


def names(language: str, code: str, function: str) -> list[str] | None:
    """Returns the names under which the function returns values, in order, or None if the code does not show them."""
    keys = _keys(language, code, function)
    return list(dict.fromkeys(key.name for key in keys)) if keys else None


def rename(language: str, code: str, function: str, old: str, new: str, global_code: str = "") -> str:
    """Returns a table under another name. Raises CannotRewrite rather than change what the code means."""
    keys = _keys(language, code, function)
    if not keys or all(key.name != old for key in keys):
        raise CannotRewrite("The code does not spell that name out where it returns.")
    if any(key.name == new for key in keys):
        raise CannotRewrite(f"The code already returns something named {new}.")
    previous = list(_previous_outputs(language, code))
    if None in previous or any(name in global_code for name in _READS_PREVIOUS):
        raise CannotRewrite("The code may ask for its previous output by that name.")
    edits = []
    for key in (key for key in (*keys, *previous) if key and key.name == old):
        if key.start is None:
            raise CannotRewrite("The code writes that name in an unusual way.")
        is_bare = language == "r" and code[key.start - 1] not in "\"'`"
        edits.append(Edit(key.start, key.start + len(old), r.quote(new) if is_bare else new))
    return apply(code, edits)


def _keys(language: str, code: str, function: str) -> list[Key] | None:
    if language == "r":
        tokens = r.returned_names(code, function)
        return list(map(_key_in, tokens)) if tokens else None
    tree = python_syntax.parse(code)
    defined = tree and python_syntax.find_function(tree, function)
    keys: list[Key] = []
    for value in _returned_values(defined) if defined else ():
        if not (found := _python_keys(code, value)):
            return None
        keys += found
    return keys or None


def _key_in(token: Token) -> Key:
    is_quoted = token.text[0] in "\"'`"
    return Key(token.text[1:-1] if is_quoted else token.text, token.start + is_quoted)


def _previous_outputs(language: str, code: str) -> Iterator[Key | None]:
    """Yields the name that each call for a previous output gives, or None where it is no plain string."""
    tokens = list(scan(r.GRAMMAR if language == "r" else python_syntax.GRAMMAR, code))
    for at, token in enumerate(tokens):
        if token.text in _READS_PREVIOUS:
            call = [each for each in tokens[at + 1 : at + 6] if each.text not in ("name", "=")][:3]
            is_plain = [each.kind if each.kind == "string" else each.text for each in call] == ["(", "string", ")"]
            yield _key_in(call[1]) if is_plain else None
        elif token.kind == "string" and any(name in token.text for name in _READS_PREVIOUS):
            yield None


def _returned_values(function: ast.FunctionDef) -> Iterator[ast.expr | None]:
    """Yields what each `return` gives. A variable that is only assigned once and returned stands for its value."""
    own, pending = [], list[ast.AST](function.body)
    while pending:
        own.append(node := pending.pop())
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            pending += ast.iter_child_nodes(node)
    returned = [node.value for node in sorted((n for n in own if isinstance(n, ast.Return)), key=lambda n: n.lineno)]
    mentions = [node for node in ast.walk(function) if isinstance(node, ast.Name) and node not in returned]
    assigned = {node.targets[0]: node.value for node in own if isinstance(node, ast.Assign) and len(node.targets) == 1}
    for value in dict.fromkeys(each.id if isinstance(each, ast.Name) else each for each in returned):
        if isinstance(value, str):
            others = [node for node in mentions if node.id == value]
            yield assigned.get(others[0]) if len(others) == 1 else None
        else:
            yield value


def _python_keys(code: str, value: ast.expr | None) -> list[Key] | None:
    offset = partial(offset_of, code, line_starts(code))
    keys = []
    match value:
        case ast.Dict(keys=written, values=tables):
            for key in written:
                if not (isinstance(key, ast.Constant) and isinstance(key.value, str)):
                    return None
                start, end = offset(key.lineno, key.col_offset), offset(key.end_lineno or 1, key.end_col_offset or 0)
                keys.append(Key(key.value, start + 1 if code[start + 1 : end - 1] == key.value else None))
        case ast.Call(func=ast.Name(id="dict"), args=[], keywords=given) if all(each.arg for each in given):
            keys = [Key(each.arg or "", offset(each.lineno, each.col_offset)) for each in given]
            tables = [each.value for each in given]
        case _:
            return None
    # A dict of plain values is an object for a child, such as settings.
    return None if any(isinstance(each, ast.Constant | ast.List | ast.Dict) for each in tables) else keys
