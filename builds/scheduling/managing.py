"""Users create, edit, pause, run and delete schedules with these use cases."""

from typing import Annotated
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from pydantic import Field, StringConstraints

from builds import hooks
from builds.jobs import executors, queue
from builds.models import Schedule
from builds.planning import batch
from builds.planning.batch import BuildRequest
from builds.scheduling import access, firing, triggers, watching
from builds.scheduling.triggers import Trigger
from builds.specs import Value
from catalog import resources
from catalog.models import Dataset, Resource
from catalog.permissions import Role
from common import dag
from common.errors import Conflict, NotFound, Refused

MAX_SELECTED = 2000


class ScheduleDefinition(Value):
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^\P{Cc}*$")]
    description: Annotated[str, Field(max_length=5000, pattern=r"^[^\x00]*$")] = ""
    # The targets are the request's datasets that can be built.
    build: BuildRequest
    trigger: Trigger


def definition_of(schedule: Schedule) -> ScheduleDefinition:
    return ScheduleDefinition(
        name=schedule.name,
        description=schedule.description,
        build=watching.request_of(schedule),
        trigger=Trigger.model_validate(schedule.trigger),
    )


@transaction.atomic
def create_schedule(user: User, definition: ScheduleDefinition) -> Schedule:
    """Creates a schedule, which builds nothing until its trigger holds."""
    return _save(user, Schedule(), definition, "create schedule")


@transaction.atomic
def edit_schedule(user: User, schedule_id: UUID, definition: ScheduleDefinition, version: int) -> Schedule:
    """Saves a schedule, which from now on runs with this user's rights."""
    schedule = _open(user, schedule_id)
    if version != schedule.version:
        raise Conflict(f"{schedule} was changed while you were editing it. Open it again to see how.")
    schedule.version += 1
    return _save(user, schedule, definition, "edit schedule")


@transaction.atomic
def pause(user: User, schedule_id: UUID, *, paused: bool) -> Schedule:
    """Pauses or resumes a schedule. Times and updates during a pause are forgotten, and a run under way goes on."""
    schedule = _open(user, schedule_id)
    if schedule.paused != paused:
        schedule.paused, schedule.pending = paused, ""
        schedule.timed_until = max(schedule.timed_until, timezone.now())
        schedule.save()
        firing.attend(schedule)
        _audit(user, "pause schedule" if paused else "resume schedule", schedule)
    return schedule


@transaction.atomic
def run_now(user: User, schedule_id: UUID) -> Schedule:
    """Runs a schedule, even a paused one. A schedule that is running runs again afterwards."""
    schedule = _open(user, schedule_id)
    schedule.pending = f"{user.username} ran it."
    firing.attend(schedule, by_hand=True)
    return schedule


@transaction.atomic
def delete_schedule(user: User, schedule_id: UUID) -> None:
    """Deletes a schedule. A build that is under way goes on."""
    schedule = _open(user, schedule_id)
    _audit(user, "delete schedule", schedule)
    schedule.delete()


def forget_target(resource: Resource, user: User) -> None:
    """A schedule goes with its last target, since nothing else would say who may see it."""
    if resource.kind == Resource.DATASET:
        for schedule in Schedule.objects.filter(targets=resource.pk):
            schedule.targets.remove(resource.dataset)
            if not schedule.targets.exists():
                schedule.delete()


def _open(user: User, schedule_id: UUID) -> Schedule:
    access.require(user, schedule_id, Role.EDITOR)
    return Schedule.objects.get(pk=schedule_id)


def _save(user: User, schedule: Schedule, definition: ScheduleDefinition, action: str) -> Schedule:
    if definition.build.full:
        raise Refused("A schedule can't rebuild from all rows, since each run would discard the datasets' history.")
    now, request, trigger = timezone.now(), definition.build, definition.trigger
    targets = _targets(user, request)
    _check_trigger(user, schedule, trigger, targets)
    if trigger.model_dump(mode="json") != schedule.trigger:
        schedule.trigger, schedule.timed_until = trigger.model_dump(mode="json"), now
    hooks.schedule_retargeted(schedule)
    if request.branch != schedule.branch:
        schedule.branch, schedule.seen = request.branch, {}
    schedule.name, schedule.description = definition.name, definition.description
    schedule.options = request.model_dump(mode="json", exclude={"branch"})
    schedule.options["datasets"] = sorted(map(str, set(request.datasets) - targets))
    schedule.saved_by, schedule.saved_at = user, now
    schedule.save()
    schedule.targets.set(Dataset.objects.filter(pk__in=targets))
    hooks.schedule_retargeted(schedule)
    schedule.follows.set(Schedule.objects.filter(pk__in=trigger.schedules))
    firing.forget_out_of_reach(schedule)
    # The present state is noted now, so that a change straight after this counts as an update.
    firing.attend(schedule)
    _audit(user, action, schedule)
    return schedule


def _targets(user: User, request: BuildRequest) -> set[UUID]:
    """The selection may also hold what nothing builds, such as the upload at which a path starts."""
    if len(request.datasets) > MAX_SELECTED:
        raise Refused(f"A schedule can name at most {MAX_SELECTED:,} datasets.")
    built = {entry.dataset for entry in batch.preview(user, request)}
    if built - executors.made_in_server(built):
        queue.require_trust(user)
    targets = built & set(request.datasets)
    if not targets:
        raise Refused(f"No saved node makes the selection on {request.branch}.")
    return targets


def _check_trigger(user: User, schedule: Schedule, trigger: Trigger, targets: set[UUID]) -> None:
    triggers.check(trigger, timezone.now())
    known = access.names(user, trigger.datasets, trigger.schedules)
    if (trigger.datasets | trigger.schedules) - known.keys():
        raise NotFound("A trigger names a dataset or a schedule that does not exist, or that you can't view.")
    for target in Resource.objects.filter(pk__in=trigger.datasets & targets):
        raise Refused(f"{target} is a target, so it can't also trigger the schedule.")
    follows: dict[UUID, list[UUID]] = {}
    for follower, followed in Schedule.follows.through.objects.values_list("from_schedule", "to_schedule"):
        follows.setdefault(follower, []).append(followed)
    if schedule.pk in trigger.schedules | dag.reachable(follows, trigger.schedules):
        raise Refused("A schedule can't run after itself, or after one that runs after it.")


def _audit(user: User, action: str, schedule: Schedule) -> None:
    for target in schedule.targets.select_related("resource").order_by("pk")[:1]:
        resources.audit(user, action, target.resource, schedule.name)
