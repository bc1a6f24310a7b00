"""The file browser gets its lists here, each in a constant number of queries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Case, Exists, F, OuterRef, QuerySet, When

from catalog import datasets, permissions, resources, trash
from catalog.models import Resource, Visit
from catalog.permissions import Role
from database.ordering import natural

Place = Literal["all", "projects", "shared", "recent", "trash"]
Order = Literal["name", "-name", "time", "-time"]

_TIME_OF = {"recent": "visited_at", "trash": "trashed_at"}


@dataclass(frozen=True)
class Entry:
    """An entry is a resource as one user sees it."""

    resource: Resource
    role: Role
    # These are the folders above the resource that the user can view, outermost first.
    ancestors: list[Resource]
    is_export: bool


def look_at(user: User, resource_id: UUID | str) -> Entry:
    return _entries(user, [permissions.require(user, Role.VIEWER, resource_id)])[0]


def browse(
    user: User,
    place: Place | UUID,
    *,
    search: str = "",
    kinds: Sequence[str] = (),
    order: Order = "name",
    offset: int = 0,
    limit: int = 200,
) -> tuple[list[Entry], int]:
    """Returns one page of a folder or of another place, and the total number of entries."""
    found = _contents(user, place)
    for word in search.split():
        found = found.filter(name__icontains=word)
    if kinds:
        found = found.filter(kind__in=kinds)
    key = natural("name") if order.endswith("name") else F(_TIME_OF.get(str(place), "updated_at"))
    keys = [key.desc() if order.startswith("-") else key.asc(), F("pk").asc()]
    if order.endswith("name"):
        keys.insert(0, Case(When(kind__in=Resource.CONTAINERS, then=0), default=1).asc())
    if search:
        keys.insert(0, Case(When(name__iexact=search.strip(), then=0), default=1).asc())
    page = found.select_related("created_by").order_by(*keys)[offset : offset + limit]
    return _entries(user, list(page)), found.count()


def record_visit(user: User, resource_id: UUID | str) -> None:
    Visit.objects.update_or_create(user=user, resource=permissions.require(user, Role.VIEWER, resource_id))


def _contents(user: User, place: Place | UUID) -> QuerySet[Resource]:
    viewable = permissions.allowed(user)
    match place:
        case UUID():
            folder = permissions.require(user, Role.VIEWER, place, *Resource.CONTAINERS)
            return viewable.filter(parent=folder)
        case "all":
            return viewable
        case "projects":
            return viewable.filter(kind=Resource.PROJECT)
        case "shared":
            outermost = viewable.exclude(Exists(viewable.filter(pk=OuterRef("parent"))))
            return outermost.exclude(kind=Resource.PROJECT).exclude(kind=Resource.HOME, created_by=user)
        case "recent":
            return viewable.filter(visits__user=user).annotate(visited_at=F("visits__at"))
        case "trash":
            return trash.trashed(user)


def _entries(user: User, found: list[Resource]) -> list[Entry]:
    ids = [resource.pk for resource in found]
    chains, roles = resources.visible_ancestors(user, ids, with_trash=True), permissions.roles_on(user, ids)
    exports = datasets.exports_among(ids)
    return [Entry(it, roles[it.pk], chains[it.pk][:-1], it.pk in exports) for it in found]
