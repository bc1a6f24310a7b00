import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from text_merging.linediff import changes
from text_merging.textmerge import Clash, merge, merged

seeded = settings(derandomize=True, deadline=None, max_examples=300)
lines = st.lists(st.sampled_from(["a\n", "b\n", "c\r\n", "\n", "d\fe\n"]), max_size=9)
texts = st.builds(lambda listed, last: "".join(listed) + last, lines, st.sampled_from(["", "a"]))


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("a b c ", "A b c ", "a B c ", "A B c "),
        ("a b c ", "A B c ", "a B C ", "A B C "),
        ("a b c ", "a c ", "a b C ", "a C "),
        ("a b ", "a x b ", "a B ", "a x B "),
        ("a b ", "a x b ", "a x B ", "a x B "),
        ("a b", "a b c", "A b ", "A b c "),
        ("a b ", "a b", "A b ", "A b"),
        ("a b", "a B", "a B ", "a B "),
        ("a b ", "a x b ", "a y b ", None),
        ("a b c ", "a c ", "a B c ", None),
        ("a b c d ", "a d ", "a b x c d ", None),
        ("", "a", "b", None),
    ],
)
def test_merges(base, ours, theirs, expected):
    base, ours, theirs = (text.replace(" ", "\n") for text in (base, ours, theirs))
    assert merged(base, ours, theirs) == merged(base, theirs, ours) == (expected and expected.replace(" ", "\n"))


def test_a_clash_holds_only_its_own_lines():
    assert merge("a\nb\nc\n", "A\nx\nc\n", "a\ny\nc\n") == ["A\n", Clash("b\n", "x\n", "y\n"), "c\n"]


@seeded
@given(lines, lines)
def test_changes_turn_one_text_into_the_other(base, edited):
    result = list(base)
    for change in reversed(list(changes(base, edited))):
        result[change.start : change.end] = change.lines
    assert result == edited


@seeded
@given(texts, texts, texts)
def test_sides_are_equals(base, ours, theirs):
    assert merged(base, ours, base) == merged(base, base, ours) == merged(base, ours, ours) == ours
    assert merged(base, ours, theirs) == merged(base, theirs, ours)


actions = st.sampled_from(["keep", "keep", "keep", "change", "delete", "insert"])


@seeded
@given(st.lists(st.tuples(actions, actions), max_size=10))
def test_a_one_sided_change_is_never_lost(plan):
    def edited(side):
        outcomes = {"keep": "{0}\n", "change": "{0}/{1}\n", "delete": "", "insert": "{0}\n{0}+{1}\n"}
        return "".join(outcomes[pair[side]].format(number, side) for number, pair in enumerate(plan))

    base = [str(number) for number in range(len(plan))]
    pieces = merge("".join(f"{line}\n" for line in base), edited(0), edited(1))
    for side, name in enumerate(["ours", "theirs"]):
        own = edited(side).split()
        result = "".join(getattr(piece, name) if isinstance(piece, Clash) else piece for piece in pieces).split()
        assert [line for line in result if line.endswith(("/" + str(side), "+" + str(side)))] == [
            line for line in own if line not in base
        ]
        assert not (set(base) - set(own)) & set(result)
        assert len(set(result)) == len(result)


@seeded
@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.booleans()), max_size=6))
def test_whoever_wins_every_line_that_did_not_clash_survives(plan):
    """For each line: whether we edit it, whether they do, and whether we add one after it."""
    words = [letter * 9 for letter in "abcdef"]

    def text(ours, theirs):
        lines = []
        for word, (we_edit, they_edit, we_add) in zip(words, plan, strict=False):
            edits = [mark for mark, made in (("1", we_edit and ours), ("2", they_edit and theirs)) if made]
            lines += [word + max(edits, key={"1": ours, "2": theirs}.get, default="")]
            lines += [word.upper()] * bool(we_add and ours)
        return "".join(f"{line}\n" for line in lines)

    pieces = merge(text(0, 0), text(1, 0), text(0, 1))
    for winner, expected in (("ours", text(2, 1)), ("theirs", text(1, 2))):
        assert "".join(getattr(piece, winner) if isinstance(piece, Clash) else piece for piece in pieces) == expected


@pytest.mark.parametrize("variety", [3, 10**9])
def test_long_texts_merge_even_when_lines_repeat(variety):
    choose = random.Random(1)
    base = [f"{choose.randrange(variety)}\n" for _ in range(10_000)]

    def edited(*offsets):
        return "".join(f"new {at}\n{line}" if at % 100 in offsets else line for at, line in enumerate(base))

    assert merged("".join(base), edited(10), edited(60)) == edited(10, 60)
