"""Tests guard a protected branch: only code that has passed them gets in."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

from builds.models import Job, Status
from builds.specs import Spec, digest
from common import dag
from common.errors import Conflict
from workbook import revisions
from workbook.access import OpenBranch
from workbook.graph.model import Graph
from workbook.testing.planning import Placed, Planner, placed_in
from workbook.testing.verdicts import judge

NAMED = 3


def outstanding(scratch: OpenBranch, *, protected: bool) -> list[Spec]:
    """Returns a job spec for each test of a merge's outcome that has not passed."""
    planner = Planner(scratch)
    return [planner.spec(each.placed) for each in judge(scratch, isolated=protected) if each.verdict != "passed"]


def require_passed(scratch: OpenBranch, target: str, held: Callable[[], Mapping[str, list[str]]] = dict) -> None:
    """`held` gives the nodes that reach outside, by the key of each test that would run them."""
    judged, rule = judge(scratch, isolated=True), f"{target} is protected, so every test must pass."
    if failing := [each.placed for each in judged if each.is_failing]:
        raise Conflict(f"{_named(failing)} failed. {rule}")
    if running := [each.placed for each in judged if each.verdict == "running"]:
        raise Conflict(f"{_named(running)} {'is' if len(running) == 1 else 'are'} still running. {rule}")
    if waiting := [each.placed for each in judged if each.verdict != "passed"]:
        verb = "has" if len(waiting) == 1 else "have"
        needs = held()
        names = ", ".join(sorted({name for placed in waiting for name in needs.get(placed.key, ())}))
        how = f"Run Affected runs the tests{f', if you agree to run {names}, which may reach outside' * bool(names)}."
        raise Conflict(f"{_named(waiting)} {verb} not run on the merged code. {rule} {how}", outside=bool(names))


def require_met_before(target: OpenBranch, reverted: Graph, earlier: Graph) -> None:
    """A revert runs nothing. So each test must meet code that it meets now, or that it met before the merge."""
    known = {*_pairings(target, target.graph).values(), *_pairings(target, earlier).values()}
    pairings = _pairings(target, reverted)
    if untried := [placed for placed in placed_in(reverted) if pairings[placed.key] not in known]:
        raise Conflict(
            f"{_named(untried)} never ran on the code that this revert would leave, and {target.branch} is protected. "
            "Restore that code on a branch, and merge it."
        )


def require_no_known_failure(target: OpenBranch) -> None:
    """Refuses a revert that leaves a test with code on which it failed when it last ran, on whatever branch."""
    planner, pairings = Planner(target), _pairings(target, target.graph)
    ended = Job.objects.filter(source=target.workbook.pk, status__in=(Status.SUCCEEDED, Status.FAILED))

    @cache
    def pairings_at(revision: int) -> dict[str, str]:
        return _pairings(target, revisions.load(target.workbook.revisions.filter(pk=revision).first()))

    def last_status(placed: Placed) -> str | None:
        alike = ended.filter(key=placed.key, fingerprint=planner.logic(placed).fingerprint)
        runs = alike.order_by("-turn").values_list("revision", "status")
        return next((status for at, status in runs if pairings_at(at).get(placed.key) == pairings[placed.key]), None)

    if failing := [placed for placed in placed_in(target.graph) if last_status(placed) == Status.FAILED]:
        raise Conflict(
            f"{_named(failing)} failed on the code that this revert would leave, and {target.branch} is protected. "
            "Mend that on a branch, and merge it."
        )


def weakened(before: Graph, after: Graph) -> list[str]:
    """Says which tests a merge removes or changes, since such a test no longer vouches for the code as it did."""
    now = {placed.key: placed for placed in placed_in(after)}
    return [
        f"It {'changes' if old.key in now else 'removes'} the test {old}."
        for old in placed_in(before)
        if old.key not in now or now[old.key].test.tables != old.test.tables
    ]


def _pairings(opened: OpenBranch, graph: Graph) -> dict[str, str]:
    """Returns a digest of each test with the code of its node and of all that gives the node its types."""
    prints = opened.compiler(graph).fingerprints
    return {
        placed.key: digest(
            placed.test.tables,
            {key: prints[key] for key in (placed.node.id, *dag.reachable(graph.parents, [placed.node.id]))},
        )
        for placed in placed_in(graph)
    }


def _named(tests: Sequence[Placed]) -> str:
    more = f" and {len(tests) - NAMED} more" * (len(tests) > NAMED)
    return f"The test{'s' * (len(tests) > 1)} {', '.join(map(str, tests[:NAMED]))}{more}"
