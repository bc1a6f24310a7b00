"""A column that R returns takes its type from input columns. origins.R has read from the code what it is made of."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from runtime.processes.wire import Message
from runtime.r.to_r import as_doubles, is_whole

ARITHMETIC, FRACTION, UNKNOWN, DECIMALS, RENAMED, UNNAMED_FRACTIONS = "+", "/", "?", ".", "~", "*"


class InputColumns:
    def __init__(self, tables: Iterable[pa.Table]) -> None:
        self._by_name: dict[str, list[pa.ChunkedArray]] = defaultdict(list)
        for table in tables:
            for name, column in zip(table.column_names, table.columns, strict=True):
                self._by_name[name].append(column)
        self.names = list(self._by_name)

    def behind(self, name: str, origin: Message, read: Callable[[], pa.Array]) -> list[pa.ChunkedArray]:
        """Returns the input columns that give this one its type, or none to keep R's. `read` gives R's values."""
        marks = set(origin["marks"])
        sources = [column for source in origin["columns"] for column in self._by_name[source]]
        if RENAMED in marks:
            sources += [each for columns in self._by_name.values() for each in columns if _has_all(each, read())]
        if not sources:
            return []
        kinds, namesakes = {column.type for column in sources}, self._by_name.get(name)
        if DECIMALS in marks and all(map(is_whole, kinds)):
            return []
        if FRACTION in marks or (UNKNOWN in marks and not namesakes):
            return _times(namesakes or [])
        if UNNAMED_FRACTIONS in marks and not any(_has_all(column, read()) for column in sources):
            return _times(namesakes or [])
        if len(kinds) > 1 and all(map(pa.types.is_integer, kinds)):
            return [pa.chunked_array([], max(kinds, key=lambda kind: kind.bit_width))]
        if all(map(_is_number, kinds)) and (len(kinds) > 1 or ARITHMETIC in marks) and not all(map(is_whole, kinds)):
            return []
        # A sum outgrows a narrow type on some days.
        if ARITHMETIC in marks and not namesakes and pa.int64() not in kinds:
            return _times(sources)
        kind = (namesakes or sources)[0].type
        return [column for column in sources if column.type == kind]


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def _times(columns: Sequence[pa.ChunkedArray]) -> list[pa.ChunkedArray]:
    """Keeps the timestamp columns, since R's own class says that a column holds times but not if they have a zone."""
    return [column for column in columns if pa.types.is_timestamp(column.type) and column.type == columns[0].type]


def _has_all(column: pa.ChunkedArray, values: pa.Array) -> bool:
    if not _is_number(column.type) or not _is_number(values.type):
        return column.type == values.type
    doubles = as_doubles(column) if pa.types.is_decimal(column.type) else column.cast(pa.float64(), safe=False)
    found = pc.is_in(values.drop_null().cast(pa.float64(), safe=False), doubles.combine_chunks())
    return bool(pc.all(found, min_count=0).as_py())
