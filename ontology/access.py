"""Objects show their backing dataset's rows, so seeing them needs the right to view both it and their type."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from catalog import permissions
from catalog.permissions import Absence, Role
from common.errors import Conflict, NotFound
from ontology import sources
from ontology.models import OBJECT_TYPE, LinkType, Store


class Unusable(Conflict):
    """The user may know of the type, but something that it needs is in the trash or was deleted."""


@dataclass(frozen=True)
class OpenLink:
    type: LinkType
    first: Store
    second: Store
    # A link by a foreign key has no store of pairs.
    pairs: Store | None

    @property
    def edited(self) -> Store:
        """Returns the store that linking writes to."""
        return self.pairs or self.first


def visible_stores(user: User, *, backed: bool = True) -> QuerySet[Store]:
    """Returns the stores that the user can view. Unless `backed`, their datasets may be trashed or deleted."""
    backing = Q(backing__in=permissions.allowed(user, with_trash=not backed).values("pk"))
    stores = Store.objects.filter(backing if backed else backing | Q(backing=None))
    return stores.filter(pk__in=permissions.allowed(user).values("pk")).select_related("resource")


def visible_links(user: User, *, backed: bool = True) -> QuerySet[LinkType]:
    stores = visible_stores(user, backed=backed).values("pk")
    links = LinkType.objects.filter(resource__in=permissions.allowed(user), from_type__in=stores, to_type__in=stores)
    return links.filter(~Q(foreign_key="") | Q(pk__in=stores)).select_related("resource").order_by("resource__name")


def lack_of(user: User, store: Store) -> str:
    """Says why a store that the user may know of has no rows, or "" if it has."""
    if store.backing_id and permissions.may(user, Role.VIEWER, store.backing_id):
        return ""
    absence = Absence.TRASHED if store.backing_id else Absence.DELETED
    return absence.of(f"The {'backing' if store.resource.kind == OBJECT_TYPE else 'join'} dataset of {store}")


def open_store(
    user: User, store_id: UUID, role: Role = Role.VIEWER, kind: str | None = None, *, backed: bool = True
) -> Store:
    store = visible_stores(user, backed=False).filter(pk=store_id).first()
    if store is None or kind not in (None, store.resource.kind):
        raise NotFound("There is no such type, or you can't view it or its backing dataset.")
    permissions.require(user, role, store.pk)
    if backed and (lack := lack_of(user, store)):
        raise Unusable(lack)
    sources.follow(store)
    return store


def open_type(user: User, type_id: UUID, role: Role = Role.VIEWER, *, backed: bool = True) -> Store:
    return open_store(user, type_id, role, OBJECT_TYPE, backed=backed)


def open_link(user: User, link_id: UUID, role: Role = Role.VIEWER, *, backed: bool = True) -> OpenLink:
    """The role is needed on what linking writes to."""
    link = visible_links(user, backed=False).filter(pk=link_id).first()
    if link is None:
        _refuse_trashed_ends(user, link_id)
        raise NotFound("There is no such link type, or you can't view it or what it links.")
    first = open_type(user, link.from_type_id, role if link.foreign_key else Role.VIEWER, backed=backed)
    pairs = None if link.foreign_key else open_store(user, link.pk, role, backed=backed)
    return OpenLink(link, first, open_type(user, link.to_type_id, backed=backed), pairs)


def _refuse_trashed_ends(user: User, link_id: UUID) -> None:
    for link in LinkType.objects.filter(pk=link_id, resource__in=permissions.allowed(user)):
        absences = permissions.absences(user, [link.from_type_id, link.to_type_id])
        for end in (link.from_type, link.to_type):
            if absences.get(end.pk) is Absence.TRASHED:
                raise Unusable(Absence.TRASHED.of(f"{end}, which {link} links,"))
