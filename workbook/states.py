"""What each node shows: its last job, its dataset, and whether that result is still current."""

from dataclasses import dataclass, field
from uuid import UUID

from builds.inputs import Heads
from builds.models import Job
from builds.provenance import Cause, Provenance, ancestor_cause, made_from, own_causes
from catalog.models import Transaction
from workbook.access import Opened


@dataclass(frozen=True)
class State:
    job: Job | None
    dataset: UUID | None
    head: Transaction | None
    # Why its result is out of date; for one that has none, NEVER_BUILT.
    causes: list[Cause] = field(default_factory=list)
    # Whether its job ran other logic than the node has now.
    job_is_old: bool = False


def states_of(opened: Opened) -> dict[str, State]:
    graph, branch, compiler = opened.graph, opened.branch, opened.compiler()
    refs = {node.id: compiler.ref(node) for node in graph.nodes.values() if node.is_stored}
    heads = Heads(refs.values(), branch.name, branch.fallbacks())
    runs = branch.node_runs.select_related("job__build").defer("job__plan", "job__logic", "job__pins")
    jobs = {run.node: run.job for run in runs}
    states: dict[str, State] = {}
    for node in graph.in_run_order:
        ref, job = refs.get(node.id), jobs.get(node.id)
        head = heads.of(ref) if ref else None
        if node.kind == "import":
            states[node.id] = State(None, node.dataset, head)
            continue
        computed, inputs = compiler.reach(node.id)
        made = made_from(head) if node.saved else _shown_result(job)
        causes = own_causes(made, compiler.logic(computed), inputs, heads.hashes(inputs))
        if made:
            causes += [ancestor_cause(parent) for parent in inputs if states[parent.key].causes]
        is_old = job is not None and job.fingerprint != compiler.fingerprints[node.id]
        states[node.id] = State(job, ref.dataset if ref else None, head, causes, is_old)
    return states


def _shown_result(job: Job | None) -> Provenance | None:
    return Provenance.model_validate(job.provenance) if job and job.status == "succeeded" else None
