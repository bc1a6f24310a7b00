"""Every screen, job, plan and merge asks here which version of a dataset a branch reads."""

from collections.abc import Iterable, Sequence
from typing import TypeVar
from uuid import UUID

from django.db.models import Q, QuerySet

from catalog.models import SCRATCH_PREFIX, DatasetBranch

Found = TypeVar("Found")


def nearest(found: Iterable[tuple[UUID, str, Found]], branches: Sequence[str]) -> dict[UUID, Found]:
    """Returns what was found for each dataset on the earliest of these branches that has anything."""
    return {dataset: it for dataset, _, it in sorted(found, key=lambda each: -branches.index(each[1]))}


def branches_read(
    dataset_branches: QuerySet[DatasetBranch], branches: Sequence[str], *, trials: bool = False
) -> dict[UUID, DatasetBranch]:
    """Returns the branch that is read for each of these datasets. Only a dataset's own workbook asks for `trials`.

    A workbook's branch counts from its creation, even while it is empty: further down lie the results of other code.
    """
    names = [name for name in branches if trials or not name.startswith(SCRATCH_PREFIX)]
    counting = dataset_branches.filter(Q(head__isnull=False) | Q(dataset__producer_key__gt=""), name__in=names)
    return nearest(
        ((dataset_branch.dataset_id, dataset_branch.name, dataset_branch) for dataset_branch in counting), names
    )
