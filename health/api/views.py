"""The API shows checks and their results as one user may see them."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.contrib.auth.models import User
from ninja import Schema

from builds.scheduling.reporting import account_by_name
from catalog import permissions, resources
from catalog.permissions import Role
from health import checks
from health.measurements import FailingRows
from health.models import Alarm, Check, CheckResult, Health
from health.rules import CheckDefinition
from notifications import pause

WITHHELD = "The details involve a dataset that you can't view."


class CheckOutcome(Schema):
    id: int
    at: datetime
    status: Health
    message: str
    value: float | None = None
    low: float | None = None
    high: float | None = None


class CheckHistoryEntry(CheckOutcome):
    sample: FailingRows | None = None


class CheckInfo(Schema):
    id: int
    title: str
    kind: str
    dataset_id: UUID
    dataset_name: str
    dataset_path: str
    branch: str
    status: Health
    critical: bool
    blocking: bool
    notes: str
    # The definition is None if it names a dataset that the user can't view.
    definition: CheckDefinition | None
    version: int
    latest: CheckOutcome | None
    groups: list[UUID]
    # Only a build can end the block, so there is no point in evaluating the check now.
    blocks_a_build: bool
    can_run: bool
    can_change: bool


def describe_checks(user: User, found: Sequence[Check]) -> list[CheckInfo]:
    datasets = {check.dataset_branch.dataset_id for check in found}
    paths = resources.visible_paths(user, datasets)
    editable = permissions.allowed_among(user, datasets, Role.EDITOR)
    guards = {check: guard for check in found if (guard := checks.owner_needed_on(check))}
    owned = permissions.allowed_among(user, guards.values(), Role.OWNER)
    viewable = permissions.allowed_among(
        user,
        [
            *(group.pk for check in found for group in check.groups.all()),
            *(other for check in found for other in (check.other_id, check.latest and check.latest.other) if other),
        ],
    )
    described = []
    for check in found:
        dataset_branch, definition = check.dataset_branch, check.read()
        can_run = str(dataset_branch.dataset_id) in editable
        other = definition.rule.other_dataset
        latest = _entry(user, check.latest, viewable) if check.latest else None
        if latest and check.kind == "schedule_status" and pause.is_on():
            latest.message = f"{pause.NOTICE} {latest.message}"
        described.append(
            CheckInfo(
                **{
                    name: getattr(check, name)
                    for name in ("id", "title", "kind", "status", "version", "blocks_a_build")
                },
                dataset_id=dataset_branch.dataset_id,
                dataset_name=dataset_branch.dataset.resource.name,
                dataset_path=paths.get(dataset_branch.dataset_id, ""),
                branch=dataset_branch.name,
                critical=definition.critical or check.alarm == Alarm.CRITICAL,
                blocking=definition.blocking,
                notes=definition.notes,
                definition=definition if other is None or str(other) in viewable else None,
                latest=latest,
                groups=[group.pk for group in check.groups.all() if str(group.pk) in viewable],
                can_run=can_run,
                can_change=can_run and (check not in guards or str(guards[check]) in owned),
            )
        )
    return described


def describe_results(user: User, results: Sequence[CheckResult]) -> list[CheckHistoryEntry]:
    viewable = permissions.allowed_among(user, [result.other for result in results if result.other])
    return [_entry(user, result, viewable) for result in results]


def _entry(user: User, result: CheckResult, viewable: set[str]) -> CheckHistoryEntry:
    if result.other and str(result.other) not in viewable:
        return CheckHistoryEntry(id=result.pk, at=result.at, status=Health(result.status), message=WITHHELD)
    account = account_by_name(user, result.run).text if result.run else ""
    return CheckHistoryEntry.model_validate(vars(result) | {"message": f"{result.message} {account}".strip()})
