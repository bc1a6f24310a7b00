"""Every screen, job, plan and merge asks here which version of a dataset a branch reads."""

from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar
from uuid import UUID

from django.db.models import Q, QuerySet

from catalog.models import SCRATCH_PREFIX, DatasetBranch, Transaction
from database.filters import among
from database.prepared import prepared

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
    names = _names(branches, trials)
    return _first(_counting(dataset_branches, names), names)


def heads_read(
    datasets: Collection[UUID], branches: Sequence[str], *, trials: bool = False
) -> dict[UUID, Transaction | None]:
    """Returns the head of each branch that `branches_read` gives."""
    names = _names(branches, trials)
    return {dataset: read.head for dataset, read in _first(_with_heads(datasets, names), names).items()}


def _names(branches: Sequence[str], trials: bool) -> list[str]:
    return [name for name in branches if trials or not name.startswith(SCRATCH_PREFIX)]


def _counting(dataset_branches: QuerySet[DatasetBranch], names: Collection[str]) -> QuerySet[DatasetBranch]:
    return dataset_branches.filter(Q(head__isnull=False) | Q(dataset__producer_key__gt=""), name__in=names)


@prepared
def _with_heads(datasets: Collection[UUID], names: Collection[str]) -> QuerySet[DatasetBranch]:
    own = DatasetBranch.objects.filter(among("dataset", datasets))
    return _counting(own, names).select_related("head")


def _first(dataset_branches: Iterable[DatasetBranch], names: Sequence[str]) -> dict[UUID, DatasetBranch]:
    return nearest(((each.dataset_id, each.name, each) for each in dataset_branches), names)
