"""Each sync and each export is a job spec on master, whose source is its connection."""

from uuid import UUID

from django.db.models import Q

from builds import publishing
from builds.specs import InputRef, Logic, Output, Part, Spec, digest
from catalog.models import MASTER, Dataset, Resource
from connections.definitions import HOW_FILES_ARE_READ
from connections.models import Connection, Export, Sync
from runtime.protocol import Plan

SENT = "sent"


def publish(connection: Connection, *, anew: bool = False) -> None:
    transfers = transfers_of(connection)
    fingerprints = {pk: logic_of(transfer).fingerprint for pk, transfer in transfers.items()}
    publishing.publish(connection.pk, MASTER, fingerprints, lambda pk: _spec(transfers[pk]), anew=anew)


def follow_name(renamed: Resource) -> None:
    """A job spec names its dataset and the one that it sends, though names are no part of its logic."""
    if renamed.kind == Resource.DATASET:
        sending = Export.objects.filter(sent=renamed.pk).values("connection")
        producing = Dataset.objects.filter(pk=renamed.pk).values("producer")
        for connection in Connection.objects.filter(Q(pk__in=sending) | Q(pk__in=producing)):
            publish(connection, anew=True)


def transfers_of(connection: Connection) -> dict[UUID, Sync | Export]:
    kinds: tuple[type[Sync] | type[Export], ...] = (Sync, Export)
    own = (
        kind.objects.filter(connection=connection).select_related("connection", "dataset__resource") for kind in kinds
    )
    return {transfer.pk: transfer for transfers in own for transfer in transfers}


def logic_of(transfer: Sync | Export) -> Logic:
    """A new password or user leads to the same data, so neither is part of the logic."""
    chosen = transfer.read_definition().model_dump(mode="json", exclude_defaults=True)
    parts = {"address": Part(label="The connection's address", hash=digest(transfer.connection.address.place))}
    if isinstance(transfer, Export):
        parts["export"] = Part(label="What the export sends", hash=digest(chosen, transfer.sent))
        return Logic(fingerprint=_fingerprint(parts), parts=parts, sends=True)
    if "files" in chosen:
        chosen = {name: value for name, value in chosen.items() if name not in HOW_FILES_ARE_READ}
    parts["sync"] = Part(label="What the sync reads", hash=digest(chosen))
    keeps_history = transfer.read_definition().keeps_history
    return Logic(fingerprint=_fingerprint(parts), parts=parts, keeps_history=keeps_history, reads_outside=True)


def _fingerprint(parts: dict[str, Part]) -> str:
    return digest({key: part.hash for key, part in parts.items()})


def _spec(transfer: Sync | Export) -> Spec:
    name, inputs = str(transfer.dataset), []
    if isinstance(transfer, Export):
        sent = Resource.objects.filter(pk=transfer.sent).values_list("name", flat=True).first() or "its input"
        # What is sent never comes from a fallback.
        inputs = [InputRef(key=SENT, name=sent, dataset=transfer.sent, branch=MASTER)]
    return Spec(
        source=transfer.connection_id,
        key=transfer.pk.hex,
        name=name,
        revision=transfer.version,
        outputs=(Output(key=transfer.KEY, name=name, dataset=transfer.pk),),
        plan=Plan(steps=(), save=True),
        inputs=tuple(inputs),
        logic=logic_of(transfer),
    )
