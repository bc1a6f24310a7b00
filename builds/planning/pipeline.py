"""A pipeline is a branch's graph of datasets across workbooks and projects, and knows which are out of date."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from builds.models import JobSpec
from builds.planning.increments import Increment, next_increment
from builds.planning.inputs import Heads
from builds.planning.provenance import made_from
from builds.planning.staleness import Cause, Result, why_out_of_date
from builds.specs import InputRef
from catalog.fallback import nearest
from catalog.models import Ancestry, Dataset
from catalog.permissions import Absence
from common import dag
from database.filters import among
from database.prepared import prepared

# Beyond so many workbooks in a row, one query for all the rest is quicker.
MAX_SOURCES_WALKED = 5


class Pipeline:
    """A pipeline takes a bounded number of queries at any size. It checks no rights.

    With `above`, it covers only those datasets and their ancestors. `with_trash` counts code that is in the trash.
    """

    def __init__(
        self, branch: str, fallbacks: Sequence[str], above: Iterable[UUID] | None = None, *, with_trash: bool = False
    ) -> None:
        self.branch, self.fallbacks = branch, list(fallbacks)
        self._chosen = self._choose(None if above is None else set(above), with_trash)

    @cached_property
    def parents(self) -> dict[UUID, list[UUID]]:
        """Returns the inputs of each dataset that has a job spec."""
        return {output: _datasets(refs) for output, (_, refs) in self._chosen.items()}

    @cached_property
    def followed(self) -> dict[UUID, list[UUID]]:
        """Returns the parents, except those read on a branch picked by hand, which a build here does not change."""
        return {
            output: list(dict.fromkeys(ref.dataset for ref in refs if ref.dataset and ref.follows(self.branch)))
            for output, refs in self.inputs.items()
        }

    @cached_property
    def specs(self) -> dict[UUID, JobSpec]:
        wanted = {pk for pk, _ in self._chosen.values()}
        rows = JobSpec.objects.filter(among("pk", wanted), branch__in=[self.branch, *self.fallbacks]).defer("plan")
        return {spec.output_id: spec for spec in rows if spec.pk in wanted}

    @cached_property
    def inputs(self) -> dict[UUID, tuple[InputRef, ...]]:
        return {output: spec.read_inputs() for output, spec in self.specs.items()}

    @cached_property
    def together(self) -> dict[UUID, list[UUID]]:
        """Returns all the datasets that each dataset's job writes."""
        return {
            output: [UUID(each["dataset"]) for each in spec.outputs if each["dataset"]]
            for output, spec in self.specs.items()
        }

    @cached_property
    def results(self) -> dict[UUID, Result]:
        heads = self._heads
        return {
            output: Result(made_from(heads.of(_own(output))), self.specs[output].read_logic(), refs, heads.hashes(refs))
            for output, refs in self.inputs.items()
        }

    def increment(self, output: UUID, *, full: bool = False) -> Increment:
        result, heads = self.results[output], self._heads
        present = [heads.of(_own(each)) for each in self.together[output]]
        return next_increment(result.logic, result.inputs, heads.by_key(result.inputs), present, full=full)

    @cached_property
    def _heads(self) -> Heads:
        read = (ref for refs in self.inputs.values() for ref in refs)
        return Heads([*map(_own, self.specs), *read], self.branch, self.fallbacks)

    @cached_property
    def causes(self) -> dict[Hashable, list[Cause]]:
        """Returns why each dataset is out of date. One that is up to date has no entry."""
        return self.causes_with({})

    def causes_with(self, others: Mapping[Hashable, Result]) -> dict[Hashable, list[Cause]]:
        """Returns the causes, also for `others`, which are results that have no job spec, such as a preview's."""
        results: dict[Hashable, Result] = dict([*self.results.items(), *others.items()])
        involved = {key for key in results if isinstance(key, UUID)}
        involved |= {ref.dataset for result in results.values() for ref in result.inputs if ref.dataset}
        absent: dict[Hashable, Absence] = dict.fromkeys(_trashed(involved), Absence.TRASHED)
        empty = {ref.dataset for each in results.values() for ref in each.inputs if ref.key not in each.hashes} - {None}
        existing = Dataset.objects.filter(among("pk", empty)).values_list("pk", flat=True) if empty else ()
        absent |= dict.fromkeys(empty - set(existing), Absence.DELETED)
        return why_out_of_date(results, self.branch, absent)

    def _choose(self, above: set[UUID] | None, with_trash: bool) -> dict[UUID, tuple[int, list[Any]]]:
        """Returns the id and the inputs of each job spec. One output of a job brings the others along."""
        branches = [self.branch, *self.fallbacks]
        makers: dict[int, tuple[UUID, str, str]] = {}

        def read(beside: set[UUID] | None) -> dict[UUID, tuple[int, list[Any]]]:
            rows = _specs_beside(beside, branches, with_trash=with_trash) if beside else _specs(branches, with_trash)
            makers.update((pk, (source, key, branch)) for _, branch, pk, _, source, key in rows)
            return nearest(((output, branch, (pk, refs)) for output, branch, pk, refs, *_ in rows), branches)

        if above is None:
            return read(None)
        chosen: dict[UUID, tuple[int, list[Any]]] = {}
        parents: dict[UUID, list[UUID]] = {}
        asked: set[UUID] = set()
        covered = above
        for walked in range(MAX_SOURCES_WALKED + 1):
            if not (wanted := covered - chosen.keys() - asked):
                break
            asked |= wanted
            found = read(wanted if walked < MAX_SOURCES_WALKED else None)
            chosen |= found
            parents |= {output: _datasets(refs) for output, (_, refs) in found.items()}
            covered = above | dag.reachable(parents, above)
        jobs = {makers[chosen[output][0]] for output in covered & chosen.keys()}
        return {output: spec for output, spec in chosen.items() if makers[spec[0]] in jobs}


def _specs(branches: Collection[str], with_trash: bool) -> QuerySet[JobSpec, Any]:
    specs = JobSpec.objects.all() if with_trash else JobSpec.in_force()
    return specs.filter(branch__in=branches).values_list("output", "branch", "pk", "inputs", "source", "key")


@prepared
def _specs_beside(outputs: Collection[UUID], branches: Collection[str], *, with_trash: bool) -> QuerySet[JobSpec, Any]:
    """Returns the job specs of every source that makes one of these outputs."""
    sources = JobSpec.objects.filter(among("output", outputs)).values("source")
    return _specs(branches, with_trash).filter(source__in=sources)


@prepared
def _trashed(ids: Collection[UUID]) -> QuerySet[Ancestry, UUID]:
    return Ancestry.to_trash().filter(among("descendant", ids)).values_list("descendant", flat=True)


def _own(output: UUID) -> InputRef:
    return InputRef(key="", name="", dataset=output)


def _datasets(refs: list[Any]) -> list[UUID]:
    return [UUID(dataset) for dataset in dict.fromkeys(ref["dataset"] for ref in refs) if dataset]
