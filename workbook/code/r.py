"""An R node is `name <- function(inputs)`, and is read from its tokens alone."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from runtime.nodes.node_function import Function
from workbook.code import signature
from workbook.code.signature import Definition, Signature
from workbook.code.text import CLOSING, NEWLINE, OPENING, CannotRewrite, Edit, Token, apply, indent, scan

GRAMMAR = re.compile(
    r"""(?P<comment>\#[^\r\n]*)
    |(?P<string>[rR](?P<raw>['"])(?P<dashes>-*)[(\[{].*?(?:[)\]}](?P=dashes)(?P=raw)|\Z)
        |(?P<quote>['"])(?:\\.|(?!(?P=quote)).)*+(?P=quote)?)
    |(?P<number>\.?\d[\w.]*)
    |(?P<name>[\w.]+|`[^`]*`)
    |(?P<symbol><<-|<-|:::?|[=!<>]=|%[^%\s]*%|\S)""",
    re.VERBOSE | re.DOTALL,
)
_RESERVED = re.compile(r"if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA(_\w+_)?|_.*")
_FUNCTION = ("function", "\\")
# These functions look for a bare name among their table's columns first, in every argument but the table.
_MASKING = re.compile(
    r"aes|arrange|count|distinct|drop_na|filter|group_by|mutate|pull|reframe|relocate|rename|select|slice_\w+"
    r"|pivot_\w+|subset|summari[sz]e|transform|transmute|with|within|\["
)
_OF_A_TABLE = ("nrow", "ncol", "dim", "names", "colnames", "rownames", "is.na", "complete.cases", "duplicated")


def quote(name: str) -> str:
    return f"`{name}`" if _RESERVED.fullmatch(name) else name


def function_names(code: str) -> list[str]:
    return [_name(token) for token, _ in _functions(code)]


def definitions(code: str, name: str) -> list[Definition]:
    """Returns the top-level functions, or none if a signature is unreadable or a call may make the node's own."""
    if any(_name(token) == name and value.text not in _FUNCTION for token, value in _assignments(code)):
        return []
    listed = []
    for token, keyword in _functions(code):
        if not (found := _read(code, token, keyword)):
            return []
        words = {_name(each) for each in _function_tokens(code, found) if each.start > found.closing.start}
        own = [parameter for parameter in found.parameters if parameter.name != "..."]
        # R misses an argument only when it reads one, and code can test for that first.
        required = [
            each.name for each in own if len(each.tokens) == 1 and each.name in words and "missing" not in words
        ]
        function = Function(_name(token), [each.name for each in own], required, len(own) < len(found.parameters))
        listed.append(Definition(token, function, words))
    return listed


def references(code: str, name: str) -> list[str] | None:
    found = _find(code, name)
    return [parameter.name for parameter in found.parameters if parameter.name != "..."] if found else None


def starter(name: str, aliases: Sequence[str]) -> str:
    return command_to_node(quote(aliases[0]) if aliases else "data.frame(id = 0:9)", name, aliases)


def add_input(code: str, name: str, alias: str) -> str:
    found = _find(code, name)
    if not found or found.find(alias) is not None:
        return code
    return signature.insert(code, found, len(found.parameters), quote(alias))


def remove_input(code: str, name: str, alias: str) -> str:
    found = _find(code, name)
    index = found.find(alias) if found else None
    return signature.remove(code, found, index) if found and index is not None else code


def rename_self(code: str, old: str, new: str) -> str:
    tokens = list(scan(GRAMMAR, code))
    if any(_name(token) == new for token, _ in _variables(tokens)):
        raise CannotRewrite(f"The code already uses the name {new}.")
    defining = [token for token, _ in _assignments(code) if _name(token) == old]
    if not defining:
        return code
    mentions = [(token, role) for token, role in _variables(tokens) if _name(token) == old and token not in defining]
    calls = [token for token, role in mentions if role == "call"]
    # A local table named after the node is common and stays. Any other mention may be the function, or a column.
    assigned = {token for token, following in pairwise(tokens) if following.text in ("<-", "=")}
    if len(calls) < len(mentions) and not any(token in assigned or role == "parameter" for token, role in mentions):
        raise CannotRewrite(f"The code also uses {old} in a way that can't be renamed.")
    return apply(code, (Edit(token.start, token.end, quote(new)) for token in [*defining, *calls]))


def rename_input(code: str, name: str, old: str, new: str) -> str:
    found = _find(code, name)
    if not found:
        raise CannotRewrite("The function's parameters can't be read.")
    index = found.find(old)
    if index is None:
        return code
    own = found.parameters[index].tokens[0]
    tokens = _function_tokens(code, found)
    if sum((token.text in OPENING) - (token.text in CLOSING) for token in tokens):
        raise CannotRewrite("The function's brackets don't match.")
    variables = [(token, role) for token, role in _variables(tokens) if role != "call"]
    if found.find(new) is not None or any(_name(token) == new for token, _ in variables):
        raise CannotRewrite(f"The code already uses the name {new}.")
    mentions = {token: role for token, role in variables if _name(token) == old and token != own}
    if any(token in mentions for token in _possible_columns(tokens)):
        raise CannotRewrite(f"{old} may also mean a column there.")
    # A string can refer to a variable, as in `glue("{nrow(flights)}")` or `get("flights")`.
    in_text = re.compile(rf"""\{{[^{{}}]*\b{re.escape(old)}\b|\A['"]{re.escape(old)}['"]\Z""")
    if "parameter" in mentions.values() or any(
        in_text.search(token.text) for token in tokens if token.kind == "string"
    ):
        raise CannotRewrite(f"The code also uses {old} in a way that can't be renamed.")
    return apply(code, (Edit(token.start, token.end, quote(new)) for token in [own, *mentions]))


def returned_names(code: str, name: str) -> list[Token] | None:
    """Returns the names in the lists that the function returns, or None unless it returns only literal named lists."""
    found = _find(code, name)
    body = [token for token in _function_tokens(code, found) if token.start > found.closing.start] if found else []
    body = body[1:-1] if body and (body[0].text, body[-1].text) == ("{", "}") else body
    texts = [token.text for token in body]
    # A `return` may belong to an inner function.
    if not body or ("return" in texts and not set(texts).isdisjoint(_FUNCTION)):
        return None
    starts = [at + 2 for at, text in enumerate(texts) if text == "return"]
    last, depth = 0, 0
    for at, (before, token) in enumerate(pairwise(body), 1):
        depth += (before.text in OPENING) - (before.text in CLOSING)
        if depth == 0 and before.text != "else" and _starts_a_statement(code, before, token):
            last = at
    names = []
    for at in starts if texts[last] == "return" else [*starts, last]:
        listed = signature.read(body[at], iter(body[at + 1 :])) if texts[at : at + 1] == ["list"] else None
        if not listed or texts[body.index(listed.closing) + 1 :][:1] != ([] if at == last else [")"]):
            return None
        for first, *rest in (parameter.tokens for parameter in listed.parameters):
            # A list of plain values is an object for a child, such as settings.
            if len(rest) < 2 or rest[0].text != "=" or rest[1].kind in ("number", "string"):
                return None
            names.append(first)
    return names


def mentioned_names(command: str) -> set[str]:
    return {_name(token) for token, role in _variables(list(scan(GRAMMAR, command))) if role == "value"}


def command_to_node(command: str, name: str, aliases: Sequence[str]) -> str:
    return f"{quote(name)} <- function({', '.join(map(quote, aliases))}) {{\n{indent(GRAMMAR, command.strip())}\n}}\n"


def _name(token: Token) -> str:
    return token.text.strip("`")


def _starts_a_statement(code: str, before: Token, token: Token) -> bool:
    complete = before.kind != "symbol" or before.text in CLOSING
    return before.text == ";" or (complete and NEWLINE.search(code, before.end, token.start) is not None)


def _assignments(code: str) -> Iterator[tuple[Token, Token]]:
    """Yields the name that each top-level statement assigns to, and the first token of the value."""
    tokens, depth = list(scan(GRAMMAR, code)), 0
    for at, (token, arrow, value) in enumerate(zip(tokens, tokens[1:], tokens[2:], strict=False)):
        depth += (token.text in OPENING) - (token.text in CLOSING)
        assigns = depth == 0 and token.kind == "name" and arrow.text in ("<-", "=")
        if assigns and (at == 0 or _starts_a_statement(code, tokens[at - 1], token)):
            yield token, value


def _functions(code: str) -> list[tuple[Token, Token]]:
    """Returns the name and the `function` keyword of each top-level function."""
    return [(token, value) for token, value in _assignments(code) if value.text in _FUNCTION]


def _find(code: str, name: str) -> Signature | None:
    named = [pair for pair in _functions(code) if _name(pair[0]) == name]
    return _read(code, *named[-1]) if named else None


def _read(code: str, name: Token, keyword: Token) -> Signature | None:
    found = signature.read(name, scan(GRAMMAR, code, keyword.end))
    for parameter in found.parameters if found else ():
        first, *rest = parameter.tokens
        if first.kind != "name" or (rest and rest[0].text != "="):
            return None
    return found


def _function_tokens(code: str, found: Signature) -> list[Token]:
    """Returns the tokens from the opening bracket of the parameters to the end of the body."""
    tokens: list[Token] = []
    depth = 0
    for token in scan(GRAMMAR, code, found.opening.start):
        may_end = depth == 0 and tokens and tokens[-1].start > found.closing.start
        if may_end and _starts_a_statement(code, tokens[-1], token):
            break
        depth += (token.text in OPENING) - (token.text in CLOSING)
        tokens.append(token)
    return tokens


def _variables(tokens: list[Token]) -> Iterator[tuple[Token, str]]:
    """Yields each variable as a value, a call or a parameter. Fields, packages and argument names are left out."""
    texts = ["", *(token.text for token in tokens), ""]
    brackets = ["{"]
    for before, token, after in zip(texts, tokens, texts[2:], strict=False):
        if token.text in OPENING:
            brackets.append("parameters" if before in _FUNCTION else token.text)
        elif token.text in CLOSING and len(brackets) > 1:
            brackets.pop()
        elif token.kind != "name" or before in ("$", "@", "::", ":::") or after in ("::", ":::"):
            continue
        elif brackets[-1] == "parameters" and before in ("(", ","):
            yield token, "parameter"
        elif after != "=" or brackets[-1] == "{":
            yield token, "call" if after == "(" else "value"


def _possible_columns(tokens: list[Token]) -> Iterator[Token]:
    """Yields the bare names in a formula, in a data.table's brackets, or in a call such as `mutate`."""
    texts = ["", "", "", "", "", *(token.text for token in tokens), "", ""]
    # Each open bracket has an entry in both lists: what is called, and whether its present argument sees columns.
    calls, masked = [""], [False]
    for at, token in enumerate(tokens, 5):
        before, after = texts[at - 1], texts[at + 1]
        if token.text in OPENING:
            calls.append(before if token.text == "(" else token.text)
            leading = texts[at - 4] if texts[at - 2] == "::" else texts[at - 2]
            has_its_table = calls[-1] in ("aes", "[") or leading.startswith("%") or leading == ">"
            masked.append(has_its_table and bool(_MASKING.fullmatch(calls[-1])))
        elif token.text in CLOSING and len(calls) > 1:
            del calls[-1], masked[-1]
        elif token.text == ",":
            masked[-1] = bool(_MASKING.fullmatch(calls[-1]))
        elif token.text == "~":
            masked[-1] = True
        is_response = after == "~" or texts[at + 1 : at + 3] == [")", "~"]
        if (any(masked) or is_response) and after not in ("$", "[") and calls[-1] not in _OF_A_TABLE:
            yield token
