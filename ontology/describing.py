"""The screens get their descriptions of object types and link types from here."""

from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Q
from pydantic import BaseModel

from catalog import datasets, permissions, resources
from catalog.permissions import Role
from ontology import access, writeback
from ontology.actions.managing import ActionInfo, actions_of
from ontology.defining import ObjectProperty
from ontology.models import OBJECT_TYPE, LinkType, Store


class OntologyName(BaseModel):
    id: UUID
    name: str


class OntologyEntry(OntologyName):
    kind: str
    path: str
    has_problem: bool
    # A dataset that the type needs is in the trash, or was deleted.
    lacks_dataset: bool


class TypedProperty(ObjectProperty):
    type: str


class StoreInfo(BaseModel):
    # The backing dataset is None if it is in the trash or was deleted, and then `lack` says which.
    backing: OntologyName | None
    lack: str
    # The writeback dataset is also None if the user can't view it.
    writeback: OntologyName | None
    waiting: int
    # This says why the latest data of the backing dataset is not used.
    problem: str


class LinkTypeInfo(OntologyName):
    from_type: OntologyName
    to_type: OntologyName
    foreign_key: str
    can_edit: bool


class LinkTypeDetail(LinkTypeInfo):
    columns: list[str]
    store: StoreInfo | None


class ObjectTypeInfo(OntologyName):
    role: Role
    version: int
    key: str
    title: str
    properties: list[TypedProperty]
    store: StoreInfo
    links: list[LinkTypeInfo]
    actions: list[ActionInfo]


class DatasetOntology(BaseModel):
    # The dataset backs these types.
    types: list[OntologyEntry]
    # A writeback dataset lacks this many edits.
    waiting: int | None


def list_types(user: User, backing: UUID | None = None) -> list[OntologyEntry]:
    stores = access.visible_stores(user, backed=False).filter(Q(backing=backing) if backing else Q())
    links = access.visible_links(user, backed=False).filter(Q(pk__in=stores.values("pk")) if backing else Q())
    troubled = set(stores.exclude(problem="").values_list("pk", flat=True))
    found = [row.resource for row in stores.filter(resource__kind=OBJECT_TYPE)] + [row.resource for row in links]
    backed = {*access.visible_stores(user).filter(resource__kind=OBJECT_TYPE).values_list("pk", flat=True)}
    backed.update(access.visible_links(user).values_list("pk", flat=True))
    paths = resources.visible_paths(user, (row.pk for row in found))
    return [
        OntologyEntry(
            id=row.pk,
            name=row.name,
            kind=row.kind,
            path=paths[row.pk],
            has_problem=row.pk in troubled,
            lacks_dataset=row.pk not in backed,
        )
        for row in sorted(found, key=lambda row: row.name.casefold())
    ]


def describe_type(user: User, type_id: UUID) -> ObjectTypeInfo:
    store = access.open_type(user, type_id, backed=False)
    links = access.visible_links(user).filter(Q(from_type=store) | Q(to_type=store))
    return ObjectTypeInfo(
        id=store.pk,
        name=str(store),
        role=permissions.role_on(user, store.pk) or Role.VIEWER,
        version=store.version,
        key=store.key[0],
        title=store.title,
        properties=[TypedProperty(**entry, type=store.required[entry["column"]]) for entry in store.properties],
        store=_store(user, store),
        links=[_link(user, link) for link in links],
        actions=actions_of(user, store),
    )


def describe_link(user: User, link_id: UUID) -> LinkTypeDetail:
    link = access.open_link(user, link_id, backed=False)
    columns, store = (link.pairs.key, _store(user, link.pairs)) if link.pairs else ([], None)
    return LinkTypeDetail(**dict(_link(user, link.type)), columns=columns, store=store)


def describe_dataset(user: User, dataset_id: UUID, branch: str) -> DatasetOntology:
    writer = Store.objects.filter(writeback=datasets.open_dataset(user, dataset_id)).first()
    return DatasetOntology(
        types=list_types(user, dataset_id), waiting=writeback.waiting(writer, branch) if writer else None
    )


def _store(user: User, store: Store) -> StoreInfo:
    output, lack = store.writeback, access.lack_of(user, store)
    shown = output and permissions.may(user, Role.VIEWER, output.pk)
    return StoreInfo(
        backing=None if lack else OntologyName(id=store.backing_id, name=str(store.backing)),
        lack=lack,
        writeback=OntologyName(id=output.pk, name=str(output)) if output and shown else None,
        waiting=writeback.waiting(store),
        problem=store.problem,
    )


def _link(user: User, link: LinkType) -> LinkTypeInfo:
    editable = not link.foreign_key or link.foreign_key in link.from_type.editable
    return LinkTypeInfo(
        id=link.pk,
        name=str(link),
        from_type=OntologyName(id=link.from_type_id, name=str(link.from_type)),
        to_type=OntologyName(id=link.to_type_id, name=str(link.to_type)),
        foreign_key=link.foreign_key,
        can_edit=editable and permissions.may(user, Role.EDITOR, link.from_type_id if link.foreign_key else link.pk),
    )
