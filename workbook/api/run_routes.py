from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import count
from uuid import UUID

from ninja import Router, Schema

from builds.api.schemas import JobOut, ModuleOut, briefly
from builds.jobs import sessions
from builds.models import Status, Waiting
from catalog import permissions
from catalog.api.base import Request
from catalog.models import MASTER, Transaction
from workbook import running, session
from workbook.access import open_branch
from workbook.graph.edits import Ids
from workbook.states import states_of

router = Router(tags=["workbooks"])

MAX_LISTED = 200


class NodeDataset(Schema):
    id: UUID
    name: str
    # Its head on this branch, whose rows are at /transactions/{id}/table. Null until it has data.
    transaction: UUID | None = None
    branch: str | None = None
    rows: int | None = None
    # Null for raw files, and where the node returned nothing.
    column_count: int | None = None
    updated_at: datetime | None = None


class NodeState(Schema):
    # Its last interactive job, and whether that ran other logic than the node has now.
    job: JobOut | None
    job_is_old: bool
    # For a saved node or an import. Null if it is a placeholder, in the trash, or not the user's to view.
    dataset: NodeDataset | None
    # Why it is null, for a node that has one.
    absence: permissions.Absence | None = None
    has_result: bool
    # Why its result is out of date. Empty if it is current, or has none.
    stale: list[str]
    # An import that is built elsewhere. It can go out of date with no event about this workbook or its datasets.
    built_elsewhere: bool


class RunIn(Schema):
    scope: running.Scope = "nodes"
    ids: Ids = []


class RunOut(Schema):
    build: int
    jobs: list[UUID]


class QueuedJob(Schema):
    job: JobOut
    workbook: str
    # Its place in the line for a slot of its module, from 1.
    position: int | None
    stopped_by_restart: bool


class QueueOut(Schema):
    module: ModuleOut | None
    jobs: list[QueuedJob]
    total: int


@router.get("/workbooks/{id}/states", response=dict[str, NodeState])
def get_states(request: Request, id: UUID, branch: str = MASTER) -> dict[str, NodeState]:
    states = states_of(open_branch(request.auth, id, branch))
    jobs = briefly(request.auth, (state.job for state in states.values() if state.job))
    viewable = permissions.allowed(request.auth).filter(
        pk__in=[state.dataset for state in states.values() if state.dataset]
    )
    names = dict(viewable.values_list("pk", "name"))
    absences = permissions.absences(
        request.auth, {state.dataset for state in states.values() if state.dataset} - names.keys()
    )
    return {
        key: NodeState(
            job=jobs[state.job.pk] if state.job else None,
            job_is_old=state.job_is_old,
            dataset=_dataset(state.dataset, names[state.dataset], state.head) if state.dataset in names else None,
            absence=absences.get(state.dataset) if state.dataset else None,
            has_result=state.has_result,
            stale=state.stale,
            built_elsewhere=state.built_elsewhere,
        )
        for key, state in states.items()
    }


@router.post("/workbooks/{id}/runs", response=RunOut)
def run_nodes(request: Request, id: UUID, body: RunIn, branch: str = MASTER) -> RunOut:
    run = running.request_run(request.auth, id, branch, body.scope, body.ids)
    return RunOut(build=run.build.pk, jobs=run.jobs)


@router.get("/workbooks/{id}/queue", response=QueueOut)
def get_queue(request: Request, id: UUID, branch: str = MASTER) -> QueueOut:
    modules, queued = session.queue_of(open_branch(request.auth, id, branch))
    listed = list(
        queued.select_related("build", "source").defer("plan", "logic").order_by("-status", "turn")[:MAX_LISTED]
    )
    described = briefly(request.auth, listed)
    restarted = {module.pk for module in modules}
    lines: dict[UUID | None, Iterator[int]] = defaultdict(lambda: count(1))
    jobs = [
        QueuedJob(
            job=described[job.pk],
            workbook=job.source.name,
            position=next(lines[job.module_id]) if (job.status, job.waiting) == (Status.QUEUED, Waiting.SLOT) else None,
            stopped_by_restart=job.status == Status.RUNNING and job.module_id in restarted,
        )
        for job in listed
    ]
    return QueueOut(module=ModuleOut.from_orm(modules[0]) if modules else None, jobs=jobs, total=queued.count())


@router.get("/workbooks/{id}/sessions", response=list[ModuleOut])
def get_sessions(request: Request, id: UUID) -> object:
    workbook = open_branch(request.auth, id, MASTER).workbook
    return sessions.history(request.auth, workbook.resource).defer("startup_log")[:MAX_LISTED]


@router.post("/workbooks/{id}/module/prepare", response={204: None})
def prepare_module(request: Request, id: UUID, branch: str = MASTER) -> None:
    session.prepare(request.auth, id, branch)


@router.post("/workbooks/{id}/module/restart", response={204: None})
def restart_module(request: Request, id: UUID, branch: str = MASTER) -> None:
    session.restart(request.auth, id, branch)


def _dataset(dataset: UUID, name: str, head: Transaction | None) -> NodeDataset:
    if head is None:
        return NodeDataset(id=dataset, name=name)
    return NodeDataset(
        id=dataset,
        name=name,
        transaction=head.pk,
        branch=head.branch,
        rows=head.row_count,
        column_count=None if head.columns is None else len(head.columns),
        updated_at=head.created_at,
    )
