"""An interactive job may reuse the results of earlier ones. A batch job reuses nothing."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.db.models import Max, QuerySet

from builds.models import UNFINISHED, Build, Job
from builds.modules import CacheKey, Input
from builds.planning.provenance import Read
from builds.specs import Spec, digest
from database.prepared import prepared
from runtime.protocol import Plan


def cache_keys(job: Job, plan: Plan, inputs: Iterable[Input], reads: Mapping[str, Read]) -> list[CacheKey]:
    """Returns a key for each step. A node's last run, by any user, is part of its key and of its descendants'."""
    if not job.build.interactive:
        return []
    last_run = dict(_last_runs(job.source_id, job.build.branch, [step.key for step in plan.steps], job.turn))
    digests = {
        each.key: digest(each.dataset, each.branch, each.raw_names, reads[each.key].content_hash) for each in inputs
    }
    keys = []
    for step in plan.steps:
        # Tests share entries with each other, and none with real runs.
        node, run = digest(job.source_id, job.build.branch, step.key, bool(plan.test)), last_run.get(step.key, 0)
        parents = [digests[argument.source] for argument in step.arguments]
        digests[step.key] = digest(node, run, asdict(step), parents, plan.spark_settings, job.environment)
        keys.append(CacheKey(step.key, node, run, digests[step.key]))
    return keys


@prepared
def _last_runs(source: UUID, branch: str, keys: Collection[str], turn: int) -> QuerySet[Job, Any]:
    runs = Job.objects.filter(
        source=source, key__in=keys, turn__lte=turn, build__branch=branch, build__interactive=True
    )
    return runs.order_by().values_list("key").annotate(Max("turn"))


def runs_to_await(build: Build, jobs: Sequence[Job], specs: Sequence[Spec]) -> Iterator[tuple[UUID, UUID]]:
    """Pairs each job with an earlier one that is computing its ancestor, whose result it will reuse."""
    if not build.interactive or all(len(spec.plan.steps) == 1 for spec in specs):
        return
    under_way = Job.objects.filter(
        status__in=UNFINISHED,
        writes=None,
        private=False,
        build__user=build.user,
        build__branch=build.branch,
        build__interactive=True,
    ).exclude(build=build)
    computing = {}
    for earlier in under_way.filter(source__in={spec.source for spec in specs}):
        plan = earlier.read_plan()
        if not (plan.test or plan.outside) and (plan.cache_spark or plan.steps[-1].language in ("python", "r")):
            computing[earlier.source_id, plan.steps[-1]] = earlier.pk, set(plan.steps)
    for job, spec in zip(jobs, specs, strict=True):
        for step in spec.plan.steps[:-1] if computing else ():
            # A run of code that has since been edited is of no use, and may never end.
            if (found := computing.get((spec.source, step))) and found[1] <= set(spec.plan.steps):
                yield job.pk, found[0]
