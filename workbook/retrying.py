"""A retry starts the unbuilt jobs of a run, of a run of tests or of a batch build again."""

from django.contrib.auth.models import User
from django.db import transaction

from builds.jobs import job_access
from builds.models import Build
from builds.planning import retrying
from catalog.models import SCRATCH_PREFIX
from common import dag
from common.errors import Refused
from workbook import running
from workbook.states import states_of
from workbook.testing import running as testing
from workbook.testing.planning import KEY_PREFIX, placed_in


@transaction.atomic
def retry(user: User, build_id: int, agreed: str | None = None) -> Build:
    build = job_access.find_build(user, build_id)
    return _run_again(user, build, agreed) if build.interactive else retrying.retry_batch(user, build, agreed)


def _run_again(user: User, build: Build, agreed: str | None) -> Build:
    if build.branch.startswith(SCRATCH_PREFIX):
        raise Refused("A merge's run is retried with Run Affected, in the merge.")
    workbook = job_access.visible(user).filter(build=build).values_list("source", flat=True)[0]
    is_full = dict(retrying.unbuilt(user, build).values_list("key", "full"))
    # Outside a merge, a build has either tests or nodes.
    if any(key.startswith(KEY_PREFIX) for key in is_full):
        opened = testing.open_to_test(user, workbook, build.branch)
        tests = [placed for placed in placed_in(opened.graph) if placed.key in is_full]
        retrying.require_some(build, tests)
        return testing.start(opened, tests)
    opened = running.open_to_run(user, workbook, build.branch)
    graph, states, left_out = opened.graph, states_of(opened), retrying.left_out(build)
    targets = graph.nodes.keys() & is_full.keys()
    retrying.require_some(build, targets)
    above = dag.reachable(graph.parents, targets, lambda key: states[key].dataset not in left_out)
    stale = {
        key for key in above if graph.nodes[key].saved and states[key].stale and states[key].dataset not in left_out
    }
    full = list(filter(is_full.get, targets))
    return running.run(user, workbook, build.branch, "nodes", targets | stale, full=full, agreed=agreed)
