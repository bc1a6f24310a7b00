"""Syncs and exports are defined here. Defining one contacts nothing, and its next build does the work."""

from typing import TypeVar
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from pydantic import BaseModel

from catalog import datasets, resources
from catalog.models import Dataset
from catalog.permissions import Role
from common.errors import Conflict, Refused
from connections import access, exporting, jobs, specs
from connections.definitions import ExportDefinition, SyncDefinition
from connections.models import Connection, Export, Sync

Kind = TypeVar("Kind", Sync, Export)


class Placement(BaseModel):
    """A placement names a dataset that exists, a new one in a folder, or whichever is at a path."""

    dataset_id: UUID | None = None
    folder_id: UUID | None = None
    name: str = ""
    path: str | None = None
    # The user saw this version of the definition, where 0 means none. A command gives no version.
    version: int | None = None


@transaction.atomic
def define_sync(user: User, placement: Placement, connection_id: UUID, definition: SyncDefinition) -> Sync:
    connection = access.open_connection(user, connection_id)
    definition.check(connection.address)
    sync = _transfer(user, Sync, placement)
    sync.definition = definition.model_dump(mode="json", exclude_defaults=True)
    return _save(user, sync, connection)


@transaction.atomic
def define_export(
    user: User, placement: Placement, connection_id: UUID, sent: UUID, definition: ExportDefinition, takes_over: bool
) -> Export:
    """With `takes_over`, the user agrees to write to a table that Flintbook did not create."""
    connection = access.open_connection(user, connection_id)
    definition.check(connection.address)
    export = _transfer(user, Export, placement)
    export.sent = datasets.open_dataset(user, sent).pk
    if export.sent == export.pk:
        raise Refused("An export can't send itself. Give it a path of its own.")
    export.connection, export.definition = connection, definition.model_dump(mode="json", exclude_defaults=True)
    if takes_over:
        export.taken_over = exporting.destination_of(export)
    return _save(user, export, connection)


@transaction.atomic
def stop_syncing(user: User, dataset_id: UUID) -> None:
    """The dataset keeps its rows, and takes uploads from now on."""
    dataset = datasets.open_dataset(user, dataset_id, Role.EDITOR)
    if dataset.producer_key != Sync.KEY:
        raise Refused(f"No sync makes {dataset}.")
    Sync.objects.filter(pk=dataset.pk).delete()
    _hand_over(user, dataset, None, "")
    resources.audit(user, "stop syncing", dataset.resource)


def _transfer(user: User, kind: type[Kind], placement: Placement) -> Kind:
    dataset, is_new = _dataset(user, placement)
    # A sync may take over from uploads. An export's list of sends would replace their rows.
    if not is_new and dataset.producer_key not in (kind.KEY, "" if kind is Sync else kind.KEY):
        raise Conflict(f"{dataset} has another producer, and a dataset has only one. Choose another name.")
    transfer = kind.objects.filter(pk=dataset.pk).first() or kind(dataset=dataset, version=0)
    if placement.version not in (None, transfer.version):
        raise Conflict(f"Someone else has changed {dataset} meanwhile. Reload it, and make your change again.")
    return transfer


def _dataset(user: User, placement: Placement) -> tuple[Dataset, bool]:
    if placement.dataset_id:
        return datasets.open_dataset(user, placement.dataset_id, Role.EDITOR), False
    if placement.folder_id:
        return datasets.create_dataset(user, placement.name, placement.folder_id), True
    if not placement.path:
        raise Refused("Name a dataset, a folder or a path.")
    return datasets.find_or_create(user, placement.path)


def _save(user: User, transfer: Kind, connection: Connection) -> Kind:
    transfer.connection = connection
    transfer.version += 1
    transfer.save()
    _hand_over(user, transfer.dataset, connection, transfer.KEY)
    resources.audit(user, transfer.KEY, transfer.dataset.resource, f"through {resources.path_of(connection.resource)}")
    return transfer


def _hand_over(user: User, dataset: Dataset, connection: Connection | None, key: str) -> None:
    former = Connection.objects.filter(pk=dataset.producer_id).first()
    if former != connection:
        jobs.cancel(dataset.resource, user)
    dataset.producer, dataset.producer_key = connection.resource if connection else None, key
    dataset.save(update_fields=["producer", "producer_key"])
    # The former connection gives up its job spec first, since a dataset has one on each branch.
    for each in filter(None, dict.fromkeys([former, connection])):
        specs.publish(each)
    resources.touch(dataset.pk)
