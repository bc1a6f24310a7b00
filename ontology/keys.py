"""An object's key has one spelling. `007` is `7`, and under a collation that ignores case `A` may be `a`."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ontology import log, sources
from ontology.models import Store
from ontology.overlay import CREATED, State
from ontology.values import identities_of, key_parts, normalised
from table_queries import Source


def spelled(store: Store, texts: Sequence[str], chosen: Iterable[str] = ()) -> list[str]:
    """Spells keys as the source has them, or as they were created. `chosen` keys may be about to be created."""
    table = sources.table_of(store.source)
    if len(store.key) == 1:
        texts = [str(text) for text in normalised(texts, sources.field_of(store, store.key[0]))]
    if not sources.is_collated(table, store.key):
        return list(texts)
    states = in_source_spelling(table, store.key, log.snapshot(store, store.position).states)
    known = [*(key for key, state in states.items() if state.mode == CREATED), *chosen]
    return _respelled(table, store.key, [*known, *texts])[len(known) :]


def in_log(store: Store, keys: Collection[str]) -> dict[str, str]:
    """Maps each spelling in the log to the key that it stands for. The source may have changed its spelling since."""
    table, wanted = sources.table_of(store.source), set(keys)
    if not sources.is_collated(table, store.key):
        return {key: key for key in keys}
    texts = [*keys, *log.snapshot(store, store.position).states]
    return {old: new for old, new in zip(texts, _respelled(table, store.key, texts), strict=True) if new in wanted}


def states_of(store: Store, keys: Collection[str], position: int) -> dict[str, State]:
    names = in_log(store, keys)
    return _renamed(log.states_of(store, names, position), names, store.key)


def in_source_spelling(table: Source, key: Sequence[str], states: Mapping[str, State]) -> Mapping[str, State]:
    if not sources.is_collated(table, key):
        return states
    newest_first = sorted(states, key=lambda text: -states[text].position)
    return _renamed(states, dict(zip(newest_first, _respelled(table, key, newest_first), strict=True)), key)


def _renamed(states: Mapping[str, State], names: Mapping[str, str], key: Sequence[str]) -> dict[str, State]:
    """Of several spellings, the one that was edited last has the object's state."""
    renamed = {}
    for old, state in sorted(states.items(), key=lambda entry: entry[1].position):
        if state.mode == CREATED and names[old] != old:
            state = state._replace(values=state.values | dict(zip(key, key_parts(names[old], len(key)), strict=True)))
        renamed[names[old]] = state
    return renamed


def _respelled(table: Source, key: Sequence[str], texts: Sequence[str]) -> list[str]:
    """Spells each key as the source does, or else as the first of the texts that it equals."""
    parts = [key_parts(text, len(key)) for text in texts]
    columns = [pa.array([each[at] for each in parts], pa.string()) for at in range(len(key))]
    identities = identities_of(columns, [table.schema.field(name) for name in key])
    of_rows = sources.row_identities(table, tuple(key))
    places = np.flatnonzero(pc.is_in(of_rows, identities).to_numpy(zero_copy_only=False))
    stored = sources.row_keys(table, tuple(key)).take(places).to_pylist()
    first, exact = dict(zip(of_rows.take(places).to_pylist(), stored, strict=True)), set(stored)
    pairs = zip(texts, identities.to_pylist(), strict=True)
    return [text if text in exact else first.setdefault(identity, text) for text, identity in pairs]
