"""A test's verdict is that of its last job, for as long as the code, the types and the test are what that job saw."""

from dataclasses import dataclass
from typing import Literal

from django.db.models import Max

from builds.models import UNFINISHED, Job, Status
from builds.specs import Logic
from database.filters import among
from workbook.access import OpenBranch
from workbook.testing.planning import TYPES, Placed, Planner, columns_digest, placed_in

# A test has "failed" if its rows differ, and is an "error" if it came to no comparison.
Verdict = Literal["not_run", "outdated", "running", "passed", "failed", "error"]


@dataclass(frozen=True)
class Judged:
    placed: Placed
    verdict: Verdict
    # An outdated test has no job, so that nothing shows an old result.
    job: Job | None = None

    @property
    def is_failing(self) -> bool:
        return self.verdict in ("failed", "error")


def judge(opened: OpenBranch, *, isolated: bool = False) -> list[Judged]:
    """With `isolated`, only a job counts whose module ran nothing but the branch's present revision."""
    if not (tests := placed_in(opened.graph)):
        return []
    keys = among("key", [placed.key for placed in tests])
    runs = Job.objects.filter(keys, source=opened.workbook.pk, build__branch=opened.branch.name)
    if isolated:
        runs = runs.filter(build__isolated=True, revision=opened.branch.head_id)
    last = runs.order_by().values("key").annotate(last=Max("turn")).values("last")
    jobs, planner = {job.key: job for job in Job.objects.filter(turn__in=last).defer("plan", "pins")}, Planner(opened)
    judged = []
    for placed in tests:
        if (job := jobs.get(placed.key)) is None:
            judged.append(Judged(placed, "not_run"))
        elif _holds(job, planner.logic(placed)):
            judged.append(Judged(placed, verdict_of(job), job))
        else:
            judged.append(Judged(placed, "outdated"))
    return judged


def verdict_of(job: Job) -> Verdict:
    if job.status in UNFINISHED:
        return "running"
    if job.status == Status.FAILED:
        findings = job.read_outcome().findings
        return "failed" if findings and findings.differences else "error"
    return "passed" if job.status == Status.SUCCEEDED else "not_run"


def _holds(job: Job, now: Logic) -> bool:
    """An ancestor that has been built since changes nothing, if its dataset has the types that the job worked out."""
    if job.fingerprint != now.fingerprint:
        return False
    then = job.read_logic().parts
    changed = {key: part.hash for key, part in now.parts.items() if key not in then or then[key].hash != part.hash}
    if not changed or job.status in UNFINISHED:
        return not changed or all(key.startswith(TYPES) for key in changed)
    findings = job.read_outcome().findings
    found = {TYPES + key: columns_digest(columns) for key, columns in findings.types.items()} if findings else {}
    return changed.items() <= found.items()
