"""The planner against a naive one, on random graphs."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builds.planning import planner

SIZE = 9
datasets = st.integers(0, SIZE - 1)
subsets = st.sets(datasets)


@st.composite
def graphs(draw):
    """Some datasets are uploads, which have no entry. Shuffled, so that number order is not dependency order."""
    order = draw(st.permutations(range(SIZE)))
    return {
        dataset: draw(st.sets(st.sampled_from(order[:position]), max_size=3)) if position else set()
        for position, dataset in enumerate(order)
        if draw(st.integers(0, 4))
    }


def feeds(parents, upper, lower, avoiding=frozenset()):
    return any(p not in avoiding and (p == upper or feeds(parents, upper, p, avoiding)) for p in parents.get(lower, ()))


def naive_scope(parents, selected, strategy, excluded):
    ends = selected - excluded

    def is_in(dataset):
        above = any(feeds(parents, dataset, end, excluded) for end in ends)
        below = any(feeds(parents, end, dataset, excluded) for end in ends)
        return dataset in ends or {"selected": False, "ancestors": above, "between": above and below}[strategy]

    return {dataset for dataset in parents if dataset not in excluded and is_in(dataset)}


@settings(max_examples=300)
@given(graphs(), subsets, st.sampled_from(["ancestors", "between", "selected"]), st.sets(datasets, max_size=2), subsets)
def test_the_plan_is_the_naive_one(parents, selected, strategy, excluded, changed):
    chosen = planner.scope(parents, selected, strategy, excluded)
    assert chosen == naive_scope(parents, selected, strategy, excluded)

    def runs(dataset):
        return dataset in chosen and (dataset in changed or any(map(runs, parents[dataset])))

    plan = planner.plan(parents, chosen, changed)
    assert {step.dataset: step.runs for step in plan} == {dataset: runs(dataset) for dataset in chosen}
    order, waits = [step.dataset for step in plan], {step.dataset: step.after for step in plan}
    for lower in chosen:
        for upper in chosen:
            if feeds(parents, upper, lower):
                assert order.index(upper) < order.index(lower)
            assert feeds(waits, upper, lower) == (runs(upper) and feeds(parents, upper, lower))


def test_a_cycle_is_found_even_through_datasets_outside_the_plan():
    with pytest.raises(planner.Cycle):
        planner.plan({"a": ["b"], "b": ["c"], "c": ["a"]}, {"a"}, {"a"})
