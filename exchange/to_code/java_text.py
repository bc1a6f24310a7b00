"""Users' text becomes Java names, strings and comments. Only comments go beyond ASCII, so no encoding alters data."""

import re
from collections.abc import Iterable

from exchange.to_code.texts import comment_lines

INDENT = "    "
LINE_LENGTH = 100
# A constant holds 65,535 bytes, and a letter takes up to six.
STRING_LENGTH = 10_000

_KEYWORDS = """_ abstract assert boolean break byte case catch char class const continue default do double else enum
    extends false final finally float for goto if implements import instanceof int interface long native new null
    package private protected public return short static strictfp super switch synchronized this throw throws transient
    true try void volatile while yield"""
_INHERITED = "clone equals finalize getClass hashCode notify notifyAll toString wait"
# A node's method or parameter of one of these names would hide what the generated code calls.
_CALLED = """String Window avg coalesce col collect_list collect_set count count_distinct dense_rank expr first lag last
    lead lit max median min not rank row row_number sort_array sql stddev struct sum table to_timestamp try_to_timestamp
    when"""
RESERVED = frozenset(f"{_KEYWORDS} {_INHERITED} {_CALLED}".split())
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def identifiers(names: Iterable[str]) -> dict[str, str]:
    """Returns a different Java identifier for each name. A name that Java allows stays as it is."""
    wanted = {name: re.sub(r"[^A-Za-z0-9_]|^(?=[0-9])", "_", name) for name in names}
    found = {name: name for name, word in wanted.items() if word == name and name not in RESERVED}
    taken = {*RESERVED, *found}
    for name, word in wanted.items():
        if name not in found:
            while word in taken:
                word += "_"
            taken.add(word)
            found[name] = word
    return found


def string(text: str) -> str:
    if len(text) <= STRING_LENGTH:
        return '"{}"'.format(_ascii("".join(_ESCAPES.get(letter, letter) for letter in text)))
    # With +, the compiler would join the parts into one constant that is too long.
    return call("String.join", '""', *(string(text[at:][:STRING_LENGTH]) for at in range(0, len(text), STRING_LENGTH)))


def text_block(text: str) -> str:
    """Returns a Java string of the text and a line break, laid out as it was typed."""
    if len(text) > STRING_LENGTH or not re.sub(r"[\n\r\t]", "", text).isprintable():
        return string(f"{text}\n")
    escaped = re.sub(r'[\\\r\t]|"(?="")', lambda match: _ESCAPES[match[0]], text)
    # Java drops the spaces that end a line.
    lines = re.sub(r"(?m) $", r"\\s", escaped).split("\n")
    return "\n".join(['"""', *map(_ascii, lines), '"""'])


def comment(text: str) -> str:
    # Java reads \u as an escape even in a comment, unless the backslash is doubled.
    lines = (re.sub(r"\\+", _harmless, line) for line in comment_lines(text))
    return "".join(f"// {line}".rstrip() + "\n" for line in lines)


def call(function: str, *arguments: str) -> str:
    line = f"{function}({', '.join(arguments)})"
    if not arguments or (len(line) <= LINE_LENGTH and "\n" not in line):
        return line
    return "{}(\n{})".format(function, indented(",\n".join(arguments)))


def indented(code: str) -> str:
    return re.sub(r"(?m)^(?=.)", INDENT, code)


def _harmless(backslashes: re.Match[str]) -> str:
    return backslashes[0] * (2 if backslashes.string.startswith("u", backslashes.end()) else 1)


def _ascii(text: str) -> str:
    def escaped(letter: re.Match[str]) -> str:
        return "\\u" + letter[0].encode("utf-16-be").hex(" ", 2).replace(" ", "\\u")

    return re.sub(r"[^ -~]", escaped, text)
