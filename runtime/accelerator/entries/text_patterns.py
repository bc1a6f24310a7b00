"""These entries match text with a constant regular expression."""

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.entries.java_patterns import LINE_ENDS, JavaPattern
from runtime.accelerator.entries.text import TEXT_AND_COUNTS, constant_text
from runtime.accelerator.entries.text_arrays import ARRAYS
from runtime.accelerator.sql import guarded, quoted
from runtime.accelerator.translation import unlisted
from runtime.accelerator.types import TEXT
from runtime.plans.trees import Tree


@entry("RLike", takes=TEXT)
def _has_match(node: Tree, text: Term, source: Term) -> str:
    pattern = JavaPattern(constant_text(source, node))
    if pattern.whole.letters is not None:
        return f"contains({text}, {quoted(pattern.whole.letters)})"
    # The group keeps DuckDB's optimiser from turning the pattern into one of LIKE.
    return _where_alike(f"regexp_matches({text}, {quoted(f'({pattern.whole.re2})')})", text, pattern)


@entry("RegExpExtract", takes=TEXT_AND_COUNTS)
def _first_match(node: Tree, text: Term, source: Term, group: Term) -> str:
    pattern = JavaPattern(constant_text(source, node))
    number = pattern.group(group.constant(node))
    return _where_alike(f"regexp_extract({text}, {quoted(pattern.whole.re2)}, {number})", text, pattern)


@entry("RegExpReplace", takes=TEXT_AND_COUNTS)
def _replace_matches(node: Tree, text: Term, source: Term, new: Term, start: Term) -> str:
    """After a match, only Java finds an empty one at the same place."""
    pattern = JavaPattern(constant_text(source, node))
    if start.constant(node) != 1:
        raise unlisted("regexp_replace from a position")
    if pattern.whole.may_be_empty and not pattern.whole.is_at_start:
        raise unlisted("regexp_replace with a pattern that can match the empty text")
    replacement = quoted(pattern.replacement(constant_text(new, node)))
    return _where_alike(f"regexp_replace({text}, {quoted(pattern.whole.re2)}, {replacement}, 'g')", text, pattern)


@entry("StringSplit", takes=TEXT_AND_COUNTS, gives=ARRAYS)
def _split_at_matches(node: Tree, text: Term, source: Term, limit: Term) -> str:
    pattern, most = JavaPattern(constant_text(source, node)), limit.constant(node)
    if not isinstance(most, int) or most > 0:
        raise unlisted("split with a limit")
    if pattern.whole.may_be_empty or pattern.has_anchor:
        raise unlisted("split at an anchor or at the empty text")
    if pattern.whole.letters:
        return _where_alike(f"string_split({text}, {quoted(pattern.whole.letters)})", text, pattern)
    return _where_alike(f"string_split_regex({text}, {quoted(pattern.whole.re2)})", text, pattern)


def _where_alike(value: str, text: Term, pattern: JavaPattern) -> str:
    if pattern.has_dollar:
        ends_a_line = " OR ".join(f"suffix({text}, chr({ord(each)}))" for each in LINE_ENDS)
        value = guarded(value, unless=ends_a_line, at="a text that ends in a line break, under a pattern with $")
    if pattern.longest_text is not None:
        is_long = f"length({text}) > {pattern.longest_text}"
        value = guarded(value, unless=is_long, at="a long text under a pattern that repeats a group")
    return value
