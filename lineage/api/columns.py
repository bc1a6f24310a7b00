from uuid import UUID

from ninja import Query, Router

from catalog.api.base import Request
from lineage import columns
from lineage.snapshots import GraphBranches
from live.views import live_view

router = Router()


@router.get("/lineage/columns", response=columns.ColumnTrace)
@live_view
def trace_column(request: Request, dataset: UUID, column: str, on: Query[GraphBranches]) -> columns.ColumnTrace:
    return columns.trace(request.auth, dataset, column, on.branch, on.fallbacks)


@router.get("/lineage/datasets/{id}/columns", response=list[str])
@live_view
def list_traceable_columns(request: Request, id: UUID, on: Query[GraphBranches]) -> list[str]:
    return columns.list_columns(request.auth, id, on.branch, on.fallbacks)
