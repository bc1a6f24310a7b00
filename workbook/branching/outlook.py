"""An outlook says what a merge would do to the data. The merge's page shows it, and the merge adopts nothing else."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User

from builds.models import UNFINISHED, Job, Status
from builds.planning.discarding import Discard
from catalog import dependents
from catalog.dependents import Dependents
from catalog.models import Transaction
from common import dag
from workbook import discarding, revisions
from workbook.access import OpenBranch
from workbook.branching import previews
from workbook.branching.previews import Live
from workbook.graph.model import Node
from workbook.models import Merge
from workbook.states import State, states_of


@dataclass(frozen=True)
class Forecast:
    node: Node
    dataset: UUID | None
    # A pending node has yet to run with the merged logic on the target's inputs.
    is_pending: bool
    job: Job | None
    # The job is a failure on the source, which no run of the preview has overruled.
    failed_on_source: bool
    # The target has the rows of `before`, and would have those of `after`.
    before: Transaction | None
    after: Transaction | None
    before_is_stale: bool
    # The target's dataset has history, which the merge or the first job after it discards.
    discard: Discard | None

    @property
    def failed(self) -> bool:
        return self.is_pending and self.job is not None and self.job.status == Status.FAILED


def forecasts(live: Live) -> list[Forecast]:
    """Forecasts the affected nodes, and any other whose data on the target the merge would bring up to date."""
    scratch, graph = live.scratch, live.scratch.graph
    states, on_target, on_source = states_of(scratch), _states_on_target(live), _states_on_source(live)
    moved = live.moved_inputs
    refreshed = {
        key
        for key in (live.merge.inputs.keys() & on_target.keys()).difference(moved)
        if graph.nodes[key].saved and on_target[key].causes and states[key].head not in (None, on_target[key].head)
    }
    listed = previews.affected(live.merge, scratch, graph) | refreshed
    pending = previews.pending(graph, listed, states) | dag.reachable(graph.children, moved)
    # An output may write the dataset that its maker has on the target, or the reverse.
    by_dataset = {state.dataset: state for state in on_target.values() if state.dataset}
    earlier = {key: by_dataset.get(it.dataset) if it.dataset else on_target.get(key) for key, it in states.items()}
    discards = discarding.by_maker(
        scratch,
        {graph.maker(graph.nodes[key]).id for key in listed},
        {key: state.head for key, state in states.items()},
        {key: state.head for key, state in earlier.items() if state},
    )
    found = []
    for node in (node for node in graph.in_run_order if node.id in listed):
        state, old, is_pending = states[node.id], earlier[node.id], node.id in pending
        job, failure = _job_of(state), None
        if is_pending:
            # A job that the preview took over from another branch is about other logic or data.
            job = job if job and job.build.branch == scratch.branch.name else None
            if job is None or job.status not in (*UNFINISHED, Status.SUCCEEDED, Status.FAILED):
                failure = _failure_of(on_source.get(node.id))
        found.append(
            Forecast(
                node=node,
                dataset=state.dataset,
                is_pending=is_pending,
                job=failure or job,
                failed_on_source=failure is not None,
                before=old.head if old else None,
                after=None if is_pending else state.head,
                before_is_stale=bool(old and old.head and old.causes),
                discard=discards.get(graph.maker(node).id) if node.saved else None,
            )
        )
    return found


def computed_only_on_source(live: Live) -> set[str]:
    """Returns the pending saved nodes that are up to date on the source."""
    current = {key for key, state in _states_on_source(live).items() if not state.causes}
    return current & {each.node.id for each in forecasts(live) if each.is_pending and each.node.saved}


def abandoned(user: User, merge: Merge) -> tuple[list[Node], Dependents | None]:
    """Returns the nodes whose datasets the target no longer makes after the merge, and what depends on those there."""
    if merge.target is None:
        return [], None
    before = revisions.load(merge.target_revision)
    outputs = OpenBranch(user, merge.workbook, merge.target).outputs(before)
    still_saved = {node.producer_key for node in revisions.load(merge.result).nodes.values() if node.saved}
    nodes = [n for n in before.in_run_order if n.saved and n.id in outputs and n.producer_key not in still_saved]
    return nodes, dependents.find(user, [outputs[node.id] for node in nodes], merge.target_name) if nodes else None


def _states_on_target(live: Live) -> dict[str, State]:
    return states_of(OpenBranch(live.scratch.user, live.scratch.workbook, live.target))


def _states_on_source(live: Live) -> dict[str, State]:
    return states_of(OpenBranch(live.scratch.user, live.scratch.workbook, live.source))


def _job_of(state: State | None) -> Job | None:
    return state.job if state and not state.job_is_old else None


def _failure_of(state: State | None) -> Job | None:
    job = _job_of(state)
    return job if job and job.status == Status.FAILED else None
