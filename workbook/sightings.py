"""A node that opens a connection is recorded here, for every branch that has the same logic."""

from django.contrib.auth.models import User
from django.db import transaction

from builds.jobs import queue
from builds.models import Job, Status
from catalog.models import SCRATCH_PREFIX
from workbook import outputs, revisions
from workbook.access import OpenBranch, sightings_in
from workbook.models import Branch, Revision, Sighting

IN_PREVIEW = "A merge's preview opens one only if you agree."
IN_TEST = "Run the saved nodes above this one first, so that their datasets give the test its types."


@transaction.atomic
def note_connection(job: Job, step: str) -> None:
    """The sighting holds for as long as the logic does, since code may connect in some runs only."""
    _record(job, [step], connected=True)
    plan = job.read_plan()
    # The code may have caught the refusal, so nothing that the job goes on to make can count.
    if step in plan.offline:
        name = next(each.name for each in plan.steps if each.key == step)
        # A merge can go on without a job that was canceled, as it can without one that was skipped.
        is_preview = job.build.branch.startswith(SCRATCH_PREFIX)
        status, why = (Status.CANCELED, IN_PREVIEW) if is_preview else (Status.FAILED, IN_TEST)
        queue.finish(job, status, queue.failure(f"It was stopped as {name} tried to open a connection. {why}"))


def note_quiet_run(job: Job) -> None:
    """Clears changed logic that has run to its end with no connection. A test's rows prove nothing of real ones."""
    if job.status == Status.SUCCEEDED and (known := sightings_in(job.source_id).nodes):
        plan = job.read_plan()
        if plan.test is None and (steps := [step.key for step in plan.steps if step.key in known]):
            _record(job, steps, connected=False)


@transaction.atomic
def _record(job: Job, steps: list[str], *, connected: bool) -> None:
    revision = Revision.objects.filter(pk=job.revision, workbook=job.source_id).first()
    if revision is None:
        return
    workbook, known = revision.workbook, sightings_in(job.source_id)
    prints = OpenBranch(User(), workbook, Branch(head=revision)).compiler(revisions.load(revision)).fingerprints
    news = [key for key in steps if key in prints and known.of(key, prints[key]) not in (True, connected)]
    for key in news:
        Sighting.objects.update_or_create(
            {"connected": connected}, workbook=workbook, node=key, fingerprint=prints[key]
        )
    # Builds know only the published specs, and any branch may have this logic.
    if news and connected:
        for branch in workbook.named_branches().select_related("head"):
            outputs.publish(OpenBranch(User(), workbook, branch), anew=True)
