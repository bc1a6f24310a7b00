"""A batch build is first previewed as a plan, and then started."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Annotated, Literal
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Avg, F
from django.utils import timezone
from pydantic import Field

from builds.jobs import executors, queue
from builds.models import Build, Job, JobSpec, Status
from builds.planning import discarding, increments, planner
from builds.planning.discarding import Discard, Foresight
from builds.planning.pipeline import Pipeline
from builds.planning.planner import Strategy
from builds.specs import Value, datasets_of, digest
from catalog import permissions
from catalog.datasets import check_branch_name
from catalog.models import MASTER, Resource
from catalog.permissions import Absence, Role
from common.errors import Conflict, Forbidden, NotFound, Refused
from database.filters import among

MAX_FALLBACKS = 100
ESTIMATES_LOOK_BACK = timedelta(days=90)
AFTER_EARLIER_JOB = "It is built if a job that is under way leaves it out of date."
READS_OUTSIDE = "It reads outside data, so every build runs it."

DatasetIds = Annotated[list[UUID], Field(max_length=20_000)]


class BuildRequest(Value):
    datasets: Annotated[DatasetIds, Field(min_length=1)]
    strategy: Strategy = "ancestors"
    # These datasets are left out, with all that is reached only through them.
    excluded: DatasetIds = []
    force: bool = False
    # With this option, the selected datasets are rebuilt from all rows, even if they are up to date.
    full: bool = False
    branch: str = MASTER
    fallbacks: Annotated[list[str], Field(max_length=MAX_FALLBACKS)] = []
    # With this option, the first job to fail for good stops all the others.
    abort_on_failure: bool = False
    retries: Annotated[int, Field(ge=0, le=10)] = 0
    retry_wait_seconds: Annotated[int, Field(ge=0, le=3600)] = 60


class Circular(Refused):
    pass


@dataclass(frozen=True)
class Entry:
    dataset: UUID
    name: str
    spec: JobSpec
    # "blocked" is left out though it may be out of date, as when the user may not build it.
    status: Literal["planned", "skipped", "blocked"]
    reason: str
    after: frozenset[UUID] = frozenset()
    # Each input's key maps to the hash of its content.
    hashes: Mapping[str, str] = field(default_factory=dict)
    full: bool = False
    discard: Discard | None = None

    @property
    def drops_rows(self) -> bool:
        """Returns whether the dataset has history, which its job will discard."""
        return self.discard is not None


def preview(
    user: User, request: BuildRequest, forced: Collection[UUID] | None = None, full: Collection[UUID] | None = None
) -> list[Entry]:
    """Returns the plan, parents first. What the user can't view is neither listed nor walked through.

    `forced` narrows a forced build to these datasets, and `full` names those to rebuild from all rows.
    """
    for name in (request.branch, *request.fallbacks):
        check_branch_name(name)
    selected = set(request.datasets)
    pipeline = Pipeline(request.branch, request.fallbacks, above=selected)
    relevant = selected | {ref.dataset for refs in pipeline.inputs.values() for ref in refs if ref.dataset}
    names, editable = _rights(user, relevant | pipeline.specs.keys())
    if selected - names.keys():
        raise NotFound("There is no such dataset, or you can't view it.")
    parents = pipeline.followed
    chosen = planner.scope(parents, selected, request.strategy, set(request.excluded) | (relevant - names.keys()))
    if not chosen:
        makers = JobSpec.objects.filter(among("output", selected), branch__in=[request.branch, *request.fallbacks])
        if _any_trashed(user, makers.values_list("source", flat=True)):
            raise Refused("There is nothing to build: its workbook, type or connection is in the trash.")
        raise Refused(f"There is nothing to build: no saved node makes the selection on {request.branch}.")
    # An input that was deleted for good fails the job, with that reason.
    hidden = (
        set(Resource.objects.filter(among("pk", relevant - names.keys())).values_list("pk", flat=True)) - names.keys()
    )
    barred = {
        output
        for output in chosen
        if not editable.issuperset(pipeline.together[output]) or not hidden.isdisjoint(pipeline.parents[output])
    }
    for output in barred & selected:
        if _any_trashed(user, pipeline.parents[output]):
            raise Forbidden(f"An input of {names[output]} is in the trash.")
        what = "it and the other outputs of its node" if len(pipeline.together[output]) > 1 else "it"
        raise Forbidden(f"To build {names[output]} you must be able to edit {what}, and to view its inputs.")

    closed = _closed(user, pipeline, chosen - barred)
    if closed and (selected & chosen) <= closed.keys():
        raise Refused(closed[min(closed.keys() & selected or closed)])
    barred |= closed.keys()

    def whole_jobs(outputs: Iterable[UUID]) -> set[UUID]:
        return {
            each for output in outputs if output in parents for each in pipeline.together[output] if each in parents
        }

    chosen |= whole_jobs(chosen - barred)
    full = whole_jobs((selected if request.full else ()) if full is None else full)
    recorded = executors.always_recorded(selected & chosen)
    being_written = queue.writers_under_way(request.branch).keys()
    unsettled = {output for output in chosen if not being_written.isdisjoint([output, *parents[output]])}
    forced = set(chosen if forced is None else forced) if request.force else set()
    stale = (output for output in chosen if pipeline.results[output].changes)
    outside = {output for output in chosen if pipeline.results[output].reads_outside}
    changed = whole_jobs({*forced, *full, *recorded, *outside, *unsettled, *stale})
    try:
        planned = planner.plan(parents, chosen - barred, changed)
    except planner.Cycle as cycle:
        path = " → ".join(names.get(dataset, "a dataset that you can't view") for dataset in cycle.datasets)
        raise Circular(f"These datasets are built from each other, so none can come first: {path}.") from None
    blocked = [
        Entry(output, names[output], pipeline.specs[output], "blocked", why)
        for output in sorted(barred)
        if (why := closed.get(output) or _why_it_matters(output, pipeline))
    ]
    sources = permissions.allowed(user).filter(among("pk", {pipeline.specs[output].source_id for output in chosen}))
    open_sources = set(sources.values_list("pk", flat=True))
    results = ((output, pipeline.results[output]) for output in forced & chosen)
    repeated = [output for output, it in results if it.inputs and increments.takes_whole_batches(it.logic, it.inputs)]
    asked = (
        dict.fromkeys(recorded, "A build that targets it always records a transaction.")
        | dict.fromkeys(outside, READS_OUTSIDE)
        | dict.fromkeys(forced, "The build is forced.")
        | dict.fromkeys(repeated, "The build is forced, so it takes the rows of its inputs a second time.")
        | dict.fromkeys(full, increments.ASKED)
    )
    histories = {output for output in chosen if discarding.involves_history(pipeline.results[output])}
    # The ancestors compute all rows too, unless that could discard a history that was not named.
    full = chosen if request.full and histories <= full else full
    foresight = Foresight(request.branch) if histories else None
    return blocked + [
        _entry(step, pipeline, names, open_sources, asked.get(step.dataset, ""), step.dataset in full, foresight)
        for step in planned
    ]


def plan_id(entries: list[Entry]) -> str:
    """Names all that a user who confirms this plan agrees to: what is built, with which code and from which data."""
    return digest(
        [(entry.dataset, entry.status, entry.spec.fingerprint, entry.hashes, entry.drops_rows) for entry in entries]
    )


def by_job(entries: list[Entry]) -> list[list[Entry]]:
    """Groups the entries that one job writes, parents first. What is blocked gets no job."""
    jobs: list[list[Entry]] = []
    job_of: dict[UUID, list[Entry]] = {}
    for entry in entries:
        if entry.status == "blocked":
            continue
        if entry.dataset not in job_of:
            jobs.append([])
            job_of |= dict.fromkeys(datasets_of(entry.spec.read_outputs()), jobs[-1])
        job_of[entry.dataset].append(entry)
    return jobs


@transaction.atomic
def start(user: User, request: BuildRequest, confirmed: str | None = None, agreed: str | None = None) -> Build:
    """Starts a batch build. `confirmed` is the id of the plan that the user saw, and `agreed` that of its discards."""
    entries = preview(user, request)
    if confirmed is not None and confirmed != plan_id(entries):
        raise Conflict("The code or the data has changed since this plan was made. Nothing was built.", new_plan=True)
    return submit(user, request, entries, agreed)


def submit(user: User, request: BuildRequest, previewed: list[Entry], agreed: str | None = None) -> Build:
    """Queues a plan, in the transaction of its preview. What is up to date is skipped, and starts no module."""
    discarding.require_agreement([entry.discard for entry in previewed if entry.discard], agreed)
    entries = [job[0] for job in by_job(previewed)]
    index = {dataset: at for at, entry in enumerate(entries) for dataset in datasets_of(entry.spec.read_outputs())}
    running = {entry.spec.pk for entry in entries if entry.status == "planned"}
    plans = dict(JobSpec.objects.filter(among("pk", running)).values_list("pk", "plan"))
    for entry in entries:
        entry.spec.plan = plans.get(entry.spec.pk, {"steps": []})
    return queue.accept(
        user,
        [replace(entry.spec.as_spec(), full=entry.full) for entry in entries],
        {
            index[entry.dataset]: [index[parent] for parent in entry.after]
            for entry in entries
            if entry.status == "planned"
        },
        branch=request.branch,
        fallbacks=request.fallbacks,
        interactive=False,
        force=request.force,
        abort_on_failure=request.abort_on_failure,
        retries=request.retries,
        retry_wait_seconds=request.retry_wait_seconds,
        skipped={index[entry.dataset] for entry in entries if entry.status == "skipped"},
    )


def estimates(datasets: Collection[UUID]) -> dict[UUID, float]:
    """Returns the mean duration of each dataset's recent jobs, in seconds."""
    recent = Job.objects.filter(status=Status.SUCCEEDED, finished_at__gt=timezone.now() - ESTIMATES_LOOK_BACK)
    by_dataset = recent.filter(among("writes__dataset", datasets)).order_by().values_list("writes__dataset")
    means = by_dataset.annotate(mean=Avg(F("finished_at") - F("started_at")))
    return {output: mean.total_seconds() for output, mean in means if output and mean is not None}


