"""Spark may read the clock or draw a random value as it plans a query. Such a translation serves only once."""

import re

from runtime import sql_tokens
from runtime.accelerator.types import MOMENTS
from runtime.plans.trees import Tree

# The analyser leaves no trace of these in the arguments of `range`, VALUES and PIVOT, so the text is searched.
READERS = re.compile(
    r"`?(current_(date|time|timestamp|user)|curdate|now|localtime|localtimestamp|(session_)?user(?=\()"
    r"|unix_timestamp(?=\(\)))\b",
    re.IGNORECASE,
)
CLOCKS = {"CurrentDate", "CurrentTime", "CurrentTimestamp", "LocalTimestamp", "Now", "CurrentUser"}
# Spark takes these words for a moment, and puts a time of day on today's date.
RELATIVE = re.compile(r"""r?['"]\s*((now|today|tomorrow|yesterday)\b|T?\d\d?:|T\d)""", re.IGNORECASE)


def lasts(queries: list[str], analysed: Tree) -> bool:
    """Returns whether the queries of a plan's steps would get the same optimised plan on any other day."""
    return analysed["deterministic"] and not any(map(_names_the_present, queries)) and not reads_the_clock(analysed)


def reads_the_clock(analysed: Tree) -> bool:
    nodes = list(analysed.walk(with_fields=True))
    sources = [child for node in nodes if node.type in MOMENTS for child in node.children]
    return any(node.kind in CLOCKS for node in nodes) or any(map(_may_be_relative, sources))


def _may_be_relative(source: Tree) -> bool:
    is_word = source.kind == "Literal" and RELATIVE.match(f"'{source['value']}") is not None
    return is_word or source.type.startswith("time(") or _is_made_of_constants(source)


def _names_the_present(query: str) -> bool:
    texts = [token.text for token in sql_tokens.tokens(query)]
    # Each token is read with the next two, which tell a call with no arguments from a column.
    starts = (" ".join(texts[at : at + 3]).replace(" (", "(").replace("( )", "()") for at in range(len(texts)))
    return any(READERS.match(start) or RELATIVE.match(start) for start in starts)


def _is_made_of_constants(text: Tree) -> bool:
    """Text that is put together could spell one of the relative words."""
    is_computed = text.type == "string" and bool(text.children)
    return is_computed and all(node.kind != "AttributeReference" for node in text.walk())
