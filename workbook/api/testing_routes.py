from uuid import UUID

from ninja import Router, Schema

from builds.jobs import job_access
from builds.models import Build
from catalog.api.base import Request
from catalog.models import MASTER
from common.errors import NotFound
from common.report import Report
from live.views import live_view
from runtime.testing.cases import Findings
from workbook.access import OpenBranch, for_all_viewers
from workbook.api.run_routes import RunOut
from workbook.graph.edits.draft import Ids
from workbook.testing import reports, running
from workbook.testing.model import TestId
from workbook.testing.verdicts import Judged, Verdict, judge

router = Router(tags=["tests"])


class JudgedTest(Schema):
    node: str
    node_name: str
    id: str
    name: str
    verdict: Verdict
    # The job has the error and the log, and /jobs/{id}/findings has the rows.
    job: UUID | None

    @classmethod
    def of(cls, judged: Judged) -> "JudgedTest":
        node, test, job = judged.placed.node, judged.placed.test, judged.job.pk if judged.job else None
        return cls(node=node.id, node_name=node.name, id=test.id, name=test.name, verdict=judged.verdict, job=job)


class Verdicts(Schema):
    # The verdicts are about this revision, and say nothing of a later one. With no tests, it is 0.
    revision: int
    tests: list[JudgedTest]


class TestsToRun(Schema):
    # With no ids, the tests of every node run.
    ids: Ids = []
    test: TestId | None = None


def _verdicts(opened: OpenBranch) -> Verdicts:
    tests = list(map(JudgedTest.of, judge(opened)))
    return Verdicts(revision=opened.branch.head_id if tests else 0, tests=tests)


@router.get("/workbooks/{id}/tests", response=Verdicts)
@live_view
def get_verdicts(request: Request, id: UUID, branch: str = MASTER) -> Verdicts:
    return for_all_viewers(request.auth, id, branch, _verdicts)


@router.post("/workbooks/{id}/tests/runs", response=RunOut)
def run_tests(request: Request, id: UUID, body: TestsToRun, branch: str = MASTER) -> RunOut:
    build = running.run(request.auth, id, branch, body.ids, body.test)
    return RunOut(build=build.pk, jobs=list(build.jobs.values_list("pk", flat=True)))


@router.get("/jobs/{id}/findings", response=Findings)
def get_findings(request: Request, id: UUID) -> Findings:
    """Gives what a test's job made, and how that differs from what it expected. Any other job has found nothing."""
    return job_access.open_results(request.auth, id).read_outcome().findings or Findings()


@router.get("/builds/{int:id}/test-report", response=Report)
def get_test_report(request: Request, id: int) -> Report:
    build = Build.objects.filter(pk=id, user=request.auth).first()
    if build is None:
        raise NotFound("You have no such build.")
    return reports.report(build)
