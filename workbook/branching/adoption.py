"""A branch adopts results from elsewhere when their provenance proves that running on it would make the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from uuid import UUID

from builds.models import UNFINISHED, Job, Status
from builds.planning.inputs import Heads
from builds.planning.provenance import Provenance, Read
from builds.planning.staleness import Result
from catalog import datasets, permissions
from catalog.models import SCRATCH_PREFIX, DatasetBranch, Transaction
from catalog.permissions import Role
from workbook.access import OpenBranch
from workbook.models import Branch, NodeRun
from workbook.outputs import dataset_branches_of


@dataclass(frozen=True)
class Offer:
    """An offer holds results that might be adopted: transactions by dataset, and jobs by node."""

    data: Mapping[UUID, Transaction]
    jobs: Mapping[str, Job] = field(default_factory=dict)


def offer_of(branch: Branch) -> Offer:
    dataset_branches = dataset_branches_of(branch.workbook, branch.name).select_related("head")
    runs = branch.node_runs.select_related("job").defer("job__plan", "job__logic")
    return Offer(
        {dataset_branch.dataset_id: dataset_branch.head for dataset_branch in dataset_branches if dataset_branch.head},
        {run.node: run.job for run in runs},
    )


def adopt(opened: OpenBranch, offers: Sequence[Offer], note: str, *, publish: bool) -> dict[str, list[str | None]]:
    """Adopts the offered results that fit. Parents go first, since what a node adopts is its children's input.

    Returns the transactions [before, after] by node. Without `publish`, a dataset's branch that is private stays so.
    """
    graph, branch, compiler = opened.graph, opened.branch, opened.compiler()
    refs = {node.id: compiler.ref(node) for node in graph.nodes.values() if node.is_stored}
    found = Heads(refs.values(), branch.name, branch.fallbacks())
    heads = {key: head for key, ref in refs.items() if (head := found.of(ref))}
    dataset_branches = {
        dataset_branch.dataset_id: dataset_branch
        for dataset_branch in dataset_branches_of(opened.workbook, branch.name)
    }
    writable = permissions.allowed_among(opened.user, dataset_branches, Role.EDITOR)
    shown = offer_of(branch).jobs
    adopted: dict[str, list[str | None]] = {}
    for node in graph.in_run_order:
        computed, inputs = compiler.reach(node.id)
        read = {ref.key: heads[ref.key] for ref in inputs if ref.key in heads}
        hashes = {key: head.content_hash for key, head in read.items()}
        fits = partial(_fits, Result(None, compiler.logic(computed), inputs, hashes))
        dataset_branch, before = (
            dataset_branches.get(compiler.outputs[node.id]) if node.id in compiler.outputs else None,
            heads.get(node.id),
        )
        if node.saved and dataset_branch and str(dataset_branch.dataset_id) in writable and not fits(before):
            candidates = (offer.data.get(dataset_branch.dataset_id) for offer in offers)
            if made := next((candidate for candidate in candidates if fits(candidate)), None):
                heads[node.id] = _take(
                    opened, dataset_branch, made, read, note, publish=publish or dataset_branch.published
                )
                adopted[node.id] = [str(before.pk) if before else None, str(heads[node.id].pk)]
        own = shown.get(node.id)
        if own is None or (own.status not in UNFINISHED and (node.id in adopted or not fits(own))):
            jobs = (job for offer in offers if (job := offer.jobs.get(node.id)) and fits(job))
            wrote = heads[node.id].job_id if node.saved and node.id in heads else None
            if job := next((job for job in jobs if not node.saved or job.pk == wrote), None):
                NodeRun.objects.update_or_create(branch=branch, node=node.id, defaults={"job": job})
    return adopted


def _fits(wanted: Result, offered: Transaction | Job | None) -> bool:
    """Tells whether the offered result would be up to date in the wanted one's place."""
    if offered is None or not offered.provenance or (isinstance(offered, Job) and offered.status != Status.SUCCEEDED):
        return False
    return not replace(wanted, made=Provenance.model_validate(offered.provenance)).changes


def _take(
    opened: OpenBranch,
    dataset_branch: DatasetBranch,
    made: Transaction,
    read: Mapping[str, Transaction],
    note: str,
    *,
    publish: bool,
) -> Transaction:
    # A preview's transaction is deleted with its scratch branch, so no other branch may point at it.
    if opened.branch.is_scratch or not (publish or made.branch.startswith(SCRATCH_PREFIX)):
        dataset_branch.head = made
        dataset_branch.save(update_fields=["head"])
        return made
    # A transaction of its own, on the same files, keeps the branch's history a chain of what it really held.
    reads = {key: Read(transaction=head.pk, content_hash=head.content_hash) for key, head in read.items()}
    copy = Transaction.objects.create(
        **{
            name: getattr(made, name)
            for name in ("dataset_id", "columns", "row_count", "files", "content_hash", "job_id")
        },
        branch=dataset_branch.name,
        previous_id=dataset_branch.head_id,
        kind=Transaction.SNAPSHOT,
        note=note,
        provenance=Provenance(logic=Provenance.model_validate(made.provenance).logic, reads=reads).model_dump(
            mode="json"
        ),
        created_by=opened.user,
    )
    datasets.move_head(dataset_branch, copy)
    return copy
