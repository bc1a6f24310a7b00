"""A Spark table is translated from its optimised plan.

The optimiser has computed the constants, turned subqueries into joins and placed each filter, so DuckDB meets the
same expressions on the same rows as Spark would, and so the same errors.
"""

from collections.abc import Callable

from pyspark.sql import DataFrame

from runtime import plans
from runtime.accelerator import entries, operators, settings  # noqa: F401
from runtime.accelerator.translation import KeptOnSpark, Translation, unlisted
from runtime.accelerator.translator import Translator
from runtime.accelerator.types import STORED, family


def translate(frame: DataFrame, table_in: Callable[[str], str]) -> Translation:
    """Raises KeptOnSpark unless all of the plan is on the allow-list. `table_in` names a table by its first file."""
    fields = frame.schema.fields
    if not fields:
        raise unlisted("a table with no columns")
    settings.require_known(plans.settings_of(frame))
    plan = plans.describe(frame, "optimised")
    if plan is None:
        raise KeptOnSpark("The query's plan is too large to translate, or Spark could not optimise it.")
    translator = Translator(table_in)
    try:
        result = translator.relation(plan)
    except RecursionError:
        raise KeptOnSpark("The query is nested too deeply to translate.") from None
    for field, column in zip(fields, result.columns, strict=True):
        if family(column.type) not in STORED:
            raise unlisted(f"the column {field.name}, of the type {column.type}")
    items = ", ".join(f"{column.name} AS c{at}" for at, column in enumerate(result.columns))
    return Translation(
        list(translator.sources.values()),
        translator.stages,
        f"SELECT {items} FROM {result.source}{result.sorting}",
        [field.json() for field in fields],
        sorted(translator.entries),
    )
