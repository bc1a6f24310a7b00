"""These entries match text with the constant patterns of LIKE. Spark turns ILIKE into LIKE of the lower case."""

import re

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.sql import quoted
from runtime.accelerator.translation import unlisted
from runtime.accelerator.types import TEXT
from runtime.plans.trees import Tree

BACKSLASH = "\\"


@entry("Like", takes=TEXT, inline=True)
def _like(node: Tree, text: Term, pattern: Term) -> str:
    return _matches(text, pattern.constant(node), node["escapeChar"])


@entry("LikeAll", "LikeAny", "NotLikeAll", "NotLikeAny", takes=TEXT)
def _like_several(node: Tree, text: Term) -> str:
    tests = (f"{'NOT ' * node.kind.startswith('Not')}({_matches(text, each, BACKSLASH)})" for each in node["patterns"])
    return (" AND " if node.kind.endswith("All") else " OR ").join(tests)


def _matches(text: Term, pattern: object, escape: str) -> str:
    if pattern is None:
        return "CAST(NULL AS BOOLEAN)"
    if not isinstance(pattern, str) or escape in "%_":
        raise unlisted("this pattern of LIKE")
    if escape not in pattern:
        return f"{text} LIKE {quoted(pattern)}"

    def with_backslash(match: re.Match[str]) -> str:
        letter = match[0] if match[1] is None else match[1]
        if match[1] not in (None, "%", "_", escape):
            raise unlisted("a pattern of LIKE with a misplaced escape character")
        return BACKSLASH + letter

    escaped = re.sub(rf"(?s){re.escape(escape)}(.?)|\\", with_backslash, pattern)
    return f"{text} LIKE {quoted(escaped)} ESCAPE {quoted(BACKSLASH)}"
