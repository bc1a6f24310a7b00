"""Which entries a job is given and uses, with no module."""

import itertools
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from builds.modules.ancestors import SMALLEST_BYTES, AncestorCache, CacheKey
from runtime.cache.choice import choose
from runtime.protocol import KEPT, Argument, Step

KEYS = "abcdef"
graphs = st.tuples(*(st.sets(st.sampled_from(KEYS[:at])) if at else st.just(set()) for at in range(len(KEYS))))


@given(graphs, st.lists(st.tuples(st.sampled_from(KEYS), st.sets(st.sampled_from(KEYS), max_size=2)), max_size=8))
def test_no_result_mixes_two_computations_of_a_step_whatever_is_evicted(parents, runs):
    steps = [
        Step(key, key, "python", "", tuple(Argument(source, source) for source in sorted(sources)))
        for key, sources in zip(KEYS, parents, strict=True)
    ]
    # A value is the set of computations that went into it.
    cache, numbers = {}, itertools.count()
    for target, evicted in runs:
        plan = steps[: KEYS.index(target) + 1]
        reused, run = choose(plan, {key: dict(value) for key, value in cache.items() if key <= target})
        values = {step.key: cache[step.key] for step in reused}
        for step in run:
            values[step.key] = {(step.key, str(next(numbers)))}.union(*(values[edge.source] for edge in step.arguments))
        assert run[-1].key == target and len(dict(values[target])) == len(values[target])
        cache |= values
        child = Step("z", "z", "sql", "", (Argument("x", target),))
        assert choose([*plan, child], {key: dict(value) for key, value in cache.items()}) == ([plan[-1]], [child])
        cache = {key: value for key, value in cache.items() if key not in evicted}


def test_the_cache_keeps_to_its_size_and_lends_a_job_only_its_own_entries(tmp_path):
    cache = AncestorCache(tmp_path / "cache", 3 * SMALLEST_BYTES)
    links, target = itertools.count(), CacheKey("target", "target", 0, "target")

    def key(name):
        return CacheKey(name, name[0], int(name[1]), name)

    def leave(name, size=10, console=None):
        (tmp_path / KEPT.format(0)).mkdir()
        (tmp_path / KEPT.format(0) / "value").write_text(name.ljust(size))
        cache.take([key(name)], tmp_path, console)

    def lent(*names, console=None):
        folder = tmp_path / f"links-{next(links)}"
        found = cache.lend([*map(key, names), target], folder, console)
        assert len(list(folder.glob("*/*"))) == len(found)
        return [Path(place, "value").read_text().strip() for place in found.values()]

    for name in ("a1", "b1", "c1"):
        leave(name)
    assert lent("a1") == ["a1"]
    leave("d1")
    leave("e1", size=3 * SMALLEST_BYTES + 1)
    assert lent("a1", "b1", "c1", "d1", "e1") == ["a1", "c1", "d1"]
    leave("d2")
    leave("f1", console="mine")
    assert lent("c1", "d1", "d2", "f1") == ["c1", "d2"] and lent("f1", console="mine") == ["f1"]
    cache.forget_console("mine")
    assert lent("f1", console="mine") == [] and len(list((tmp_path / "cache").iterdir())) == 2
