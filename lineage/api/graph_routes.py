from typing import Any
from uuid import UUID

from ninja import Router, Schema
from pydantic import Field

from builds.api.schemas import StepOut
from catalog.api.base import Request
from catalog.models import MASTER
from database.snapshot import reads_only
from lineage import exploring, nodes, reasons, snapshots
from lineage.network import MAX_NODES, Network
from lineage.snapshots import GraphBranches, GraphSnapshot, Word
from live.views import live_view

router = Router()


class LineageKeys(GraphBranches):
    ids: list[Word] = Field(max_length=MAX_NODES)


class LineageExpansion(LineageKeys):
    reach: exploring.Reach


class LineageCode(Schema):
    branch: str
    steps: list[StepOut]


class NewGraph(Schema):
    name: str
    folder_id: UUID
    snapshot: GraphSnapshot


class GraphVersion(Schema):
    snapshot: GraphSnapshot
    version: int


class GraphSaved(Schema):
    id: UUID
    version: int


@router.post("/lineage/graph", response=nodes.LineageGraph)
@live_view
def show_lineage(request: Request, body: LineageKeys) -> nodes.LineageGraph:
    return nodes.show_graph(Network(request.auth, body.branch, body.fallbacks), body.ids)


@router.post("/lineage/expand", response=list[str])
@reads_only
def expand_lineage(request: Request, body: LineageExpansion) -> list[str]:
    return exploring.expand(Network(request.auth, body.branch, body.fallbacks), body.ids, body.reach)


@router.get("/lineage/workbooks/{id}", response=LineageKeys)
def get_workbook_lineage(request: Request, id: UUID, branch: str = MASTER) -> dict[str, Any]:
    ids, fallbacks = exploring.around_workbook(request.auth, id, branch)
    return {"ids": ids, "branch": branch, "fallbacks": fallbacks[: snapshots.MAX_FALLBACKS]}


@router.post("/lineage/datasets/{id}/reasons", response=list[reasons.LineageTrailStep])
@live_view
def explain_out_of_date(request: Request, id: UUID, body: GraphBranches) -> list[reasons.LineageTrailStep]:
    return reasons.why_out_of_date(Network(request.auth, body.branch, body.fallbacks), id)


@router.post("/lineage/datasets/{id}/code", response=LineageCode)
@live_view
def read_dataset_code(request: Request, id: UUID, body: GraphBranches) -> dict[str, Any]:
    spec = exploring.read_code(request.auth, id, [body.branch, *body.fallbacks])
    return {"branch": spec.branch, "steps": spec.read_plan().steps}


@router.post("/graphs", response=GraphSaved)
def create_graph(request: Request, body: NewGraph) -> dict[str, Any]:
    graph = snapshots.create_graph(request.auth, body.name, body.folder_id, body.snapshot)
    return {"id": graph.pk, "version": graph.version}


@router.get("/graphs/{id}", response=GraphVersion)
@live_view
def open_graph(request: Request, id: UUID) -> dict[str, Any]:
    snapshot, version = snapshots.open_graph(request.auth, id)
    return {"snapshot": snapshot, "version": version}


@router.put("/graphs/{id}", response=GraphSaved)
def save_graph(request: Request, id: UUID, body: GraphVersion) -> dict[str, Any]:
    return {"id": id, "version": snapshots.save_graph(request.auth, id, body.snapshot, body.version).version}
