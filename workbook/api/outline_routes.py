"""These routes describe a workbook or a dataset in brief, as the `show` command prints it."""

from datetime import datetime
from typing import Any
from uuid import UUID

from ninja import Router, Schema

from builds.planning.outside_reads import last_reads
from builds.planning.pipeline import Pipeline
from catalog import datasets, permissions
from catalog.api.base import Request
from catalog.models import MASTER
from catalog.permissions import Role
from common.errors import NotFound
from workbook.access import default_fallbacks, open_branch

router = Router(tags=["workbooks"])


class NodeOutline(Schema):
    id: str
    name: str
    kind: str
    saved: bool
    # The parents are given by name, not by id.
    parents: list[str]
    # The node has the switch, or has opened a connection.
    reads_outside: bool


class DatasetOutline(Schema):
    # These two are null until the dataset has data on the branch, or on one that it falls back to.
    transaction: UUID | None
    rows: int | None
    columns: list[dict[str, Any]]
    # Each entry is a reason why the data is out of date.
    stale: list[str]
    # Every build runs its job, which last read outside data at this time.
    reads_outside: bool
    read_at: datetime | None


@router.get("/workbooks/{id}/outline", response=list[NodeOutline])
def outline_workbook(request: Request, id: UUID, branch: str = MASTER) -> list[NodeOutline]:
    """The nodes come in run order."""
    compiler = open_branch(request.auth, id, branch).compiler()
    graph, outside = compiler.graph, compiler.outside(compiler.graph.in_run_order)
    parents = {key: [graph.nodes[parent].name for parent in above] for key, above in graph.parents.items()}
    return [
        NodeOutline(
            id=node.id,
            name=node.name,
            kind=node.kind,
            saved=node.saved,
            parents=parents[node.id],
            reads_outside=node.id in outside,
        )
        for node in graph.in_run_order
    ]


@router.get("/datasets/{id}/outline", response=DatasetOutline)
def outline_dataset(request: Request, id: UUID, branch: str = MASTER) -> DatasetOutline:
    user, dataset = request.auth, datasets.open_dataset(request.auth, id)
    fallbacks = default_fallbacks(user, [id], branch)
    head = datasets.heads([id], [branch, *(fallbacks or [])]).get(id)
    if head is None and fallbacks is None:
        raise NotFound(f"{dataset} has no branch named {branch}.")
    pipeline = Pipeline(branch, fallbacks or [MASTER], above=[id])
    causes, reads_outside = pipeline.causes.get(id, []), id in pipeline.results and pipeline.results[id].reads_outside
    read_at = last_reads([head])[head.pk] if head and reads_outside else None
    knows_code = dataset.producer_id and permissions.may(user, Role.VIEWER, dataset.producer_id)
    inputs = permissions.allowed(user).filter(pk__in=[cause.dataset for cause in causes])
    names = dict(inputs.values_list("pk", "name"))
    rows, columns = (head.row_count or 0, head.columns or []) if head else (None, [])
    stale = [cause.message if knows_code else cause.without_code(names) for cause in causes]
    return DatasetOutline(
        transaction=head.pk if head else None,
        rows=rows,
        columns=columns,
        stale=stale,
        reads_outside=reads_outside,
        read_at=read_at,
    )
