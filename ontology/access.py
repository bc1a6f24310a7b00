"""Objects show their backing dataset's rows, so seeing them needs the right to view both it and their type."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from catalog import permissions
from catalog.errors import NotFound
from catalog.permissions import Role
from ontology import sources
from ontology.models import OBJECT_TYPE, LinkType, Store


@dataclass(frozen=True)
class OpenLink:
    type: LinkType
    first: Store
    second: Store
    # None for a foreign key.
    pairs: Store | None

    @property
    def edited(self) -> Store:
        """What linking writes to."""
        return self.pairs or self.first


def visible_stores(user: User) -> QuerySet[Store]:
    viewable = permissions.allowed(user).values("pk")
    return Store.objects.filter(pk__in=viewable, backing__in=viewable).select_related("resource")


def visible_links(user: User) -> QuerySet[LinkType]:
    stores = visible_stores(user).values("pk")
    links = LinkType.objects.filter(resource__in=permissions.allowed(user), from_type__in=stores, to_type__in=stores)
    return links.filter(~Q(foreign_key="") | Q(pk__in=stores)).select_related("resource").order_by("resource__name")


def open_store(user: User, store_id: UUID, role: Role = Role.VIEWER, kind: str | None = None) -> Store:
    store = visible_stores(user).filter(pk=store_id).first()
    if store is None or kind not in (None, store.resource.kind):
        raise NotFound("There is no such type, or you can't view it or its backing dataset.")
    permissions.require(user, role, store.pk)
    sources.follow(store)
    return store


def open_type(user: User, type_id: UUID, role: Role = Role.VIEWER) -> Store:
    return open_store(user, type_id, role, OBJECT_TYPE)


def open_link(user: User, link_id: UUID, role: Role = Role.VIEWER) -> OpenLink:
    """The role is needed on what linking writes to."""
    link = visible_links(user).filter(pk=link_id).first()
    if link is None:
        raise NotFound("There is no such link type, or you can't view it or what it links.")
    first = open_type(user, link.from_type_id, role if link.foreign_key else Role.VIEWER)
    pairs = None if link.foreign_key else open_store(user, link.pk, role)
    return OpenLink(link, first, open_type(user, link.to_type_id), pairs)
