"""A trace finds the columns that feed a column and that it feeds, as recorded by the jobs that wrote the data."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from django.contrib.auth.models import User
from pydantic import BaseModel, TypeAdapter

from builds.models import Job
from builds.specs import InputRef
from catalog import datasets, permissions
from catalog.fallback import branches_read
from catalog.models import DatasetBranch, Transaction
from common import dag
from common.errors import NotFound
from database.filters import among
from runtime.protocol import ColumnOrigin

_ORIGINS: TypeAdapter[tuple[ColumnOrigin, ...] | None] = TypeAdapter(tuple[ColumnOrigin, ...] | None)

Column = tuple[UUID, str]
Gap = Literal["untraceable", "hidden", "other_branch", "gone"]


class TracedColumn(BaseModel):
    dataset: UUID
    column: str
    # The distance counts the links from the column that is being traced.
    distance: int
    # The gaps say why the column's sources are not fully known.
    gaps: list[Gap] = []


class PossibleReader(BaseModel):
    """This dataset's job read a dataset with a traced column, and the sources of these columns are unknown."""

    dataset: UUID
    columns: list[str]


class ColumnTrace(BaseModel):
    names: dict[str, str]
    # The column itself comes first.
    upstream: list[TracedColumn]
    downstream: list[TracedColumn]
    may_feed: list[PossibleReader]
    # A column has no source if a job wrote it and it is known to come from no other column.
    has_no_source: bool


def trace(user: User, dataset_id: UUID, column: str, branch: str, fallbacks: Sequence[str]) -> ColumnTrace:
    dataset = datasets.open_dataset(user, dataset_id)
    web = _Web(user, dataset_id, [branch, *fallbacks])
    if column not in web.columns.get(dataset_id, ()):
        raise NotFound(f"{dataset} has no column named {column} on {branch}.")
    upstream, downstream = web.upstream((dataset_id, column)), web.downstream((dataset_id, column))
    may_feed = list(web.possible_readers({(dataset_id, column), *((each.dataset, each.column) for each in downstream)}))
    mentioned = {each.dataset for each in upstream + downstream} | {each.dataset for each in may_feed}
    return ColumnTrace(
        names={str(pk): web.names[pk] for pk in mentioned},
        upstream=upstream,
        downstream=downstream,
        may_feed=may_feed,
        has_no_source=bool(web.heads[dataset_id].job) and len(upstream) == 1 and not upstream[0].gaps,
    )


def list_columns(user: User, dataset_id: UUID, branch: str, fallbacks: Sequence[str]) -> list[str]:
    """Returns the names of the columns that can be traced."""
    datasets.open_dataset(user, dataset_id)
    head = datasets.heads([dataset_id], [branch, *fallbacks]).get(dataset_id)
    return [column["name"] for column in head.columns or []] if head else []


@dataclass(frozen=True)
class _Head:
    transaction: UUID
    job: UUID | None
    branch: str


