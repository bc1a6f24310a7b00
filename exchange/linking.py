"""An export's inputs are linked to the datasets that they mean, among those that the user can view."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import QuerySet

from catalog import permissions, resources
from catalog.models import Resource
from common.errors import Refused
from exchange.models import ImportedOutput
from exchange.pipeline_files import DATASET_PREFIX
from workbook.access import OpenBranch
from workbook.graph.model import Graph, Node


def placeholders(graph: Graph) -> list[Node]:
    return [node for node in graph.in_run_order if node.traits.is_import and node.dataset is None]


def remember_outputs(opened: OpenBranch) -> None:
    outputs = opened.outputs()
    saved = {outputs[node.id]: node.rid for node in opened.graph.nodes.values() if node.saved and node.id in outputs}
    ImportedOutput.objects.filter(dataset__in=saved).delete()
    ImportedOutput.objects.bulk_create(ImportedOutput(dataset_id=pk, rid=rid) for pk, rid in saved.items() if rid)


def rebound(graph: Graph) -> set[str]:
    """Returns the imports whose rid names a dataset here, but not the one that they read."""
    bound = [node for node in graph.nodes.values() if node.rid and node.dataset]
    meant = _by_rid(bound, Resource.objects.filter(kind=Resource.DATASET))
    return {node.id for node in bound if meant[node.id] and node.dataset not in meant[node.id]}


def datasets_for(user: User, workbook: Resource, nodes: Sequence[Node]) -> dict[str, UUID]:
    """Returns the one dataset that fits each node, by node id. Among several, one in the same project is meant."""
    usable = _usable(user, workbook)
    anywhere = _by_rid(nodes, usable)
    nearby = _by_rid(nodes, usable.filter(ancestor_links__ancestor=resources.project_of(workbook)))
    found = {}
    for node in nodes:
        by_rid = anywhere[node.id]
        at_path = set(usable.filter(pk__in=_at_path(user, node.last_path)).values_list("pk", flat=True))
        # An input may have kept its rid when it was bound to other data by hand. Its path says what it read.
        last_name = (node.last_path or "").rpartition("/")[2]
        plausible = {pk for pk, name in by_rid.items() if last_name in ("", name)}
        original = set(_with_id(node.rid or ""))
        in_project = nearby[node.id].keys()
        ranked = (at_path - by_rid.keys(), in_project - original, at_path, in_project, plausible & original, plausible)
        if len(candidates := next(filter(None, ranked), set())) == 1:
            [found[node.id]] = candidates
    return found


def suggestions_for(user: User, workbook: Resource, nodes: Sequence[Node]) -> dict[str, UUID]:
    """Adds a hint to `datasets_for`: the one dataset of an input's name beside the workbook, or in its project."""
    in_project = _usable(user, workbook).filter(ancestor_links__ancestor=resources.project_of(workbook))
    found = {}
    for node in nodes:
        namesakes = in_project.filter(name__iexact=node.name).values_list("pk", flat=True)
        candidates = list(namesakes.filter(parent=workbook.parent_id)[:2]) or list(namesakes[:2])
        if len(candidates) == 1:
            found[node.id] = candidates[0]
    return found | datasets_for(user, workbook, nodes)


def _by_rid(nodes: Sequence[Node], among: QuerySet[Resource]) -> dict[str, dict[UUID, str]]:
    """Returns, by node id, the ids and names of the datasets that were imported under its rid or have it as id."""
    rids = {node.rid for node in nodes if node.rid}
    named: dict[str | None, dict[UUID, str]] = defaultdict(dict)
    outputs = ImportedOutput.objects.filter(rid__in=rids, dataset__resource__in=among)
    for rid, dataset, name in outputs.values_list("rid", "dataset", "dataset__resource__name"):
        named[rid][dataset] = name
    ids = {pk: rid for rid in rids for pk in _with_id(rid)}
    for dataset, name in among.filter(pk__in=ids).values_list("pk", "name"):
        named[ids[dataset]][dataset] = name
    return {node.id: named[node.rid] for node in nodes}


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
