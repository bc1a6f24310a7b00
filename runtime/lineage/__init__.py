"""Column lineage says which input columns feed each column of a saved table. It is read from Spark's analysed plan."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from runtime.lineage.plans import PlanReader
from runtime.lineage.trees import parse
from runtime.protocol import LINEAGE_BYTES, ColumnOrigin, Plan
from runtime.tables.parquet import spark_schema

# The plan's JSON is built in the driver's memory, which other jobs share.
JSON_BYTES = 16_000_000
BYTES_PER_TERM = 200
WIDE_TYPE_BYTES = 300
SHORTEST_LINK_BYTES = 10
_TERM = re.compile(r"[#(,]")


def column_origins(value: Any, plan: Plan, inputs: Mapping[str, Sequence[str]]) -> tuple[ColumnOrigin, ...] | None:
    """Returns None if nothing is known, as for a pandas table or too large a plan."""
    if not isinstance(value, DataFrame) or not inputs:
        return None
    try:
        return _read(value, plan, inputs)
    except Exception:
        # The data is written by now, and is worth more than its lineage.
        return None


def _read(frame: DataFrame, plan: Plan, inputs: Mapping[str, Sequence[str]]) -> tuple[ColumnOrigin, ...] | None:
    java = frame._jdf.queryExecution().analyzed()
    schemas = {key: spark_schema(files[0]) for key, files in inputs.items() if files}
    if _json_bytes(java, [frame.schema, *schemas.values()]) > JSON_BYTES:
        return None
    reader = PlanReader(
        input_of={PurePath(file): key for key, files in inputs.items() for file in files},
        columns_of={key: set(schema.names) for key, schema in schemas.items()},
        ran_code=any(step.language not in ("sql", "table") for step in plan.steps),
    )
    origins = reader.read(parse(json.loads(java.toJSON())), java, {}).outputs()
    if sum(len(origin.sources) for origin in origins) > LINEAGE_BYTES // SHORTEST_LINK_BYTES:
        return None
    columns = tuple(
        ColumnOrigin(name, tuple(sorted(origin.sources)), origin.complete)
        for name, origin in zip(frame.columns, origins, strict=True)
    )
    return columns if len(json.dumps([vars(column) for column in columns])) <= LINEAGE_BYTES else None


def _json_bytes(java: Any, schemas: list[StructType]) -> int:
    """Estimates the JSON's size from the plan's far shorter text. The JSON repeats a column's type at each mention."""
    text = java.treeString(False, False, 2**31 - 1, False, False)
    if len(text) > JSON_BYTES // 4:
        return JSON_BYTES + 1
    sizes: Counter[str] = Counter()
    for schema in schemas:
        sizes |= Counter({field.name: len(field.json()) for field in schema})
    wide = sum(text.count(f"{name}#") * size for name, size in sizes.items() if size > WIDE_TYPE_BYTES)
    return len(text) + len(_TERM.findall(text)) * BYTES_PER_TERM + wide
