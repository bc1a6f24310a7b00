"""A branch's results are its datasets' branches, its nodes' last jobs, and its job specs."""

from pathlib import PurePosixPath

from django.conf import settings

from builds.jobs import queue
from builds.models import UNFINISHED, Job, JobSpec
from catalog.models import SCRATCH_PREFIX, DatasetBranch, Transaction
from common import storage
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
        _erase(list(written))
    else:
        # Other branches may have started from these transactions, and other datasets may have been made from them.
        written.update(branch=f"{name[:90]} (deleted)")


def _erase(trials: list[Transaction]) -> None:
    """Deletes a preview's transactions and their files, except the files that a merge adopted."""
    folders = {str(trial.pk) for trial in trials}
    Transaction.objects.filter(pk__in=folders).delete()
    adopters = Transaction.objects.filter(job_id__in=[trial.job_id for trial in trials])
    used = {
        PurePosixPath(file["path"]).parts[0] for files in adopters.values_list("files", flat=True) for file in files
    }
    storage.remove_after_commit(settings.HOME / "data" / folder for folder in folders - used)
