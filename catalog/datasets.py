"""A dataset has a chain of transactions on each of its branches."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any
from uuid import UUID, uuid4

from django.contrib.auth.models import User
from django.db import transaction as db
from django.db.models import Q, QuerySet

from catalog import growth, hooks, permissions, resources
from catalog.blocking import moves_heads, require_checks
from catalog.fallback import branches_read
from catalog.merging_by_key import stage_merge as stage_merge
from catalog.models import SCRATCH_PREFIX, DataFile, Dataset, DatasetBranch, Resource, Transaction
from catalog.permissions import Role
from catalog.schemas import SchemaChanged as SchemaChanged
from catalog.staging import Staged
from catalog.staging import again as again
from catalog.staging import discard as discard
from catalog.staging import stage as stage
from common.errors import Conflict, Expired, Forbidden, NotFound, Refused
from database.filters import among
from database.prepared import prepared

MAX_BRANCH_LENGTH = 100
# A new link takes these from the file that it was described as, or that it stands for in another chain.
_FILE_FIELDS = ("name", "path", "size", "sha256", "row_count", "stays", "ranges", "hash_state")


class Overtaken(Conflict):
    """The branch has another head than the one that an append or a merge was prepared on."""


@db.atomic
def create_dataset(
    user: User, name: str, folder_id: UUID | str, *, producer: Resource | None = None, producer_key: str = ""
) -> Dataset:
    resource = resources.create(user, Resource.DATASET, name, folder_id)
    return Dataset.objects.create(resource=resource, producer=producer, producer_key=producer_key)


def exports_among(ids: Collection[UUID]) -> set[UUID]:
    """An export is stored as a dataset that lists its sends, but is shown as a kind of its own."""
    return set(_exports(ids)) if ids else set()


@prepared
def _exports(ids: Collection[UUID]) -> QuerySet[Dataset, UUID]:
    return Dataset.objects.filter(among("pk", ids), producer_key=Dataset.EXPORT).values_list("pk", flat=True)


def open_dataset(user: User, dataset_id: UUID | str, role: Role = Role.VIEWER) -> Dataset:
    return permissions.require(user, role, dataset_id, Resource.DATASET).dataset


def find_or_create(user: User, path: str) -> tuple[Dataset, bool]:
    """Returns the dataset that the user may edit at the path, and whether it is new. Missing folders are made too."""
    if resources.find(user, path):
        return open_dataset(user, resources.resolve(user, path, Resource.DATASET).pk, Role.EDITOR), False
    folder, name = resources.make_parents(user, path)
    return create_dataset(user, name, folder.pk), True


def open_transaction(user: User, transaction_id: UUID | str) -> Transaction:
    """Returns a transaction that the user may read. A trial is private to the dataset's producer."""
    viewable = permissions.allowed(user)
    no_trial = ~Q(branch__startswith=SCRATCH_PREFIX)
    readable = Transaction.objects.filter(no_trial | Q(dataset__producer__in=viewable), dataset__resource__in=viewable)
    found = readable.select_related("dataset__resource").filter(pk=transaction_id).first()
    if found is None:
        raise NotFound("There is no such transaction, or you can't view it.")
    return found


def check_branch_name(branch: str) -> None:
    if not branch.strip() or len(branch) > MAX_BRANCH_LENGTH or not branch.isprintable():
        raise Refused(f"A branch's name has 1 to {MAX_BRANCH_LENGTH} printable characters.")


def require_writable(
    user: User, dataset_id: UUID | str, branch: str, *, producer_id: UUID | str | None = None, producer_key: str = ""
) -> None:
    """Checks the writer as `commit` does, for callers that want to know before the slow work."""
    dataset = open_dataset(user, dataset_id, Role.EDITOR)
    check_branch_name(branch)
    if not producer_key and branch.startswith(SCRATCH_PREFIX):
        raise Refused(f"A branch's name can't start with {SCRATCH_PREFIX}")
    if (str(dataset.producer_id), dataset.producer_key) != (str(producer_id), producer_key):
        writers = {"": "uploads", Dataset.SYNC: "its sync", Dataset.EXPORT: "its export"}
        writer = writers.get(dataset.producer_key, "the node or type that produces it")
        raise Conflict(f"Only {writer} can write {dataset}: a dataset has one producer.")
    if not producer_key and dataset.branches.filter(name=branch, protected=True).exists():
        raise Forbidden(f"The branch {branch} of {dataset} is protected.")


