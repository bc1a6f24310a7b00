"""A run joins the jobs that are already under way, so that it does not queue duplicates of them."""

from collections.abc import Collection, Mapping, Sequence

from builds.jobs import queue
from builds.models import UNFINISHED, Job, Status
from builds.planning.inputs import Heads
from builds.specs import Spec
from common import dag


def joinable(
    specs: Sequence[Spec], parents: Mapping[str, Collection[str]], latest: Mapping[str, Job], heads: Heads, branch: str
) -> dict[str, Job]:
    """Returns the joinable jobs by key. Specs come parents first, and `latest` has each key's last job."""
    writers = queue.writers_under_way(branch)

    def reads_the_same(job: Job, spec: Spec) -> bool:
        pinned = {key: head.content_hash for key, head in queue.pinned_inputs(job).items()}
        coming = [
            writer
            for ref in spec.inputs
            if ref.dataset and ref.follows(branch)
            for writer in writers.get(ref.dataset, ())
        ]
        # An unsaved ancestor that has run since may have given another result.
        ancestors = (latest[step.key] for step in spec.plan.steps if step.key in latest)
        return (
            pinned == heads.hashes(spec.inputs)
            and all(ancestor.turn <= job.turn for ancestor in ancestors)
            and not Job.objects.filter(pk__in=coming, turn__gt=job.turn).exists()
        )

    same: dict[str, Job] = {}
    for spec in specs:
        job = latest.get(spec.key)
        if job and same.keys() >= set(parents[spec.key]) and _will_deliver(job, spec) and reads_the_same(job, spec):
            same[spec.key] = job
    # A finished job runs again, unless that would duplicate a descendant that is still under way.
    under_way = {key for key, job in same.items() if job.status in UNFINISHED}
    return {key: same[key] for key in under_way | dag.reachable(parents, under_way)}


def _will_deliver(job: Job, spec: Spec) -> bool:
    build = job.build
    if not build.interactive or build.status not in UNFINISHED or job.cancel_requested:
        return False
    if (job.fingerprint, job.read_outputs(), job.read_plan()) != (spec.logic.fingerprint, spec.outputs, spec.plan):
        return False
    if spec.full and not job.full:
        return False
    if job.status == Status.QUEUED:
        # The job may be about to end with an ancestor that is being canceled.
        return not any(
            jobs.filter(status=Status.RUNNING, cancel_requested=True).exists() for jobs in (build.jobs, build.joined)
        )
    # A job that has started may have read its outside data already.
    return not spec.logic.reads_outside and job.status in (Status.RUNNING, Status.SUCCEEDED)
