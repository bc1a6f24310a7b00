"""A key for comparing two tables is guessed from their first rows. The comparison reports where it repeats."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from table_queries.row_text import SharedColumn, joined
from table_queries.source import Source

MAX_CANDIDATES = 30
MAX_SUGGESTED_COLUMNS = 4
_NAMED_LIKE_A_KEY = re.compile(r"(?i:(^|[\W_])(id|key|uuid|pk))$|[a-z](Id|ID|Key)$")


def suggest_key(sides: tuple[Source, Source], shared: list[SharedColumn]) -> list[SharedColumn]:
    """Prefers a column named like an id, then the leading columns, where a grouping puts its keys, then any one."""
    usable = [c for c in shared if not any(pa.types.is_floating(k) or pa.types.is_nested(k) for k in c.kinds)]
    usable = usable[:MAX_CANDIDATES]
    if not usable or not all(side.row_count for side in sides):
        return []
    samples = []
    for side, source in enumerate(sides):
        _, arrays = next(source.scan([column.at[side] for column in usable]))
        samples.append({column: column.texts(array) for column, array in zip(usable, arrays, strict=True)})

    def tells_rows_apart(key: list[SharedColumn]) -> bool:
        rows = [joined([sample[column] for column in key], len(sample[key[0]])) for sample in samples]
        return all(pc.count_distinct(texts).as_py() == len(texts) for texts in rows)

    named = [[column] for column in usable if _NAMED_LIKE_A_KEY.search(column.name)]
    leading = [usable[:count] for count in range(1, min(len(usable), MAX_SUGGESTED_COLUMNS) + 1)]
    candidates = [*named, *leading, *([column] for column in usable[1:])]
    # A key of all the columns would leave nothing that could change.
    return next((key for key in candidates if len(key) < len(shared) and tells_rows_apart(key)), [])
