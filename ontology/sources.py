"""A store reads the latest transaction of its backing dataset that has good keys and the columns that it needs."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db import transaction
from django.db.models import Exists, OuterRef

import notifications
from catalog import datasets, permissions
from catalog.models import MASTER, DatasetBranch, Transaction
from catalog.permissions import Role
from common.errors import Refused
from database.snapshot import in_snapshot
from ontology.models import Store
from ontology.values import identities_of, key_parts, keys_of
from runtime.values.collations import collations_of
from table_queries import Source, as_source

MAX_ROWS = 20_000_000
FAULTS_SHOWN = 5
# When several transactions came since the last look, a good one is looked for this many back.
LOOK_BACK = 10


def table_of(head: Transaction | None) -> Source:
    if head is None or head.columns is None:
        raise Refused(f"The backing dataset has no table on {MASTER}.")
    return as_source(head.paths())


def head_of(store: Store) -> Transaction | None:
    return datasets.heads([store.backing_id], [MASTER]).get(store.backing_id) if store.backing_id else None


def field_of(store: Store, name: str) -> pa.Field:
    table = table_of(store.source)
    return table.field_of(table.index_of(name))


def is_collated(table: Source, key: Sequence[str]) -> bool:
    return any(collations_of(table.field_of(table.index_of(name))) for name in key)


@lru_cache(maxsize=8)
def row_keys(table: Source, key: tuple[str, ...]) -> pa.Array:
    return _whole(keys_of(arrays) for _, arrays in table.scan([*map(table.index_of, key)]))


@lru_cache(maxsize=8)
def row_identities(table: Source, key: tuple[str, ...]) -> pa.Array:
    columns = [*map(table.index_of, key)]
    return _whole(identities_of(arrays, [*map(table.field_of, columns)]) for _, arrays in table.scan(columns))


def check(table: Source, key: Sequence[str], required: Mapping[str, str]) -> None:
    types = {column["name"]: column["type"] for column in table.columns}
    for name, expected in required.items():
        if types.get(name) != expected:
            change = f"changed from {expected} to {types[name]}" if name in types else "was dropped"
            raise Refused(
                f"The column {name} of the backing dataset {change}. No edit is lost: "
                "bring the column back, or save the type's definition to accept the change."
            )
    if table.row_count > MAX_ROWS:
        raise Refused(f"A backing dataset can have at most {MAX_ROWS:,} rows.")
    keys, name = row_keys(table, tuple(key)), " and ".join(key)
    if keys.null_count:
        raise Refused(f"The key {name} is null in {_rows(keys.is_null())}.")
    identities = row_identities(table, tuple(key)) if is_collated(table, key) else keys
    counts = pc.value_counts(identities)
    repeated = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    faults = [
        f"{', '.join(key_parts(keys.filter(rows)[0].as_py(), len(key)))[:100]} in {_rows(rows)}"
        for rows in (pc.equal(identities, value) for value in repeated[:FAULTS_SHOWN])
    ]
    if faults:
        more = f"; and {len(repeated) - len(faults):,} more keys" * (len(repeated) > len(faults))
        raise Refused(f"The key {name} is repeated: {'; '.join(faults)}{more}.")


def follow(store: Store) -> None:
    """Brings the store, and this instance of it, up to its backing dataset."""
    head = head_of(store)
    if head is None or head.pk == store.checked:
        return
    problem = _problem(store, head)
    good = _last_good(store, head) if problem else head
    if in_snapshot():
        # A reader gets the new data at once, and leaves the recording of it to `follow_all`.
        store.source, store.checked, store.problem = good, head.pk, problem
        return
    with transaction.atomic():
        unchanged = Store.objects.filter(pk=store.pk, checked=store.checked, version=store.version)
        if unchanged.update(source=good, checked=head.pk, problem=problem) and problem not in ("", store.problem):
            notifications.notify(
                permissions.holders(Role.OWNER, store.pk),
                title=f"{store} can't use the new data of its backing dataset",
                body=f"{problem} Until then it shows the last good data.",
                url=f"/{store.resource.kind.replace('_', '-')}s/{store.pk}",
                about=[store.pk, head.dataset_id],
            )
    store.refresh_from_db()


def follow_all() -> None:
    dataset_branches = DatasetBranch.objects.filter(dataset=OuterRef("backing"), name=MASTER, head=OuterRef("checked"))
    for store in Store.objects.filter(backing__isnull=False).exclude(Exists(dataset_branches)):
        follow(store)


def _whole(parts: Iterable[pa.Array]) -> pa.Array:
    return pa.concat_arrays([pa.array([], pa.large_string()), *(part.cast(pa.large_string()) for part in parts)])


def _last_good(store: Store, head: Transaction) -> Transaction | None:
    earlier = head.previous
    for _ in range(LOOK_BACK):
        if earlier is None or earlier.pk == store.checked:
            break
        if not _problem(store, earlier):
            return earlier
        earlier = earlier.previous
    return store.source


def _problem(store: Store, head: Transaction) -> str:
    try:
        check(table_of(head), store.key, store.required)
    except Refused as refusal:
        return str(refusal)
    return ""


def _rows(at_fault: pa.Array) -> str:
    numbers = np.flatnonzero(at_fault.to_numpy(zero_copy_only=False)) + 1
    more = f" and {len(numbers) - FAULTS_SHOWN:,} more" * (len(numbers) > FAULTS_SHOWN)
    return f"row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:FAULTS_SHOWN]))}{more}"
