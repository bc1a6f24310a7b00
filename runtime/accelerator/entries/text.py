"""These entries measure, search, cut and join text. Both engines count in code points."""

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.sql import guarded, let, quoted
from runtime.accelerator.translation import unlisted
from runtime.accelerator.types import TEXT
from runtime.plans.trees import Tree

TEXT_AND_COUNTS = TEXT | {"int"}
SEARCHES = {"StartsWith": "prefix", "EndsWith": "suffix", "Contains": "contains", "StringInstr": "instr"}
TRIMS = {"StringTrim": "trim", "StringTrimLeft": "ltrim", "StringTrimRight": "rtrim"}
# Spark fails at a text of 2 GB, or when its memory runs out before that.
MOST_REPEATS = 100_000


def unless_null(value: str, *operands: Term) -> str:
    return f"CASE WHEN {' AND '.join(f'{each} IS NOT NULL' for each in operands)} THEN {value} END"


def constant_text(text: Term, of: Tree) -> str:
    if not isinstance(value := text.constant(of), str):
        raise unlisted(f"{of['function']} with a constant that is not valid text")
    return value


def _known_count(count: Term) -> int | None:
    return count.node["value"] if count.node.kind == "Literal" else None


@entry("Length", takes=TEXT, inline=True)
def _length(_: Tree, text: Term) -> str:
    return f"length({text})"


@entry("OctetLength", takes=TEXT, inline=True)
def _bytes_in_text(_: Tree, text: Term) -> str:
    return f"strlen({text})"


@entry(*SEARCHES, takes=TEXT, inline=True)
def _search(node: Tree, text: Term, part: Term) -> str:
    return f"{SEARCHES[node.kind]}({text}, {part})"


@entry("StringLocate", takes=TEXT_AND_COUNTS)
def _locate(_: Tree, part: Term, text: Term, start: Term) -> str:
    """Spark finds the empty text at 1 from any start, and gives 0 for a null start whatever else is null."""
    if _known_count(start) == 1:
        return f"instr({text}, {part})"
    found = f"coalesce(nullif(instr(substring({text}, {start}), {part}), 0) + {start} - 1, 0)"
    place = f"CASE WHEN {start} < 1 THEN 0 WHEN {part} = '' THEN 1 ELSE {found} END"
    return f"CASE WHEN {start} IS NULL THEN 0 ELSE {unless_null(place, text, part)} END"


@entry("Substring", takes=TEXT_AND_COUNTS)
def _substring(_: Tree, text: Term, position: Term, length: Term) -> str:
    """In Spark, position 0 is the first, and what lies before the start of the text counts towards the length."""
    first, count = _known_count(position), _known_count(length)
    if first is not None and count is not None and min(first, count) >= 0:
        return f"substring({text}, {max(first, 1)}, {count})"
    start = f"CASE WHEN {position} < 0 THEN length({text}) + {position} + 1 ELSE greatest({position}, 1) END"
    part = f"substring({text}, greatest(head, 1), greatest(least(head, 1) + {length} - 1, 0))"
    return unless_null(let(part, head=start), position, length)


@entry("Concat", takes=TEXT, gives=TEXT, inline=True)
def _concat(_: Tree, *parts: Term) -> str:
    return " || ".join(map(str, parts)) or "''"


@entry("ConcatWs", takes=TEXT)
def _concat_with_separator(_: Tree, separator: Term, *parts: Term) -> str:
    return f"concat_ws({separator}, {', '.join(map(str, parts)) or quoted('')})"


@entry(*TRIMS, takes=TEXT)
def _trim(node: Tree, text: Term, letters: Term | None = None) -> str:
    """Unless it is told what to trim, DuckDB takes every kind of space. Its trim is slow, and most texts need none."""
    if letters:
        return f"{TRIMS[node.kind]}({text}, {letters})"
    return f"CASE WHEN prefix({text}, ' ') OR suffix({text}, ' ') THEN {TRIMS[node.kind]}({text}, ' ') ELSE {text} END"


@entry("StringLPad", "StringRPad", takes=TEXT_AND_COUNTS)
def _pad(node: Tree, text: Term, length: Term, padding: Term) -> str:
    count = f"greatest({_bounded(length)}, 0)"
    padded = (
        f"CASE WHEN {padding} = '' THEN left({text}, {count}) ELSE {node['function']}({text}, {count}, {padding}) END"
    )
    return unless_null(padded, length)


@entry("StringRepeat", takes=TEXT_AND_COUNTS)
def _repeat(_: Tree, text: Term, count: Term) -> str:
    is_long = f"strlen({text}) * {count} > {MOST_REPEATS}"
    return guarded(f"repeat({text}, {count})", unless=is_long, at="a very long text")


def _bounded(count: Term) -> str:
    known = _known_count(count)
    if known is not None and known <= MOST_REPEATS:
        return count.sql
    return guarded(count.sql, unless=f"{count} > {MOST_REPEATS}", at="a very long text")


@entry("StringReplace", takes=TEXT, inline=True)
def _replace(_: Tree, text: Term, old: Term, new: Term) -> str:
    return f"replace({text}, {old}, {new})"


@entry("StringTranslate", takes=TEXT)
def _translate(node: Tree, text: Term, old: Term, new: Term) -> str:
    """Spark removes a letter that maps to the character 0."""
    if "\0" in constant_text(new, node):
        raise unlisted("translate to the character 0")
    return f"translate({text}, {old}, {new})"


@entry("Reverse", takes=TEXT)
def _reverse(_: Tree, text: Term) -> str:
    """DuckDB's own function keeps an accent behind its letter, and a line feed behind its carriage return."""
    by_code_point = f"array_to_string(list_reverse(regexp_extract_all({text}, '(?s).')), '')"
    return f"CASE WHEN length({text}) = strlen({text}) THEN reverse({text}) ELSE {by_code_point} END"
