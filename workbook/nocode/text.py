"""What users typed is written into Spark SQL so that it stays a name, a value or one expression."""

import re
from datetime import date, datetime
from decimal import Decimal

from runtime import sql_tokens
from runtime.values.types import MAX_DECIMAL_DIGITS
from workbook.code import sql
from workbook.code.text import Edit, apply
from workbook.nocode.model import MAX_COUNT, ValueType

# Spark fills in ${variables} once before it parses, even between backticks, where nothing can be escaped.
# The variable below is empty, and leaves "${" behind.
BROKEN_VARIABLE = "$${flintbook.nothing}{"
_PLAIN_TYPES = "string|boolean|tinyint|smallint|int|bigint|float|double|date|timestamp|timestamp_ntz|binary"
# Spark reads these words specially in some places, and they are not among the parser's keywords.
_SPECIAL = re.compile(r"current_\w+|session_user|default|local\w*|grouping__id|minus|exclude|extend|aggregate", re.I)
_CLOSERS = {"(": ")", "[": "]"}
_ESCAPES = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


class Mistake(Exception):
    """A mistake says why a step can't be compiled, whatever its inputs hold."""


def name(text: str) -> str:
    if not text:
        raise Mistake("Choose a column.")
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text) and not _SPECIAL.fullmatch(text):
        return sql.quote(text)
    return "`{}`".format(text.replace("`", "``").replace("${", BROKEN_VARIABLE))


def string(text: str) -> str:
    def escaped(letter: str) -> str:
        is_hidden = not letter.isprintable() and ord(letter) <= 0xFFFF
        return _ESCAPES.get(letter) or (f"\\u{ord(letter):04X}" if is_hidden else letter)

    return _without_variables("'{}'".format("".join(map(escaped, text))))


def literal(type: ValueType, text: str) -> str:
    if type == "text":
        return string(text)
    text = text.strip()
    if not text:
        raise Mistake("Enter a value.")
    if type == "number":
        return _number(text)
    if type == "float":
        return f"CAST({_number(text)} AS FLOAT)"
    if type == "boolean":
        if text.lower() not in ("true", "false"):
            raise Mistake(f"“{text}” is neither true nor false.")
        return text.upper()
    try:
        moment = date.fromisoformat(text) if type == "date" else datetime.fromisoformat(text)
    except ValueError:
        example = "date such as 2024-12-31" if type == "date" else "time such as 2024-12-31 18:30:00"
        raise Mistake(f"“{text}” is not a {example}.") from None
    return f"{type.upper()} '{moment}'"


def names_a_day(type: ValueType, text: str) -> bool:
    """Tells whether a date is given for a timestamp. In a comparison it stands for its whole day."""
    try:
        date.fromisoformat(text.strip())
    except ValueError:
        return False
    return type in ("timestamp", "timestamp_ntz")


def count(typed: int | str) -> int:
    if not re.fullmatch(r"\s*[0-9]{1,10}\s*", str(typed)) or int(typed) > MAX_COUNT:
        raise Mistake(f"“{typed}” is not a whole number from 0 to {MAX_COUNT:,}." if typed else "Enter a number.")
    return int(typed)


def type_name(text: str) -> str:
    """Returns the type's name as Spark writes it."""
    text = text.lower().replace(" ", "")
    if digits := re.fullmatch(r"decimal\(([0-9]{1,2}),([0-9]{1,2})\)", text):
        precision, scale = map(int, digits.groups())
        if not (1 <= precision <= 38 and scale <= precision):
            raise Mistake("A decimal has 1 to 38 digits, and at most that many after the point.")
        return f"decimal({precision},{scale})"
    if text.startswith("decimal("):
        raise Mistake("The digits and decimals of a decimal are whole numbers up to 38.")
    if not re.fullmatch(_PLAIN_TYPES, text):
        raise Mistake(f"“{text}” is not a type." if text else "Choose a type.")
    return text


def expression(text: str) -> str:
    """Returns the expression without comments, and certain not to reach outside a pair of brackets put around it."""
    edits, expected = [], []
    for token in sql_tokens.with_comments(text):
        word = token.text
        if token.kind.startswith("unclosed"):
            raise Mistake(f"A {token.kind.removeprefix('unclosed ')} is never closed.")
        if word in _CLOSERS:
            expected.append(_CLOSERS[word])
        elif word in _CLOSERS.values() and (not expected or expected.pop() != word):
            raise Mistake(f"A {word} closes nothing.")
        elif word in (";", "$") or (word == "," and not expected):
            raise Mistake(f"Write one expression. It can't hold this “{word}”.")
        elif word.upper() == "SELECT":
            raise Mistake("An expression can't hold a query. Use a join, or a SQL node.")
        edits.append(Edit(token.start, token.end, _cleaned(token)))
    if expected:
        raise Mistake(f"A {expected[-1]} is missing.")
    if not (cleaned := apply(text, edits).strip()):
        raise Mistake("Enter an expression.")
    return cleaned


def _cleaned(token: sql_tokens.Token) -> str:
    word = token.text
    if token.kind == "comment":
        return " "
    if "${" not in word:
        return word
    if word[0] in "rR":
        return string(word[2:-1])
    return name(word[1:-1].replace("``", "`")) if word[0] == "`" else _without_variables(word)


def _without_variables(quoted: str) -> str:
    return quoted.replace("${", "$\\u007B")


def _number(text: str) -> str:
    if not re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?", text):
        raise Mistake(f"“{text}” is not a number.")
    if abs(float(text)) == float("inf") or sum(map(str.isdigit, text)) > 38:
        raise Mistake(f"{text} has too many digits.")
    # With an exponent the number would be a double, and turn the column's longs and decimals into doubles too.
    written_out = format(Decimal(text), "f")
    is_short = sum(map(str.isdigit, written_out)) <= MAX_DECIMAL_DIGITS
    return written_out if "e" in text.lower() and is_short else text.removeprefix("+")
