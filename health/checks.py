"""Health checks are added, changed and found here."""

from collections.abc import Iterable, Sequence
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Case, QuerySet, When
from django.utils import timezone

from catalog import datasets, permissions, resources
from catalog.fallback import branches_read
from catalog.models import MASTER, Dataset, DatasetBranch
from catalog.permissions import Role
from common.errors import Conflict, Forbidden, NotFound, Refused
from health import evaluation, kinds
from health.models import Check, CheckGroup, Health, Watch
from health.rules import CheckDefinition, CheckRule

MAX_CHECKS = 200
MAX_ADDED = 1000


def visible(user: User) -> QuerySet[Check]:
    """Returns the checks that the user can view, the worst first."""
    rank = Case(*(When(status=status, then=at) for at, status in enumerate(Health)))
    checks = Check.objects.filter(dataset_branch__dataset__resource__in=permissions.allowed(user))
    return checks.select_related("dataset_branch__dataset__resource").order_by(
        rank, "dataset_branch__dataset__resource__name", "pk"
    )


def open_check(user: User, check_id: int, role: Role = Role.VIEWER) -> Check:
    check = visible(user).filter(pk=check_id).first()
    if check is None:
        raise NotFound("There is no such check, or you can't view it.")
    permissions.require(user, role, check.dataset_branch.dataset_id)
    return check


@transaction.atomic
def add_checks(
    user: User,
    dataset_ids: Iterable[UUID],
    *definitions: CheckDefinition,
    branches: Sequence[str] = (MASTER,),
    group_id: UUID | None = None,
) -> list[Check]:
    """Adds each check to each dataset, on the first of these branches that it has, unless it is there already.

    Outside a group, the user comes to watch the datasets: a check that nobody hears of is of little use.
    """
    group = permissions.require(user, Role.EDITOR, group_id, CheckGroup.KIND).check_group if group_id else None
    wanted = {definition: _fields(user, definition) for definition in definitions}
    ids = list(dict.fromkeys(dataset_ids))
    if len(ids) * len(wanted) > MAX_ADDED:
        raise Refused(f"At most {MAX_ADDED:,} checks can be added at once.")
    checks = []
    for dataset_id in ids:
        dataset_branch = _branch_read(datasets.open_dataset(user, dataset_id, Role.EDITOR), branches)
        present = {check.read(): check for check in dataset_branch.checks.all()}
        for definition, fields in wanted.items():
            _require_fit(dataset_branch, definition.rule)
            checks.append(present.get(definition) or dataset_branch.checks.create(due_at=timezone.now(), **fields))
        if dataset_branch.checks.count() > MAX_CHECKS:
            raise Refused(f"{dataset_branch.dataset} can have at most {MAX_CHECKS} checks on a branch.")
        if not group:
            Watch.objects.get_or_create(user=user, resource_id=dataset_id)
    if group:
        group.checks.add(*checks)
    return checks


def worst_statuses(dataset_ids: Iterable[UUID], branches: Sequence[str]) -> dict[UUID, Health]:
    """Returns each dataset's worst status, among its checks on the first of these branches that it has."""
    dataset_branches = DatasetBranch.objects.filter(dataset__in=dataset_ids)
    # A check can wait on master for the first upload.
    read_on = {
        dataset: dataset_branch.name for dataset, dataset_branch in branches_read(dataset_branches, branches).items()
    }
    rows = list(dataset_branches.filter(name__in=branches).values_list("dataset", "name", "checks__status").distinct())
    return {
        dataset: health
        for health in reversed(Health)
        for dataset, name, status in rows
        if status == health and name == read_on.get(dataset, MASTER)
    }


@transaction.atomic
def edit_check(user: User, check_id: int, definition: CheckDefinition, version: int) -> None:
    check = _open_to_change(user, check_id, "edit check")
    if check.version != version:
        raise Conflict("Someone has changed this check since you opened it.")
    _require_fit(check.dataset_branch, definition.rule)
    row = Check.objects.filter(pk=check.pk)
    row.update(version=version + 1, **_fields(user, definition))
    evaluation.make_due(row)


@transaction.atomic
def pause_check(user: User, check_id: int, *, paused: bool) -> None:
    """A paused check is not evaluated, tells nobody, and blocks nothing."""
    check = _open_to_change(user, check_id, "pause check") if paused else open_check(user, check_id, Role.EDITOR)
    row = Check.objects.filter(pk=check.pk)
    if paused:
        row.update(status=Health.PAUSED, due_at=None)
    else:
        row.filter(status=Health.PAUSED).update(status=Health.WAITING, due_at=timezone.now())


@transaction.atomic
def remove_check(user: User, check_id: int) -> None:
    _open_to_change(user, check_id, "remove check").delete()


def evaluate_soon(user: User, check_id: int) -> None:
    evaluation.make_due(Check.objects.filter(pk=open_check(user, check_id, Role.EDITOR).pk))


def owner_needed_on(check: Check) -> UUID | None:
    """As for a rollback, the owner that counts is that of the workbook whose branch is protected."""
    dataset = check.dataset_branch.dataset
    return dataset.producer_id or dataset.pk if check.dataset_branch.protected and check.read().blocking else None


def _open_to_change(user: User, check_id: int, action: str) -> Check:
    check = open_check(user, check_id, Role.EDITOR)
    if (guarded := owner_needed_on(check)) and not permissions.may(user, Role.OWNER, guarded):
        raise Forbidden(
            f"{check.dataset_branch.name} is protected, so only an owner can edit, pause or remove a blocking check."
        )
    if check.read().blocking:
        resources.audit(user, action, check.dataset_branch.dataset.resource, f"{check}, on {check.dataset_branch.name}")
    return check


def _fields(user: User, definition: CheckDefinition) -> dict[str, Any]:
    kinds.validate(definition)
    rule = definition.rule
    return {
        "definition": definition.model_dump(mode="json", exclude_none=True),
        "title": kinds.title_of(definition),
        "kind": rule.kind,
        "other": rule.other_dataset and datasets.open_dataset(user, rule.other_dataset),
        "saved_by": user,
    }


def _branch_read(dataset: Dataset, branches: Sequence[str]) -> DatasetBranch:
    """Master can be checked before its first write. Another branch is private until then."""
    for name in branches:
        if name == MASTER:
            return dataset.branches.get_or_create(name=name, defaults={"published": False})[0]
        if dataset_branch := dataset.branches.filter(name=name, published=True).first():
            return dataset_branch
    raise Refused(f"{dataset} has no data on {' or '.join(branches)}.")


def _require_fit(dataset_branch: DatasetBranch, rule: CheckRule) -> None:
    if rule.kind in kinds.MEASURING and dataset_branch.dataset.producer_key == Dataset.EXPORT:
        raise Refused("An export's rows only list its sends. Put this check on the dataset that it sends.")
    if dataset_branch.published and dataset_branch.head and dataset_branch.head.columns:
        names = {column["name"] for column in dataset_branch.head.columns}
        if missing := [name for name in rule.own_columns if name not in names]:
            raise Refused(f"{dataset_branch.dataset} has no column named {missing[0]}.")
