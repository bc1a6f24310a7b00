"""Jobs are canceled when their source is trashed, and their results are removed when it is deleted."""

from django.contrib.auth.models import User

from builds.jobs import queue
from builds.models import UNFINISHED, Job, Status
from catalog.models import Resource
from common import storage


def cancel_jobs(resource: Resource, user: User) -> None:
    if resource.kind not in Resource.CONTAINERS:
        queue.request_cancel(Job.objects.filter(source=resource))


def remove_results(resource: Resource, user: User) -> None:
    # The rows go with their source, and a build that still waited for one would never end.
    for job in Job.objects.filter(source=resource, status__in=UNFINISHED).select_related("build").defer("plan"):
        queue.finish(job, Status.CANCELED)
    storage.remove_after_commit(job.root_folder for job in Job.objects.filter(source=resource).only("pk"))
