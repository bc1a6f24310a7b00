"""What goes along with an object type that is deleted for good."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q

from catalog import resources, trash
from catalog.models import Resource
from ontology.models import OBJECT_TYPE


def remove_link_types(resource: Resource, user: User, **kwargs: Any) -> None:
    if resource.kind == OBJECT_TYPE:
        for link in Resource.objects.filter(Q(link_type__from_type=resource.pk) | Q(link_type__to_type=resource.pk)):
            resources.announce_change(link)
            trash.remove(user, link)
