"""Random regular expressions are either declined, or match as Java's do."""

import random
from contextlib import suppress

import pyarrow as pa
import pytest

from runtime.accelerator.entries.java_patterns import JavaPattern
from runtime.accelerator.translation import KeptOnSpark

LETTERS = "aaabbAkK\u212a1٣ _-.]&\\\n\r\v\x85\0é😀"
ATOMS = [*"aaabbAk1 ..-]}é😀^$", *(f"\\{each}" for each in [*"dDwWsS.\\nAzZ", "x61", "u00e9"]), "[aA]", "[kK]", "[ab]"]
MEMBERS = [*"abK-^&.é😀", "a-k", "A-b", r"\x00-\x7f", *(f"\\{each}" for each in "dWsS]-")]
REPEATS = ["?", "*", "+", "??", "*?", "+?", "{2}", "{1,2}", "{0,2}?", "{2,}"]
REPLACEMENTS = ["", "#", "<$0>", "$1", "$2-$1", "$10", r"\$\\\a", "é"]


def random_pattern(chance, depth=2):
    def piece():
        kind = chance.random()
        if kind < 0.25 and depth:
            atom = f"({chance.choice(['', '', '?:'])}{random_pattern(chance, depth - 1)})"
        elif kind > 0.8:
            atom = f"[{chance.choice(['', '^'])}{''.join(chance.choices(MEMBERS, k=chance.randint(1, 3)))}]"
        else:
            atom = chance.choice(ATOMS)
        return atom + chance.choice(REPEATS) * (chance.random() < 0.4)

    lengths = chance.choices([0, 1, 2, 3], [1, 8, 8, 4], k=chance.choice([1, 1, 2, 3]))
    return "|".join("".join(piece() for _ in range(length)) for length in lengths)


def random_uses(chance):
    """Yields expressions that are likely to be on the allow-list, for the column `s` or `line`."""
    source = chance.choice(["", "", "", "(?i)", "(?s)", "^"]) + random_pattern(chance)
    with suppress(KeptOnSpark):
        pattern = JavaPattern(source)
        operands = f"{'line' if pattern.has_dollar else 's'}, r'{source}'"
        yield f"regexp_like({operands})"
        if not pattern.whole.may_be_empty and not pattern.has_anchor:
            yield f"try_element_at(split({operands}), {chance.choice([1, 2, -1, -2])})"
        for group in (0, 1, 2):
            with suppress(KeptOnSpark):
                yield f"regexp_extract({operands}, {pattern.group(group)})"
        if not pattern.whole.may_be_empty or pattern.whole.is_at_start:
            yield f"regexp_replace({operands}, '#')"
            pattern.replacement(new := chance.choice(REPLACEMENTS))
            yield f"regexp_replace({operands}, r'{new}')"


def differences(engines, seed, patterns):
    chance = random.Random(seed)
    values = ["".join(chance.choices(LETTERS[: chance.choice([6, 99])], k=chance.randint(0, 7))) for _ in range(150)]
    engines.table("t", pa.table({"s": [*values, None], "line": [*(each.rstrip("\n\r\x85") for each in values), None]}))
    uses = [use for _ in range(patterns) for use in random_uses(chance)]
    assert len(uses) > patterns
    frame = engines.frame(f"SELECT {', '.join(f'{use} AS c{at}' for at, use in enumerate(uses))} FROM t")
    ours, theirs = engines.database.fetch(engines.translate(frame)), engines.on_spark(frame)
    return [
        (use, *row)
        for use, mine, spark in zip(uses, ours.columns, theirs.columns, strict=True)
        for row in zip([*values, None], mine.to_pylist(), spark.to_pylist(), strict=True)
        if row[1] != row[2]
    ]


def test_random_patterns(engines):
    assert differences(engines, seed=0, patterns=80) == []


def test_java_has_the_stack_for_the_longest_text(engines):
    longest = JavaPattern("((a|😀))+").longest_text
    engines.table("t", pa.table({"s": ["a😀" * (longest // 2)], "long": ["a😀" * 100_000]}))
    engines.assert_same("SELECT s RLIKE '((a|😀))+', long RLIKE '^[^b]{2,}$', long RLIKE '^.+?$' FROM t")


@pytest.mark.parametrize(
    "source",
    [
        *("(", ")", "[", "[]", "[a", "a**", "a{2,1}", "a{,2}", "{1}", "\\", "[b-a]", r"[a-\d]"),
        *("a++", r"\b", r"(a)\1", r"\p{L}", "(?=a)", "(?m)a", "a(?i)b", "(a*)*", "(a|)+", "[a&&b]", "[a[b]]"),
        *(r"\ud83d", r"[\u0080-\uffff]", "a{1001}"),
    ],
)
def test_patterns_that_are_declined(source):
    with pytest.raises(KeptOnSpark, match="this regular expression"):
        JavaPattern(source)


@pytest.mark.parametrize("replacement", ["$", "$a", "${a}", "\\", "$3", "$2"])
def test_replacements_that_are_declined(replacement):
    with pytest.raises(KeptOnSpark, match="regular expression"):
        JavaPattern("(a)(b)+").replacement(replacement)