def _closed(user: User, pipeline: Pipeline, outputs: set[UUID]) -> dict[UUID, str]:
    """Says why each of some syncs and exports can't run in this build."""
    unusable = queue.unusable(user, {pipeline.specs[output].source_id for output in outputs})
    sending = [output for output in outputs if pipeline.branch != MASTER and pipeline.results[output].logic.sends]
    closed = {output: queue.NEEDS_CONNECTION for output in outputs if pipeline.specs[output].source_id in unusable}
    return closed | dict.fromkeys(sending, queue.ONLY_MASTER_SENDS)


def _why_it_matters(output: UUID, pipeline: Pipeline) -> str:
    """Says what a user misses by a dataset that they may not build, or else is empty."""
    if output in pipeline.causes:
        return "It is out of date, but you may not build it."
    return "It reads outside data, but you may not build it." if pipeline.results[output].reads_outside else ""


def _any_trashed(user: User, ids: Iterable[UUID]) -> bool:
    return Absence.TRASHED in permissions.absences(user, ids).values()


def _rights(user: User, datasets: set[UUID]) -> tuple[dict[UUID, str], set[UUID]]:
    def allowed(role: Role) -> dict[UUID, str]:
        found = permissions.allowed(user, role).filter(among("pk", datasets), kind=Resource.DATASET)
        return dict(found.values_list("pk", "name"))

    return allowed(Role.VIEWER), set(allowed(Role.EDITOR))


