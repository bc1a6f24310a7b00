"""These hooks decide what becomes of types when something that they need is removed."""

from django.contrib.auth.models import User
from django.db.models import Q

from catalog import restrictions, trash
from catalog.models import Resource
from ontology.models import OBJECT_TYPE, Store


def keep_edits_closed(resource: Resource, user: User) -> None:
    """A type's edits show values of its backing dataset, so they stay with those who could view that."""
    if resource.kind == Resource.DATASET:
        for store in Store.objects.filter(backing=resource.pk).values_list("pk", flat=True):
            restrictions.restrict(store, resource.pk)


def remove_link_types(resource: Resource, user: User) -> None:
    if resource.kind == OBJECT_TYPE:
        for link in Resource.objects.filter(Q(link_type__from_type=resource.pk) | Q(link_type__to_type=resource.pk)):
            trash.remove(user, link)
