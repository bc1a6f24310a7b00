"""A step's {{{placeholders}}} are found here. One that is anywhere but in the code itself is refused."""

import ast
import re
from collections.abc import Callable, Collection, Iterable
from functools import partial

from common.errors import Refused
from runtime import sql_tokens
from workbook.code import python_syntax, r
from workbook.code.text import Token, scan
from workbook.templating.definition import TemplateStep

PLACEHOLDER = re.compile(r"\{\{\{ *([A-Za-z_][A-Za-z0-9_]*) *\}\}\}")
_TOKENIZERS: dict[str, Callable[[str], Iterable[Token | sql_tokens.Token]]] = {
    "python": partial(scan, python_syntax.GRAMMAR),
    "sql": sql_tokens.as_highlighted,
    "r": partial(scan, r.GRAMMAR),
}
# The language ends these tokens later than our tokenizer does, so text after them could pass for code.
_MISREAD = {
    "sql": (re.compile(r"--.*\\|/\*.*/\*.*", re.DOTALL), "a nested comment, or a comment that ends in a backslash"),
    "r": (
        re.compile(r"""`.*\\`|[rR]['"]-*(?:\(.*[\]}]|\[.*[)}]|\{.*[)\]])-*['"]""", re.DOTALL),
        "an escaped backtick, or a raw string that holds a bracket and a quote",
    ),
}


def find(step: TemplateStep, names: Collection[str]) -> list[re.Match[str]]:
    """In a string or a comment, braces around anything but a parameter's name are just text."""
    tokens = list(_TOKENIZERS[step.language](step.code))
    in_code = {token.start for token in tokens if token.text == "{"}
    found = []
    for match in PLACEHOLDER.finditer(step.code):
        if match.start() in in_code and match[1] in names:
            found.append(match)
        elif match.start() in in_code or match[1] in names:
            line = step.code.count("\n", 0, match.start()) + 1
            problem = (
                "is inside a string, a quoted name or a comment. Write it without quotes: its value brings its own"
                if match[1] in names
                else "names no parameter that has a value. A dataset is written without braces"
            )
            raise Refused(f"{step.name}, line {line}: {match[0]} {problem}.")
    if step.language == "python":
        _check_python(step, len(found))
    elif found:
        misread, what = _MISREAD[step.language]
        if any(misread.fullmatch(token.text) for token in tokens if token.start < found[-1].start()):
            raise Refused(f"{step.name} has {what}, so it can't be told whether its parameters are in code.")
    return found


def _check_python(step: TemplateStep, count: int) -> None:
    """To Python, a placeholder is three nested sets, so its parser can say where each one stands."""
    try:
        pending: list[ast.AST] = [python_syntax.parse_or_raise(step.code)]
    except SyntaxError as error:
        hint = " A parameter can stand only where a value can." if count else ""
        raise Refused(f"{step.name}, line {error.lineno or 1}: {error.msg}.{hint}") from None
    while pending:
        match pending.pop():
            case ast.Set(elts=[ast.Set(elts=[ast.Set(elts=[ast.Name()])])]):
                count -= 1
            case ast.JoinedStr():
                pass
            case node:
                pending += ast.iter_child_nodes(node)
    if count:
        raise Refused(f"{step.name} has a parameter inside an f-string. Assign it to a variable first.")
