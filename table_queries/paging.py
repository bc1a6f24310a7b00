"""A page is a rectangle of cells, out of all the rows after sorting and filtering."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field

from common.errors import Refused
from runtime.values.sort_keys import is_its_own_key
from runtime.values.text import cut, to_text
from table_queries.filters import RowFilter, matching
from table_queries.query import Connection, fetch, querying
from table_queries.source import Source

CELL_LENGTH = 300
MAX_PAGE_CELLS = 100_000
MAX_PAGE_BYTES = 32 * 2**20
# Sorting reads every row, so its result is kept for this many rows around a page.
WINDOW_ROWS = 50_000
# Sorted rows lie all over the files, so their cells too are read ahead.
BLOCK_ROWS = 1_000
BLOCK_COLUMNS = 32


class SortKey(BaseModel, frozen=True):
    column: int
    descending: bool = False


class TableView(BaseModel):
    sort: tuple[SortKey, ...] = Field(default=(), max_length=10)
    filters: tuple[RowFilter, ...] = Field(default=(), max_length=50)


class PageQuery(TableView):
    offset: int = Field(0, ge=0, lt=2**53)
    limit: int = Field(100, ge=0, le=10_000)
    column_offset: int = Field(default=0, ge=0)
    column_limit: int = Field(100, ge=0)
    # If this is true, values are sent whole, however long they are.
    full: bool = False


class TablePage(BaseModel):
    # This many rows pass the filters.
    total: int
    rows: list[list[str | None]]
    # This lists the [row, column] within this page of each value that was cut.
    cut: list[tuple[int, int]]


def page(source: Source, query: PageQuery) -> TablePage:
    columns = range(len(source.columns))[query.column_offset : query.column_offset + query.column_limit]
    if query.limit * len(columns) > MAX_PAGE_CELLS:
        raise Refused(f"A page has at most {MAX_PAGE_CELLS:,} cells.")
    view = (source, query.sort, query.filters)
    total = _window(*view, query.offset // WINDOW_ROWS)[1] if query.filters else source.row_count
    start, stop = query.offset, min(query.offset + query.limit, total)
    if start >= stop or not columns:
        return TablePage(total=total, rows=[], cut=[])

    block, skip = divmod(start, BLOCK_ROWS)
    within_block = skip + stop - start <= BLOCK_ROWS and len(columns) <= BLOCK_COLUMNS
    if (query.sort or query.filters) and within_block and not query.full:
        cells = _block(*view, block, columns).slice(skip, stop - start)
    else:
        cells = cells_at(source, _places(*view, start, stop), columns, query.full)
    rows = [list(row) for row in zip(*(column.to_pylist() for column in cells.columns), strict=True)]
    long = [(r, c) for r, row in enumerate(rows) for c, text in enumerate(row) if text and len(text) > CELL_LENGTH]
    return TablePage(total=total, rows=rows, cut=[] if query.full else long)


@lru_cache(maxsize=12)
def _block(
    source: Source, sort: tuple[SortKey, ...], filters: tuple[RowFilter, ...], block: int, columns: range
) -> pa.Table:
    places = _places(source, sort, filters, block * BLOCK_ROWS, (block + 1) * BLOCK_ROWS)
    return cells_at(source, places, columns, full=False)


def cells_at(source: Source, places: np.ndarray, columns: Sequence[int], full: bool) -> pa.Table:
    pieces, positions, size = [], [], 0
    for found, arrays in source.take(places, columns):
        texts = [to_text(array) if full else cut(to_text(array), CELL_LENGTH) for array in arrays]
        pieces.append(pa.table(texts, names=[str(column) for column in columns]))
        positions.append(found)
        size += pieces[-1].nbytes
        if size > MAX_PAGE_BYTES:
            raise Refused(f"These cells hold more than {MAX_PAGE_BYTES // 2**20} MB. Download the table instead.")
    return pa.concat_tables(pieces).take(np.argsort(np.concatenate(positions)))


def texts_of(connection: Connection, table: str, name: str, keys: pa.Array, source: Source, column: int) -> pa.Array:
    """Returns the values behind some sort keys, each from the first `place` in the table that has the key."""
    if is_its_own_key(source.field_of(column)) or keys.null_count == len(keys):
        return to_text(keys)
    connection.register("wanted", pa.table({"key": pc.unique(keys.drop_null())}))
    found = fetch(connection, f"SELECT key, min(place) AS place FROM {table} JOIN wanted ON {name} = key GROUP BY key")
    pieces = list(source.take(found["place"].to_numpy(), [column]))
    texts = pa.concat_arrays([to_text(array) for _, [array] in pieces])
    return texts.take(pc.index_in(keys, found["key"].take(np.concatenate([positions for positions, _ in pieces]))))


@contextmanager
def sorting(source: Source, sort: Sequence[SortKey], filters: Sequence[RowFilter]) -> Iterator[tuple[Connection, str]]:
    """Yields a connection and the query for the sorted places. Ties keep their order, and nulls always come last."""
    order = "".join(f"c{at} {'DESC' if key.descending else 'ASC'} NULLS LAST, " for at, key in enumerate(sort))
    with querying(source, {f"c{at}": key.column for at, key in enumerate(sort)}, filters) as connection:
        yield connection, f"SELECT place FROM feed ORDER BY {order} place"


def _places(
    source: Source, sort: tuple[SortKey, ...], filters: tuple[RowFilter, ...], start: int, stop: int
) -> np.ndarray:
    """Returns where the view's rows from `start` to `stop` are stored."""
    if not sort and not filters:
        return np.arange(start, stop)
    windows = range(start // WINDOW_ROWS, (stop - 1) // WINDOW_ROWS + 1)
    places = np.concatenate([_window(source, sort, filters, window)[0] for window in windows])
    return places[start % WINDOW_ROWS :][: stop - start]


@lru_cache(maxsize=32)
def _window(
    source: Source, sort: tuple[SortKey, ...], filters: tuple[RowFilter, ...], window: int
) -> tuple[np.ndarray, int]:
    """Returns the stored places of one window of the view, and the view's row count."""
    start = window * WINDOW_ROWS
    if not sort:
        kept, total = [np.empty(0, np.int64)], 0
        for places, _ in matching(source, [], filters):
            kept.append(places[max(start - total, 0) : max(start + WINDOW_ROWS - total, 0)].copy())
            total += len(places)
        return np.concatenate(kept), total
    with sorting(source, sort, filters) as (connection, sql):
        found = fetch(connection, f"{sql} LIMIT {WINDOW_ROWS} OFFSET {start}")
    return found["place"].to_numpy(), _window(source, (), filters, 0)[1] if filters else source.row_count
