"""A trigger says when a schedule builds."""

import heapq
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby, islice
from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field

from builds.scheduling import cron
from builds.specs import Value
from common.errors import Refused

# A time counts as missed if the scheduler acts on it later than this.
LATE = timedelta(minutes=2)


class AtTime(Value):
    kind: Literal["time"] = "time"
    cron: Annotated[str, Field(max_length=300)]
    zone: Annotated[str, Field(max_length=64)] = "UTC"


class DataUpdated(Value):
    kind: Literal["data"] = "data"
    # An update of any of these datasets counts. If none is listed, any input of what the schedule builds counts.
    datasets: Annotated[list[UUID], Field(max_length=200)] = []


class NewLogic(Value):
    kind: Literal["logic"] = "logic"


class AfterSchedule(Value):
    kind: Literal["schedule"] = "schedule"
    schedule: UUID


Condition = Annotated[AtTime | DataUpdated | NewLogic | AfterSchedule, Field(discriminator="kind")]


class Trigger(Value):
    mode: Literal["any", "all"] = "any"
    conditions: Annotated[list[Condition], Field(min_length=1, max_length=20)]

    @property
    def times(self) -> list[AtTime]:
        return [condition for condition in self.conditions if isinstance(condition, AtTime)]

    @property
    def datasets(self) -> set[UUID]:
        return {pk for condition in self.conditions if isinstance(condition, DataUpdated) for pk in condition.datasets}

    @property
    def schedules(self) -> set[UUID]:
        return {condition.schedule for condition in self.conditions if isinstance(condition, AfterSchedule)}


@dataclass(frozen=True)
class Fact:
    """A fact is the present state of something that a trigger watches."""

    # "input" is data that the schedule's jobs read, and "data" is a dataset that the trigger names.
    kind: Literal["input", "data", "logic", "schedule"]
    subject: UUID
    state: str
    # The chain lists the schedules whose runs led to this state. It is empty if the state came from outside.
    chain: tuple[str, ...] = ()
    # The branch is set only for an input that is read on a branch picked by hand.
    branch: str = ""
    # The schedule can't act on such a fact, since the way to it is in the trash or beyond the schedule's rights.
    out_of_reach: bool = False

    @property
    def key(self) -> str:
        return f"{self.kind} {self.subject} {self.branch}"


def check(trigger: Trigger, now: datetime) -> None:
    for time in trigger.times:
        cron.check(time.cron, time.zone, now)
    if trigger.mode == "all" and len(trigger.times) > 1:
        raise Refused("A time holds only at its instant, so all of these triggers can include one time at most.")


def next_times(trigger: Trigger, after: datetime, count: int) -> list[datetime]:
    merged = heapq.merge(*(cron.times_after(time.cron, time.zone, after) for time in trigger.times))
    return [instant for instant, _ in islice(groupby(merged), count)]


def cause(trigger: Trigger, due: datetime | None, now: datetime, updates: Collection[Fact]) -> str:
    """Returns why the trigger fires, or "" if it does not. `due` is its first time since the scheduler last looked."""
    causes = [_cause(condition, due, now, updates) for condition in trigger.conditions]
    holds = all(causes) if trigger.mode == "all" else any(causes)
    return " ".join(dict.fromkeys(filter(None, causes))) if holds else ""


def chain_of(updates: Iterable[Fact]) -> list[str]:
    """Returns the chain that a run inherits from its causes.

    A schedule never acts on a fact that has it in its chain. So a chain grows with each run that it leads to and must
    end, and only a cause from outside starts a new one.
    """
    chains = [update.chain for update in updates]
    return sorted(set().union(*chains)) if all(chains) else []


def _cause(condition: Condition, due: datetime | None, now: datetime, updates: Collection[Fact]) -> str:
    def updated(kind: str, subjects: Collection[UUID] = ()) -> bool:
        return any(fact.kind == kind and (not subjects or fact.subject in subjects) for fact in updates)

    match condition:
        case AtTime() if due:
            return "Its time came." if now - due < LATE else "It catches up on the times that it missed."
        case DataUpdated(datasets=datasets) if updated("data" if datasets else "input", datasets):
            return "An input was updated."
        case NewLogic() if updated("logic"):
            return "There is new logic."
        case AfterSchedule(schedule=other) if updated("schedule", [other]):
            return "A schedule that it follows succeeded."
    return ""
