import uuid
from pathlib import Path

from django.conf import settings
from django.db import models

from catalog.models.resources import Resource
from common.errors import Expired

MASTER = "master"
# A branch with this prefix holds a trial, such as the preview of a merge. It is never published.
SCRATCH_PREFIX = "scratch:"


class Dataset(models.Model):
    resource = models.OneToOneField(Resource, primary_key=True, on_delete=models.CASCADE, related_name="dataset")
    # The producer, a workbook and its node's id, is the only writer on every branch. An empty key means uploads.
    producer = models.ForeignKey(Resource, null=True, blank=True, on_delete=models.SET_NULL, related_name="produced")
    producer_key = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return self.resource.name


class Transaction(models.Model):
    """A transaction is one immutable state of a dataset. Its schema, rows, files and hash include earlier appends."""

    SNAPSHOT, APPEND = "snapshot", "append"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="transactions")
    branch = models.CharField(max_length=100)
    previous = models.ForeignKey("self", null=True, on_delete=models.SET_NULL, related_name="+")
    kind = models.CharField(max_length=10)
    # Each column is {"name", "type"}, with Spark's type name. Raw files and a node that returned nothing have null.
    columns = models.JSONField(null=True)
    row_count = models.BigIntegerField(null=True)
    # Each file is {"name", "path", "size", "sha256"}, in row order. Paths are under the home's data folder.
    files = models.JSONField(default=list)
    content_hash = models.CharField(max_length=64)
    note = models.TextField(blank=True)
    job_id = models.UUIDField(null=True, db_index=True)
    # This says what a job made the transaction from, as builds.provenance records it.
    provenance = models.JSONField(null=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    # At this time a collection first found that nothing needs the transaction. Its retention counts from then.
    unused_since = models.DateTimeField(null=True)
    expired_at = models.DateTimeField(null=True)
    # If this is true, an owner deleted the transaction at `expired_at`, and no retention made it expire.
    deleted = models.BooleanField(default=False)

    @property
    def added_size(self) -> int:
        """Returns the size of the transaction's own files, without those that it shares with an earlier one."""
        return sum(file["size"] for file in self.files if file["path"].startswith(f"{self.pk}/"))

    def require_data(self) -> None:
        if self.expired_at:
            fate = "was deleted" if self.deleted else "expired"
            raise Expired(
                f"The data that was written on {self.created_at:%Y-%m-%d} {fate} on {self.expired_at:%Y-%m-%d}, "
                "and its files were removed."
            )

    def paths(self) -> list[Path]:
        self.require_data()
        return [settings.HOME / "data" / file["path"] for file in self.files]


class DatasetBranch(models.Model):
    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="branches")
    name = models.CharField(max_length=100)
    head = models.ForeignKey(Transaction, null=True, on_delete=models.RESTRICT, related_name="+")
    # Only a branch that has been written is listed. A workbook's new branch is read with what it started from.
    published = models.BooleanField(default=True)
    protected = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_dataset_branch_per_name")]
