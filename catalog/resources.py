"""Resources are created here, and found by their paths."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from uuid import UUID

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from guardian.shortcuts import assign_perm

from catalog import permissions
from catalog.models import Ancestry, AuditEntry, Resource
from catalog.permissions import Role
from common.errors import Conflict, NotFound, Refused
from database.prepared import prepared
from database.snapshot import outside_snapshot
from live import changes

MAX_NAME_LENGTH = 255
MAX_DEPTH = 50
HOME_PREFIX = "~"
USUAL_FOLDERS = ("data", "workbooks", "templates")


def check_name(name: str) -> None:
    if not name.strip():
        raise Refused("A name can't be empty.")
    if len(name) > MAX_NAME_LENGTH:
        raise Refused(f"A name can have at most {MAX_NAME_LENGTH} characters.")
    if name != name.strip() or name in {".", ".."}:
        raise Refused(f"{name!r} can't be a name: it is only dots, or starts or ends with a space.")
    if "/" in name or any(unicodedata.category(letter) in {"Cc", "Cs"} for letter in name):
        raise Refused(f"{name!r} can't be a name: it holds a slash or a control character.")


def check_project_name(name: str) -> None:
    if name.startswith(HOME_PREFIX):
        raise Refused(f"Only a home folder's name starts with {HOME_PREFIX}.")


@transaction.atomic
def create(user: User, kind: str, name: str, folder_id: UUID | str) -> Resource:
    """Creates a new resource in a folder that the user may edit. Its rights are those of the folder."""
    folder = permissions.require(user, Role.EDITOR, folder_id, *Resource.CONTAINERS)
    return _insert(user, kind, name, folder)


@transaction.atomic
def create_project(user: User, name: str, folders: Iterable[str] = ()) -> Resource:
    check_project_name(name)
    project = _insert(user, Resource.PROJECT, name, None)
    assign_perm(Role.OWNER.value, user, project)
    for folder in folders:
        _insert(user, Resource.FOLDER, folder, project)
    return project


def home_of(user: User) -> Resource:
    homes = Resource.objects.filter(kind=Resource.HOME, created_by=user)
    if not homes.exists():
        with outside_snapshot(), transaction.atomic():
            if not homes.exists():
                assign_perm(Role.OWNER.value, user, _insert(user, Resource.HOME, HOME_PREFIX + user.username, None))
    return homes.get()


def name_home(user: User, name: str) -> None:
    """Keeps a home folder's name in step with its user."""
    for home in Resource.objects.filter(kind=Resource.HOME, created_by=user).exclude(name=HOME_PREFIX + name):
        home.name = HOME_PREFIX + name
        home.save(update_fields=["name"])


def find(user: User, path: str) -> Resource | None:
    """Returns what the user can view at `/Project/folder/name`."""
    resource = _walk(user, _split(path))
    return resource if resource and permissions.may(user, Role.VIEWER, resource.pk) else None


def resolve(user: User, path: str, *kinds: str) -> Resource:
    resource = find(user, path)
    if resource is None:
        raise NotFound(f"There is nothing at {path}, or you can't view it.")
    if kinds and resource.kind not in kinds:
        raise Refused(f"{path} is a {resource.kind}, not a {' or '.join(kinds)}.")
    return resource


@transaction.atomic
def make_parents(user: User, path: str) -> tuple[Resource, str]:
    """Returns the folder and the name of a path, and creates its project and folders if they are missing."""
    *folders, name = _split(path)
    if not folders:
        raise Refused(f"{path} names no project. A path reads /Project/folder/name.")
    folder = _walk(user, folders[:1]) or create_project(user, folders[0])
    for part in folders[1:]:
        folder = _child(folder, part) or create(user, Resource.FOLDER, part, folder.pk)
    return folder, name


