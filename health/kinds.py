"""This table lists the kinds of check. frontend/src/health/kinds.ts has their forms."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa
from django.utils.text import Truncator

from common.errors import Refused
from health import activity, content, structure
from health.measurements import Measurement, Unit, duration, percent
from health.models import Check
from health.rules import CheckDefinition, CheckRule
from runtime.values.rules import extent
from runtime.values.types import INSTANT
from table_queries.figures import figure


@dataclass(frozen=True)
class Kind:
    label: str
    # A kind has one of these two functions. Only a kind that measures data can block.
    measure: Callable[..., Measurement] | None = None
    observe: Callable[[Check], activity.Observed] | None = None
    # This observes work under way, which can fail the check before it ends.
    observe_unfinished: Callable[[Check], activity.Observed] | None = None
    # A rule must set all the fields in `needs` and at least one in `limits`, and may set any in `takes`.
    needs: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()
    takes: tuple[str, ...] = ()
    unit: Unit = figure
    # Learned limits assume at least this deviation.
    noise: float = 0
    # The kind measures whole numbers.
    counts: bool = False


RANGE = ("minimum", "maximum")
TREND = (*RANGE, "max_change", "learned")
BOUNDS = ("lowest", "highest")
COLUMN = ("column",)
ESCALATES = ("escalate_after",)

KINDS = {
    "job_status": Kind("Job status", observe=activity.job_status, takes=ESCALATES),
    "build_status": Kind("Build status", observe=activity.build_status, takes=ESCALATES),
    "schedule_status": Kind("Schedule status", observe=activity.schedule_status, takes=ESCALATES),
    "build_duration": Kind(
        "Build duration",
        observe=activity.build_duration,
        observe_unfinished=activity.running_job,
        limits=(*RANGE, "learned"),
        unit=duration,
        noise=5,
    ),
    "time_since_updated": Kind(
        "Time Since Last Updated",
        observe=activity.time_since_updated,
        limits=("maximum", "learned"),
        takes=("ignore_empty",),
        unit=duration,
        noise=60,
    ),
    "freshness": Kind("Data freshness", content.freshness, needs=COLUMN, limits=("maximum",), unit=duration),
    "row_count": Kind("Row count", content.row_count, limits=TREND, noise=1, counts=True),
    "file_count": Kind("File count", content.file_count, limits=TREND, noise=1, counts=True),
    "primary_key": Kind("Primary key", content.primary_key, needs=("columns",)),
    "null_percentage": Kind(
        "Null percentage", content.null_percentage, needs=COLUMN, limits=TREND, unit=percent, noise=0.1
    ),
    "unique_percentage": Kind(
        "Unique percentage", content.unique_percentage, needs=COLUMN, limits=TREND, unit=percent, noise=0.1
    ),
    "allowed_values": Kind("Allowed values", content.allowed_values, needs=("column", "values")),
    "regex": Kind("Column regex", content.regex, needs=("column", "pattern")),
    "numeric_range": Kind("Numeric range", content.numeric_range, needs=COLUMN, limits=BOUNDS),
    "date_range": Kind("Date range", content.date_range, needs=COLUMN, limits=BOUNDS),
    "mean": Kind("Numeric mean", content.mean, needs=COLUMN, limits=TREND),
    "median": Kind("Numeric median", content.median, needs=COLUMN, limits=TREND),
    "relation": Kind(
        "Column relation",
        content.relation,
        needs=("column", "other_dataset", "other_column"),
        limits=("minimum",),
        unit=percent,
    ),
    "column_count": Kind("Column count", structure.column_count, limits=RANGE),
    "schema": Kind("Schema", structure.schema, needs=("expected", "match")),
}
MEASURING = [name for name, kind in KINDS.items() if kind.measure]


def title_of(definition: CheckDefinition) -> str:
    label, columns = KINDS[definition.rule.kind].label, ", ".join(definition.rule.own_columns)
    return definition.name.strip() or Truncator(f"{label}: {columns}" if columns else label).chars(200)


def validate(definition: CheckDefinition) -> None:
    rule = definition.rule
    kind = KINDS.get(rule.kind)
    if kind is None:
        raise Refused(f"There is no kind of check named {rule.kind!r}. The kinds are {', '.join(KINDS)}.")
    given = rule.model_dump(exclude_none=True).keys() - {"kind"}
    if missing := [field for field in kind.needs if field not in given]:
        raise Refused(f"{kind.label} needs: {', '.join(missing).replace('_', ' ')}.")
    if kind.limits and given.isdisjoint(kind.limits):
        raise Refused(f"{kind.label} needs a limit. Give at least one of: {', '.join(kind.limits).replace('_', ' ')}.")
    if spare := given - {*kind.needs, *kind.limits, *kind.takes}:
        raise Refused(f"{kind.label} does not take: {', '.join(sorted(spare))}.")
    if definition.blocking and not kind.measure:
        raise Refused(f"{kind.label} does not look at the data, so it can't block.")
    if rule.minimum is not None and rule.maximum is not None and rule.minimum > rule.maximum:
        raise Refused("The minimum is above the maximum.")
    if kind.unit is percent and not all(0 <= (limit or 0) <= 100 for limit in (rule.minimum, rule.maximum)):
        raise Refused("A percentage is between 0 and 100.")
    if kind.unit is duration and min(rule.minimum or 0, rule.maximum or 0) < 0:
        raise Refused("A length of time can't be negative.")
    if rule.pattern is not None:
        content.whole_match(rule.pattern)
    if kind.limits == BOUNDS:
        _check_bounds(rule)


def _check_bounds(rule: CheckRule) -> None:
    """The column may not be there yet, so the bounds are read as the widest type of their kind."""
    field = pa.field("", pa.int64() if rule.kind == "numeric_range" else INSTANT)
    extents = []
    for text in (bound for bound in (rule.lowest, rule.highest) if bound is not None):
        try:
            extents.append(extent(text, field))
        except Refused:
            wanted = "a date or a time, such as 2024-12-31 18:00" if field.type == INSTANT else "a number"
            raise Refused(f"{text!r} is not {wanted}.") from None
    if extents[0][0] > extents[-1][1]:
        raise Refused("The lowest value is above the highest.")
