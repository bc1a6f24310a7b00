"""An owner can delete an uploaded version of a dataset, which by default nothing else does."""

from collections import defaultdict
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from catalog import data_folder, datasets, permissions, resources
from catalog.models import Transaction
from catalog.permissions import Role
from common.errors import Conflict, Refused
from operations import retention


@transaction.atomic
def delete_version(user: User, transaction_id: UUID) -> None:
    """The version's files go, and its record stays, as when it expires."""
    version = datasets.open_transaction(user, transaction_id)
    resource = permissions.require(user, Role.OWNER, version.dataset_id)
    if version.expired_at:
        return
    _require_unused(version)
    Transaction.objects.filter(pk=version.pk).update(expired_at=timezone.now(), deleted=True)
    resources.audit(user, "delete version", resource, f"{version.branch}: {version.pk}")
    data_folder.release(version.dataset_id)


def _require_unused(version: Transaction) -> None:
    if version.job_id:
        raise Refused("This version was computed, and expires by itself. Only an uploaded one can be deleted.")
    if dataset_branch := version.dataset.branches.filter(head=version).first():
        raise Conflict(f"This is the current version on {dataset_branch.name}. Upload another, or roll back, first.")
    if _is_continued(version):
        raise Conflict("A later version was appended to this one, and so holds its rows. Delete that one first.")
    if version.pk in retention.needed():
        raise Conflict(
            "This version is in use: a job is to read it, an object type shows it, or it is being downloaded."
        )


def _is_continued(version: Transaction) -> bool:
    """An append in between may have expired, since compaction lets the later ones do without its files."""
    appends = defaultdict(list)
    rows = version.dataset.transactions.filter(kind=Transaction.APPEND).values_list("previous", "pk", "expired_at")
    for previous, pk, expired_at in rows:
        appends[previous].append((pk, expired_at))
    pending = appends[version.pk]
    while pending:
        pk, expired_at = pending.pop()
        if not expired_at:
            return True
        pending += appends[pk]
    return False
