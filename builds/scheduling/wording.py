from collections.abc import Iterable, Mapping
from uuid import UUID

from builds.scheduling import cron
from builds.scheduling.triggers import AfterSchedule, AtTime, Condition, DataUpdated, NewLogic, Trigger

MAX_NAMED = 3
OUTCOMES = {
    "failed": "failed",
    "aborted": "aborted",
    "canceled": "canceled",
    "succeeded": "built",
    "skipped": "up to date",
}


def describe(trigger: Trigger, names: Mapping[UUID, str]) -> str:
    """Words a trigger. `names` holds the datasets and schedules that the reader may know of."""
    if trigger.mode == "all" and len(trigger.conditions) > 1:
        events = " and ".join(_event(c, names, since=True) for c in trigger.conditions if not isinstance(c, AtTime))
        opening = f"{_time(trigger.times[0])}, if" if trigger.times else "once"
        words = f"{opening} {events} since its last run"
    else:
        words = ", or ".join(
            _time(c) if isinstance(c, AtTime) else f"when {_event(c, names, since=False)}" for c in trigger.conditions
        )
    return f"{words[0].upper()}{words[1:]}."


def outcome(counts: Mapping[str, int]) -> str:
    """Words a build's outcome from its count of jobs by status."""
    return ", ".join(f"{counts[status]:,} {word}" for status, word in OUTCOMES.items() if counts.get(status)) + "."


def some(things: Iterable[object]) -> str:
    names = sorted(map(str, things))
    return ", ".join(names[:MAX_NAMED]) + (f" and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else "")


def _time(time: AtTime) -> str:
    words = cron.explain(time.cron)
    return f"{words[0].lower()}{words[1:]} ({time.zone})"


def _event(condition: Condition, names: Mapping[UUID, str], *, since: bool) -> str:
    match condition:
        case DataUpdated(datasets=datasets):
            named = [names.get(pk, "a dataset that you can't view") for pk in datasets[:MAX_NAMED]]
            named += [f"one of {len(datasets) - MAX_NAMED} more"] if len(datasets) > MAX_NAMED else []
            return f"{' or '.join(named) or 'an input'} {'has updated' if since else 'updates'}"
        case NewLogic():
            return "the logic has changed" if since else "the logic changes"
        case AfterSchedule(schedule=other):
            name = f"“{names[other]}”" if other in names else "a schedule that is deleted or hidden from you"
            return f"{name} {'has succeeded' if since else 'succeeds'}"
    raise ValueError(condition)
