"""Resources keep their ids when they are renamed or moved, so nothing that refers to them breaks."""

from collections.abc import Collection, Iterable
from uuid import UUID

from django.contrib.auth.models import Group, User
from django.db import IntegrityError, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from catalog import hooks, permissions, resources, sharing
from catalog.models import Ancestry, Dataset, Resource
from catalog.permissions import Role
from common.errors import Conflict, Forbidden, Refused


@transaction.atomic
def rename(user: User, resource_id: UUID | str, name: str) -> Resource:
    resource = permissions.require(user, Role.EDITOR, resource_id)
    if resource.kind == Resource.HOME:
        raise Refused("A home folder is named after its user.")
    if resource.kind == Resource.PROJECT:
        permissions.require(user, Role.OWNER, resource_id)
    hooks.guard_relocating(resource, user)
    resource.name = name
    save_place(resource)
    hooks.renamed(resource)
    return resource


@transaction.atomic
def move(user: User, ids: Iterable[UUID | str], folder_id: UUID | str) -> None:
    """Moves all of the resources into the folder, or none."""
    folder = permissions.require(user, Role.EDITOR, folder_id, *Resource.CONTAINERS)
    for resource_id in ids:
        resource = permissions.require(user, Role.EDITOR, resource_id)
        if resource.parent_id != folder.pk:
            _move(user, resource, folder)


def left_behind(user: User, ids: Collection[UUID], folder_id: UUID) -> QuerySet[Resource]:
    """Returns the datasets that a move would part from their producer: those beside it, or in a project it leaves."""
    permissions.require(user, Role.EDITOR, folder_id, *Resource.CONTAINERS)
    moved = Ancestry.objects.filter(ancestor__in=ids).exclude(ancestor__parent=folder_id).values("descendant")
    outputs = permissions.allowed(user, Role.EDITOR).filter(dataset__producer__in=moved).exclude(pk__in=moved)
    # A connection serves many folders, and is often kept where fewer people have access than to its datasets.
    outputs = outputs.exclude(dataset__producer_key__in=Dataset.TRANSFERS)
    left = Ancestry.objects.filter(descendant=OuterRef("pk"), ancestor__parent=None).exclude(
        ancestor__in=Ancestry.objects.filter(descendant=folder_id).values("ancestor")
    )
    shared = left.filter(ancestor__descendant_links__descendant=OuterRef("dataset__producer"))
    return outputs.filter(Q(parent=F("dataset__producer__parent")) | Exists(shared))


@transaction.atomic
def move_with_datasets(user: User, ids: Collection[UUID], folder_id: UUID) -> None:
    """Each dataset that would be left behind goes to its producer's folder."""
    producers = dict(left_behind(user, ids, folder_id).values_list("pk", "dataset__producer"))
    move(user, ids, folder_id)
    for producer in Resource.objects.filter(pk__in=set(producers.values())):
        assert producer.parent_id
        move(user, [pk for pk, made_by in producers.items() if made_by == producer.pk], producer.parent_id)
        hooks.datasets_gathered(producer, user)


def save_place(resource: Resource) -> None:
    """Stores a new name, folder or return from the trash, unless the name is bad or taken there."""
    resources.check_name(resource.name)
    if resource.parent_id is None:
        resources.check_project_name(resource.name)
    try:
        with transaction.atomic():
            resource.save(update_fields=["name", "parent", "trashed_at", "updated_at"])
    except IntegrityError:
        where = "in that folder" if resource.parent_id else "by another project"
        raise Conflict(f"The name {resource.name} is taken {where}.", clash=True) from None


def _move(user: User, resource: Resource, folder: Resource) -> None:
    if resource.parent_id is None:
        raise Refused(f"{resource.name} is a project or a home folder, which can't be moved.")
    hooks.guard_relocating(resource, user)
    was_owner = permissions.may(user, Role.OWNER, resource.pk)
    rights, path = _rights_on(resource), resources.path_of(resource)
    _relink(resource, folder)
    changes_rights = _rights_on(resource) != rights
    if changes_rights and not was_owner:
        raise Forbidden(f"Moving {resource.name} to {folder.name} changes who has access, so it needs the owner role.")
    resource.parent = folder
    save_place(resource)
    if changes_rights:
        resources.audit(user, "move", resource, f"from {path}")
        # The mover stays an owner, or they could never move the resource back.
        if not permissions.may(user, Role.OWNER, resource.pk):
            sharing.set_role(user, resource, user, Role.OWNER)


def _relink(resource: Resource, folder: Resource) -> None:
    below = list(resource.descendant_links.values_list("descendant", "distance"))
    above = list(folder.ancestor_links.values_list("ancestor", "distance"))
    if any(ancestor == resource.pk for ancestor, _ in above):
        raise Refused(f"{resource.name} can't be moved into itself.")
    if len(above) + max(distance for _, distance in below) >= resources.MAX_DEPTH:
        raise Refused(f"Folders nest at most {resources.MAX_DEPTH} deep.")
    subtree = resource.descendant_links.values("descendant")
    Ancestry.objects.filter(descendant__in=subtree).exclude(ancestor__in=subtree).delete()
    Ancestry.objects.bulk_create(
        Ancestry(ancestor_id=ancestor, descendant_id=descendant, distance=up + down + 1)
        for ancestor, up in above
        for descendant, down in below
    )


def _rights_on(resource: Resource) -> set[tuple[User | Group, Role]]:
    """Returns every role that each user and group holds on the resource, implied ones included."""
    return {
        (permissions.grantee(grant), role)
        for grant in permissions.grants_reaching(resource.pk)
        for role in Role
        if grant.permission.codename in role.and_above
    }
