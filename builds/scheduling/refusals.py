"""A refusal says why a schedule can't start a build. It names only the targets, so all its readers may see it."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from builds.models import JobSpec, Schedule
from builds.planning import batch
from builds.planning.pipeline import Pipeline
from builds.scheduling import access, wording
from builds.scheduling.triggers import DataUpdated, Trigger
from catalog import permissions
from catalog.models import Ancestry, Resource
from catalog.permissions import Role
from common.errors import Forbidden, NotFound, Refused
from database.filters import among


class Obstacle(Refused):
    """An obstacle is a refusal that any reader of the schedule may be shown."""


def require_runnable(schedule: Schedule, trigger: Trigger) -> User:
    """Returns the user whom the schedule runs as. A build refuses most of this too, but in words only for them."""
    user = schedule.saved_by
    if user is None or not user.is_active:
        raise Obstacle(f"Its owner is no longer an active user. {_mend(schedule)}")
    targets = Resource.objects.filter(pk__in=schedule.target_ids())
    trash = Ancestry.to_trash().values("descendant")
    branches = [schedule.branch, *schedule.options["fallbacks"]]
    specs = JobSpec.objects.filter(output__in=targets.values("pk"), branch__in=branches)
    if found := targets.filter(pk__in=trash):
        raise Obstacle(f"A target is in the trash: {wording.some(found)}.")
    if found := targets.filter(pk__in=specs.filter(source__in=trash).values("output")):
        raise Obstacle(f"The workbook, type or connection that makes {wording.some(found)} is in the trash.")
    if found := targets.exclude(pk__in=permissions.allowed(user, Role.EDITOR)):
        raise Obstacle(f"{user.username} no longer has the editor role on {wording.some(found)}. {_mend(schedule)}")
    _require_inputs(schedule, user, targets)
    if _can_never_hold(trigger):
        raise Obstacle("The datasets that its trigger waits for were deleted. Edit it, and choose others.")
    try:
        access.require_watchable(user, trigger)
    except NotFound:
        raise Obstacle(f"{user.username} can no longer view what a trigger names. {_mend(schedule)}") from None
    return user


def out_of_reach(schedule: Schedule) -> Obstacle:
    return Obstacle(
        f"What has changed is upstream of a workbook or dataset that is in the trash, or that {schedule.saved_by} "
        "can no longer build. It runs once that is mended. To go on without it, run it now or save it."
    )


def explain(schedule: Schedule, refusal: Refused) -> tuple[str, str]:
    """Returns a message for every reader, and a detail that only the user who builds may see."""
    if isinstance(refusal, batch.Circular):
        return "Some of its datasets are built from each other, so none can come first.", str(refusal)
    if isinstance(refusal, NotFound):
        return f"A dataset that it names is in the trash, or can no longer be viewed. {_mend(schedule)}", ""
    if isinstance(refusal, Forbidden):
        return f"The build is not allowed. {_mend(schedule)}", str(refusal)
    return str(refusal), ""


def _can_never_hold(trigger: Trigger) -> bool:
    existing = set(Resource.objects.filter(pk__in=trigger.datasets).values_list("pk", flat=True))
    dead = (isinstance(c, DataUpdated) and c.datasets and existing.isdisjoint(c.datasets) for c in trigger.conditions)
    return any(dead) if trigger.mode == "all" else all(dead)


def _require_inputs(schedule: Schedule, user: User, targets: QuerySet[Resource]) -> None:
    parents = Pipeline(schedule.branch, schedule.options["fallbacks"], above=schedule.target_ids()).parents
    reads = {target: set(parents.get(target.pk, ())) for target in targets}
    inputs = Resource.objects.filter(among("pk", set().union(*reads.values())))

    def reading(barred: QuerySet[Resource]) -> list[Resource]:
        ids = set(barred.values_list("pk", flat=True))
        return [target for target in reads if not ids.isdisjoint(reads[target])]

    if found := reading(inputs.exclude(pk__in=permissions.allowed(user, with_trash=True))):
        raise Obstacle(f"{user.username} can no longer view an input of {wording.some(found)}. {_mend(schedule)}")
    if found := reading(inputs.exclude(pk__in=permissions.allowed(user))):
        raise Obstacle(f"An input of {wording.some(found)} is in the trash.")


def _mend(schedule: Schedule) -> str:
    who = schedule.saved_by or "a deleted user"
    return f"It runs with the rights of {who}, who last saved it. Save it to run it with yours."