class _Web:
    """Holds the datasets that the user can view upstream and downstream of one dataset, read in five queries."""

    def __init__(self, user: User, start: UUID, branches: list[str]) -> None:
        viewable = permissions.allowed(user).filter(dataset__isnull=False)
        self.names: dict[UUID, str] = dict(viewable.values_list("pk", "name"))
        dataset_branches = DatasetBranch.objects.filter(dataset__resource__in=viewable, name__in=branches)
        read = branches_read(dataset_branches.select_related("head").only("dataset", "name", "head__job_id"), branches)
        self.heads = {
            pk: _Head(branch.head.pk, branch.head.job_id, branch.name) for pk, branch in read.items() if branch.head
        }

        jobs = Job.objects.filter(pk__in=dataset_branches.values("head__job_id"))
        listed = jobs.values_list("pk", "inputs", "outputs")
        inputs = {pk: refs for pk, refs, _ in listed}
        self._output_names = {(pk, each["dataset"]): each["name"] for pk, _, outputs in listed for each in outputs}
        self.inputs = {
            pk: {ref["key"]: InputRef.model_validate(ref) for ref in inputs[head.job]}
            for pk, head in self.heads.items()
            if head.job in inputs
        }
        parents: dict[UUID, set[UUID]] = defaultdict(set)
        self.readers: dict[UUID, set[UUID]] = defaultdict(set)
        for child, refs in self.inputs.items():
            for ref in refs.values():
                if ref.dataset in self.heads and self._reads_head(ref):
                    parents[child].add(ref.dataset)
                    self.readers[ref.dataset].add(child)
        related = {start} | dag.reachable(parents, [start]) | dag.reachable(self.readers, [start])
        self._load({pk: self.heads[pk] for pk in related if pk in self.heads})

    def _load(self, heads: dict[UUID, _Head]) -> None:
        written = Transaction.objects.filter(among("pk", [head.transaction for head in heads.values()]))
        schemas = dict(written.values_list("pk", "columns"))
        jobs = Job.objects.filter(among("pk", [head.job for head in heads.values() if head.job]))
        recorded: dict[UUID | None, object] = {
            pk: outcome.get("origins") for pk, outcome in jobs.values_list("pk", "outcome") if outcome
        }
        self.columns: dict[UUID, dict[str, ColumnOrigin]] = {}
        for pk, head in heads.items():
            own = ("", head.job and self._output_names.get((head.job, str(pk))))
            origins = _ORIGINS.validate_python(recorded.get(head.job)) or ()
            known = {each.name: each for each in origins if each.output in own}
            # Nothing can feed the columns of an upload, or of a job with no inputs.
            starts_here = head.job is None or self.inputs.get(pk) == {}
            names = (column["name"] for column in schemas[head.transaction] or [])
            self.columns[pk] = {name: known.get(name) or ColumnOrigin(name, (), starts_here) for name in names}

    def _reads_head(self, ref: InputRef) -> bool:
        """An import can name a branch of its own, whose data is not what is being traced."""
        return ref.branch is None or (ref.dataset in self.heads and self.heads[ref.dataset].branch == ref.branch)

    def _sources(self, dataset: UUID, name: str) -> Iterator[tuple[InputRef | None, str]]:
        refs = self.inputs.get(dataset, {})
        return ((refs.get(key), column) for key, column in self.columns[dataset][name].sources)

    def upstream(self, start: Column) -> list[TracedColumn]:
        found = {start: TracedColumn(dataset=start[0], column=start[1], distance=0)}
        waiting, walked = deque([start]), {start}
        while waiting:
            dataset, name = waiting.popleft()
            here = found[dataset, name]
            if name not in self.columns.get(dataset, ()):
                _note(here, "gone")
                continue
            if not self.columns[dataset][name].complete:
                _note(here, "untraceable")
            for ref, column in self._sources(dataset, name):
                if ref is None or ref.dataset is None or ref.dataset not in self.names:
                    _note(here, "hidden" if ref else "untraceable")
                    continue
                source = (ref.dataset, column)
                found.setdefault(source, TracedColumn(dataset=ref.dataset, column=column, distance=here.distance + 1))
                if not self._reads_head(ref):
                    _note(found[source], "other_branch")
                elif source not in walked:
                    walked.add(source)
                    waiting.append(source)
        return list(found.values())

    def downstream(self, start: Column) -> list[TracedColumn]:
        feeds: dict[tuple[UUID | None, str], list[Column]] = defaultdict(list)
        for dataset, columns in self.columns.items():
            for name in columns:
                for ref, column in self._sources(dataset, name):
                    if ref and self._reads_head(ref):
                        feeds[ref.dataset, column].append((dataset, name))
        distances, waiting = {start: 0}, deque([start])
        while waiting:
            here = waiting.popleft()
            for fed in feeds[here]:
                if fed not in distances:
                    distances[fed] = distances[here] + 1
                    waiting.append(fed)
        return [TracedColumn(dataset=pk, column=name, distance=far) for (pk, name), far in distances.items() if far]

    def possible_readers(self, traced: set[Column]) -> Iterator[PossibleReader]:
        for reader in sorted({reader for pk, _ in traced for reader in self.readers[pk]}, key=self.names.__getitem__):
            unknown = [n for n, each in self.columns[reader].items() if not each.complete and (reader, n) not in traced]
            if unknown:
                yield PossibleReader(dataset=reader, columns=unknown)


def _note(column: TracedColumn, gap: Gap) -> None:
    if gap not in column.gaps:
        column.gaps.append(gap)
