"""A parameter's value is written as a literal or an identifier of Python, Spark SQL or R."""

import math
import re
from collections.abc import Callable

from common.errors import Refused
from workbook.templating.definition import Setting, TemplateParameter

# Each type that holds several items maps to the type of one item.
ITEM_TYPES = {"columns": "column", "multiselect": "select", "list": "text", "numbers": "number"}
NUMBER = re.compile(r"-?[0-9]{1,19}(\.[0-9]{1,19})?([eE][-+]?[0-9]{1,3})?")
NOT_FINITE = ("NaN", "Infinity", "-Infinity")
EXACT_IN_R = 2**53


def misfit(parameter: TemplateParameter, value: Setting, language: str) -> str | None:
    """Returns the reason why the parameter can't have this value, or None if it can."""
    if parameter.type == "dataset":
        return "it takes a node"
    if parameter.type == "boolean":
        return None if isinstance(value, bool) else "it takes true or false"
    if isinstance(value, bool) or isinstance(value, tuple) != (parameter.type in ITEM_TYPES):
        return "it takes a list" if parameter.type in ITEM_TYPES else f"it takes one {parameter.type} value"
    kind = ITEM_TYPES.get(parameter.type, parameter.type)
    options = set(parameter.options)
    for word in value if isinstance(value, tuple) else (value,):
        if re.search(r"[\0\ud800-\udfff]", word):
            return "it can't hold a NUL or a broken character"
        if kind == "column" and not word:
            return "a column's name can't be empty"
        if kind == "select" and word not in options:
            return f"{word!r} is not one of its options"
        if kind == "number" and word not in NOT_FINITE:
            if not NUMBER.fullmatch(word) or math.isinf(float(word)):
                return f"{word!r} is not a number such as 15, -0.5, 1e6 or NaN"
            if language == "r" and word.lstrip("-").isdigit() and abs(int(word)) > EXACT_IN_R:
                return f"R would round {word}"
    return None


def write(parameter: TemplateParameter, value: Setting, language: str) -> str:
    if reason := misfit(parameter, value, language):
        raise Refused(f"{parameter.title}: {reason}.")
    if isinstance(value, bool):
        return str(value) if language == "python" else str(value).upper()
    if isinstance(value, str):
        return _word(parameter, value, language)
    items = ", ".join(_word(parameter, word, language) for word in value)
    if language == "r":
        return f"c({items})" if value else "numeric(0)" if parameter.type == "numbers" else "character(0)"
    return f"[{items}]" if language == "python" else items


def string(text: str, language: str) -> str:
    if language == "python":
        return '"' + _escaped(text, '"', lambda letter: ascii(letter)[1:-1]) + '"'
    if language == "r":
        return '"' + _escaped(text, '"', lambda letter: f"\\U{{{ord(letter):x}}}") + '"'
    # Spark replaces ${…} with a setting or an environment variable before it parses a query.
    return "'" + _escaped(text, "'", _sql_escape).replace("${", "\\u0024{") + "'"


def _word(parameter: TemplateParameter, word: str, language: str) -> str:
    match ITEM_TYPES.get(parameter.type, parameter.type), language:
        case "number", _:
            return _number(word, language)
        case "select", _ if parameter.unquoted:
            return word
        case "column", "sql":
            quoted = "`" + word.replace("`", "``") + "`"
            # Backticks have no escapes, so such a name is written as a string.
            return quoted if word.isprintable() and "${" not in word else f"IDENTIFIER({string(quoted, 'sql')})"
        case "column", "r" if parameter.unquoted:
            return "`" + _escaped(word, "`", lambda letter: "".join(f"\\x{byte:02x}" for byte in letter.encode())) + "`"
    return string(word, language)


def _number(word: str, language: str) -> str:
    if word in NOT_FINITE and language != "r":
        return f'float("{word}")' if language == "python" else f"CAST('{word}' AS DOUBLE)"
    text = str(int(word)) if word.lstrip("-").isdigit() else word.replace("Infinity", "Inf")
    # After a minus, a bare -1 would start a comment in SQL. In Python and R, -1 ** 2 is -1.
    return f"({text})" if text.startswith("-") else text


def _escaped(text: str, quote: str, escape: Callable[[str], str]) -> str:
    short = {"\\": "\\\\", quote: f"\\{quote}", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
    return "".join(short.get(letter) or (letter if letter.isprintable() else escape(letter)) for letter in text)


def _sql_escape(letter: str) -> str:
    return f"\\u{ord(letter):04x}" if ord(letter) <= 0xFFFF else f"\\U{ord(letter):08x}"
