"""The parameter list of a Python or R function is read from tokens, so that the body may be broken."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from runtime.nodes.node_function import Function
from workbook.code.text import CLOSING, NEWLINE, OPENING, Edit, Token, apply, line_start, newline_of


@dataclass(frozen=True)
class Parameter:
    tokens: tuple[Token, ...]
    comma: Token | None

    @property
    def name(self) -> str:
        """Returns the parameter's name, or the marker that it starts with, such as `*` or `/`."""
        return self.tokens[0].text.strip("`")

    @property
    def start(self) -> int:
        return self.tokens[0].start

    @property
    def end(self) -> int:
        return self.tokens[-1].end


@dataclass(frozen=True)
class Signature:
    name: Token
    opening: Token
    parameters: tuple[Parameter, ...]
    closing: Token

    def find(self, name: str) -> int | None:
        return next((index for index, parameter in enumerate(self.parameters) if parameter.name == name), None)


@dataclass(frozen=True)
class Definition:
    name: Token
    function: Function
    # The function's body is made of these words.
    words: set[str]


def read(name: Token, tokens: Iterator[Token], lambdas: bool = False) -> Signature | None:
    """`tokens` start at the opening bracket. With `lambdas`, commas between `lambda` and `:` separate nothing."""
    opening = next(tokens, None)
    if opening is None or opening.text != "(":
        return None
    parameters: list[Parameter] = []
    current: list[Token] = []
    depth = open_lambdas = 0
    for token in tokens:
        if depth == 0:
            if token.text in CLOSING:
                last = [Parameter(tuple(current), None)] if current else []
                return Signature(name, opening, (*parameters, *last), token) if token.text == ")" else None
            if token.text == "," and not open_lambdas:
                if not current:
                    return None
                parameters.append(Parameter(tuple(current), token))
                current = []
                continue
            if lambdas and token.text == "lambda":
                open_lambdas += 1
            elif open_lambdas and token.text == ":":
                open_lambdas -= 1
        depth += (token.text in OPENING) - (token.text in CLOSING)
        current.append(token)
    return None


def insert(code: str, signature: Signature, index: int, text: str) -> str:
    """Adds a parameter, on a line of its own if its neighbour has one."""
    parameters, newline = signature.parameters, newline_of(code)
    if not parameters:
        return apply(code, [Edit(signature.opening.end, signature.opening.end, text)])
    if index < len(parameters):
        following = parameters[index]
        margin = _margin(code, following)
        separator = ", " if margin is None else f",{newline}{margin}"
        return apply(code, [Edit(following.start, following.start, text + separator)])
    last = parameters[-1]
    margin = _margin(code, last)
    if margin is None:
        return apply(code, [Edit(last.end, last.end, f", {text}")])
    # A comment stays on the line of the parameter that it describes.
    after = last.comma.end if last.comma else last.end
    line_end = NEWLINE.search(code, after, signature.closing.start)
    position = line_end.start() if line_end else after
    if last.comma:
        return apply(code, [Edit(position, position, f"{newline}{margin}{text},")])
    return apply(code, [Edit(last.end, last.end, ","), Edit(position, position, f"{newline}{margin}{text}")])


def remove(code: str, signature: Signature, index: int) -> str:
    """Drops a parameter with its comma, and its line if nothing else is on it. Comments stay."""
    parameter = signature.parameters[index]
    start, end, edits = parameter.start, parameter.end, []
    previous = signature.parameters[index - 1].comma if index else None
    if parameter.comma and not code[end : parameter.comma.start].strip():
        end = parameter.comma.end
    elif parameter.comma:
        edits.append(Edit(parameter.comma.start, parameter.comma.end, ""))
    elif previous and not code[previous.end : start].strip():
        return apply(code, [Edit(previous.start, end, "")])
    elif previous:
        edits.append(Edit(previous.start, previous.end, ""))
    end = len(code) - len(code[end:].lstrip(" \t"))
    line_end = NEWLINE.match(code, end)
    if line_end and _margin(code, parameter) is not None:
        start, end = line_start(code, start), line_end.end()
    elif line_end:
        start = len(code[:start].rstrip(" \t"))
    return apply(code, [*edits, Edit(start, end, "")])


def _margin(code: str, parameter: Parameter) -> str | None:
    """Returns the indentation of a parameter that starts its line, or None for any other."""
    before = code[line_start(code, parameter.start) : parameter.start]
    return before if re.fullmatch(r"[ \t]*", before) else None