@moves_heads
def commit(
    user: User,
    dataset: Dataset,
    branch: str,
    staged: Staged,
    *,
    producer_id: UUID | str | None = None,
    producer_key: str = "",
    job_id: UUID | str | None = None,
    provenance: Any = None,
    note: str = "",
) -> Transaction:
    """Makes the staged files the branch's head. After a refusal, the caller discards them."""
    require_writable(user, dataset.pk, branch, producer_id=producer_id, producer_key=producer_key)
    [dataset_branch] = _branch_named(dataset.pk, branch) or [DatasetBranch.objects.create(dataset=dataset, name=branch)]
    # A branch with no head of its own may continue a version that it reads by fallback.
    base = staged.base
    if base and (dataset_branch.head_id not in (None, base.pk) or str(base.dataset_id) != str(dataset.pk)):
        raise Overtaken(f"{dataset} changed while this {staged.kind} was prepared.")
    transaction = add_version(user, dataset_branch, staged, note=note, job_id=job_id, provenance=provenance)
    move_head(dataset_branch, transaction, staged)
    return transaction


def add_version(user: User, dataset_branch: DatasetBranch, staged: Staged, **fields: Any) -> Transaction:
    """Records the staged files as the branch's next transaction. The caller checks rights, and moves the head."""
    dataset_id = dataset_branch.dataset_id
    last, count, size = _end_of(staged.after, dataset_id)
    links = []
    for file in staged.files:
        copied = {name: getattr(file, name) for name in _FILE_FIELDS}
        links.append(DataFile(id=uuid4(), dataset_id=dataset_id, previous_id=last, **copied))
        last = links[-1].pk
    DataFile.objects.bulk_create(links)
    transaction = Transaction.objects.create(
        id=staged.id,
        dataset_id=dataset_id,
        branch=dataset_branch.name,
        previous_id=staged.base.pk if staged.base else dataset_branch.head_id,
        kind=staged.kind,
        columns=staged.columns,
        row_count=staged.row_count,
        last_file_id=last,
        file_count=count + len(links),
        size=size + sum(link.size for link in links),
        added_size=sum(link.size for link in links if link.path.startswith(f"{staged.id}/")),
        content_hash=staged.content_hash,
        created_by=user,
        **fields,
    )
    if earlier := staged.base if staged.kind == Transaction.APPEND else staged.begins_with:
        growth.note_append(earlier, transaction)
    return transaction


def _end_of(after: Transaction | DataFile | None, dataset_id: UUID) -> tuple[UUID | None, int, int]:
    """Returns the last file, the number of files and their size as they are now, since a compaction may have run."""
    if after is None:
        return None, 0, 0
    if isinstance(after, Transaction):
        if ends := _end_of_version(after.pk, dataset_id):
            return ends[0]
    elif files := DataFile.ending_at(after.pk):
        return after.pk, len(files), sum(file.size for file in files)
    raise Expired("The version that this one builds on has been removed.")


@prepared
def _end_of_version(version_id: UUID, dataset_id: UUID) -> QuerySet[Transaction, tuple[Any, int, int]]:
    version = Transaction.objects.filter(pk=version_id, dataset=dataset_id, expired_at=None)
    return version.values_list("last_file", "file_count", "size")


@prepared
def _branch_named(dataset_id: UUID, name: str) -> QuerySet[DatasetBranch]:
    return DatasetBranch.objects.filter(dataset=dataset_id, name=name)


def move_head(dataset_branch: DatasetBranch, transaction: Transaction, staged: Staged | None = None) -> None:
    """The caller has checked the user's rights, and is marked `@moves_heads`. A new batch comes with `staged`."""
    require_checks(dataset_branch, staged or transaction)
    if not staged:
        Transaction.objects.filter(pk=transaction.pk).update(unused_since=None)
    dataset_branch.head, dataset_branch.published = transaction, not dataset_branch.name.startswith(SCRATCH_PREFIX)
    dataset_branch.save(update_fields=["head", "published"])
    if not dataset_branch.published:
        return
    resources.touch(dataset_branch.dataset_id)
    hooks.head_moved(dataset_branch.dataset_id, dataset_branch.name)


def heads(dataset_ids: Iterable[UUID | str], branches: Sequence[str]) -> dict[UUID, Transaction]:
    """Returns the transaction that each dataset shows on the first branch, with the others as fallbacks."""
    dataset_branches = DatasetBranch.objects.filter(dataset__in=list(dataset_ids)).select_related("head")
    return {
        dataset: dataset_branch.head
        for dataset, dataset_branch in branches_read(dataset_branches, branches).items()
        if dataset_branch.head
    }
