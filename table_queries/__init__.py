"""This package reads tables without Spark. Nothing here knows users, datasets or HTTP."""

from table_queries.charts import ChartSpec, chart_data
from table_queries.filters import RowFilter
from table_queries.paging import PageQuery, SortKey, TableView, page
from table_queries.source import MemorySource, ParquetSource, Source, as_source
from table_queries.stats import column_stats

__all__ = [
    "ChartSpec",
    "MemorySource",
    "PageQuery",
    "ParquetSource",
    "RowFilter",
    "SortKey",
    "Source",
    "TableView",
    "as_source",
    "chart_data",
    "column_stats",
    "page",
]
