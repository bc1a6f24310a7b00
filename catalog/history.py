"""The history lists what a dataset's branch has held, and a rollback goes back to it."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User

from catalog import permissions, resources
from catalog.blocking import moves_heads
from catalog.datasets import move_head, open_dataset
from catalog.fallback import branches_read
from catalog.models import DatasetBranch, Transaction
from catalog.permissions import Role
from common.errors import Forbidden, NotFound


@dataclass(frozen=True)
class Entry:
    transaction: Transaction
    is_head: bool
    rolled_back: bool


def history(user: User, dataset_id: UUID, branch: str, offset: int, limit: int) -> tuple[list[Entry], int]:
    """Returns a page of the branch's transactions, newest first, and how many there are."""
    dataset = open_dataset(user, dataset_id)
    dataset_branch = branches_read(dataset.branches.all(), [branch]).get(dataset.pk)
    if dataset_branch is None:
        return [], 0
    rolled_back = _transactions_of(dataset_branch)
    ids = list(rolled_back)[offset : offset + limit]
    found = Transaction.objects.select_related("created_by").defer("provenance").in_bulk(ids)
    return [Entry(found[pk], pk == dataset_branch.head_id, rolled_back[pk]) for pk in ids], len(rolled_back)


@moves_heads
def roll_back(user: User, dataset_id: UUID, branch: str, transaction_id: UUID) -> Transaction:
    """Makes any transaction in the branch's history its head, also one that an earlier rollback struck out."""
    dataset_branch, target = _way_back(user, dataset_id, branch, transaction_id)
    if dataset_branch.head_id != target.pk:
        detail = f"{branch}: from {dataset_branch.head_id} to {target.pk}"
        resources.audit(user, "rollback", dataset_branch.dataset.resource, detail)
        move_head(dataset_branch, target)
    return target


def _way_back(user: User, dataset_id: UUID, branch: str, transaction_id: UUID) -> tuple[DatasetBranch, Transaction]:
    dataset = open_dataset(user, dataset_id, Role.EDITOR)
    dataset_branch = branches_read(dataset.branches.all(), [branch]).get(dataset.pk)
    if dataset_branch is None or transaction_id not in _transactions_of(dataset_branch):
        raise NotFound(f"There is no such transaction on the branch {branch} of {dataset}.")
    if dataset_branch.protected and not permissions.may(user, Role.OWNER, dataset.producer_id or dataset.pk):
        raise Forbidden(f"The branch {branch} of {dataset} is protected, so only an owner can roll it back.")
    target = Transaction.objects.get(pk=transaction_id)
    target.require_data()
    return dataset_branch, target


def _transactions_of(dataset_branch: DatasetBranch) -> dict[UUID, bool]:
    """Maps the branch's own and inherited transactions, newest first, to whether each was rolled back."""
    links = Transaction.objects.filter(dataset=dataset_branch.dataset_id).order_by("-created_at")
    rows = list(links.values_list("pk", "previous", "branch"))
    previous = {pk: earlier for pk, earlier, _ in rows}

    def reached_from(*tips: UUID | None) -> set[UUID]:
        reached = set()
        for tip in tips:
            while tip and tip not in reached:
                reached.add(tip)
                tip = previous[tip]
        return reached

    current = reached_from(dataset_branch.head_id)
    known = current | reached_from(*(pk for pk, _, branch in rows if branch == dataset_branch.name))
    return {pk: pk not in current for pk in previous if pk in known}
