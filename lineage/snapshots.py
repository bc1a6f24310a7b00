"""A lineage graph is saved in a folder as a snapshot of its nodes and branches."""

from typing import Annotated
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from pydantic import BaseModel, Field, StringConstraints

from catalog import permissions, resources
from catalog.datasets import MAX_BRANCH_LENGTH
from catalog.models import MASTER
from catalog.permissions import Role
from common.errors import Conflict
from lineage.models import SavedGraph
from lineage.network import MAX_NODES, Network, placeholder

MAX_FALLBACKS = 20

Word = Annotated[str, StringConstraints(max_length=40)]
BranchName = Annotated[str, StringConstraints(min_length=1, max_length=MAX_BRANCH_LENGTH)]
Coordinate = Annotated[int, Field(ge=-(10**7), le=10**7)]


class GraphBranches(BaseModel):
    branch: BranchName = MASTER
    fallbacks: list[BranchName] = Field([], max_length=MAX_FALLBACKS)


class GraphPoint(BaseModel):
    x: Coordinate
    y: Coordinate


class GraphSnapshot(GraphBranches):
    # Each node's key maps to its position. The browser lays out the nodes that have none.
    nodes: dict[Word, GraphPoint | None] = Field(max_length=MAX_NODES)
    coloring: Word = "stale"


@transaction.atomic
def create_graph(user: User, name: str, folder_id: UUID | str, snapshot: GraphSnapshot) -> SavedGraph:
    resource = resources.create(user, SavedGraph.KIND, name, folder_id)
    return SavedGraph.objects.create(resource=resource, snapshot=_to_store(user, snapshot, []))


@transaction.atomic
def save_graph(user: User, graph_id: UUID, snapshot: GraphSnapshot, based_on: int) -> SavedGraph:
    resource = permissions.require(user, Role.EDITOR, graph_id, SavedGraph.KIND)
    graph = SavedGraph.objects.get(resource=resource)
    if graph.version != based_on:
        raise Conflict(f"{resource} was saved again since you opened it. Save yours as a copy, or discard it.")
    graph.snapshot = _to_store(user, snapshot, list(map(UUID, graph.snapshot["nodes"])))
    graph.version += 1
    graph.save()
    resource.save(update_fields=["updated_at"])
    return graph


def open_graph(user: User, graph_id: UUID) -> tuple[GraphSnapshot, int]:
    """Returns the snapshot and its version. Sharing a graph shares none of its datasets."""
    graph = permissions.require(user, Role.VIEWER, graph_id, SavedGraph.KIND).saved_graph
    snapshot = GraphSnapshot.model_validate(graph.snapshot)
    viewable = permissions.allowed_among(user, snapshot.nodes)
    nodes = {key if key in viewable else placeholder(UUID(key)): point for key, point in snapshot.nodes.items()}
    return snapshot.model_copy(update={"nodes": dict(sorted(nodes.items()))}), graph.version


def _to_store(user: User, snapshot: GraphSnapshot, stored: list[UUID]) -> dict[str, object]:
    """Returns the JSON to store. A user keeps the nodes that they can't view, but can't add one by its id."""
    network = Network(user, snapshot.branch, snapshot.fallbacks)
    kept = {placeholder(node): node for node in stored}
    nodes = {str(node): point for key, point in snapshot.nodes.items() if (node := kept.get(key) or network.find(key))}
    return snapshot.model_copy(update={"nodes": nodes}).model_dump(mode="json")
