"""These functions find the job specs and schedules that depend on files."""

from collections.abc import Iterator
from uuid import UUID

from builds.models import JobSpec, Schedule
from builds.scheduling import access
from catalog.dependents import Subject, Thing, Use
from catalog.models import Dataset

TRANSFER_VERBS = {Dataset.SYNC: "Is synced from", Dataset.EXPORT: "Sends through"}


def producers_and_outputs(subject: Subject) -> Iterator[Use]:
    """A source can't build a dataset that is gone, and a dataset is no longer built once its source is."""
    if subject.branch is None:
        for source, output, branch, key in _specs(output__in=subject.files):
            # A connection loses nothing with one of its syncs or exports.
            if key not in TRANSFER_VERBS:
                yield Use(source, "Writes", output, branch)
        for source, output, branch, key in _specs(source__in=subject.files):
            verb = TRANSFER_VERBS.get(key)
            yield Use(output, verb, source) if verb else Use(output, "Is built by", source, branch)


def schedules(subject: Subject) -> Iterator[Use]:
    viewable = set(access.visible(subject.user).values_list("pk", flat=True))
    told = set()
    for verb, relation in (("Builds", "targets"), ("Watches", "watched")):
        using = Schedule.objects.filter(**{f"{relation}__in": subject.datasets})
        for pk, name, branch, options, dataset in using.values_list("pk", "name", "branch", "options", relation):
            if (pk, dataset) not in told and subject.is_read_on([branch, *options["fallbacks"]]):
                told.add((pk, dataset))
                yield Use(Thing("schedule", pk, name, f"/schedules/{pk}", pk in viewable), verb, dataset, branch)


def _specs(**conditions: object) -> list[tuple[UUID, UUID, str, str]]:
    return list(JobSpec.objects.filter(**conditions).values_list("source", "output", "branch", "output__producer_key"))
