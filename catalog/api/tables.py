"""The grid and the chart read these routes, which serve anything that has a table."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from uuid import UUID

import pyarrow as pa
from django.contrib.auth.models import User
from ninja import Router, Schema
from pydantic import Field

from catalog.api.base import Request
from database.snapshot import reads_only, release_snapshot
from table_queries import ChartSpec, PageQuery, RowFilter, Source, as_source, chart_data, column_stats, page
from table_queries.charts import ChartData
from table_queries.paging import TablePage
from table_queries.stats import ColumnStats

# A resolver checks that the user may read the table with this id. Parquet files must never change under their paths.
Resolver = Callable[[User, UUID], Source | pa.Table | Sequence[Path]]


class TableColumn(Schema):
    name: str
    type: str


class TableShape(Schema):
    columns: list[TableColumn]
    row_count: int


class StatsQuery(Schema):
    column: int
    filters: list[RowFilter] = Field([], max_length=50)


def add_table_routes(router: Router, prefix: str, resolve: Resolver) -> None:
    """The prefix names its one parameter `id`, as in /jobs/{id}/table."""
    name = prefix.split("/")[1]

    def routed(action: str) -> dict[str, Any]:
        return {"operation_id": f"{name}_table_{action}", "url_name": f"{name}_table_{action}"}

    def source(request: Request, id: UUID) -> Source:
        table = resolve(request.auth, id)
        release_snapshot()
        return as_source(table)

    @router.get(prefix, response=TableShape, **routed("shape"))
    def shape(request: Request, id: UUID) -> Source:
        return source(request, id)

    @router.post(f"{prefix}/page", response=TablePage, **routed("page"))
    @reads_only
    def cells(request: Request, id: UUID, query: PageQuery) -> TablePage:
        return page(source(request, id), query)

    @router.post(f"{prefix}/stats", response=ColumnStats, **routed("stats"))
    @reads_only
    def stats(request: Request, id: UUID, query: StatsQuery) -> ColumnStats:
        return column_stats(source(request, id), query.column, query.filters)

    @router.post(f"{prefix}/chart", response=ChartData, **routed("chart"))
    @reads_only
    def chart(request: Request, id: UUID, spec: ChartSpec) -> ChartData:
        return chart_data(source(request, id), spec)
