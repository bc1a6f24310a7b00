from collections.abc import Iterator
from urllib.parse import urlencode

from django.db.models import Exists, OuterRef

from catalog import permissions
from catalog.dependents import Subject, Thing, Use
from catalog.models import MASTER
from health.models import Check


def checks(subject: Subject) -> Iterator[Use]:
    viewable = Exists(permissions.allowed(subject.user, with_trash=True).filter(pk=OuterRef("dataset_branch__dataset")))
    found = Check.objects.select_related("dataset_branch").annotate(viewable=viewable)
    for check in found.filter(dataset_branch__dataset__in=subject.datasets):
        if subject.is_read_on([check.dataset_branch.name]):
            yield Use(
                _thing(check, check.viewable), "Checks", check.dataset_branch.dataset_id, check.dataset_branch.name
            )
    for check in found.filter(other__in=subject.datasets):
        if check.other_id and subject.is_read_on([check.dataset_branch.name, MASTER]):
            yield Use(_thing(check, check.viewable), "Compares with", check.other_id)


def _thing(check: Check, viewable: bool) -> Thing:
    place = urlencode({"branch": check.dataset_branch.name, "tab": "health", "check": check.pk})
    return Thing("check", check.pk, check.title, f"/datasets/{check.dataset_branch.dataset_id}?{place}", viewable)
