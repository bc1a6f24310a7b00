"""These functions say what a user may see of connections, syncs and exports."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Max, Min, QuerySet
from pydantic import BaseModel

from builds.api.schemas import JobOut, briefly
from builds.jobs import job_access
from builds.models import UNFINISHED, Job, Status
from builds.planning import discarding
from builds.planning.increments import FIRST
from builds.planning.pipeline import Pipeline
from catalog import datasets, permissions, resources
from catalog.models import MASTER, Dataset
from catalog.permissions import Role
from connections import access, exporting, specs
from connections.definitions import ExportDefinition, SyncDefinition
from connections.models import Connection, Export, Sync
from database.filters import among
from runtime.connectors.addresses import Kind

MAX_ADMINS_NAMED = 3


class ConnectionEntry(BaseModel):
    id: UUID
    name: str
    path: str
    kind: Kind
    is_database: bool
    may_use: bool
    version: int


class ConnectionList(BaseModel):
    connections: list[ConnectionEntry]
    may_make: bool
    may_make_on_server: bool
    # These are some of the admins, who can give the permission.
    admins: list[str]


class SentDataset(BaseModel):
    id: UUID
    # The path is null if the user can't view the dataset.
    path: str | None


class TransferInfo(BaseModel):
    kind: Literal["sync", "export"]
    dataset: UUID
    name: str
    # The job is the next one to run, or else the last one.
    job: JobOut | None = None
    # The last job that succeeded started at this time, whether or not it found anything new.
    succeeded_at: datetime | None = None
    # A sync's next build replaces rows that its source may lack: uploaded ones, or those gathered by other settings.
    drops_rows: bool = False
    # The rest is only for those who can view the connection.
    connection: ConnectionEntry | None = None
    version: int = 0
    sync: SyncDefinition | None = None
    export: ExportDefinition | None = None
    sent: SentDataset | None = None
    has_taken_over: bool = False


class ConnectionInfo(ConnectionEntry):
    # A URL may hold a token, so only an editor sees it.
    url: str | None
    certificate: str
    has_secret: bool
    may_change: bool
    transfers: list[TransferInfo]
    # The user can't view this many more.
    hidden_transfers: int


def list_connections(user: User) -> ConnectionList:
    viewable = list(Connection.objects.filter(resource__in=permissions.allowed(user)).select_related("resource"))
    entries = sorted(_entries(user, viewable), key=lambda entry: entry.path)
    admins = User.objects.filter(is_superuser=True, is_active=True).order_by("pk").values_list("username", flat=True)
    return ConnectionList(
        connections=entries,
        may_make=access.may_make(user),
        may_make_on_server=user.is_superuser,
        admins=list(admins[:MAX_ADMINS_NAMED]),
    )


def describe_connection(user: User, connection_id: UUID) -> ConnectionInfo:
    connection = access.open_connection(user, connection_id, Role.VIEWER)
    [entry], transfers = _entries(user, [connection]), specs.transfers_of(connection)
    absent = permissions.absences(user, transfers)
    viewable = [transfer for pk, transfer in transfers.items() if pk not in absent]
    paths = resources.visible_paths(user, [each.sent for each in viewable if isinstance(each, Export)])
    infos = sorted((_transfer(each, entry, paths) for each in viewable), key=lambda info: (info.name, info.dataset))
    return ConnectionInfo(
        **entry.model_dump(),
        url=connection.url if entry.may_use else None,
        certificate=connection.certificate,
        has_secret=bool(connection.sealed_secret),
        may_change=entry.may_use and access.may_make(user, connection.address),
        transfers=_with_jobs(user, infos, MASTER),
        hidden_transfers=list(absent.values()).count(permissions.Absence.HIDDEN),
    )


def describe_transfer(user: User, dataset_id: UUID, branch: str = MASTER) -> TransferInfo | None:
    """Returns None for a dataset that is neither synced nor an export."""
    dataset = datasets.open_dataset(user, dataset_id)
    if dataset.producer_key not in Dataset.TRANSFERS:
        return None
    own = {"pk": dataset.pk, "connection__resource__in": permissions.allowed(user)}
    transfer = Sync.objects.filter(**own).first() or Export.objects.filter(**own).first()
    if transfer is None:
        info = TransferInfo.model_validate({"kind": dataset.producer_key, "dataset": dataset.pk, "name": str(dataset)})
    else:
        paths = resources.visible_paths(user, [transfer.sent] if isinstance(transfer, Export) else [])
        info = _transfer(transfer, _entries(user, [transfer.connection])[0], paths)
    return _with_jobs(user, [info], branch)[0]


def _with_jobs(user: User, infos: list[TransferInfo], branch: str) -> list[TransferInfo]:
    wanted = among("writes__dataset", [info.dataset for info in infos])
    jobs = job_access.visible(user).filter(wanted, build__branch=branch)
    turns = _turns(jobs, Max) | _turns(jobs.filter(status__in=UNFINISHED), Min)
    successes = _turns(jobs.filter(status=Status.SUCCEEDED), Max)
    chosen = Job.objects.filter(among("turn", [*turns.values(), *successes.values()])).select_related("build")
    by_turn = {job.turn: job for job in chosen}
    described = briefly(user, (by_turn[turn] for turn in turns.values()))
    pipeline = Pipeline(branch, [MASTER], above=[info.dataset for info in infos if info.kind == "sync"])
    for info in infos:
        info.drops_rows = info.dataset in pipeline.results and _drops_rows(pipeline, info.dataset)
        info.job = described[by_turn[turns[info.dataset]].pk] if info.dataset in turns else None
        info.succeeded_at = by_turn[successes[info.dataset]].started_at if info.dataset in successes else None
    return infos


def _drops_rows(pipeline: Pipeline, sync: UUID) -> bool:
    result, increment = pipeline.results[sync], pipeline.increment(sync)
    if result.made is None:
        return increment.why_in_full != FIRST
    return discarding.involves_history(result) and bool(discarding.why_rebuilt(result, increment))


def _turns(jobs: QuerySet[Job], pick: type[Min] | type[Max]) -> dict[UUID, int]:
    return dict(jobs.order_by().values_list("writes__dataset").annotate(picked=pick("turn")))


def _entries(user: User, connections: list[Connection]) -> list[ConnectionEntry]:
    ids = [each.pk for each in connections]
    paths, usable = resources.visible_paths(user, ids), permissions.allowed_among(user, ids, Role.EDITOR)
    return [
        ConnectionEntry(
            id=each.pk,
            name=str(each),
            path=paths[each.pk],
            kind=each.address.kind,
            is_database=each.address.is_database,
            may_use=str(each.pk) in usable,
            version=each.version,
        )
        for each in connections
    ]


def _transfer(transfer: Sync | Export, connection: ConnectionEntry, paths: dict[UUID, str]) -> TransferInfo:
    info = TransferInfo(
        kind="sync", dataset=transfer.pk, name=str(transfer.dataset), connection=connection, version=transfer.version
    )
    if isinstance(transfer, Sync):
        info.sync = transfer.read_definition()
    else:
        info.kind, info.export = "export", transfer.read_definition()
        info.sent = SentDataset(id=transfer.sent, path=paths.get(transfer.sent))
        info.has_taken_over = transfer.taken_over == exporting.destination_of(transfer)
    return info
