from datetime import datetime, timedelta
from typing import Annotated, Literal
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Max
from django.utils import timezone
from ninja import Query, Router, Schema
from pydantic import Field

from builds.engine.lease import jobs_are_accepted
from builds.models import BackgroundTask, Schedule, ScheduleRun
from builds.scheduling import access, cron, managing, reporting, triggers, wording
from builds.scheduling.managing import ScheduleDefinition
from builds.scheduling.triggers import Trigger
from catalog.api.base import Request
from catalog.permissions import Role
from database.snapshot import reads_only
from live import changes
from live.views import live_view
from notifications import pause

router = Router(tags=["schedules"])

PAGE = 50
NEXT_TIMES = 5
ERROR_SHOWN_FOR = timedelta(hours=1)

Offset = Annotated[int, Field(ge=0, lt=2**31)]


class ScheduleRunOut(Schema):
    id: int
    status: Literal["running", "succeeded", "skipped", "failed", "canceled", "refused", "ignored"]
    cause: str
    message: str
    build_id: int | None
    started_at: datetime
    finished_at: datetime | None


class TriggerInWords(Schema):
    words: str
    next_times: list[datetime]


class ScheduleOut(TriggerInWords):
    id: UUID
    definition: ScheduleDefinition
    version: int
    # The names are those of the definition's datasets and schedules that the user can view.
    names: dict[str, str]
    paused: bool
    # While the server is paused, no schedule fires until an admin resumes it.
    server_paused: bool
    # A pending schedule runs again when its present run ends.
    pending: bool
    runs_as: str | None
    can_edit: bool
    last_run: ScheduleRunOut | None


class SchedulesQuery(Schema):
    # This filter keeps the schedules that have one of these datasets as a target.
    datasets: list[UUID] = Field([], max_length=200)
    search: str = Field("", max_length=200)
    offset: Offset = 0


class SchedulesPage(Schema):
    items: list[ScheduleOut]
    total: int


class ScheduleRunsPage(Schema):
    items: list[ScheduleRunOut]
    total: int


class ScheduleEdit(Schema):
    definition: ScheduleDefinition
    version: int


class SchedulePause(Schema):
    paused: bool


class HeartbeatOut(Schema):
    name: str
    at: datetime
    alive: bool
    stuck: bool
    error: str
    error_at: datetime | None


@router.get("/heartbeats", response=list[HeartbeatOut])
@live_view
def list_heartbeats(request: Request) -> list[HeartbeatOut]:
    """Returns the state of the scheduler and the other background tasks, with any error of the last hour."""
    has_engine = jobs_are_accepted()
    return [_describe_task(request.auth, task, has_engine) for task in BackgroundTask.objects.order_by("name")]


def _describe_task(user: User, task: BackgroundTask, has_engine: bool) -> HeartbeatOut:
    error_at = task.error_at if task.error_at and changes.while_ahead(task.error_at + ERROR_SHOWN_FOR) else None
    return HeartbeatOut(
        name=task.name,
        at=task.at,
        alive=has_engine and not task.is_stuck,
        stuck=has_engine and task.is_stuck,
        # An error can quote anything, so only admins read it.
        error=task.error if error_at and user.is_superuser else "",
        error_at=error_at,
    )


@router.get("/time-zones", response=list[str])
def list_time_zones(request: Request) -> list[str]:
    return cron.zones_offered()


@router.get("/schedules", response=SchedulesPage)
@live_view
def list_schedules(request: Request, query: Query[SchedulesQuery]) -> SchedulesPage:
    found = access.visible(request.auth).filter(name__icontains=query.search).order_by("name", "pk")
    if query.datasets:
        found = found.filter(pk__in=Schedule.objects.filter(targets__in=query.datasets))
    page = found.select_related("saved_by").prefetch_related("targets")[query.offset : query.offset + PAGE]
    return SchedulesPage(items=_describe(request.auth, *page), total=found.count())