def _entry(
    step: planner.Planned[UUID],
    pipeline: Pipeline,
    names: dict[UUID, str],
    open_sources: set[UUID],
    asked: str,
    full: bool,
    foresight: Foresight | None,
) -> Entry:
    output = step.dataset
    result = pipeline.results[output]
    knows_code = pipeline.specs[output].source_id in open_sources
    if causes := result.changes:
        reason = " ".join(dict.fromkeys(cause.message if knows_code else cause.without_code(names) for cause in causes))
    elif asked:
        reason = asked
    elif any(pipeline.results[each].changes for each in pipeline.together[output] if each in pipeline.results):
        reason = "Its job also writes a dataset that is out of date."
    elif step.runs:
        rebuilt = ", ".join(names[parent] for parent in pipeline.followed[output] if parent in step.after)
        reason = f"It is built if {rebuilt} comes out differently." if rebuilt else AFTER_EARLIER_JOB
    elif output in pipeline.causes:
        reason = "Its inputs have not changed. An ancestor is out of date, but is not in this build."
    else:
        reason = "It is up to date."
    status: Literal["planned", "skipped"] = "planned" if step.runs else "skipped"
    full = full and step.runs
    increment = pipeline.increment(output, full=full) if foresight and step.runs else None
    discard = foresight.discard(names[output], [output], result, increment) if foresight and increment else None
    if discard and not knows_code:
        discard = discard.model_copy(update={"why": reason})
    if discard and increment and increment.drops_rows:
        reason += " It is rebuilt from all rows, in place of those that it has."
    elif step.after and any(ref.new_rows for ref in result.inputs):
        reason += " If an input is replaced, and not appended to, it is rebuilt from all rows."
    spec = pipeline.specs[output]
    return Entry(output, names[output], spec, status, reason, step.after, result.hashes, full, discard)
