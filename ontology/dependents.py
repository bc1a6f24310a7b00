"""These finders list the object types, link types and actions that depend on files."""

from collections.abc import Iterator

from django.db.models import Q

from catalog import permissions
from catalog.dependents import Subject, Thing, Use
from catalog.models import MASTER
from ontology.actions.forms import ActionForm
from ontology.models import Action, LinkType, Store


def types(subject: Subject) -> Iterator[Use]:
    if subject.is_read_on([MASTER]):
        for store, backing in Store.objects.filter(backing__in=subject.datasets).values_list("pk", "backing"):
            yield Use(store, "Is backed by", backing)
    for end in ("from_type", "to_type"):
        for link, linked in LinkType.objects.filter(**{f"{end}__in": subject.files}).values_list("pk", end):
            yield Use(link, "Links", linked)


def actions(subject: Subject) -> Iterator[Use]:
    """A form is JSON, so every one is read. An action also needs the two ends of a link type that it names."""
    going = set(subject.files)
    ends = {pk: both for pk, *both in LinkType.objects.values_list("pk", "from_type", "to_type")}
    known = permissions.allowed(subject.user, with_trash=True).values("pk")
    viewable = set(
        Store.objects.filter(Q(backing=None) | Q(backing__in=known), pk__in=known).values_list("pk", flat=True)
    )
    for action in Action.objects.all():
        owner, named = action.object_type_id, ActionForm.model_validate(action.form).types
        thing = Thing("action", action.pk, str(action), f"/object-types/{owner}", owner in viewable)
        for used in going & {owner, *named, *(end for link in named for end in ends.get(link, ()))}:
            yield Use(thing, "Belongs to" if used == owner else "Uses", used)
