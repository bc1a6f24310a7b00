"""Resources go into the trash, and from there they are restored or deleted for good."""

from collections.abc import Iterable
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from catalog import data_folder, hooks, moving, permissions, resources, restrictions
from catalog.models import Ancestry, Resource
from catalog.permissions import Role
from common.errors import Conflict, NotFound, Refused


def trashed(user: User) -> QuerySet[Resource]:
    return permissions.allowed(user, Role.OWNER, with_trash=True).filter(trashed_at__isnull=False)


@transaction.atomic
def trash(user: User, ids: Iterable[UUID | str]) -> None:
    for resource in _outermost([permissions.require(user, Role.OWNER, pk) for pk in ids]):
        if resource.kind == Resource.HOME:
            raise Refused("A home folder can't be moved to the trash.")
        for part in _subtree(resource):
            hooks.guard_trashing(part, user)
            hooks.trashing(part, user)
        resource.trashed_at = timezone.now()
        resource.save(update_fields=["trashed_at"])
        resources.audit(user, "trash", resource)


@transaction.atomic
def restore(user: User, ids: Iterable[UUID | str], name: str | None = None) -> None:
    """Puts all of the resources back where they were, or none. A new name settles a clash."""
    chosen = [_require_trashed(user, pk) for pk in ids]
    for resource in chosen:
        resource.trashed_at = None
        resource.name = resource.name if name is None else name
        moving.save_place(resource)
        if name is not None:
            hooks.renamed(resource)
        resources.audit(user, "restore", resource)
    for resource in chosen:
        if link := Ancestry.to_trash().filter(descendant=resource).order_by("-distance").first():
            if trashed(user).filter(pk=link.ancestor_id).exists():
                raise Conflict(
                    f"{resource.name} was in {link.ancestor.name}, which is in the trash. Restore that first."
                )
            raise Conflict(f"{resource.name} was in a folder that is in the trash. Its owner must restore that first.")


@transaction.atomic
def delete_for_good(user: User, ids: Iterable[UUID | str]) -> None:
    for resource in _outermost([_require_trashed(user, pk) for pk in ids]):
        remove(user, resource)


def remove(user: User, resource: Resource) -> None:
    """Deletes a resource without checking rights, so it also serves for what must go with a deleted thing."""
    if not (parts := list(_subtree(resource))):
        return
    for part in parts:
        hooks.deleting(part, user)
    restrictions.outlive(_subtree(resource))
    resources.audit(user, "delete", resource)
    data_folder.release_all(_subtree(resource).values("pk"))
    _subtree(resource).delete()


def _require_trashed(user: User, resource_id: UUID | str) -> Resource:
    resource = trashed(user).filter(pk=resource_id).first()
    if resource is None:
        raise NotFound("There is no such thing in your trash.")
    return resource


def _subtree(resource: Resource) -> QuerySet[Resource]:
    return Resource.objects.filter(ancestor_links__ancestor=resource)


def _outermost(chosen: list[Resource]) -> list[Resource]:
    """Returns the chosen resources without those that go along with a chosen folder anyway."""
    by_id = {resource.pk: resource for resource in chosen}
    chains = resources.ancestors_of(by_id)
    return [resource for pk, resource in by_id.items() if not any(above.pk in by_id for above in chains[pk][:-1])]
