from collections import Counter
from datetime import datetime, timedelta
from uuid import UUID

from django.contrib.auth.models import User
from ninja import Field, Router, Schema

from catalog import permissions
from catalog.api.base import Request
from catalog.permissions import Role
from health import alerts, checks, groups
from health.api.check_routes import CheckId
from health.models import CheckGroup, Watch
from health.rules import Text
from live import changes
from live.views import live_view

router = Router()


class CheckGroupSettings(Schema):
    description: Text = ""
    digest_cron: str = Field("", max_length=100)
    digest_zone: str = Field("UTC", max_length=64)


class NewCheckGroup(CheckGroupSettings):
    name: str
    folder_id: UUID


class CheckGroupSummary(Schema):
    id: UUID
    name: str
    can_edit: bool
    counts: dict[str, int]
    snoozed_until: datetime | None


class CheckGroupInfo(CheckGroupSummary):
    description: str
    digest_cron: str
    digest_zone: str
    digest_at: datetime | None
    snooze_reason: str
    watchers: list[str]


class CheckGroupMembers(Schema):
    add: list[CheckId] = Field([], max_length=1000)
    remove: list[CheckId] = Field([], max_length=1000)


class CheckGroupSnooze(Schema):
    hours: float = Field(ge=0, le=24 * 90)
    reason: Text = ""


class HealthWatch(Schema):
    alerts: Watch.Alerts
    digest: Watch.Digest = Watch.Digest.NEVER


@router.get("/health/groups", response=list[CheckGroupSummary])
@live_view
def list_groups(request: Request) -> list[CheckGroupSummary]:
    return _summaries(request.auth, list(groups.visible(request.auth)))


@router.post("/health/groups", response=CheckGroupSummary)
def create_group(request: Request, body: NewCheckGroup) -> CheckGroupSummary:
    return _summaries(request.auth, [groups.create_group(request.auth, **body.model_dump())])[0]


@router.get("/health/groups/{id}", response=CheckGroupInfo)
@live_view
def get_group(request: Request, id: UUID) -> CheckGroupInfo:
    group = groups.open_group(request.auth, id)
    [summary] = _summaries(request.auth, [group])
    return CheckGroupInfo.model_validate({**vars(group), **summary.model_dump(), "watchers": groups.watchers(group)})


@router.put("/health/groups/{id}", response={204: None})
def edit_group(request: Request, id: UUID, body: CheckGroupSettings) -> None:
    groups.edit_group(request.auth, id, **body.model_dump())


@router.post("/health/groups/{id}/checks", response={204: None})
def change_members(request: Request, id: UUID, body: CheckGroupMembers) -> None:
    groups.change_members(request.auth, id, add=body.add, remove=body.remove)


@router.post("/health/groups/{id}/snooze", response={204: None})
def snooze_group(request: Request, id: UUID, body: CheckGroupSnooze) -> None:
    groups.snooze(request.auth, id, timedelta(hours=body.hours), body.reason)


@router.get("/health/watches/{id}", response=HealthWatch)
@live_view
def get_watch(request: Request, id: UUID) -> Watch:
    return alerts.watch_of(request.auth, id)


@router.put("/health/watches/{id}", response={204: None})
def set_watch(request: Request, id: UUID, body: HealthWatch) -> None:
    alerts.watch(request.auth, id, body.alerts, body.digest)


def _summaries(user: User, found: list[CheckGroup]) -> list[CheckGroupSummary]:
    editable = permissions.allowed_among(user, [group.pk for group in found], Role.EDITOR)
    counts = {group.pk: Counter[str]() for group in found}
    for group_id, status in checks.visible(user).filter(groups__in=found).values_list("groups", "status"):
        counts[group_id][status] += 1
    return [
        CheckGroupSummary(
            id=group.pk,
            name=group.resource.name,
            can_edit=str(group.pk) in editable,
            counts=counts[group.pk],
            snoozed_until=changes.while_ahead(group.snoozed_until),
        )
        for group in found
    ]
