"""The database names stored files, which are listed here by their paths in the home."""

from collections.abc import Iterator
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet

from catalog.models import Resource, Transaction
from repositories import hosting

# A long chain of appends lists many files.
BATCH_ROWS = 100


def data_files(transactions: QuerySet[Transaction]) -> Iterator[tuple[str, str, UUID]]:
    """Yields each file with its SHA-256 and its dataset, some more than once. One query gives one state."""
    # An append lists the files of the transaction before it again.
    appended_to = transactions.filter(kind=Transaction.APPEND, previous__isnull=False).values("previous")
    for dataset, files in transactions.exclude(pk__in=appended_to).values_list("dataset", "files").iterator(BATCH_ROWS):
        for file in files:
            yield f"data/{file['path']}", file["sha256"], dataset


def unexpired() -> QuerySet[Transaction]:
    return Transaction.objects.filter(expired_at=None)


def repositories() -> dict[str, UUID]:
    ids = Resource.objects.filter(kind=hosting.KIND).values_list("pk", flat=True)
    return {hosting.folder_of(pk).relative_to(settings.HOME).as_posix(): pk for pk in ids}
