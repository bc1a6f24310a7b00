import uuid
from pathlib import Path

from django.conf import settings
from django.db import models

from catalog.models.files import DataFile
from catalog.models.resources import Resource
from common.errors import Expired

MASTER = "master"
# A branch with this prefix holds a trial, such as the preview of a merge. It is never published.
SCRATCH_PREFIX = "scratch:"


class Dataset(models.Model):
    # A connection produces its datasets under these keys.
    SYNC, EXPORT = TRANSFERS = "sync", "export"

    resource = models.OneToOneField(Resource, primary_key=True, on_delete=models.CASCADE, related_name="dataset")
    # The producer, such as a workbook and its node's id, is the only writer on any branch. An empty key means uploads.
    producer = models.ForeignKey(Resource, null=True, blank=True, on_delete=models.SET_NULL, related_name="produced")
    producer_key = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return self.resource.name


class Transaction(models.Model):
    """A transaction is one immutable state of a dataset. Its schema, rows, files and hash include earlier appends."""

    SNAPSHOT, APPEND, MERGE = "snapshot", "append", "merge"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="transactions")
    branch = models.CharField(max_length=100)
    previous = models.ForeignKey("self", null=True, on_delete=models.SET_NULL, related_name="+")
    kind = models.CharField(max_length=10)
    # Each column is {"name", "type"}, with Spark's type name. Raw files and a node that returned nothing have null.
    columns = models.JSONField(null=True)
    row_count = models.BigIntegerField(null=True)
    # Compaction may change these three fields, and never the rows. The files of an expired transaction are forgotten.
    last_file = models.ForeignKey(DataFile, null=True, on_delete=models.DO_NOTHING, related_name="+")
    file_count = models.IntegerField(default=0)
    size = models.BigIntegerField(default=0)
    # The transaction wrote this many bytes. It shares the rest of its size with earlier ones.
    added_size = models.BigIntegerField(default=0)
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

    class Meta:
        indexes = [models.Index(fields=["dataset", "created_at"], name="transactions_in_order")]

    def require_data(self) -> None:
        if self.expired_at:
            fate = "was deleted" if self.deleted else "expired"
            raise Expired(
                f"The data that was written on {self.created_at:%Y-%m-%d} {fate} on {self.expired_at:%Y-%m-%d}, "
                "and its files were removed."
            )

    def stored_files(self, *, with_ranges: bool = False) -> list[DataFile]:
        """Returns the files as they are now, in row order. They stay on the disk for a day after a compaction."""
        self.require_data()
        if not self.file_count:
            return []
        if not (files := DataFile.of_version(self.pk, self.last_file_id, with_ranges=with_ranges)):
            raise Expired(f"The data that was written on {self.created_at:%Y-%m-%d} has just been removed.")
        return files

    def paths(self) -> list[Path]:
        return [file.location for file in self.stored_files()]

    def raw_names(self) -> list[str]:
        """Returns the names of raw files, in the order of `paths`. A table has none."""
        return [file.name for file in self.stored_files()] if self.columns is None else []


class DatasetBranch(models.Model):
    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="branches")
    name = models.CharField(max_length=100)
    head = models.ForeignKey(Transaction, null=True, on_delete=models.RESTRICT, related_name="+")
    # Only a branch that has been written is listed. A workbook's new branch is read with what it started from.
    published = models.BooleanField(default=True)
    protected = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_dataset_branch_per_name")]
