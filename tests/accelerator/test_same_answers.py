"""A brief run of what `benchmarks.same_answers` does at length, and the proof that it notices a wrong entry."""

import itertools
from dataclasses import replace

import pytest

from runtime.accelerator.allow_list import EXPRESSIONS
from runtime.accelerator.operators import rows
from runtime.accelerator.types import FLOATS
from tests.accelerator.generator.queries import ROUND, deck, query
from tests.accelerator.generator.tally import Tally
from tests.accelerator.generator.trials import DIFFERENT, SAME, Trials

SEED = 0
AT_RANDOM = 30


@pytest.fixture(scope="module")
def trials(spark, tmp_path_factory):
    with Trials(spark, tmp_path_factory.mktemp("tables"), SEED) as trials:
        yield trials


def test_every_entry_is_exercised_and_no_answer_differs(trials):
    tally = Tally(trials.verdict(query(SEED, number)) for number in range(len(deck(SEED)) + AT_RANDOM))
    assert not tally.differences, "\n\n".join(tally.differences)
    assert not tally.unexercised, str(tally)
    assert tally.share("The same, and not empty") > 0.7, str(tally)


def test_a_query_depends_only_on_its_seed_and_number():
    numbers = range(0, 2 * ROUND, 7)
    forwards = [query(SEED, number) for number in numbers]
    deck.cache_clear()
    assert [query(SEED, number) for number in reversed(numbers)] == forwards[::-1]
    assert query(SEED + 1, numbers[-1]) != forwards[-1]


def swap_entry(patch, suits, write):
    find = EXPRESSIONS.find
    patch.setattr(EXPRESSIONS, "find", lambda node: replace(find(node), write=write) if suits(node) else find(node))


def wrap_an_overflow(patch):
    def wrapped(_, left, right):
        return f"((CAST({left} AS BIGINT) + {right} + {3 << 31}) % {1 << 32}) - {1 << 31}"

    swap_entry(patch, lambda node: (node.kind, node.type) == ("Add", "int"), wrapped)


def forget_negative_zero(patch):
    def greatest(_, *values):
        return f"greatest({', '.join(map(str, values))}) + 0"

    swap_entry(patch, lambda node: node.kind == "Greatest" and node.type in FLOATS, greatest)


def put_nulls_last(patch):
    patch.setitem(rows.DIRECTIONS, "NullsFirst", "NULLS LAST")


@pytest.mark.parametrize(
    ("mistake", "words", "complaint"),
    [
        (wrap_an_overflow, "{int} + {int}", "Spark failed: [ARITHMETIC_OVERFLOW]"),
        (forget_negative_zero, "greatest({double}, {double})", "DuckDB gives '0.0', and Spark '-0.0'"),
        (put_nulls_last, " NULLS FIRST", "Spark"),
    ],
)
def test_a_wrong_entry_is_noticed(trials, mistake, words, complaint):
    """To save time, only the first few queries that have the words are tried."""
    queries = (each for number in range(ROUND) if words in str(each := query(SEED, number)))
    for each in itertools.islice(queries, 20):
        with pytest.MonkeyPatch.context() as patch:
            mistake(patch)
            verdict = trials.verdict(each)
        if verdict.outcome == DIFFERENT:
            break
    assert verdict.outcome == DIFFERENT
    assert complaint in verdict.reason
    assert "Traceback" not in verdict.reason
    assert trials.verdict(each).outcome == SAME
