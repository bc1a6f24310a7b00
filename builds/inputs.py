"""Which data an input names, on a branch."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from uuid import UUID

from django.db.models import Q

from builds.specs import InputRef
from catalog.models import DatasetBranch, Transaction

MAX_QUERY_PARAMETERS = 20_000


def among(field: str, values: Collection[object]) -> Q:
    """Narrows a query to these values, unless they are too many for one. The caller must not mind other rows."""
    return Q(**{f"{field}__in": values}) if len(values) <= MAX_QUERY_PARAMETERS else Q()


class Heads:
    """The heads of some datasets, read in one query."""

    def __init__(self, refs: Iterable[InputRef], branch: str, fallbacks: Sequence[str]) -> None:
        refs = list(refs)
        self._branches = [branch, *fallbacks]
        self._rows: dict[UUID | None, dict[str, DatasetBranch]] = defaultdict(dict)
        if refs:
            self._load({ref.dataset for ref in refs if ref.dataset}, {ref.branch for ref in refs if ref.branch})

    @classmethod
    def of_datasets(
        cls, datasets: Collection[UUID] | None, branch: str, fallbacks: Sequence[str], picked: Collection[str]
    ) -> "Heads":
        """None is every dataset. `picked` are the branches that inputs name by hand."""
        heads = cls([], branch, fallbacks)
        heads._load(datasets, picked)
        return heads

    def branch_of(self, ref: InputRef) -> DatasetBranch | None:
        rows = self._rows[ref.dataset]
        if ref.own and self._branches[0] in rows:
            return rows[self._branches[0]]
        candidates = (rows.get(name) for name in ([ref.branch] if ref.branch else self._branches))
        return next((row for row in candidates if row and row.published and row.head_id), None)

    def of(self, ref: InputRef) -> Transaction | None:
        row = self.branch_of(ref)
        return row.head if row else None

    def hashes(self, refs: Iterable[InputRef]) -> dict[str, str]:
        return {ref.key: head.content_hash for ref in refs if (head := self.of(ref))}

    def _load(self, datasets: Collection[UUID] | None, picked: Collection[str]) -> None:
        rows = DatasetBranch.objects.filter(name__in={*self._branches, *picked})
        if datasets is not None:
            rows = rows.filter(among("dataset", datasets))
        for row in rows.select_related("head").defer("head__files"):
            self._rows[row.dataset_id][row.name] = row
