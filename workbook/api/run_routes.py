from collections import defaultdict
from collections.abc import Iterator, Set
from datetime import datetime
from itertools import count
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from ninja import Router, Schema

from builds.api.schemas import JobOut, ModuleOut, briefly
from builds.jobs import queue, sessions
from builds.models import Status, Waiting
from catalog import permissions
from catalog.api.base import Request
from catalog.models import MASTER, Transaction
from live import changes
from live.reuse import reused
from live.views import live_view
from workbook import editing, running, session
from workbook.access import for_all_viewers, open_branch, setup_of
from workbook.api.graph_routes import Edits
from workbook.api.schemas import EditedOut, describe_edit
from workbook.graph.edits.draft import Ids
from workbook.states import states_of

router = Router(tags=["workbooks"])

MAX_LISTED = 200


class NodeDataset(Schema):
    id: UUID
    name: str
    # The transaction is the dataset's head on this branch, null without data. Its rows are at /transactions/{id}/table.
    transaction: UUID | None = None
    branch: str | None = None
    rows: int | None = None
    # The count is null for raw files, and if the node returned nothing.
    column_count: int | None = None
    updated_at: datetime | None = None
    # The head was appended to the version before it.
    grows: bool = False


class NodeState(Schema):
    # These give the node's last interactive job, and whether that job ran other logic than the node has now.
    job: JobOut | None
    job_is_old: bool
    # A saved node or an import has a dataset, unless that is unbound, in the trash, or not the user's to view.
    dataset: NodeDataset | None
    # The absence says why `dataset` is null for a node that has one.
    absence: permissions.Absence | None = None
    has_result: bool
    # `stale` says why the node's result is out of date. It is empty if the result is current, or there is none.
    stale: list[str]
    # If the node's next job will discard its dataset's history, this says why.
    why_rebuilt: str | None = None
    # The node's job reads outside data, or an import's does. `read_at` is when the present result did.
    reads_outside: bool = False
    read_at: datetime | None = None
    # The node's own code has opened a connection.
    has_connected: bool = False


class RunIn(Schema):
    scope: running.Scope = "nodes"
    ids: Ids = []
    # With this option, the nodes in `ids` are rebuilt from all rows. With no `ids`, all in the scope are.
    full: bool = False
    # These edits are made first, which saves a round trip. If they or the run are refused, neither happens.
    after: Edits | None = None


class RunOut(Schema):
    build: int
    jobs: list[UUID]
    # This is the answer to the edits, if the request had any.
    edited: EditedOut | None = None


class QueuedJob(Schema):
    job: JobOut
    workbook: str
    # The position is the job's place in the queue for a slot of its module, counted from 1.
    position: int | None
    stopped_by_restart: bool


class QueueOut(Schema):
    module: ModuleOut | None
    jobs: list[QueuedJob]
    total: int


@router.get("/workbooks/{id}/states", response=dict[str, NodeState])
@live_view
def get_states(request: Request, id: UUID, branch: str = MASTER) -> dict[str, NodeState]:
    user = request.auth
    states = for_all_viewers(user, id, branch, states_of)
    jobs = briefly(user, (state.job for state in states.values() if state.job))
    datasets = frozenset(state.dataset for state in states.values() if state.dataset)
    names, absences = reused(("datasets", user.pk, datasets), lambda: _names_and_absences(user, datasets))
    return {
        key: NodeState(
            job=jobs[state.job.pk] if state.job else None,
            job_is_old=state.job_is_old,
            dataset=_dataset(state.dataset, names[state.dataset], state.head) if state.dataset in names else None,
            absence=absences.get(state.dataset) if state.dataset else None,
            has_result=state.has_result,
            stale=state.stale,
            why_rebuilt=state.why_rebuilt or None,
            reads_outside=state.reads_outside,
            read_at=state.read_at,
            has_connected=state.has_connected,
        )
        for key, state in states.items()
    }


@router.post("/workbooks/{id}/runs", response=RunOut)
def run_nodes(
    request: Request, id: UUID, body: RunIn, branch: str = MASTER, join: bool = True, agreed: str | None = None
) -> RunOut:
    """With `join`, a node that is under way with the same code and inputs keeps the job that it has.

    Given `agreed`, a run that would discard history answers 409 with `discards`, and with the value to `agree` by.
    """
    user, after, edited = request.auth, body.after, None
    with transaction.atomic():
        if after:
            edited = describe_edit(editing.edit(user, id, branch, after.edits, after.based_on), after.based_on)
        full = (body.ids or open_branch(user, id, branch).graph.nodes.keys()) if body.full else ()
        run = running.request_run(user, id, branch, body.scope, body.ids, join=join, full=full, agreed=agreed)
    return RunOut(build=run.build.pk, jobs=run.jobs, edited=edited)


@router.get("/workbooks/{id}/queue", response=QueueOut)
@live_view
def get_queue(request: Request, id: UUID, branch: str = MASTER) -> QueueOut:
    changes.only_about(queue.work_of(request.auth.pk), setup_of(id))
    modules, listed, total = session.queue_of(open_branch(request.auth, id, branch))
    described = briefly(request.auth, listed)
    restarted = {module.pk for module in modules}
    places: dict[UUID | None, Iterator[int]] = defaultdict(lambda: count(1))
    jobs = [
        QueuedJob(
            job=described[job.pk],
            workbook=job.source.name,
            position=next(places[job.module_id])
            if (job.status, job.waiting) == (Status.QUEUED, Waiting.SLOT)
            else None,
            stopped_by_restart=job.status == Status.RUNNING and job.module_id in restarted,
        )
        for job in listed
    ]
    return QueueOut(module=ModuleOut.from_orm(modules[0]) if modules else None, jobs=jobs, total=total)


@router.get("/workbooks/{id}/sessions", response=list[ModuleOut])
@live_view
def get_sessions(request: Request, id: UUID) -> object:
    changes.only_about(queue.work_of(request.auth.pk))
    workbook = open_branch(request.auth, id, MASTER).workbook
    return sessions.history(request.auth, workbook.resource).defer("startup_log")[:MAX_LISTED]


@router.post("/workbooks/{id}/module/prepare", response={204: None})
def prepare_module(request: Request, id: UUID, branch: str = MASTER) -> None:
    session.prepare(request.auth, id, branch)


@router.post("/workbooks/{id}/module/restart", response={204: None})
def restart_module(request: Request, id: UUID, branch: str = MASTER) -> None:
    session.restart(request.auth, id, branch)


def _names_and_absences(user: User, datasets: Set[UUID]) -> tuple[dict[UUID, str], dict[UUID, permissions.Absence]]:
    names = dict(permissions.allowed(user).filter(pk__in=datasets).values_list("pk", "name"))
    return names, permissions.absences(user, datasets - names.keys())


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
        grows=head.kind == Transaction.APPEND,
    )
