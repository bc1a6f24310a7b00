"""The database names stored files, which are listed here by their paths in the home."""

from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet

from catalog import data_folder
from catalog.models import Resource, Transaction
from repositories import hosting


def data_files() -> dict[str, tuple[str, UUID]]:
    """Returns the SHA-256 and the dataset of each file that a version reads."""
    return {path.relative_to(settings.HOME).as_posix(): facts for path, facts in data_folder.files_in_use().items()}


def unexpired() -> QuerySet[Transaction]:
    return Transaction.objects.filter(expired_at=None)


def repositories() -> dict[str, UUID]:
    ids = Resource.objects.filter(kind=hosting.KIND).values_list("pk", flat=True)
    return {hosting.folder_of(pk).relative_to(settings.HOME).as_posix(): pk for pk in ids}
