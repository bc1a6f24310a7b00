"""Objects are found here as they are now. Callers have already opened the stores."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field

from builds.specs import digest
from common.errors import NotFound, Refused
from database.snapshot import release_snapshot
from ontology import keys, log, sources
from ontology.access import OpenLink
from ontology.models import Store
from ontology.overlay import CREATED, UNEDITED, Overlay, State
from ontology.values import Values, keys_of
from runtime.values.collations import collations_of
from runtime.values.rules import among
from runtime.values.text import to_text
from table_queries import MemorySource, PageQuery, RowFilter, SortKey, Source, page
from table_queries.paging import cells_at
from table_queries.source import Arrays

MAX_PAGE = 200
LINKED_PAGE = 25

# The side is the end of a link type that the object at hand is on.
LinkSide = Literal["from", "to"]


class ObjectQuery(BaseModel):
    """Columns are positions in the type's properties."""

    search: str = Field("", max_length=1000)
    filters: tuple[RowFilter, ...] = Field((), max_length=40)
    sort: tuple[SortKey, ...] = Field((), max_length=10)
    offset: int = Field(0, ge=0, lt=2**53)
    limit: int = Field(50, ge=0, le=MAX_PAGE)


class FoundObject(BaseModel):
    key: str
    title: str
    # The version changes with every edit, and with every change of a property in the source.
    version: str
    values: Values
    # These properties no longer follow the source.
    edited: list[str]
    # An edit made the object, so a reset deletes it unless the source has a row with its key.
    created: bool


class ObjectPage(BaseModel):
    total: int
    objects: list[FoundObject]


class Properties(Source):
    """This source has some columns of a table, and after them one with the text that a search looks through."""

    def __init__(self, table: Source, names: Sequence[str], searched: Sequence[str]) -> None:
        self._table, self._at = table, [table.index_of(name) for name in names]
        self._searched = [table.index_of(name) for name in searched]
        self.schema = pa.schema([*map(table.schema.field, self._at), ("", pa.string())])
        self.columns = [*(table.columns[at] for at in self._at), {"name": "", "type": "string"}]
        self.row_count = table.row_count

    def scan(self, columns: Sequence[int], wanted: np.ndarray | None = None) -> Iterator[tuple[int, Arrays]]:
        last = len(self._at)
        read = list({self._at[at] for at in columns if at < last} | set(self._searched if last in columns else ()))
        for start, arrays in self._table.scan(read, wanted):
            by_place = dict(zip(read, arrays, strict=True))
            text = self._text(by_place) if last in columns else None
            yield start, [by_place[self._at[at]] if at < last else text for at in columns]

    def _text(self, by_place: Mapping[int, pa.Array]) -> pa.Array:
        return pc.binary_join_element_wise(*(to_text(by_place[at]).fill_null("") for at in self._searched), "\n")


def search(store: Store, query: ObjectQuery) -> ObjectPage:
    """Each word must be in the key, the title or a text property."""
    table, states = _now(store)
    release_snapshot()
    count = len(store.columns)
    words = tuple(RowFilter(column=count, op="contains", value=word) for word in query.search.split())
    window = PageQuery(offset=query.offset, limit=query.limit, column_limit=count, sort=query.sort, full=True)
    # The words don't count against the filters that a request may have.
    found = page(table, window.model_copy(update={"filters": query.filters + words}))
    return ObjectPage(total=found.total, objects=[_object(store, row, states) for row in found.rows])


def look_up(store: Store, wanted: Collection[str]) -> tuple[dict[str, FoundObject], dict[str, State]]:
    """Returns the wanted objects that exist, and the states of the edited ones. No other object's edits are read."""
    states = keys.states_of(store, wanted, store.position)
    return with_states(store, wanted, states), states


