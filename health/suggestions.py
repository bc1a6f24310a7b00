"""The suggestions are checks that the present data passes, and that a user would likely want."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from uuid import UUID

import pyarrow as pa
from django.contrib.auth.models import User

from catalog import datasets
from catalog.models import Dataset
from health.measurements import Data
from health.models import Check
from health.rules import CheckDefinition, CheckRule, LearnedLimits
from runtime.values.types import is_number
from table_queries import Source, column_stats
from table_queries.paging import CELL_LENGTH

# Each column costs a pass over the table.
MAX_COLUMNS = 30
MAX_CELLS = 50_000_000
# Fewer rows than this show no pattern.
MIN_ROWS = 10
HOUR = 3600


def suggest(user: User, dataset_id: UUID, branch: str) -> list[CheckDefinition]:
    dataset = datasets.open_dataset(user, dataset_id)
    head = datasets.heads([dataset_id], [branch]).get(dataset_id)
    rules = list(_from_history(dataset, branch))
    # An export's rows are only the list of its sends.
    if head and head.columns and dataset.producer_key != Dataset.EXPORT:
        rules += _from_table(Data.of(head).table)
    present = [
        check.rule for check in Check.objects.filter(dataset_branch__dataset=dataset, dataset_branch__name=branch)
    ]
    covered = {(rule.kind, rule.own_columns) for rule in present}
    return [CheckDefinition(rule=rule) for rule in rules if (rule.kind, rule.own_columns) not in covered]


def _from_history(dataset: Dataset, branch: str) -> Iterator[CheckRule]:
    if dataset.producer_key:
        yield CheckRule(kind="job_status")
    if dataset.schedules.filter(branch=branch).exists():
        yield CheckRule(kind="schedule_status")
    times = dataset.transactions.filter(branch=branch).order_by("-created_at").values_list("created_at", flat=True)
    gaps = [(later - earlier).total_seconds() for later, earlier in pairwise(times[:10])]
    if len(gaps) >= 3 and median(gaps) >= HOUR / 2:
        yield CheckRule(kind="time_since_updated", maximum=(round(max(gaps) / HOUR) + 1) * HOUR)


def _from_table(table: Source) -> Iterator[CheckRule]:
    yield CheckRule.model_validate({"kind": "schema", "expected": table.columns, "match": "additions"})
    if table.row_count:
        yield CheckRule(kind="row_count", minimum=1, learned=LearnedLimits(builds=10, deviations=3))
    if table.row_count < MIN_ROWS:
        return
    has_key = False
    for at, column in enumerate(table.columns[: min(MAX_COLUMNS, MAX_CELLS // table.row_count)]):
        name, kind, stats = column["name"], table.type_of(at), column_stats(table, at)
        if not has_key and stats.distinct == stats.rows and (pa.types.is_integer(kind) or kind == pa.string()):
            has_key = True
            yield CheckRule(kind="primary_key", columns=(name,))
            continue
        if not stats.nulls:
            yield CheckRule(kind="null_percentage", column=name, maximum=0)
        values = tuple(sorted(top.value for top in stats.top))
        plain = all(len(value) < CELL_LENGTH and value.isprintable() for value in values)
        if kind == pa.string() and plain and 1 < stats.distinct == len(values) <= stats.rows / 5:
            yield CheckRule(kind="allowed_values", column=name, values=values)
        if is_number(kind) and stats.min and not stats.min.startswith("-") and not stats.not_finite:
            yield CheckRule(kind="numeric_range", column=name, lowest="0")
