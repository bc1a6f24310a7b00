"""A file's table before its types are judged, kept on disk by column so that a whole column is cheap to scan."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

# Turns a column's cells into values, or raises ValueError if any one of them does not fit.
Reading = Callable[[pa.Array], pa.Array]
Row = tuple[int, Sequence[str | None]]

LINE = "line"
PIECE_CELLS = 20_000
PIECE_CHARACTERS = 2**21
GROUP_BYTES = 32 * 2**20


@dataclass
class Column:
    name: str
    position: int
    # The format itself gives the type: that of the stored cells, or of what `decode` makes of them.
    is_typed: bool = False
    decode: Reading | None = None
    # The format says that this is text, so it can only turn out to be dates.
    is_text: bool = False
    # The format says that these are numbers, and so they have a decimal point.
    is_number: bool = False

    def own_values(self, cells: pa.Array) -> pa.Array:
        return self.decode(cells) if self.decode else cells


@dataclass
class Cells:
    path: Path
    columns: list[Column]
    notes: list[str] = field(default_factory=list)
    # What messages call a place in the file.
    unit: str = "line"
    # Only delimited text has one. It hints at the decimal mark.
    delimiter: str | None = None
    # Real numbers were spelled with a point, beside text that may spell them otherwise.
    mixes_numbers_and_text: bool = False

    def __post_init__(self) -> None:
        self._file = pq.ParquetFile(self.path)
        self._schema = self._file.schema_arrow

    def chunks(self, column: Column) -> Iterator[pa.Array]:
        for group in range(self._file.num_row_groups):
            yield self._read(group, str(column.position))

    def stored_type(self, column: Column) -> pa.DataType:
        return self._schema.field(str(column.position)).type

    def groups(self) -> Iterator[pa.Table]:
        for group in range(self._file.num_row_groups):
            yield self._file.read_row_group(group, use_threads=False)

    def locate(self, column: Column, value: str) -> str:
        """Where the column first has this value."""
        for group, chunk in enumerate(self.chunks(column)):
            if (index := pc.index(chunk.cast(pa.string()), value).as_py()) >= 0:
                return f"{self.unit} {self._read(group, LINE)[index]}"
        raise LookupError(value)

    def _read(self, group: int, name: str) -> pa.Array:
        return self._file.read_row_group(group, [name], use_threads=False).column(0).combine_chunks()


def write_groups(path: Path, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    with pq.ParquetWriter(path, schema, write_statistics=False, use_dictionary=False) as writer:
        for table in tables:
            writer.write_table(table, row_group_size=max(len(table), 1))


def write_rows(path: Path, width: int, rows: Iterable[Row], *, empty_is_null: bool) -> set[int]:
    """Stores rows of exactly `width` cells. Returns the positions of the columns that hold anything."""
    schema = pa.schema([(LINE, pa.int64()), *((str(position), pa.string()) for position in range(width))])
    filled: set[int] = set()

    def tables() -> Iterator[pa.Table]:
        for lines, lists in _gather(rows):
            columns = [pc.list_element(lists, position) for position in range(width)]
            if empty_is_null:
                nothing, empty = pa.scalar(None, pa.string()), pa.scalar("")
                columns = [pc.if_else(pc.equal(column, empty), nothing, column) for column in columns]
            filled.update(position for position, column in enumerate(columns) if column.null_count < len(column))
            yield pa.table([lines, *columns], schema=schema)

    write_groups(path, schema, tables())
    return filled


def _gather(rows: Iterable[Row]) -> Iterator[tuple[pa.Array, pa.Array]]:
    lines: list[pa.Array] = []
    lists: list[pa.Array] = []
    size = 0
    for piece in _pieces(rows):
        numbers, cells = zip(*piece, strict=True)
        lines.append(pa.array(numbers, pa.int64()))
        lists.append(pa.array(cells, pa.list_(pa.string())))
        size += lists[-1].nbytes
        if size >= GROUP_BYTES:
            yield pa.concat_arrays(lines), pa.concat_arrays(lists)
            lines, lists, size = [], [], 0
    if lines:
        yield pa.concat_arrays(lines), pa.concat_arrays(lists)


def _pieces(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """A Python string costs ten times what its text does, so few are alive at once."""
    piece: list[Row] = []
    characters = 0
    for row in rows:
        piece.append(row)
        characters += len("".join(filter(None, row[1])))
        if len(piece) * len(row[1]) >= PIECE_CELLS or characters >= PIECE_CHARACTERS:
            yield piece
            piece, characters = [], 0
    if piece:
        yield piece
