"""The data that an input reads depends on the branch and its fallbacks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from uuid import UUID

from builds.specs import InputRef
from catalog.fallback import heads_read
from catalog.models import SCRATCH_PREFIX, Transaction


class Heads:
    """This class finds what inputs read on a branch, in one query and one more for each branch picked by hand."""

    def __init__(self, refs: Iterable[InputRef], branch: str, fallbacks: Sequence[str]) -> None:
        self._branches = (branch, *fallbacks)
        self._is_trial = branch.startswith(SCRATCH_PREFIX)
        wanted = defaultdict(set)
        for ref in refs:
            if ref.dataset:
                wanted[self._search(ref)].add(ref.dataset)
        self._found: dict[tuple[tuple[str, ...], bool], dict[UUID | None, Transaction | None]] = defaultdict(dict)
        for (branches, trials), datasets in wanted.items():
            self._found[branches, trials].update(heads_read(datasets, branches, trials=trials).items())

    def of(self, ref: InputRef) -> Transaction | None:
        return self._found[self._search(ref)].get(ref.dataset)

    def by_key(self, refs: Iterable[InputRef]) -> dict[str, Transaction]:
        return {ref.key: head for ref in refs if (head := self.of(ref))}

    def hashes(self, refs: Iterable[InputRef]) -> dict[str, str]:
        return {key: head.content_hash for key, head in self.by_key(refs).items()}

    def _search(self, ref: InputRef) -> tuple[tuple[str, ...], bool]:
        return (ref.branch,) if ref.branch else self._branches, ref.own and self._is_trial
