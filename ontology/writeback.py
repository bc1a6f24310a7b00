"""A writeback dataset holds a store's rows with its edits, as of its last build."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from django.contrib.auth.models import User
from django.utils.text import slugify

from builds import publishing
from builds.jobs.executors import Made, Work
from builds.models import JobSpec
from builds.planning.provenance import made_from
from builds.specs import InputRef, Logic, Output, Part, Spec, digest
from catalog import datasets, restrictions
from catalog.models import MASTER, Dataset, Resource
from common.errors import Refused
from ontology import keys, log, sources
from ontology.models import Store
from ontology.overlay import Overlay
from runtime.protocol import ColumnOrigin, Outcome, Plan
from runtime.values.types import SPARK_SCHEMA_KEY
from table_queries import as_source

KEY, SOURCE, EDITS = "writeback", "source", "edits"


def create_dataset(user: User, store: Store) -> Dataset:
    resource = store.resource
    assert resource.parent_id and store.backing_id
    taken = set(Resource.objects.filter(parent=resource.parent_id, trashed_at=None).values_list("name", flat=True))
    stem = slugify(resource.name, allow_unicode=True).replace("-", "_")[:200] + "_writeback"
    name = next(name for name in _numbered(stem) if name not in taken)
    dataset = datasets.create_dataset(user, name, resource.parent_id, producer=resource, producer_key=KEY)
    restrictions.restrict(dataset.pk, store.backing_id)
    return dataset


def change_source(store: Store) -> None:
    """The writeback dataset's history keeps the former source's rows, so whoever could not view them stays out."""
    if store.writeback_id and store.backing_id:
        restrictions.drop_idle(store.writeback_id)
        restrictions.restrict(store.writeback_id, store.backing_id)
        # The logic may be the same, and then the spec would keep its former input.
        JobSpec.objects.filter(source=store.pk).delete()


def publish(store: Store) -> None:
    """The log's position is the spec's revision, so a build holds the edits that there were when it was accepted."""
    if store.writeback is None or store.backing is None:
        return
    parts = {
        EDITS: Part(label="The log of edits", hash=str(store.position)),
        "columns": Part(label="The type's definition", hash=digest(store.required)),
    }
    spec = Spec(
        source=store.pk,
        key=KEY,
        name=str(store.writeback),
        revision=store.position,
        outputs=(Output(key=KEY, name=str(store.writeback), dataset=store.writeback.pk),),
        plan=Plan(steps=(), save=True),
        inputs=(InputRef(key=SOURCE, name=str(store.backing), dataset=store.backing.pk),),
        logic=Logic(fingerprint=digest(store.pk, store.position, store.required), parts=parts),
    )
    publishing.publish(store.pk, MASTER, {store.writeback.pk: spec.logic.fingerprint}, lambda _: spec)


def waiting(store: Store, branch: str = MASTER) -> int:
    """Returns how many edits the writeback dataset lacks."""
    if store.writeback_id is None:
        return 0
    made = made_from(datasets.heads([store.writeback_id], [branch, MASTER]).get(store.writeback_id))
    return store.position - (int(made.logic.parts[EDITS].hash) if made else 0)


def produce(work: Work) -> Made:
    return write(work), datasets.stage(sorted(work.folder.glob("*.parquet")))


def write(work: Work) -> Outcome:
    store, paths = Store.objects.get(pk=work.source), work.inputs[SOURCE]
    if not paths:
        raise Refused("The backing dataset has no table.")
    table = as_source(paths)
    sources.check(table, store.key, store.required)
    states = keys.in_source_spelling(table, store.key, log.snapshot(store, work.revision).states)
    edited = Overlay(table, sources.row_keys(table, tuple(store.key)), states, store.required)
    schema = edited.schema.with_metadata(_noted_by_spark(paths[0]))
    with pq.ParquetWriter(work.folder / "part.parquet", schema) as writer:
        for arrays in edited.batches():
            work.stop_if_canceled()
            writer.write_batch(pa.record_batch(arrays, schema=schema))
    work.log(f"Laid {work.revision:,} edits over {table.row_count:,} rows, which gives {edited.row_count:,}.")
    origins = tuple(ColumnOrigin(name, ((SOURCE, name),), complete=True) for name in schema.names)
    return Outcome(returned="table", origins=origins)


def _noted_by_spark(path: Path) -> dict[bytes, bytes]:
    """Returns Spark's note in the file's footer, which names the types that Parquet can't."""
    return {name: note for name, note in (pq.read_metadata(path).metadata or {}).items() if name == SPARK_SCHEMA_KEY}


def _numbered(stem: str) -> Iterator[str]:
    yield stem
    yield from (f"{stem}_{number}" for number in range(2, 2**31))