def ancestors_of(ids: Iterable[UUID | str]) -> dict[UUID, list[Resource]]:
    """Returns each resource's chain from its project down to itself."""
    chains = defaultdict(list)
    for link in _links_above(list(ids)):
        chains[link.descendant_id].append(link.ancestor)
    return chains


@prepared
def _links_above(ids: Collection[UUID | str]) -> QuerySet[Ancestry]:
    return Ancestry.objects.filter(descendant__in=ids).select_related("ancestor").order_by("-distance")


def paths_of(ids: Iterable[UUID | str]) -> dict[UUID, str]:
    return {pk: "".join(f"/{part.name}" for part in chain) for pk, chain in ancestors_of(ids).items()}


def visible_ancestors(user: User, ids: Iterable[UUID | str], *, with_trash: bool = False) -> dict[UUID, list[Resource]]:
    """Returns each viewable resource's chain, from the highest folder that the user can view down to itself."""
    viewable = permissions.allowed(user, with_trash=with_trash)
    chains = ancestors_of(ids)
    everything = {part.pk for chain in chains.values() for part in chain}
    seen = set(viewable.filter(pk__in=everything).values_list("pk", flat=True))
    return {pk: [part for part in chain if part.pk in seen] for pk, chain in chains.items() if pk in seen}


def visible_paths(user: User, ids: Iterable[UUID | str]) -> dict[UUID, str]:
    """Returns the paths that may be shown to the user. What they can't view is left out."""
    return {pk: chain_path(chain) for pk, chain in visible_ancestors(user, ids).items()}


def chain_path(chain: list[Resource]) -> str:
    """A chain that starts below its project reads `…/folder/name`."""
    hidden = "…" if chain and chain[0].parent_id else ""
    return hidden + "".join(f"/{part.name}" for part in chain)


def path_of(resource: Resource) -> str:
    return paths_of([resource.pk])[resource.pk]


def project_of(resource: Resource) -> Resource:
    """Returns the project or home folder that holds the resource."""
    return ancestors_of([resource.pk])[resource.pk][0]


def audit(user: User, action: str, resource: Resource, detail: str = "") -> None:
    AuditEntry.objects.create(
        username=user.username, action=action, resource_id=resource.pk, path=path_of(resource), detail=detail
    )


def touch(resource_id: UUID) -> None:
    """Notes that a file's content has changed. Every permission check reads this table, so the write is narrowed."""
    with changes.narrowed(resource_id):
        Resource.objects.filter(pk=resource_id).update(updated_at=timezone.now())


def _insert(user: User, kind: str, name: str, folder: Resource | None) -> Resource:
    check_name(name)
    try:
        with transaction.atomic():
            above = list(folder.ancestor_links.all()) if folder else []
            if len(above) >= MAX_DEPTH:
                raise Refused(f"Folders nest at most {MAX_DEPTH} deep.")
            resource = Resource.objects.create(kind=kind, name=name, parent=folder, created_by=user)
            links = [Ancestry(ancestor_id=a.ancestor_id, descendant=resource, distance=a.distance + 1) for a in above]
            Ancestry.objects.bulk_create([Ancestry(ancestor=resource, descendant=resource, distance=0), *links])
    except IntegrityError:
        raise Conflict(f"The name {name} is taken" + (f" in {folder.name}." if folder else ".")) from None
    return resource


def _split(path: str) -> list[str]:
    parts = [part for part in path.split("/") if part]
    if not path.startswith("/") or not parts:
        raise Refused(f"{path!r} is not a path. A path reads /Project/folder/name.")
    for part in parts:
        check_name(part)
    return parts


def _walk(user: User, parts: list[str]) -> Resource | None:
    is_home = parts[0] in (HOME_PREFIX, HOME_PREFIX + user.username)
    resource = home_of(user) if is_home else _child(None, parts[0])
    for part in parts[1:]:
        resource = resource and _child(resource, part)
    return resource


def _child(folder: Resource | None, name: str) -> Resource | None:
    return Resource.objects.filter(parent=folder, name=name, trashed_at=None).first()