def with_states(store: Store, wanted: Collection[str], states: Mapping[str, State]) -> dict[str, FoundObject]:
    """Returns what these objects would be in these states."""
    base = sources.table_of(store.source)
    places = _places(pc.is_in(sources.row_keys(base, tuple(store.key)), pa.array(list(wanted), pa.large_string())))
    columns = [base.index_of(name) for name in store.columns]
    schema = pa.schema(map(base.schema.field, columns))
    batches = [pa.record_batch(arrays, schema=schema) for _, arrays in base.take(places, columns)]
    rows = pa.Table.from_batches(batches, schema)
    own_keys = keys_of([rows[name].combine_chunks() for name in store.key])
    try:
        edited = Overlay(MemorySource(rows), own_keys, states, store.columns)
    except Refused:
        raise Refused("An earlier edit does not fit the type that its property has now.") from None
    found = (
        (key, _object(store, row, states, key))
        for arrays in edited.batches()
        for key, *row in zip(
            keys_of([arrays[store.columns.index(name)] for name in store.key]).to_pylist(),
            *(to_text(array).to_pylist() for array in arrays),
            strict=True,
        )
    )
    return dict(found)


def key_of(store: Store, text: str) -> str:
    try:
        return keys.spelled(store, [text])[0]
    except Refused as cause:
        raise NotFound(f"There is no {store} with this key. {cause}") from None


def get(store: Store, text: str) -> FoundObject:
    key = key_of(store, text)
    if found := look_up(store, [key])[0].get(key):
        return found
    raise NotFound(f"There is no {store} with the key {key}.")


def foreign_key_of(link: OpenLink) -> pa.Field:
    """A foreign key compares by its own collation, or else by that of the key."""
    held = sources.field_of(link.first, link.type.foreign_key)
    return held if collations_of(held) else sources.field_of(link.second, link.second.key[0])


def linked(link: OpenLink, side: LinkSide, key: str, offset: int = 0) -> ObjectPage:
    """Returns the objects at the link's other end."""
    own, other = (link.first, link.second) if side == "from" else (link.second, link.first)
    found = get(own, key)
    column, wanted = other.key[0], [found.key]
    if link.pairs:
        pairs, near = _now(link.pairs)[0], int(side == "to")
        is_own, field = among(pairs.field_of(near), wanted), pairs.field_of(1 - near)
        kept = (both[1 - near].filter(is_own(both[near])) for _, both in pairs.scan([0, 1]))
        wanted = [text for keys_there in kept for text in to_text(keys_there).to_pylist()]
    else:
        field, held = foreign_key_of(link), link.type.foreign_key
        if side == "to":
            column = held
        else:
            wanted = [] if (text := found.values[held]) is None else [text]
    table, states = _now(other)
    at = other.columns.index(column)
    is_linked = among(field.with_type(table.type_of(at)), wanted)
    places = _places(pa.chunked_array([is_linked(array) for _, [array] in table.scan([at])], pa.bool_()))
    shown = places[offset : offset + LINKED_PAGE]
    cells = cells_at(table, shown, range(len(other.columns)), full=True).to_pydict() if len(shown) else {}
    objects = [_object(other, row, states) for row in zip(*cells.values(), strict=True)]
    return ObjectPage(total=len(places), objects=objects)


def _places(chosen: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return np.flatnonzero(chosen.to_numpy(zero_copy_only=False))


def _now(store: Store) -> tuple[Source, Mapping[str, State]]:
    snapshot = log.snapshot(store, store.position)
    searched = [name for name in store.columns if name in (*store.key, store.title) or store.required[name] == "string"]
    return _laid(sources.table_of(store.source), snapshot, tuple(store.key), tuple(store.columns), tuple(searched))


# Sorted and filtered orders are remembered by table, so an unchanged table must be the same object.
@lru_cache(maxsize=8)
def _laid(
    base: Source, snapshot: log.Snapshot, key: tuple[str, ...], names: tuple[str, ...], searched: tuple[str, ...]
) -> tuple[Source, Mapping[str, State]]:
    states = keys.in_source_spelling(base, key, snapshot.states)
    return Properties(Overlay(base, sources.row_keys(base, key), states, names), names, searched), states


def _object(
    store: Store, row: Sequence[str | None], states: Mapping[str, State], key: str | None = None
) -> FoundObject:
    values = dict(zip(store.columns, row, strict=True))
    key = str(values[store.key[0]]) if key is None else key
    state = states.get(key, UNEDITED)
    edited = [name for name in state.values if name in values and name not in store.key]
    version = digest(state.position, values)[:16]
    return FoundObject(
        key=key,
        title=values[store.title] or key,
        version=version,
        values=values,
        edited=edited,
        created=state.mode == CREATED,
    )
