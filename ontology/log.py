"""The log of edits gives the state of each edited object at any position."""

import threading
from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Max, QuerySet

from ontology.models import Edit, Store
from ontology.overlay import State

REMEMBERED_STORES = 16


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A snapshot holds the state of every edited object at one position."""

    position: int
    # A position alone could be one that was rolled back and taken again.
    submission: UUID | None
    states: dict[str, State]


EMPTY = Snapshot(0, None, {})
_remembered: dict[UUID, Snapshot] = {}
_lock = threading.Lock()


def snapshot(store: Store, position: int) -> Snapshot:
    """Reads only the edits since the last call, and returns the same object while there are none."""
    known = _remembered.get(store.pk, EMPTY)
    if known.position > position or known.submission != _submission_at(store, known.position):
        known = EMPTY
    if known.position == position:
        return known
    since = _latest(store.edits.filter(position__gt=known.position, position__lte=position), store)
    found = Snapshot(position, _submission_at(store, position), known.states | since)
    with _lock:
        _remembered.pop(store.pk, None)
        _remembered[store.pk] = found
        if len(_remembered) > REMEMBERED_STORES:
            del _remembered[next(iter(_remembered))]
    return found


def states_of(store: Store, keys: Collection[str], position: int) -> dict[str, State]:
    return _latest(store.edits.filter(key__in=keys, position__lte=position), store)


def _latest(edits: QuerySet[Edit], store: Store) -> dict[str, State]:
    positions = edits.values("key").annotate(last=Max("position")).values("last")
    rows = store.edits.filter(position__in=positions).values_list("key", "mode", "state", "position")
    return {key: State(mode, values, position) for key, mode, values, position in rows}


def _submission_at(store: Store, position: int) -> UUID | None:
    return store.edits.filter(position=position).values_list("submission", flat=True).first()
