"""A branch adopts results from elsewhere when their provenance proves that running on it would make the same."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from uuid import UUID

from builds.jobs import queue
from builds.models import UNFINISHED, Job, Status
from builds.planning.increments import next_increment
from builds.planning.provenance import Provenance, Read, made_from, mark_of
from builds.planning.staleness import Result
from catalog import datasets, permissions
from catalog.models import SCRATCH_PREFIX, DatasetBranch, Transaction
from catalog.permissions import Role
from workbook.access import OpenBranch
from workbook.graph.compiler import Compiler
from workbook.graph.model import Node
from workbook.models import Branch, NodeRun
from workbook.outputs import dataset_branches_of

GETS_OUTPUT = re.compile(r"\b(get_output|new\.output)\b")
ASKS_BRANCH = re.compile(r"\b(branch|is[._]build)\b")


@dataclass(frozen=True)
class Offer:
    """An offer holds results that might be adopted: transactions by dataset, and jobs by node."""

    data: Mapping[UUID, Transaction]
    jobs: Mapping[str, Job] = field(default_factory=dict)
    # The results carry on what the adopting branch itself once had, so their history is whole.
    is_own: bool = False
    # The adopting branch ran these jobs itself, so even a result that holds only where it was made is its own.
    ran_here: bool = False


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
    heads = opened.heads(compiler)
    dataset_branches = {
        dataset_branch.dataset_id: dataset_branch
        for dataset_branch in dataset_branches_of(opened.workbook, branch.name)
    }
    writable = permissions.allowed_among(opened.user, dataset_branches, Role.EDITOR)
    shown, being_written = offer_of(branch).jobs, queue.writers_under_way(branch.name).keys()
    adopted: dict[str, list[str | None]] = {}
    for node in (node for node in graph.in_run_order if not node.traits.is_output):
        computed, inputs = compiler.reach(node.id)
        read = {ref.key: heads[ref.key] for ref in inputs if ref.key in heads}
        wanted = Result(None, compiler.logic(computed), inputs, {key: head.content_hash for key, head in read.items()})
        saved = {each.id: compiler.outputs.get(each.id) for each in graph.saved_by(node)}
        is_writable = all(str(dataset) in writable for dataset in saved.values())
        # A job that is under way brings a batch which no offered history has.
        is_busy = wanted.logic.keeps_history and not being_written.isdisjoint(saved.values())
        usable = [offer for offer in offers if offer.ran_here] if stays_on_its_branch(compiler, computed) else offers
        taken = _chosen(wanted, read, saved, heads, usable) if is_writable and not is_busy else {}
        for key, made in taken.items():
            dataset_branch, before = dataset_branches[made.dataset_id], heads.get(key)
            heads[key] = _take(opened, dataset_branch, made, read, note, publish=publish or dataset_branch.published)
            adopted[key] = [str(before.pk) if before else None, str(heads[key].pk)]
        own = shown.get(node.id)
        if own is None or (own.status not in UNFINISHED and (taken or not _fits(wanted, own))):
            jobs = (job for offer in usable if (job := offer.jobs.get(node.id)) and _fits(wanted, job))
            wrote = {heads[key].job_id for key in saved if key in heads}
            if job := next((job for job in jobs if not saved or job.pk in wrote), None):
                NodeRun.objects.update_or_create(branch=branch, node=node.id, defaults={"job": job})
    return adopted


def stays_on_its_branch(compiler: Compiler, computed: list[Node]) -> bool:
    """A job's result is never adopted if it reads outside data, or if its code may ask which branch it writes."""
    target = computed[-1]
    code = f"{target.code}\n{compiler.graph.global_code(target.kind)}" if target.traits.is_function else ""
    return bool(compiler.outside(computed) or (GETS_OUTPUT.search(code) and ASKS_BRANCH.search(code)))


def _chosen(
    wanted: Result,
    read: Mapping[str, Transaction],
    saved: Mapping[str, UUID | None],
    heads: Mapping[str, Transaction],
    offers: Sequence[Offer],
) -> dict[str, Transaction]:
    """Returns what to adopt for one job's outputs, by node. They come from one offer, all of them or none."""
    present = [heads.get(key) for key in saved]
    if all(_fits(wanted, head) for head in present):
        return {}
    keeps_history = wanted.logic.keeps_history
    continues = keeps_history and not next_increment(wanted.logic, wanted.inputs, read, present).why_in_full

    def is_next(key: str, made: Transaction) -> bool:
        """Another history could lack batches that this branch has, or hold some that it never saw."""
        provenance, expected = made_from(made), mark_of(heads[key]) if continues and key in heads else ""
        return provenance is not None and provenance.continued == expected

    for offer in offers:
        offered = {key: made for key, dataset in saved.items() if dataset and (made := offer.data.get(dataset))}
        is_whole = offer.is_own or not keeps_history or all(is_next(key, made) for key, made in offered.items())
        if is_whole and all(_fits(wanted, offered.get(key)) for key in saved):
            return {key: made for key, made in offered.items() if made != heads.get(key)}
    return {}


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
    provenance = Provenance.model_validate(made.provenance).model_copy(update={"reads": reads}).model_dump(mode="json")
    copy = datasets.add_version(
        opened.user, dataset_branch, datasets.again(made), note=note, job_id=made.job_id, provenance=provenance
    )
    datasets.move_head(dataset_branch, copy)
    return copy
