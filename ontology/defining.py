"""Object types and link types are defined and changed here."""

from typing import Annotated
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from pydantic import BaseModel, Field

from catalog import datasets, resources
from catalog.models import Transaction
from catalog.permissions import Role
from common.errors import Conflict, Refused
from ontology import access, log, sources, writeback
from ontology.models import LINK_TYPE, OBJECT_TYPE, LinkType, Store
from ontology.values import can_be_edited, can_be_key
from runtime.values.rules import parse
from table_queries import Source

MAX_PROPERTIES = 400

ColumnName = Annotated[str, Field(min_length=1, max_length=1000)]


class ObjectProperty(BaseModel):
    column: ColumnName
    label: str = Field(default="", max_length=200)
    editable: bool = False


class ObjectTypeShape(BaseModel):
    """The shape is what can change once a type is defined."""

    title: ColumnName
    properties: list[ObjectProperty] = Field(max_length=MAX_PROPERTIES)


class NewObjectType(ObjectTypeShape):
    name: str
    folder_id: UUID
    backing: UUID
    key: ColumnName


class LinkJoin(BaseModel):
    dataset: UUID
    from_column: ColumnName
    to_column: ColumnName


class NewLinkType(BaseModel):
    name: str
    folder_id: UUID
    from_type: UUID
    to_type: UUID
    # A link type has either a foreign key or a join.
    foreign_key: str = ""
    join: LinkJoin | None = None


@transaction.atomic
def define_object_type(user: User, new: NewObjectType) -> Store:
    backing = datasets.open_dataset(user, new.backing)
    resource = resources.create(user, OBJECT_TYPE, new.name, new.folder_id)
    return _save(user, Store(resource=resource, backing=backing, key=[new.key], required={}), new)


@transaction.atomic
def change_object_type(
    user: User, type_id: UUID, shape: ObjectTypeShape, based_on: int, backing: UUID | None = None
) -> Store:
    """Changes the type, and accepts its backing dataset's present columns, or those of a dataset in its place."""
    store = Store.objects.get(pk=access.open_type(user, type_id, Role.EDITOR, backed=not backing).pk)
    if store.version != based_on:
        raise Conflict(f"The definition of {store} was changed since you opened it. Open it again.")
    if LinkType.objects.filter(from_type=store, foreign_key__in=set(store.columns) - _columns(shape)).exists():
        raise Refused("A link type uses a property that you removed as its foreign key.")
    store.version += 1
    _change_backing(user, store, backing)
    return _save(user, store, shape)


@transaction.atomic
def define_link_type(user: User, new: NewLinkType) -> LinkType:
    first, second = access.open_type(user, new.from_type), access.open_type(user, new.to_type)
    resource = resources.create(user, LINK_TYPE, new.name, new.folder_id)
    if bool(new.foreign_key) == bool(new.join):
        raise Refused("A link type has either a foreign key or a join dataset.")
    if new.join:
        key = [new.join.from_column, new.join.to_column]
        pairs = Store(resource=resource, backing=datasets.open_dataset(user, new.join.dataset), key=key, required={})
        _save_pairs(user, pairs, first, second)
    else:
        _require_keys_of(second, first, new.foreign_key)
    return LinkType.objects.create(resource=resource, from_type=first, to_type=second, foreign_key=new.foreign_key)


@transaction.atomic
def renew_link_type(user: User, link_id: UUID, backing: UUID | None = None) -> None:
    """Accepts the join dataset as it is today, or another in its place, and replaces a deleted writeback dataset."""
    link = access.open_link(user, link_id, Role.EDITOR, backed=not backing)
    if backing and not link.pairs:
        raise Refused(f"{link.type} links by a foreign key, so it has no join dataset.")
    if link.pairs:
        link.pairs.version += 1
        _change_backing(user, link.pairs, backing)
        _save_pairs(user, link.pairs, link.first, link.second)


