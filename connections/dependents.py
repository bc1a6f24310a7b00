"""This function finds the exports that depend on files."""

from collections.abc import Iterator

from catalog.dependents import Subject, Use
from catalog.models import MASTER
from connections.models import Export


def exports(subject: Subject) -> Iterator[Use]:
    if subject.is_read_on([MASTER]):
        for export, sent in Export.objects.filter(sent__in=subject.datasets).values_list("pk", "sent"):
            yield Use(export, "Sends", sent)
