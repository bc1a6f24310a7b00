"""Column lineage says which input columns feed each column of a saved table. It is read from Spark's analysed plan."""

import json
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from runtime.lineage.operators import PlanReader
from runtime.plans.trees import Tree
from runtime.protocol import LINEAGE_BYTES, ColumnOrigin, Plan, input_behind
from runtime.tables.parquet import spark_schema

SHORTEST_LINK_BYTES = 10

Inputs = Mapping[str, Sequence[str]]
Origins = tuple[ColumnOrigin, ...] | None


def column_origins(analysed: Tree | None, names: list[str], plan: Plan, inputs: Inputs) -> Origins:
    """Returns None if nothing is known, as for a plan that was too large to fetch."""
    try:
        return _read(analysed, names, plan, inputs) if analysed and inputs else None
    except Exception:
        # The data is worth more than its lineage.
        return None


def _read(analysed: Tree, names: list[str], plan: Plan, inputs: Inputs) -> Origins:
    reader = PlanReader(
        input_of={PurePath(file): key for table in inputs if (key := input_behind(table)) for file in inputs[table]},
        columns_of={key: set(spark_schema(files[0]).names) for key, files in inputs.items() if files},
        ran_code=any(step.language not in ("sql", "table") for step in plan.steps),
    )
    origins = reader.read(analysed, {}).outputs()
    if sum(len(origin.sources) for origin in origins) > LINEAGE_BYTES // SHORTEST_LINK_BYTES:
        return None
    columns = tuple(
        ColumnOrigin(name, tuple(sorted(origin.sources)), origin.complete)
        for name, origin in zip(names, origins, strict=True)
    )
    return columns if len(json.dumps([vars(column) for column in columns])) <= LINEAGE_BYTES else None
