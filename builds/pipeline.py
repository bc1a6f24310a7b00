"""The graph of datasets across workbooks and projects, as a branch sees it, and which of them are out of date."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from uuid import UUID

from builds import dag
from builds.inputs import Heads, among
from builds.models import JobSpec
from builds.provenance import Cause, ancestor_cause, made_from, own_causes
from builds.specs import InputRef
from catalog.models import Transaction


class Pipeline:
    """Takes the same number of queries at any size. It checks no rights.

    `parents` and `children` always cover every dataset. With `above`, the rest covers only those and their ancestors.
    """

    def __init__(self, branch: str, fallbacks: Sequence[str], above: Iterable[UUID] | None = None) -> None:
        self.branch, self.fallbacks = branch, list(fallbacks)
        self._above = None if above is None else set(above)
        rank = {name: position for position, name in reversed(list(enumerate([branch, *fallbacks])))}
        rows = JobSpec.in_force().filter(branch__in=rank).values_list("branch", "output", "pk", "inputs")
        self._chosen = {output: (pk, inputs) for _, output, pk, inputs in sorted(rows, key=lambda row: -rank[row[0]])}

    @cached_property
    def parents(self) -> dict[UUID, list[UUID]]:
        """The inputs of each dataset that has a job spec."""
        return self._links(picked_by_hand=True)

    @cached_property
    def children(self) -> dict[UUID, list[UUID]]:
        return dag.inverted(self.parents)

    @cached_property
    def followed(self) -> dict[UUID, list[UUID]]:
        """Without inputs that are read on a branch picked by hand, which a build on this branch does not change."""
        return self._links(picked_by_hand=False)

    @cached_property
    def specs(self) -> dict[UUID, JobSpec]:
        outputs = self._chosen.keys() & self._covered
        wanted = {self._chosen[output][0] for output in outputs}
        rows = JobSpec.objects.filter(among("pk", wanted), branch__in=[self.branch, *self.fallbacks]).defer("plan")
        return {spec.output_id: spec for spec in rows if spec.pk in wanted}

    @cached_property
    def inputs(self) -> dict[UUID, tuple[InputRef, ...]]:
        return {output: spec.read_inputs() for output, spec in self.specs.items()}

    def head(self, dataset: UUID) -> Transaction | None:
        """What anyone who may view the dataset gets on this branch."""
        return self._heads.of(InputRef(key="", name="", dataset=dataset))

    @cached_property
    def own_causes(self) -> dict[UUID, list[Cause]]:
        """For the datasets that could come out differently if they alone were built now."""
        found = {}
        for output, spec in self.specs.items():
            made = made_from(self._heads.of(InputRef(key="", name="", dataset=output, own=True)))
            refs = self.inputs[output]
            if causes := own_causes(made, spec.read_logic(), refs, self._heads.hashes(refs)):
                found[output] = causes
        return found

    @cached_property
    def causes(self) -> dict[UUID, list[Cause]]:
        """Why each dataset is out of date. One that is up to date has no entry."""
        stale = (
            self.own_causes.keys() | dag.reachable(dag.inverted(self.followed), self.own_causes)
        ) & self.specs.keys()
        return {
            output: self.own_causes.get(output, [])
            + [ancestor_cause(ref) for ref in self.inputs[output] if ref.dataset in stale and ref.follows(self.branch)]
            for output in stale
        }

    @cached_property
    def _covered(self) -> set[UUID]:
        above = set(self.parents) if self._above is None else self._above
        return above | dag.reachable(self.parents, above)

    @cached_property
    def _heads(self) -> Heads:
        picked = {ref.branch for refs in self.inputs.values() for ref in refs if ref.branch}
        return Heads.of_datasets(None if self._above is None else self._covered, self.branch, self.fallbacks, picked)

    def _links(self, *, picked_by_hand: bool) -> dict[UUID, list[UUID]]:
        def counts(ref: dict[str, str]) -> bool:
            return bool(ref["dataset"]) and (picked_by_hand or ref["branch"] in (None, self.branch))

        return {
            output: [UUID(dataset) for dataset in dict.fromkeys(ref["dataset"] for ref in refs if counts(ref))]
            for output, (_, refs) in self._chosen.items()
        }
