"""Spark reads the clock as it parses and optimises a query, so the translation of such a query serves only once."""

import re
import time

from runtime.accelerator.types import MOMENTS
from runtime.plans.trees import Tree

READERS = ("Current", "Now", "LocalTimestamp", "CurDate")
# A cast takes these words for a moment, and puts a time of day on today's date.
RELATIVE = re.compile(r"\b(now|today|tomorrow|yesterday)\b|^\W*T?\d\d?:|^\W*T\d", re.IGNORECASE)
DAY_SECONDS = 86_400
# The parser has already turned `DATE 'yesterday'` into a constant, which is at most this far from the present.
NEAR_SECONDS = 3 * DAY_SECONDS


def may_read_clock(analysed: Tree) -> bool:
    nodes = list(analysed.walk(with_fields=True))
    if any(node.kind.startswith(READERS) and node.kind != "CurrentRow" for node in nodes):
        return True
    constants = [(node.type, node["value"]) for node in nodes if node.kind == "Literal"]
    for node in nodes:
        types = [column.type for column in node["output"]] if node.fields.get("rows") else []
        constants += [pair for row in node.fields.get("rows") or () for pair in zip(types, row, strict=True)]
    if any(_is_near(kind, value) for kind, value in constants):
        return True
    sources = [child for node in nodes if node.type in MOMENTS for child in node.children]
    if any(source.type.startswith("time(") for source in sources):
        return True
    texts = [source for source in sources if source.type == "string"]
    is_relative = any(isinstance(value, str) and RELATIVE.search(value) for _, value in constants)
    return bool(texts) and (is_relative or any(map(_is_made_of_constants, texts)))


def _is_near(kind: str, value: object) -> bool:
    if kind not in MOMENTS or not isinstance(value, int):
        return False
    return abs((value * DAY_SECONDS if kind == "date" else value / 1e6) - time.time()) < NEAR_SECONDS


def _is_made_of_constants(text: Tree) -> bool:
    return bool(text.children) and all(node.kind != "AttributeReference" for node in text.walk())
