"""A preview shows the first rows that a sync would read."""

from pydantic import BaseModel

from catalog.api.uploads import UploadOffer, UploadQuestion
from runtime.connectors.protocol import Described, Listed
from runtime.connectors.relations import can_order
from runtime.protocol import PREVIEW_ROWS
from table_queries import PageQuery, Source, page

MAX_COLUMNS = 200


class SourceColumn(BaseModel):
    name: str
    type: str
    source_type: str
    can_be_cursor: bool


class SourcePreview(BaseModel):
    columns: list[SourceColumn] = []
    # A row has the cells of only the first 200 columns.
    rows: list[list[str | None]] = []
    primary_key: list[str] = []
    estimated_rows: int | None = None
    # The rest is only for files. These are the first that match, and the rows are those of the one named `shown`.
    files: list[Listed] = []
    file_count: int = 0
    shown: str = ""
    notes: list[str] = []
    offers: list[UploadOffer] = []
    question: UploadQuestion | None = None


def preview_of(table: Source, described: Described | None = None) -> SourcePreview:
    source_types = described.source_types if described else [""] * len(table.columns)
    return SourcePreview(
        columns=[
            SourceColumn(**column, source_type=source_type, can_be_cursor=can_order(kind))
            for column, kind, source_type in zip(table.columns, table.schema.types, source_types, strict=True)
        ],
        rows=page(table, PageQuery(offset=0, limit=PREVIEW_ROWS, column_limit=MAX_COLUMNS)).rows,
        primary_key=described.primary_key if described else [],
        estimated_rows=described.estimated_rows if described else table.row_count,
    )
