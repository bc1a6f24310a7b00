"""Reading tables without Spark. Nothing here knows users, datasets or HTTP."""

from catalog.tables.charts import ChartSpec, chart_data
from catalog.tables.filters import RowFilter
from catalog.tables.paging import PageQuery, SortKey, TableView, page
from catalog.tables.source import MemorySource, ParquetSource, Source, as_source
from catalog.tables.stats import column_stats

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
