"""Checks are evaluated when they are due, and their results are stored."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import F, Min, QuerySet
from django.utils import timezone

from builds.models import ScheduleRun
from catalog.hooks import BlockingChecks
from catalog.models import Transaction
from catalog.staging import Staged
from common.errors import Blocked
from database.prepared import prepared
from health import alerts
from health.kinds import MEASURING
from health.models import BAD, Check, CheckResult, Health
from health.verdicts import OtherData, Verdict, other_data, reach_verdict

RESULTS_KEPT = 200
# An evaluation that a crash cut short, or caused, is tried again after this long.
CLAIM = timedelta(minutes=2)


def active() -> QuerySet[Check]:
    return Check.objects.exclude(status=Health.PAUSED).select_related(
        "dataset_branch__head", "dataset_branch__dataset__resource"
    )


def make_due(checks: QuerySet[Check]) -> None:
    checks.exclude(status=Health.PAUSED).update(due_at=timezone.now(), turn=F("turn") + 1)


def evaluate_content() -> datetime | None:
    return _evaluate_due(active().filter(kind__in=MEASURING))


def evaluate_activity() -> datetime | None:
    """Evaluates activity apart from the content checks, so that a large table delays no news of a failed build."""
    return _evaluate_due(active().exclude(kind__in=MEASURING))


def find_blocking_checks(dataset_id: UUID, branch: str) -> BlockingChecks:
    on_branch = _active_on(dataset_id, branch)
    # The other dataset is looked up now, since a merge may bring in its new data in the same transaction.
    blocking = {check: other_data(check) for check in on_branch if check.definition.get("blocking")}
    # A strict check of columns learns new ones without a new version.
    keys = frozenset((check.pk, check.version, repr(check.definition)) for check in blocking)
    return BlockingChecks(keys, partial(_block_if_failing, blocking))


@prepared
def _active_on(dataset_id: UUID, branch: str) -> QuerySet[Check]:
    return active().filter(dataset_branch__dataset=dataset_id, dataset_branch__name=branch).order_by("pk")


def _block_if_failing(checks: Mapping[Check, OtherData], content: Staged | Transaction) -> None:
    """A new batch that is blocked is news. Old data that a merge or a rollback can't bring in is only a refusal."""
    verdicts = ((check, reach_verdict(check, content, other)) for check, other in checks.items())
    failures = [(check, verdict) for check, verdict in verdicts if verdict.status in BAD]
    if not failures:
        return
    if isinstance(content, Staged):
        for check, verdict in failures:
            _record_block(check, verdict)
    check, verdict = failures[0]
    names = ", ".join(f"“{failed}”" for failed, _ in failures)
    by = f"the check{'s' if len(failures) > 1 else ''} {names}"
    cause = alerts.for_any_viewer(check, verdict.message)
    raise Blocked(f"Blocked by {by}, so nothing was written to {check.dataset_branch.dataset}. {cause}", by)


def _evaluate_due(checks: QuerySet[Check]) -> datetime | None:
    due = checks.filter(due_at__lte=timezone.now())
    for pk in list(due.order_by("due_at", "pk").values_list("pk", flat=True)[:100]):
        if due.filter(pk=pk).update(due_at=timezone.now() + CLAIM) and (check := checks.filter(pk=pk).first()):
            _record(check, reach_verdict(check, check.head))
    return checks.filter(due_at__isnull=False).aggregate(next=Min("due_at"))["next"]


@transaction.atomic
def _record(evaluated: Check, verdict: Verdict) -> None:
    check = _unchanged(evaluated)
    # A batch that was blocked meanwhile is newer than the head that this verdict is about.
    if check is None or (check.status == Health.BLOCKED and check.turn != evaluated.turn):
        return
    if check.turn == evaluated.turn:
        check.due_at = verdict.until
    if check.blocks_a_build:
        check.status = Health.BLOCKED
        check.save()
        return
    head = evaluated.head
    if check.rule.match == "strict" and verdict.status == Health.PASSING and head and head.columns:
        _require_columns(check, head.columns)
    _store(check, verdict, verdict.status, head)


@transaction.atomic
def _record_block(evaluated: Check, verdict: Verdict) -> None:
    if check := _unchanged(evaluated):
        check.due_at, check.turn, check.batch_owed = None, check.turn + 1, True
        _store(check, verdict, Health.BLOCKED, None)


def _unchanged(evaluated: Check) -> Check | None:
    return active().filter(pk=evaluated.pk, version=evaluated.version).first()


def _require_columns(check: Check, columns: list[dict[str, str]]) -> None:
    expected = check.definition["rule"]["expected"]
    known = {column["name"] for column in expected}
    expected += [column for column in columns if column["name"] not in known]


def _store(check: Check, verdict: Verdict, status: Health, head: Transaction | None) -> None:
    check.status = status
    check.latest = CheckResult.objects.create(
        of=check,
        version=check.version,
        status=status,
        message=verdict.message,
        value=verdict.value,
        low=verdict.low,
        high=verdict.high,
        transaction=head,
        sample=verdict.sample and verdict.sample.model_dump(),
        other=check.rule.other_dataset,
        run=ScheduleRun.objects.filter(pk=verdict.run).first() if verdict.run else None,
    )
    check.alarm = alerts.tell_of_change(check, verdict)
    check.batch_owed &= status == Health.BLOCKED
    check.save()
    if old := list(check.results.order_by("-pk").values_list("pk", flat=True)[RESULTS_KEPT:]):
        check.results.filter(pk__in=old).delete()
