"""These checks find the calls that Sail answers wrongly, as far as their text shows. They need none of its packages."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from runtime import sql_tokens
from runtime.sail.lacking import lacking

INTERSECT_ALL = "an INTERSECT ALL that counts repeated rows"
# A row has functions, a pattern for their arguments (one a line, in lower case and unquoted), and what Sail lacks.
WRONG = (
    ("weekday", "", "a {}() that is right on Sundays"),
    ("initcap", "", "an {}() that starts words only after spaces"),
    ("rint bround", "", "a {}() that rounds halves to even"),
    ("extract date_part datepart", r"dow\n", "a day of the week from {}() that starts at 1, as dayofweek()'s does"),
    ("extract date_part datepart", r"(h.*|mi.*|m|s.*)\n.*(interval|-[^\d])", "the parts of an interval from {}()"),
    ("timestampdiff timediff datediff date_diff", r"day\n.*\n.*\n", "a {}(DAY, …) that counts only whole days"),
    ("timestamp_seconds", r".*(/|\d\.\d)", "a {}() that keeps fractions of a second"),
    ("left right", r".*\n(?!\d+\n).*\n", "a {}() whose length may be negative. substring() can do the same"),
    ("slice", r".*\n(?!\d+\n)", "a {}() whose start may be negative"),
    ("split", r".*\n\n", "a {}() into single characters"),
    ("conv", r".*\n.*\n-", "a {}() to a negative base"),
    ("max_by min_by", r".*\n.*\n.", "a {}() that gives several values"),
    ("mode", r".*\ntrue", "a {}() that settles ties"),
    ("get_json_object", r".*\n.*\[\*\]", "a {}() with [*] in its path"),
    # Sail takes all of "1_" in "$1_" for the name of a group, and puts in nothing.
    ("regexp_replace", r".*\n.*\n.*\$\d+[a-z_]", "a {}() in which a letter or _ may follow a group such as $1"),
)
NAMES = {name for names, _, _ in WRONG for name in names.split()}


def check_call(name: str, arguments: Sequence[object]) -> None:
    if (name := name.lower()) not in NAMES:
        return
    text = "".join(str(argument).lower().replace("\n", " ") + "\n" for argument in arguments)
    for names, pattern, what in WRONG:
        if name in names.split() and re.match(pattern, text):
            raise lacking(what.format(name))


def check_calls_in(sql: str) -> None:
    words = [token.text.lower() for token in sql_tokens.tokens(sql)]
    if ("intersect", "all") in pairwise(words):
        raise lacking(INTERSECT_ALL)
    for at, word in enumerate(words[:-1]):
        if word in NAMES and words[at + 1] == "(":
            check_call(word, list(_arguments(words, at + 2)))


def _arguments(words: list[str], start: int) -> Iterator[str]:
    depth, argument = 0, ""
    for word in (words[at] for at in range(start, len(words))):
        if depth == 0 and word in (",", "from", ")"):
            yield argument
            if word == ")":
                return
            argument = ""
        else:
            depth += (word == "(") - (word == ")")
            argument += word[1:-1] if word[0] in "'\"" else word
