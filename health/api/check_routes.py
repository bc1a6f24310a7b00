from collections import Counter
from typing import Annotated
from uuid import UUID

from django.db.models import Q
from ninja import Field, Query, Router, Schema

from catalog import datasets, permissions
from catalog.api.base import Request
from catalog.models import MASTER
from health import checks, groups, suggestions
from health.api.views import CheckHistoryEntry, CheckInfo, describe_checks, describe_results
from health.models import Health, Watch
from health.rules import CheckDefinition, Text
from live.views import live_view

router = Router()

CheckId = Annotated[int, Field(ge=0, lt=2**63)]


class CheckFilter(Schema):
    dataset: UUID | None = None
    branch: Text | None = None
    group: UUID | None = None
    kind: Text | None = None
    status: list[Health] = []
    search: Text = ""
    watched: bool = False
    offset: int = Field(0, ge=0, lt=2**31)
    limit: int = Field(200, ge=1, le=1000)


class CheckList(Schema):
    checks: list[CheckInfo]
    total: int
    # The checks are counted by status, before the filter on status applies.
    counts: dict[str, int]


class NewChecks(Schema):
    datasets: list[UUID] = Field(max_length=5000)
    # Each dataset is taken on the first of these branches that it has.
    branches: list[Text] = Field([MASTER], min_length=1, max_length=50)
    definitions: list[CheckDefinition] = Field(min_length=1, max_length=checks.MAX_CHECKS)
    group_id: UUID | None = None


class CheckEdit(Schema):
    definition: CheckDefinition
    version: int


class CheckPause(Schema):
    paused: bool


@router.get("/health/checks", response=CheckList)
@live_view
def list_checks(request: Request, wanted: Query[CheckFilter]) -> CheckList:
    user = request.auth
    found = checks.visible(user)
    if wanted.dataset:
        found = found.filter(dataset_branch__dataset=datasets.open_dataset(user, wanted.dataset))
    if wanted.group:
        found = found.filter(groups=groups.open_group(user, wanted.group))
    if wanted.branch:
        found = found.filter(dataset_branch__name=wanted.branch)
    if wanted.kind:
        found = found.filter(kind=wanted.kind)
    if wanted.watched:
        mine = Watch.objects.filter(user=user).exclude(alerts=Watch.Alerts.NOTHING).values("resource")
        in_groups = groups.visible(user).filter(pk__in=mine).values("checks")
        found = found.filter(Q(dataset_branch__dataset__in=mine) | Q(pk__in=in_groups))
    for word in wanted.search.split()[:10]:
        found = found.filter(Q(title__icontains=word) | Q(dataset_branch__dataset__resource__name__icontains=word))
    counts = Counter(found.order_by().values_list("status", flat=True))
    found = found.filter(status__in=wanted.status) if wanted.status else found
    page = found.select_related("latest").defer("latest__sample").prefetch_related("groups")
    return CheckList(
        checks=describe_checks(user, list(page[wanted.offset :][: wanted.limit])), total=found.count(), counts=counts
    )


@router.get("/resources/{id}/health", response=dict[str, Health])
@live_view
def get_health_of_outputs(request: Request, id: UUID, branch: Text = MASTER) -> dict[str, Health]:
    """Gives the worst status of each dataset that a workbook produces, if it has checks and the user may view it."""
    producer = permissions.require(request.auth, permissions.Role.VIEWER, id)
    produced = list(permissions.allowed(request.auth).filter(dataset__producer=producer).values_list("pk", flat=True))
    return {str(dataset): status for dataset, status in checks.worst_statuses(produced, [branch]).items()}


@router.post("/health/checks", response=list[int])
def add_checks(request: Request, body: NewChecks) -> list[int]:
    added = checks.add_checks(
        request.auth, body.datasets, *body.definitions, branches=body.branches, group_id=body.group_id
    )
    return [check.pk for check in added]


@router.put("/health/checks/{id}", response={204: None})
def edit_check(request: Request, id: CheckId, body: CheckEdit) -> None:
    checks.edit_check(request.auth, id, body.definition, body.version)


@router.delete("/health/checks/{id}", response={204: None})
def remove_check(request: Request, id: CheckId) -> None:
    checks.remove_check(request.auth, id)


@router.post("/health/checks/{id}/pause", response={204: None})
def pause_check(request: Request, id: CheckId, body: CheckPause) -> None:
    checks.pause_check(request.auth, id, paused=body.paused)


@router.post("/health/checks/{id}/evaluate", response={204: None})
def evaluate_check(request: Request, id: CheckId) -> None:
    checks.evaluate_soon(request.auth, id)


@router.get("/health/checks/{id}/results", response=list[CheckHistoryEntry])
def list_results(request: Request, id: CheckId) -> list[CheckHistoryEntry]:
    return describe_results(request.auth, list(checks.open_check(request.auth, id).results.order_by("-pk")))


@router.get("/datasets/{id}/suggested-checks", response=list[CheckDefinition], exclude_none=True)
def suggest_checks(request: Request, id: UUID, branch: Text = MASTER) -> list[CheckDefinition]:
    return suggestions.suggest(request.auth, id, branch)
