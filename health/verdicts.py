"""A verdict is the outcome of evaluating one check. Nothing here writes."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import islice

from django.utils import timezone

from catalog import datasets, permissions
from catalog.models import MASTER, Transaction
from catalog.permissions import Role
from catalog.staging import Staged
from common.errors import Refused
from health import activity
from health.kinds import KINDS, Kind
from health.limits import Limits, history_needed, limits_of
from health.measurements import Data, FailingRows, Measurement
from health.models import Check, Health
from health.rules import CheckRule

LONGEST_WAIT_SECONDS = 365 * 24 * 3600

# This is the data of a check's second dataset if it has one, or why that can't be read.
OtherData = list[Data] | Refused

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Verdict:
    status: Health
    message: str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    sample: FailingRows | None = None
    # At this moment, time alone would change the verdict.
    until: datetime | None = None
    run: int | None = None


def reach_verdict(check: Check, content: Staged | Transaction | None, other: OtherData | None = None) -> Verdict:
    """`content` is the branch's head, or what is about to replace it."""
    kind = KINDS[check.kind]
    try:
        if kind.observe:
            return _observed(check, kind, kind.observe)
        if content is None:
            return Verdict(Health.WAITING, "There is no data yet.")
        other = other_data(check) if other is None else other
        if isinstance(other, Refused):
            raise other
        measurement = measure(check.rule, Data.of(content), *other)
        return _weigh(kind, measurement, limits_of(check.rule, _earlier_values(check, content), kind.noise))
    except Refused as cause:
        return Verdict(Health.ERROR, f"It can't be evaluated. {cause}")
    except Exception:
        logger.exception("Check %s could not be evaluated", check.pk)
        return Verdict(Health.ERROR, "It can't be evaluated. The server's log has the cause.")


@lru_cache(maxsize=1024)
def measure(rule: CheckRule, *data: Data) -> Measurement:
    """Measurements are remembered, so that data which passed a blocking check is not read again as the head."""
    function = KINDS[rule.kind].measure
    assert function
    return function(rule, *data)


def _observed(check: Check, kind: Kind, observe: Callable[[Check], activity.Observed]) -> Verdict:
    def weigh(measurement: Measurement | None, history: list[float]) -> Verdict:
        if measurement is None:
            return Verdict(Health.WAITING, "Nothing has run yet.")
        return _weigh(kind, measurement, limits_of(check.rule, history, kind.noise, only_upper=bool(measurement.since)))

    verdict = weigh(*observe(check))
    if not kind.observe_unfinished:
        return verdict
    unfinished = weigh(*kind.observe_unfinished(check))
    return unfinished if unfinished.status == Health.FAILING else replace(verdict, until=unfinished.until)


def _weigh(kind: Kind, measurement: Measurement, limits: Limits) -> Verdict:
    value, until, limits = measurement.value, None, limits.whole() if kind.counts else limits
    if measurement.since:
        now = timezone.now()
        value, limits = (now - measurement.since).total_seconds(), replace(limits, low=None)
        if limits.high is not None and value <= limits.high:
            until = now + timedelta(seconds=min(limits.high - value, LONGEST_WAIT_SECONDS))
    failed = measurement.failed or (value is not None and not limits.admit(value))
    message = " ".join(filter(None, [measurement.message, _in_words(kind, limits), limits.note]))
    status, sample = (Health.FAILING, measurement.sample) if failed else (Health.PASSING, None)
    return Verdict(status, message, value, limits.low, limits.high, sample, until, measurement.run)


def _in_words(kind: Kind, limits: Limits) -> str:
    low, high = (None if limit is None else kind.unit(limit) for limit in (limits.low, limits.high))
    if low and high:
        return f"Expected: {low}." if low == high else f"Expected: {low} to {high}."
    return f"Expected: at least {low}." if low else f"The limit is {high}." if high else ""


def other_data(check: Check) -> OtherData:
    other = check.rule.other_dataset
    if other is None:
        return []
    if check.saved_by is None or not permissions.may(check.saved_by, Role.VIEWER, other):
        return Refused("The other dataset is gone, or whoever saved this check can no longer view it.")
    head = datasets.heads([other], [check.dataset_branch.name, MASTER]).get(other)
    if head is None:
        return Refused("The other dataset has no data.")
    try:
        return [Data.of(head)]
    except Refused as cause:
        return cause


def _earlier_values(check: Check, content: Staged | Transaction) -> list[float]:
    """Returns the same measure of the earlier writes, from stored results where there are any."""
    rule = check.rule
    if not history_needed(rule):
        return []
    earlier = list(
        islice((write.id for write in activity.writes(check) if write.id != content.id), history_needed(rule))
    )
    stored = check.results.filter(version=check.version, transaction__in=earlier).exclude(value=None)
    values = dict(stored.values_list("transaction", "value"))
    for transaction in Transaction.objects.filter(pk__in=set(earlier) - values.keys()):
        try:
            values[transaction.pk] = measure(rule, Data.of(transaction)).value
        except Refused:
            # An earlier write may not be measurable, for example if the column was not there yet.
            continue
    return [value for pk in earlier if (value := values.get(pk)) is not None]
