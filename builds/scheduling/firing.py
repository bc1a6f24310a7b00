"""The scheduler checks each schedule that is due for a look, and fires those whose trigger holds."""

import logging
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from builds.models import Schedule, ScheduleRun
from builds.scheduling import runs, triggers, watching
from builds.scheduling.triggers import Fact, Trigger
from notifications import pause

NAME = "scheduler"
# Logic is published as it is typed, so a schedule waits this long after the last change.
LOGIC_SETTLES = timedelta(seconds=30)
PUT_OFF_AFTER_ERROR = timedelta(minutes=1)
RETRY_AFTER_REFUSAL = timedelta(seconds=15)
LOOK_BEYOND_REACH = timedelta(minutes=10)
# This marker differs from every state, so a fact that has it counts as updated once it is in reach again.
MISSED = "missed"
OUT_OF_REACH = "Something that it watches has changed."
BROKEN = "The scheduler failed on this schedule, and tries again every minute. The server's log has the cause."
ECHO = "The update came from this schedule's own run, by way of another schedule, so acting on it could start a loop."

logger = logging.getLogger(__name__)


def fire_due() -> datetime | None:
    if pause.is_on():
        return None
    due = Schedule.objects.filter(look_at__lte=timezone.now()).order_by("look_at")
    for pk in list(due.values_list("pk", flat=True)):
        try:
            _claim(pk)
        except Exception:
            logger.exception("Schedule %s could not be fired", pk)
            _put_off(pk)
    return Schedule.objects.filter(look_at__isnull=False).aggregate(next=Min("look_at"))["next"]


def attend(schedule: Schedule, *, by_hand: bool = False) -> None:
    """The caller's transaction holds the schedule's row, so its build and its new state are stored together."""
    now, trigger = timezone.now(), Trigger.model_validate(schedule.trigger)
    facts = [] if schedule.paused else watching.observe(schedule, trigger)
    updates = _updates(schedule, facts)
    settled_at = (schedule.logic_changed_at or now - LOGIC_SETTLES) + LOGIC_SETTLES
    ripe = [fact for fact in updates if fact.kind != "logic" or settled_at <= now]
    first = [] if schedule.paused else triggers.next_times(trigger, schedule.timed_until, 1)
    due = next((time for time in first if time <= now), None)
    cause = triggers.cause(trigger, due, now, ripe)

    held = pause.is_on()
    if (held and not by_hand) or schedule.runs.filter(status=ScheduleRun.Status.RUNNING).exists():
        # An update is still seen at the next look, but a time that has passed is not, so it is kept as pending.
        schedule.pending = schedule.pending or (cause if due else "")
    elif cause or schedule.pending:
        inherited = [] if due or schedule.pending else triggers.chain_of(ripe)
        runs.start(schedule, trigger, schedule.pending or cause, [*inherited, str(schedule.pk)])
        schedule.seen |= {fact.key: fact.state for fact in facts if not fact.out_of_reach}
        schedule.pending = ""
    elif (missed := _newly_missed(schedule, facts)) and triggers.cause(trigger, due, now, [*ripe, *missed]):
        runs.start(schedule, trigger, OUT_OF_REACH, [str(schedule.pk)], in_reach=False)
        schedule.seen |= {fact.key: MISSED for fact in missed}
    elif not schedule.paused and (owed := schedule.last_refusal()):
        still_missed = owed.cause == OUT_OF_REACH and any(
            fact.out_of_reach and schedule.seen.get(fact.key) == MISSED for fact in facts
        )
        runs.start(schedule, trigger, owed.cause, owed.chain, again=True, in_reach=not still_missed)

    # A clock that is set back must not bring a time round again.
    schedule.timed_until = max(schedule.timed_until, now)
    reasons = [] if schedule.paused else triggers.next_times(trigger, schedule.timed_until, 1)
    reasons += [settled_at] * (len(ripe) < len(updates))
    # A right, the trash or a protection can change in too many ways for each of them to wake the scheduler.
    if not schedule.paused and schedule.last_refusal():
        reasons.append(now + RETRY_AFTER_REFUSAL)
    elif any(fact.out_of_reach for fact in facts):
        reasons.append(now + LOOK_BEYOND_REACH)
    schedule.look_at = now if held else min(reasons, default=None)
    schedule.save(update_fields=["seen", "pending", "timed_until", "look_at"])


def forget_out_of_reach(schedule: Schedule) -> None:
    """Forgets the facts that are out of reach, since a saved schedule starts from what its owner can reach now."""
    facts = watching.observe(schedule, Trigger.model_validate(schedule.trigger))
    beyond = {fact.key for fact in facts if fact.out_of_reach}
    schedule.seen = {key: state for key, state in schedule.seen.items() if key not in beyond}


@transaction.atomic
def _claim(pk: UUID) -> None:
    # Of two engines, the second finds that the condition no longer holds.
    if Schedule.objects.filter(pk=pk, look_at__lte=timezone.now()).update(look_at=None):
        attend(Schedule.objects.select_related("saved_by").get(pk=pk))


def _updates(schedule: Schedule, facts: list[Fact]) -> list[Fact]:
    """Returns what changed since the last run. A fact that is new, or that the schedule caused, is only noted."""
    own, seen = str(schedule.pk), schedule.seen
    reached = [fact for fact in facts if not fact.out_of_reach]
    changed = [fact for fact in reached if seen.get(fact.key, fact.state) != fact.state]
    # A followed schedule's last success can be pruned from its history, or deleted with it.
    changed = [fact for fact in changed if fact.state or fact.kind != "schedule"]
    if any(own in fact.chain[:-1] for fact in changed):
        runs.record(schedule, ScheduleRun.Status.IGNORED, "An input was updated.", ECHO)
    updates = [fact for fact in changed if own not in fact.chain]
    # A fact that has gone out of reach is remembered as it was. One that never was in reach is not stored.
    remembered = [*updates, *(fact for fact in facts if fact.out_of_reach and fact.key in seen)]
    schedule.seen = {fact.key: fact.state for fact in reached} | {fact.key: seen[fact.key] for fact in remembered}
    return updates


def _newly_missed(schedule: Schedule, facts: list[Fact]) -> list[Fact]:
    """Returns the facts that changed after going out of reach, and that the history does not report yet."""
    if not (seen := schedule.seen):
        # The schedule has nothing in reach or to compare with, as when it is resumed with its workbook in the trash.
        return facts
    return [fact for fact in facts if fact.out_of_reach and seen.get(fact.key, MISSED) not in (MISSED, fact.state)]


@transaction.atomic
def _put_off(pk: UUID) -> None:
    """Retries a schedule later after an error. Nothing of the attempt was stored, so what was due is still due."""
    if schedule := Schedule.objects.filter(pk=pk).first():
        runs.refuse(schedule, "", BROKEN, chain=[str(pk)], again=True)
        Schedule.objects.filter(pk=pk).update(look_at=timezone.now() + PUT_OFF_AFTER_ERROR)
