import uuid
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.db import models

_CHAIN = """
WITH RECURSIVE chain AS (
    SELECT {columns}, 0 AS depth FROM "catalog_datafile" f WHERE f.id = ({last})
    UNION ALL
    SELECT {columns}, depth + 1 FROM chain JOIN "catalog_datafile" f ON f.id = chain.previous_id
)
SELECT * FROM chain ORDER BY depth DESC
"""
_LISTED = "f.id, f.previous_id, f.name, f.path, f.size, f.sha256, f.row_count, f.stays"


def data_root() -> Path:
    return settings.HOME / "data"


class DataFile(models.Model):
    """A version's files are a chain, in row order. It names the last, so an append adds one link and shares the rest.

    Several links may name one file on the disk, as when a merge keeps a file but changes an earlier one.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    dataset = models.ForeignKey("catalog.Dataset", on_delete=models.CASCADE, related_name="+")
    previous = models.ForeignKey("self", null=True, on_delete=models.DO_NOTHING, related_name="+")
    # Only a raw file has a name. A table's files are numbered as they are listed.
    name = models.TextField(blank=True)
    # The path is under the home's data folder.
    path = models.TextField()
    size = models.BigIntegerField()
    sha256 = models.CharField(max_length=64)
    # The count is null for a raw file, and for a file that could not be read when its home was upgraded.
    row_count = models.BigIntegerField(null=True)
    # A compacted file names the last of the files that it stands for, which readers may still hold for a while.
    replaces = models.ForeignKey("self", null=True, on_delete=models.DO_NOTHING, related_name="+")
    compacted_at = models.DateTimeField(null=True)
    # Compaction has tried this file, and could not copy it exactly.
    stays = models.BooleanField(default=False)
    # These last two fields hold bits of the data, so they never leave the server. See table_queries/ranges.py.
    ranges = models.JSONField(null=True)
    # The content hash resumes from here after this file. If this is empty, the next append hashes all files.
    hash_state = models.TextField(blank=True)

    @property
    def location(self) -> Path:
        return data_root() / self.path

    @classmethod
    def ending_at(cls, last: UUID) -> list["DataFile"]:
        return list(cls.objects.raw(_CHAIN.format(columns=_LISTED, last="%s"), [last.hex]))

    @classmethod
    def of_version(cls, version: UUID, last_seen: UUID | None, *, with_ranges: bool = False) -> list["DataFile"]:
        """Blocking checks read a version whose row was rolled back, so `last_seen` stands in if there is none."""
        last = 'COALESCE((SELECT last_file_id FROM "catalog_transaction" WHERE id = %s), %s)'
        columns = _LISTED + (", f.ranges" if with_ranges else "")
        return list(
            cls.objects.raw(_CHAIN.format(columns=columns, last=last), [version.hex, last_seen and last_seen.hex])
        )


class Growth(models.Model):
    """The content `content_hash` is the content `base_hash` and then an append. That stays true when versions go."""

    dataset = models.ForeignKey("catalog.Dataset", on_delete=models.CASCADE, related_name="+", db_index=False)
    content_hash = models.CharField(max_length=64)
    base_hash = models.CharField(max_length=64)
    # The base had this many rows, or raw files.
    base_count = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["content_hash", "base_hash", "dataset"], name="one_growth")]
        indexes = [models.Index(fields=["base_hash"], name="growth_by_base")]
