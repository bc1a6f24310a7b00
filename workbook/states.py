"""A node's state is its last job, its dataset, and whether that result is still current."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet

from builds.models import Job
from builds.planning import discarding
from builds.planning.increments import next_increment
from builds.planning.inputs import Heads
from builds.planning.outside_reads import last_reads
from builds.planning.pipeline import Pipeline
from builds.planning.provenance import Provenance, made_from
from builds.planning.staleness import NEVER_BUILT, Cause, Result
from catalog.models import Transaction
from database.prepared import prepared
from workbook.access import OpenBranch
from workbook.models import NodeRun

# An import gets this message, because its own causes would name the nodes of another workbook.
IMPORT_IS_STALE = "It needs a build. Start one on its page, or run the workbook that makes it."


@dataclass(frozen=True)
class State:
    job: Job | None
    dataset: UUID | None
    head: Transaction | None
    # The causes say why the node's result is out of date. A node with no result has NEVER_BUILT.
    causes: list[Cause] = field(default_factory=list)
    # A job is old if it ran other logic than the node has now.
    job_is_old: bool = False
    # If the node keeps history and its next job will discard that, this sentence says why.
    why_rebuilt: str = ""
    # The node's job reads outside data, or an import's does. `read_at` is when the present result did.
    reads_outside: bool = False
    read_at: datetime | None = None
    # The node's own code has opened a connection, as it is now or as it last ran.
    has_connected: bool = False

    @property
    def has_result(self) -> bool:
        return NEVER_BUILT not in self.causes

    @property
    def stale(self) -> list[str]:
        return [cause.message for cause in self.causes] if self.has_result else []


def states_of(opened: OpenBranch) -> dict[str, State]:
    graph, branch, compiler = opened.graph, opened.branch, opened.compiler()
    fallbacks = branch.fallbacks()
    refs = {node.id: compiler.ref(node) for node in graph.nodes.values() if node.is_stored}
    heads = Heads(refs.values(), branch.name, fallbacks)
    jobs = {run.node: run.job for run in _runs(branch.pk)}
    datasets = {key: ref.dataset for key, ref in refs.items()}
    results: dict[Hashable, Result] = {}
    why_rebuilt: dict[str, str] = {}
    outside: set[str] = set()
    for node in graph.nodes.values():
        if not node.traits.is_import and not graph.outputs_of(node):
            computed, inputs = compiler.reach(node.id)
            logic, maker = compiler.logic(computed), computed[-1]
            made = made_from(heads.of(refs[node.id])) if node.saved else _shown_result(jobs.get(node.id))
            results[datasets.get(node.id) or node.id] = result = Result(made, logic, inputs, heads.hashes(inputs))
            outside.update([node.id, maker.id] * result.reads_outside)
            if node.saved and discarding.involves_history(result):
                present = [heads.of(refs[each.id]) for each in graph.saved_by(maker)]
                increment = next_increment(logic, inputs, heads.by_key(inputs), present)
                why_rebuilt[maker.id] = discarding.why_rebuilt(result, increment)
    imports = {
        key: ref.dataset for key, ref in refs.items() if ref.dataset and not ref.own and ref.follows(branch.name)
    }
    upstream = Pipeline(branch.name, fallbacks, above=imports.values())
    causes = upstream.causes_with(results)

    states: dict[str, State] = {}
    for node in graph.in_run_order:
        maker = graph.maker(node)
        dataset, job = datasets.get(node.id), jobs.get(maker.id)
        head = heads.of(refs[node.id]) if node.is_stored else None
        if node.traits.is_import:
            stale = [Cause(kind="ancestor", message=IMPORT_IS_STALE, dataset=dataset)] * (
                imports.get(node.id) in causes
            )
            states[node.id] = State(None, dataset, head, stale)
        else:
            is_old = job is not None and job.fingerprint != compiler.fingerprints[node.id]
            shown = [datasets.get(each.id) or each.id for each in graph.outputs_of(node) or [node]]
            own = list(dict.fromkeys(cause for key in shown for cause in causes.get(key, ())))
            # A node that got one more output is out of date, and not without a result.
            if any(NEVER_BUILT not in causes.get(key, ()) for key in shown):
                own = [cause for cause in own if cause != NEVER_BUILT] or own
            states[node.id] = State(job, dataset, head, own, is_old, why_rebuilt.get(maker.id, ""))
    outside |= {key for key, it in imports.items() if it in upstream.results and upstream.results[it].reads_outside}
    read = last_reads(head for key in outside if (head := states[key].head))
    for key in outside:
        head, job = states[key].head, states[key].job
        read_at = read[head.pk] if head else job.finished_at if job and job.status == "succeeded" else None
        states[key] = replace(states[key], reads_outside=True, read_at=read_at)
    for key in compiler.sightings.nodes & states.keys():
        job = states[key].job
        if compiler.has_connected(graph.nodes[key]) or (job and compiler.sightings.of(key, job.fingerprint)):
            states[key] = replace(states[key], has_connected=True)
    return states


@prepared
def _runs(branch_id: int) -> QuerySet[NodeRun]:
    runs = NodeRun.objects.filter(branch=branch_id)
    return runs.select_related("job__build").defer("job__plan", "job__logic", "job__pins")


def _shown_result(job: Job | None) -> Provenance | None:
    return Provenance.model_validate(job.provenance) if job and job.status == "succeeded" else None
