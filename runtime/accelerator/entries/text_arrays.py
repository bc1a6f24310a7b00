"""These entries cut text into parts and pick among them. Such an array exists only within a query, and has no null."""

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.entries.text import TEXT_AND_COUNTS, constant_text, unless_null
from runtime.accelerator.sql import guarded, let, literal, quoted
from runtime.accelerator.translation import unlisted
from runtime.accelerator.types import TEXT
from runtime.plans.trees import Tree

ARRAYS = frozenset({"array"})
NO_SUCH_PART = "an index outside its array"


@entry("StringSplitSQL", takes=TEXT, gives=ARRAYS)
def _split(_: Tree, text: Term, separator: Term) -> str:
    parts = f"CASE WHEN {separator} = '' THEN [{text}] ELSE string_split({text}, {separator}) END"
    return unless_null(parts, text, separator)


# A pivot reads its cells in this way too, and they may be of any type, or null.
@entry("GetArrayItem", takes=ARRAYS | {"int"})
def _part_from_zero(node: Tree, parts: Term, index: Term) -> str:
    part = f"CASE WHEN {index} >= 0 THEN list_extract({parts}, CAST({index} AS BIGINT) + 1) END"
    if not node["failOnError"]:
        return part
    return guarded(part, unless=f"{index} < 0 OR {index} >= len({parts})", at=NO_SUCH_PART)


@entry("ElementAt", takes=ARRAYS | {"int"}, gives=TEXT)
def _part_from_one(node: Tree, parts: Term, index: Term) -> str:
    """This is also split_part, which has the empty text as its default."""
    part, is_outside = f"list_extract({parts}, {index})", f"abs(CAST({index} AS BIGINT)) > len({parts})"
    if node["failOnError"]:
        part = guarded(part, unless=is_outside, at=NO_SUCH_PART)
    elif default := node["defaultValueOutOfBound"]:
        part = f"CASE WHEN {is_outside} THEN {literal(default['value'], node.type)} ELSE {part} END"
    return part if index.node.fields.get("value") else guarded(part, unless=f"{index} = 0", at=NO_SUCH_PART)


@entry("Size", takes=ARRAYS)
def _count_parts(node: Tree, parts: Term) -> str:
    return f"coalesce(len({parts}), -1)" if node["legacySizeOfNull"] else f"len({parts})"


@entry("ArrayContains", takes=ARRAYS | TEXT)
def _has_part(_: Tree, parts: Term, part: Term) -> str:
    return f"list_contains({parts}, {part})"


@entry("ArrayJoin", takes=ARRAYS | TEXT)
def _join_parts(node: Tree, parts: Term, separator: Term, *for_nulls: Term) -> str:
    if for_nulls:
        raise unlisted("array_join with a text for nulls")
    return f"array_to_string({parts}, {quoted(constant_text(separator, node))})"


@entry("ConcatWs", takes=ARRAYS | TEXT)
def _concat_parts(node: Tree, separator: Term, *parts: Term) -> str:
    """This entry gets only what has an array, since the one for plain text is listed before it."""
    lists = ", ".join(each.sql if each.family in ARRAYS else f"[{each}]" for each in parts)
    return f"coalesce(list_aggregate(list_concat({lists}), 'string_agg', {quoted(constant_text(separator, node))}), '')"


@entry("SubstringIndex", takes=TEXT_AND_COUNTS)
def _outer_parts(node: Tree, text: Term, separator: Term, count: Term) -> str:
    """Spark also counts separators that overlap, such as "--" twice in "---"."""
    letters = constant_text(separator, node)
    if not letters or any(letters.startswith(letters[at:]) for at in range(1, len(letters))):
        raise unlisted("substring_index with a separator that can overlap itself")
    kept = f"CASE WHEN {count} > 0 THEN parts[1:{count}] ELSE parts[greatest(len(parts) + {count}, 0) + 1:] END"
    joined = f"CASE WHEN {count} = 0 THEN '' ELSE array_to_string({kept}, {separator}) END"
    return unless_null(let(joined, parts=f"string_split({text}, {separator})"), text, count)
