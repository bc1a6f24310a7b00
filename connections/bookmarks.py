"""A bookmark is saved before its version commits. It counts only once a head has its content, so the two never part."""

from datetime import timedelta
from typing import TypeVar

from django.db import transaction
from django.utils import timezone
from pydantic import BaseModel

from builds.jobs.executors import Work
from builds.planning.provenance import made_from
from catalog.datasets import Staged
from catalog.models import Transaction
from connections.models import Bookmark

# No job takes this long from staging to its commit.
UNCOMMITTED_FOR = timedelta(days=1)

Place = TypeVar("Place", bound=BaseModel)


def continued(work: Work) -> Transaction | None:
    """Returns the version that the job goes on from. What was uploaded before the sync took over is not continued."""
    return work.head if made_from(work.head) and not work.why_in_full else None


def find(work: Work, version: Transaction, kind: type[Place]) -> Place | None:
    own = Bookmark.objects.filter(dataset=work.dataset, fingerprint=work.fingerprint)
    place = own.filter(content_hash=version.content_hash).values_list("place", flat=True).first()
    return None if place is None else kind.model_validate(place)


@transaction.atomic
def save(work: Work, staged: Staged, place: BaseModel) -> None:
    in_use = Transaction.objects.filter(dataset=work.dataset, expired_at=None).values("content_hash")
    old = Bookmark.objects.filter(dataset=work.dataset, saved_at__lt=timezone.now() - UNCOMMITTED_FOR)
    old.exclude(content_hash__in=in_use).delete()
    Bookmark.objects.update_or_create(
        dataset_id=work.dataset,
        content_hash=staged.content_hash,
        fingerprint=work.fingerprint,
        defaults={"place": place.model_dump(mode="json")},
    )
