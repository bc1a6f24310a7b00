"""A pattern names files below a connection's folder: `*` and `?` stay within a folder, and `**` crosses folders."""

import re

from runtime.refusal import Refused

# Each further star multiplies the time that a name can take to match.
MAX_STARS = 8
_WILDCARD = re.compile(r"((?<![^/])\*\*/|\*\*+|\*|\?)")
_MEANINGS = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}
# Browsers, Office, Hadoop and copying tools give such names to what is not data, or not whole yet.
_NOT_DATA = re.compile(
    r"(?<![^/])(\.|~\$|_[^/=]*(/|$))|(\.(part|partial|filepart|tmp|temp|crdownload|inprogress|_copying_)|~)$",
    re.IGNORECASE,
)


def steps_of(name: str) -> list[str]:
    """Splits a name at its slashes, and refuses one that could lead out of the connection's folder."""
    steps = name.split("/")
    if {"", ".", ".."} & set(steps) or "\0" in name:
        raise Refused(
            f"{name!r} does not name files within the connection. "
            "Write it as orders/day.csv, with no slash at either end and no . or .. for a folder."
        )
    return steps


class Pattern:
    def __init__(self, text: str) -> None:
        steps, pieces = steps_of(text), _WILDCARD.split(text)
        if sum("*" in wildcard for wildcard in pieces[1::2]) > MAX_STARS:
            raise Refused(f"A pattern can have at most {MAX_STARS} stars.")
        # Every name that matches starts with this.
        self.start = pieces[0]
        # A match lies at most this many folders below the one that `start` ends in. None sets no bound.
        self.depth = None if "**" in text else len(steps) - 1 - self.start.count("/")
        parts = (_MEANINGS.get(piece, ".*") if at % 2 else re.escape(piece) for at, piece in enumerate(pieces))
        self._expression = re.compile("".join(parts), re.DOTALL)

    def matches(self, name: str) -> bool:
        return bool(self._expression.fullmatch(name))

    def passes_over(self, name: str) -> bool:
        """Says whether a match is hidden or named as unfinished. What the pattern spells out is wanted all the same."""
        return bool(_NOT_DATA.search(name, len(self.start)))
