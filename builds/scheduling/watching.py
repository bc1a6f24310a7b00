"""What a schedule watches, as it is now. Content is compared, so data that came out the same is no update."""

from collections.abc import Iterable
from typing import Any, Literal
from uuid import UUID

from django.db.models import F, Max
from django.utils import timezone

from builds import planner
from builds.batch import BuildRequest
from builds.inputs import Heads, among
from builds.models import Job, Schedule, ScheduleRun
from builds.pipeline import Pipeline
from builds.scheduling.triggers import DataUpdated, Fact, NewLogic, Trigger
from builds.specs import InputRef
from catalog import permissions
from catalog.models import Dataset


def request_of(schedule: Schedule) -> BuildRequest:
    selection = [*schedule.target_ids(), *schedule.options["datasets"]]
    return BuildRequest.model_validate(schedule.options | {"datasets": selection, "branch": schedule.branch})


def observe(schedule: Schedule, trigger: Trigger) -> list[Fact]:
    """Also records which datasets must wake it."""
    request = request_of(schedule)
    facts = _data("data", [InputRef(key="", name="", dataset=pk) for pk in trigger.datasets], request)
    watched = trigger.datasets
    on_inputs, on_logic = DataUpdated() in trigger.conditions, NewLogic() in trigger.conditions
    if on_inputs or on_logic:
        pipeline = Pipeline(request.branch, request.fallbacks, above=request.datasets)
        built = _scope(schedule, request, pipeline)
        # Those that it builds itself too: someone else may write one, and leave the rest out of date.
        refs = [ref for output in built for ref in pipeline.inputs[output] if ref.dataset and on_inputs]
        facts += _data("input", refs, request)
        facts += [Fact("logic", output, pipeline.specs[output].fingerprint) for output in built if on_logic]
        watched |= built | {*request.datasets} | {ref.dataset for ref in refs if ref.dataset}
    schedule.watched.set(found for found in Dataset.objects.filter(among("pk", watched)) if found.pk in watched)
    return facts + _successes(trigger.schedules)


def data_changed(dataset_id: UUID, **_: Any) -> None:
    Schedule.objects.filter(watched=dataset_id, paused=False).update(look_at=timezone.now())


def logic_changed(outputs: list[UUID], branch: str, **_: Any) -> None:
    watchers = Schedule.objects.filter(among("watched", outputs), paused=False).values_list("pk", "branch", "options")
    reached = {pk for pk, own, options in watchers if branch == own or branch in options["fallbacks"]}
    now = timezone.now()
    Schedule.objects.filter(pk__in=reached).update(look_at=now, logic_changed_at=now)


def _scope(schedule: Schedule, request: BuildRequest, pipeline: Pipeline) -> set[UUID]:
    """A schedule tells its readers nothing of what lies beyond the view of the user whose rights it has."""
    user, targets = schedule.saved_by, set(request.datasets)
    viewable = (
        permissions.allowed(user).filter(among("pk", pipeline.specs)).values_list("pk", flat=True) if user else ()
    )
    hidden = pipeline.specs.keys() - set(viewable) - targets
    parents = {output: pipeline.followed[output] for output in pipeline.specs}
    return planner.scope(parents, targets, request.strategy, hidden | set(request.excluded))


def _data(kind: Literal["input", "data"], refs: list[InputRef], request: BuildRequest) -> list[Fact]:
    heads = Heads(refs, request.branch, request.fallbacks)
    found = {(ref.dataset, ref.branch or ""): heads.of(ref) for ref in refs if ref.dataset}
    writers = {head.job_id for head in found.values() if head and head.job_id}
    scheduled = Job.objects.filter(among("pk", writers), build__schedule_run__isnull=False)
    chains: dict[UUID | None, list[str]] = dict(scheduled.values_list("pk", F("build__schedule_run__chain")))
    return [
        Fact(kind, pk, head.content_hash if head else "", tuple(chains.get(head.job_id, ()) if head else ()), branch)
        for (pk, branch), head in found.items()
    ]


def _successes(schedules: Iterable[UUID]) -> list[Fact]:
    good = ScheduleRun.objects.filter(schedule__in=schedules, status__in=ScheduleRun.GOOD)
    latest = good.values("schedule").annotate(last=Max("pk")).values("last")
    runs = {run.schedule_id: run for run in ScheduleRun.objects.filter(pk__in=latest)}
    return [
        Fact("schedule", pk, str(runs[pk].pk), tuple(runs[pk].chain)) if pk in runs else Fact("schedule", pk, "")
        for pk in schedules
    ]