def _change_backing(user: User, store: Store, backing: UUID | None) -> None:
    """The edits stay, and apply to the new dataset's rows of the same keys."""
    if backing is None:
        return
    dataset = datasets.open_dataset(user, backing)
    if dataset.pk == store.writeback_id:
        raise Refused(f"{store} can't be backed by its own writeback dataset.")
    if dataset != store.backing:
        store.backing = dataset
        store.resource.restrictions.all().delete()
        writeback.change_source(store)
        resources.audit(user, "change dataset", store.resource, f"to {resources.path_of(dataset.resource)}")


def _save_pairs(user: User, pairs: Store, first: Store, second: Store) -> None:
    columns = [ObjectProperty(column=name) for name in pairs.key]
    _save(user, pairs, ObjectTypeShape(title=pairs.key[0], properties=columns))
    _require_keys_of(first, pairs, pairs.key[0])
    _require_keys_of(second, pairs, pairs.key[1])


def _save(user: User, store: Store, shape: ObjectTypeShape) -> Store:
    head = sources.head_of(store)
    table = sources.table_of(head)
    assert isinstance(head, Transaction)
    _check_shape(store, shape, table)
    types = {column["name"]: column["type"] for column in table.columns}
    sources.check(table, store.key, {})
    store.required = {name: types[name] for name in sorted(_columns(shape) | _edited_columns(store, table))}
    store.title = shape.title
    store.properties = [entry.model_dump() | {"label": entry.label or entry.column} for entry in shape.properties]
    store.source, store.checked, store.problem = head, head.pk, ""
    if store.writeback is None and (store.editable or store.resource.kind == LINK_TYPE):
        store.writeback = writeback.create_dataset(user, store)
    store.save()
    writeback.publish(store)
    return store


def _columns(shape: ObjectTypeShape) -> set[str]:
    return {entry.column for entry in shape.properties}


def _check_shape(store: Store, shape: ObjectTypeShape, table: Source) -> None:
    if len(_columns(shape)) < len(shape.properties):
        raise Refused("A column can be used only once.")
    for name in {*store.key, shape.title} - _columns(shape):
        raise Refused(f"{name} is the key or the title, so it must be a property.")
    for entry in shape.properties:
        at = table.index_of(entry.column)
        kind, described = table.type_of(at), f"{entry.column} is of type {table.columns[at]['type']}"
        if entry.column in store.key:
            if entry.editable:
                raise Refused(f"{entry.column} is the key, so it can't be editable.")
            if not can_be_key(kind):
                raise Refused(f"{described}, which can't be a key.")
            # The log knows objects by their key's text, which differs between types.
            was = store.required.get(entry.column)
            if store.position and was and _family(was) != _family(table.columns[at]["type"]):
                raise Refused(f"{described} now, but there are edits to keys of type {was}.")
        elif entry.editable and not can_be_edited(kind):
            raise Refused(f"{described}, which can't be edited.")


def _edited_columns(store: Store, table: Source) -> set[str]:
    """Returns the edited columns that the table has. Edits to others stay in the log until their column is back."""
    states = log.snapshot(store, store.position).states.values() if store.position else []
    edited = {name for state in states for name in state.values} & set(table.schema.names)
    for name in edited:
        at = table.index_of(name)
        try:
            parse([state.values.get(name) for state in states], table.field_of(at))
        except Refused:
            kind = table.columns[at]["type"]
            raise Refused(f"Some edits of {name} are not of its new type, {kind}. Change or reset them.") from None
    return edited


def _require_keys_of(target: Store, holder: Store, column: str) -> None:
    if column not in holder.columns:
        raise Refused(f"{holder} has no property {column}.")
    held, wanted = holder.required[column], target.required[target.key[0]]
    if _family(held) != _family(wanted):
        raise Refused(f"{column} is of type {held}, but the keys of {target} are of type {wanted}.")


def _family(type_name: str) -> str:
    return "int" if type_name in ("tinyint", "smallint", "bigint") else type_name
