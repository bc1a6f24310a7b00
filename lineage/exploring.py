"""Exploring finds the nodes to put on a graph, and the code behind a dataset."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal
from uuid import UUID

from django.contrib.auth.models import User

from builds.models import JobSpec
from catalog import datasets, permissions
from catalog.fallback import nearest
from catalog.permissions import Role
from common.errors import Forbidden, NotFound
from lineage.network import Network, check_size
from workbook.access import open_branch

Reach = Literal["parents", "children", "ancestors", "descendants", "between"]

REACHES: dict[Reach, Callable[[Network, set[UUID]], set[UUID]]] = {
    "parents": lambda network, nodes: {parent for node in nodes for parent in network.parents[node]},
    "children": lambda network, nodes: {child for node in nodes for child in network.children[node]},
    "ancestors": Network.ancestors,
    "descendants": Network.descendants,
    "between": lambda network, nodes: network.ancestors(nodes) & network.descendants(nodes),
}


def expand(network: Network, keys: Iterable[str], reach: Reach) -> list[str]:
    found = REACHES[reach](network, network.find_all(keys))
    check_size(len(found))
    return network.keys(found)


def around_workbook(user: User, workbook_id: UUID, branch: str) -> tuple[list[str], list[str]]:
    """Returns the keys of a workbook's inputs and saved outputs, and its branch's fallbacks."""
    opened = open_branch(user, workbook_id, branch)
    outputs, fallbacks = opened.outputs(), opened.branch.fallbacks()
    stored = (node.dataset or outputs.get(node.id) for node in opened.graph.nodes.values() if node.is_stored)
    return Network(user, branch, fallbacks).keys({dataset for dataset in stored if dataset}), fallbacks


def read_code(user: User, dataset_id: UUID, branches: Sequence[str]) -> JobSpec:
    """Returns the logic that a build would run. It belongs to the workbook, so viewing the dataset is not enough."""
    datasets.open_dataset(user, dataset_id)
    specs = JobSpec.objects.filter(output=dataset_id, branch__in=branches).select_related("source")
    spec = nearest(((spec.output_id, spec.branch, spec) for spec in specs), branches).get(dataset_id)
    if spec is None:
        raise NotFound("No code makes this dataset on these branches.")
    if not permissions.may(user, Role.VIEWER, spec.source_id):
        raise Forbidden("Its code is in a workbook, type or connection that you can't view.")
    return spec
