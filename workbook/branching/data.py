"""A branch's results are its datasets' branches, its nodes' last jobs, and its job specs."""

from builds.jobs import queue
from builds.models import UNFINISHED, Job, JobSpec
from catalog import data_folder
from catalog.models import SCRATCH_PREFIX, DatasetBranch, Transaction
from workbook.models import Branch, NodeRun, Workbook
from workbook.outputs import dataset_branches_of


def inherit(branch: Branch, origin: Branch) -> None:
    """Gives the branch the origin's results wherever it has none. No file is copied, and nobody else sees them."""
    own = dataset_branches_of(branch.workbook, branch.name)
    dataset_branches = dataset_branches_of(branch.workbook, origin.name).exclude(
        dataset__in=own.exclude(head=None).values("dataset")
    )
    DatasetBranch.objects.bulk_create(
        [
            DatasetBranch(
                dataset_id=dataset, name=branch.name, head_id=head, published=False, protected=branch.protected
            )
            for dataset, head in dataset_branches.values_list("dataset", "head")
        ],
        update_conflicts=True,
        unique_fields=["dataset", "name"],
        update_fields=["head"],
    )
    # A job that is under way writes to the origin alone.
    runs = origin.node_runs.exclude(job__status__in=UNFINISHED).values_list("node", "job")
    NodeRun.objects.bulk_create(
        [NodeRun(branch=branch, node=node, job_id=job) for node, job in runs], ignore_conflicts=True
    )


def retire(workbook: Workbook, name: str) -> None:
    """Clears a branch's name of all results. A canceled job commits nothing, so none under way brings any back."""
    queue.request_cancel(Job.objects.filter(source=workbook.pk, build__branch=name))
    JobSpec.objects.filter(source=workbook.pk, branch=name).delete()
    dataset_branches = dataset_branches_of(workbook, name)
    dataset_branches.delete()
    written = Transaction.objects.filter(dataset__producer=workbook.pk, branch=name)
    if name.startswith(SCRATCH_PREFIX):
        # A preview's files go with it, except those that a merge adopted.
        datasets = set(written.values_list("dataset", flat=True))
        written.delete()
        for dataset in datasets:
            data_folder.release(dataset)
    else:
        # Other branches may have started from these transactions, and other datasets may have been made from them.
        written.update(branch=f"{name[:90]} (deleted)")
