"""Finds the datasets that an export's inputs mean. Nothing that the user can't view is considered."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import QuerySet

from catalog import permissions, resources
from catalog.errors import Refused
from catalog.models import Resource
from exchange.exporting import DATASET_PREFIX
from exchange.models import ImportedOutput
from workbook.access import Opened
from workbook.graph.model import Graph, Node


def placeholders(graph: Graph) -> list[Node]:
    return [node for node in graph.in_run_order if node.kind == "import" and node.dataset is None]


def remember_outputs(opened: Opened) -> None:
    outputs = opened.outputs()
    saved = {outputs[node.id]: node.rid for node in opened.graph.nodes.values() if node.saved and node.id in outputs}
    ImportedOutput.objects.filter(dataset__in=saved).delete()
    ImportedOutput.objects.bulk_create(ImportedOutput(dataset_id=pk, rid=rid) for pk, rid in saved.items() if rid)


def datasets_for(user: User, workbook: Resource, nodes: Sequence[Node]) -> dict[str, UUID]:
    """By node id, where one dataset fits. Of several imports of one export, that in the same project is meant."""
    usable = _usable(user, workbook)
    outputs = ImportedOutput.objects.filter(rid__in=[node.rid for node in nodes], dataset__resource__in=usable)
    anywhere, nearby = defaultdict(list), defaultdict(list)
    for rid, dataset in outputs.values_list("rid", "dataset"):
        anywhere[rid].append(dataset)
    in_project = outputs.filter(dataset__resource__ancestor_links__ancestor=resources.project_of(workbook))
    for rid, dataset in in_project.values_list("rid", "dataset"):
        nearby[rid].append(dataset)
    found = {}
    for node in nodes:
        rid = node.rid or ""
        meant = _at_path(user, node.last_path) or _with_id(rid)
        named = list(usable.filter(pk__in=meant).values_list("pk", flat=True))
        # An input keeps its rid when it is bound to other data by hand.
        rebound = [pk for pk in named if pk not in (*anywhere[rid], *_with_id(rid))]
        candidates = rebound or nearby[rid] or named or anywhere[rid]
        if len(candidates) == 1:
            found[node.id] = candidates[0]
    return found


def suggestions_for(user: User, workbook: Resource, nodes: Sequence[Node]) -> dict[str, UUID]:
    """Adds the one dataset of an input's name beside the workbook, or else in its project. That is only a hint."""
    in_project = _usable(user, workbook).filter(ancestor_links__ancestor=resources.project_of(workbook))
    found = {}
    for node in nodes:
        namesakes = in_project.filter(name__iexact=node.name).values_list("pk", flat=True)
        candidates = list(namesakes.filter(parent=workbook.parent_id)[:2]) or list(namesakes[:2])
        if len(candidates) == 1:
            found[node.id] = candidates[0]
    return found | datasets_for(user, workbook, nodes)


def _usable(user: User, workbook: Resource) -> QuerySet[Resource]:
    return permissions.allowed(user).filter(kind=Resource.DATASET).exclude(dataset__producer=workbook)


def _at_path(user: User, path: str | None) -> list[UUID]:
    with suppress(Refused):
        return [resources.resolve(user, path or "", Resource.DATASET).pk]
    return []


def _with_id(rid: str) -> list[UUID]:
    with suppress(ValueError):
        return [UUID(rid.removeprefix(DATASET_PREFIX))]
    return []
