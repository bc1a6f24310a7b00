"""Which version of a dataset a branch reads. Every screen, job, plan and merge asks here."""

from collections.abc import Sequence
from typing import TypeVar

from django.db.models import Case, Exists, Model, OuterRef, Q, QuerySet, When

from catalog.models import SCRATCH_PREFIX, DatasetBranch

Row = TypeVar("Row", bound=Model)


def nearest(rows: QuerySet[Row], branches: Sequence[str], *, dataset: str, branch: str) -> QuerySet[Row]:
    """Each dataset's row on the first of these branches that has one. The keywords name the rows' fields."""
    rank = Case(*(When(Q(**{branch: name}), then=position) for position, name in enumerate(branches)), default=0)
    ranked = rows.filter(**{f"{branch}__in": branches}).annotate(rank=rank)
    return ranked.exclude(Exists(ranked.filter(**{dataset: OuterRef(dataset)}, rank__lt=OuterRef("rank"))))


def lines_read(branches: Sequence[str], *, trials: bool = False) -> QuerySet[DatasetBranch]:
    """The branch of each dataset that is read. Only its own workbook asks for `trials`.

    A workbook's branch counts from its creation, even while it is empty: further down lie the results of other code.
    """
    names = [name for name in branches if trials or not name.startswith(SCRATCH_PREFIX)]
    lines = DatasetBranch.objects.exclude(Q(head=None, dataset__producer_key=""))
    return nearest(lines, names, dataset="dataset", branch="name")
