"""These functions observe what a schedule watches. Content is compared, so data that came out the same is no update."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import F, Max, QuerySet
from django.utils import timezone

from builds.models import Job, JobSpec, Schedule, ScheduleRun
from builds.planning import planner
from builds.planning.batch import BuildRequest
from builds.planning.inputs import Heads
from builds.planning.pipeline import Pipeline
from builds.scheduling.triggers import DataUpdated, Fact, NewLogic, Trigger
from builds.specs import InputRef
from catalog import permissions
from catalog.models import Dataset, Resource
from catalog.permissions import Role
from database.filters import among
from database.prepared import prepared


def request_of(schedule: Schedule) -> BuildRequest:
    selection = [*schedule.target_ids(), *schedule.options["datasets"]]
    return BuildRequest.model_validate(schedule.options | {"datasets": selection, "branch": schedule.branch})


def observe(schedule: Schedule, trigger: Trigger) -> list[Fact]:
    """Returns the present facts, and records which datasets must wake the schedule."""
    request = request_of(schedule)
    facts = _data("data", [InputRef(key="", name="", dataset=pk) for pk in trigger.datasets], request)
    watched = trigger.datasets
    on_inputs, on_logic = DataUpdated() in trigger.conditions, NewLogic() in trigger.conditions
    if on_inputs or on_logic:
        pipeline = Pipeline(request.branch, request.fallbacks, above=request.datasets, with_trash=True)
        whole, built = _scope(request, pipeline, set()), _buildable(schedule, request, pipeline)
        # Inputs that the schedule builds count too, since someone else may write one and leave the rest out of date.
        refs = [ref for output in whole for ref in pipeline.inputs[output] if ref.dataset and on_inputs]
        reached = {(ref.dataset, ref.branch or "") for output in built for ref in pipeline.inputs[output]}
        inputs = _data("input", refs, request)
        facts += [replace(fact, out_of_reach=(fact.subject, fact.branch) not in reached) for fact in inputs]
        facts += [
            Fact("logic", output, pipeline.specs[output].fingerprint, out_of_reach=output not in built)
            for output in whole
            if on_logic
        ]
        watched |= whole | {*request.datasets} | {ref.dataset for ref in refs if ref.dataset}
    schedule.watched.set(found for found in Dataset.objects.filter(among("pk", watched)) if found.pk in watched)
    return facts + _successes(trigger.schedules)


def data_changed(dataset_id: UUID, branch: str | None = None) -> None:
    if watchers := _watchers(dataset_id):
        Schedule.objects.filter(pk__in=watchers).update(look_at=timezone.now())


@prepared
def _watchers(dataset_id: UUID) -> QuerySet[Schedule, UUID]:
    return Schedule.objects.filter(watched=dataset_id, paused=False).values_list("pk", flat=True)


def dataset_deleted(resource: Resource, user: User) -> None:
    if resource.kind == Resource.DATASET:
        data_changed(resource.pk)


def logic_changed(outputs: list[UUID], branch: str) -> None:
    watchers = Schedule.objects.filter(among("watched", outputs), paused=False).values_list("pk", "branch", "options")
    reached = {pk for pk, own, options in watchers if branch == own or branch in options["fallbacks"]}
    now = timezone.now()
    Schedule.objects.filter(pk__in=reached).update(look_at=now, logic_changed_at=now)


def _buildable(schedule: Schedule, request: BuildRequest, pipeline: Pipeline) -> set[UUID]:
    """Returns what the schedule's owner could build now, without walking through what they can't view."""
    user, outputs = schedule.saved_by, pipeline.specs.keys()
    if user is None:
        return set()

    def allowed(role: Role) -> set[UUID]:
        return set(permissions.allowed(user, role).filter(among("pk", outputs)).values_list("pk", flat=True))

    specs = JobSpec.in_force().filter(among("output", outputs), branch__in=[request.branch, *request.fallbacks])
    open_to_it = allowed(Role.VIEWER) & set(specs.values_list("output", flat=True))
    return _scope(request, pipeline, outputs - open_to_it) & allowed(Role.EDITOR)


def _scope(request: BuildRequest, pipeline: Pipeline, closed: set[UUID]) -> set[UUID]:
    return planner.scope(pipeline.followed, set(request.datasets), request.strategy, closed | set(request.excluded))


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