@router.post("/schedules", response=ScheduleOut)
def create_schedule(request: Request, body: ScheduleDefinition) -> ScheduleOut:
    return _describe(request.auth, managing.create_schedule(request.auth, body))[0]


@router.post("/schedules/wording", response=TriggerInWords)
@reads_only
def word_trigger(request: Request, body: Trigger) -> TriggerInWords:
    """Puts a trigger into words and lists its next times, without storing anything."""
    now = timezone.now()
    triggers.check(body, now)
    names = access.names(request.auth, body.datasets, body.schedules)
    return TriggerInWords(words=wording.describe(body, names), next_times=triggers.next_times(body, now, NEXT_TIMES))


@router.get("/schedules/{id}", response=ScheduleOut)
@live_view
def get_schedule(request: Request, id: UUID) -> ScheduleOut:
    return _describe(request.auth, access.require(request.auth, id))[0]


@router.put("/schedules/{id}", response=ScheduleOut)
def edit_schedule(request: Request, id: UUID, body: ScheduleEdit) -> ScheduleOut:
    return _describe(request.auth, managing.edit_schedule(request.auth, id, body.definition, body.version))[0]


@router.delete("/schedules/{id}", response={204: None})
def delete_schedule(request: Request, id: UUID) -> None:
    managing.delete_schedule(request.auth, id)


@router.put("/schedules/{id}/paused", response=ScheduleOut)
def pause_schedule(request: Request, id: UUID, body: SchedulePause) -> ScheduleOut:
    return _describe(request.auth, managing.pause(request.auth, id, paused=body.paused))[0]


@router.post("/schedules/{id}/runs", response=ScheduleOut)
def run_schedule_now(request: Request, id: UUID) -> ScheduleOut:
    return _describe(request.auth, managing.run_now(request.auth, id))[0]


@router.get("/schedules/{id}/runs", response=ScheduleRunsPage)
@live_view
def list_schedule_runs(request: Request, id: UUID, offset: Offset = 0) -> dict[str, object]:
    runs = access.require(request.auth, id).runs.order_by("-pk")
    return {"items": [_describe_run(request.auth, run) for run in runs[offset : offset + PAGE]], "total": runs.count()}


def _describe_run(user: User, run: ScheduleRun) -> ScheduleRunOut:
    return ScheduleRunOut.model_validate(vars(run) | {"message": reporting.account(user, run).text})


def _describe(user: User, *schedules: Schedule) -> list[ScheduleOut]:
    definitions = [managing.definition_of(schedule) for schedule in schedules]
    datasets = [{*d.build.datasets, *d.build.excluded, *d.trigger.datasets} for d in definitions]
    names = access.names(user, set().union(*datasets), {pk for d in definitions for pk in d.trigger.schedules})
    ids = [schedule.pk for schedule in schedules]
    editable = set(access.visible(user, Role.EDITOR).filter(pk__in=ids).values_list("pk", flat=True))
    acted = ScheduleRun.objects.filter(schedule__in=ids).exclude(status=ScheduleRun.Status.IGNORED)
    latest = ScheduleRun.objects.filter(pk__in=acted.values("schedule").annotate(last=Max("pk")).values("last"))
    last_runs = {run.schedule_id: _describe_run(user, run) for run in latest}
    now, server_paused = timezone.now(), pause.is_on()
    return [
        ScheduleOut(
            id=schedule.pk,
            definition=definition,
            version=schedule.version,
            names={str(pk): names[pk] for pk in mentioned | definition.trigger.schedules if pk in names},
            words=wording.describe(definition.trigger, names),
            next_times=[]
            if schedule.paused or server_paused
            else [*filter(changes.while_ahead, triggers.next_times(definition.trigger, now, NEXT_TIMES))],
            paused=schedule.paused,
            server_paused=server_paused,
            pending=bool(schedule.pending),
            runs_as=schedule.saved_by.username if schedule.saved_by else None,
            can_edit=schedule.pk in editable,
            last_run=last_runs.get(schedule.pk),
        )
        for schedule, definition, mentioned in zip(schedules, definitions, datasets, strict=True)
    ]
