import uuid

from django.conf import settings
from django.db import models
from django.db.models import Q

from catalog.models import Dataset


class Schedule(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    # Rights on the targets decide who may see and edit the schedule.
    targets = models.ManyToManyField(Dataset, related_name="schedules")
    branch = models.CharField(max_length=100)
    # The options are the rest of the BuildRequest, with the selected datasets that are not targets.
    options = models.JSONField()
    trigger = models.JSONField()
    paused = models.BooleanField(default=False)
    # The schedule runs with this user's rights.
    saved_by = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    saved_at = models.DateTimeField()
    version = models.IntegerField(default=1)

    # The scheduler next looks at the schedule at this time.
    look_at = models.DateTimeField(null=True, db_index=True)
    # A change to the data or logic of a watched dataset makes the scheduler look.
    watched = models.ManyToManyField(Dataset, related_name="+")
    # The end of a run of a followed schedule makes the scheduler look too.
    follows = models.ManyToManyField("self", symmetrical=False, related_name="+")
    logic_changed_at = models.DateTimeField(null=True)
    # The trigger's times up to this one have fired, or were let pass.
    timed_until = models.DateTimeField()
    # This field has the state of all that is watched, as of the last run. A difference is an update to act on.
    seen = models.JSONField(default=dict)
    # The schedule runs again for this reason once the present run has ended.
    pending = models.TextField(blank=True)
    # `trouble` is a digest of what is wrong, as the users in `told` last heard it. It is empty while all is well.
    trouble = models.CharField(max_length=32, blank=True)
    told = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")

    def __str__(self) -> str:
        return self.name

    def target_ids(self) -> list[uuid.UUID]:
        return [target.pk for target in self.targets.all()]

    def last_refusal(self) -> "ScheduleRun | None":
        """Returns the last run if it was refused, since the schedule still owes that run."""
        last = self.runs.exclude(status=ScheduleRun.Status.IGNORED).order_by("pk").last()
        return last if last and last.status == ScheduleRun.Status.REFUSED else None


class ScheduleRun(models.Model):
    class Status(models.TextChoices):
        RUNNING = "running"
        SUCCEEDED = "succeeded"
        SKIPPED = "skipped", "Up to date"
        FAILED = "failed"
        CANCELED = "canceled"
        # No build could be started, for want of rights for example.
        REFUSED = "refused"
        # The update that triggered the run came from the schedule's own earlier run.
        IGNORED = "ignored"

    GOOD = (Status.SUCCEEDED, Status.SKIPPED)
    BAD = (Status.FAILED, Status.REFUSED)

    schedule = models.ForeignKey(Schedule, on_delete=models.CASCADE, related_name="runs")
    # A run has no build if it was refused, or found everything up to date.
    build = models.OneToOneField("builds.Build", null=True, on_delete=models.SET_NULL, related_name="schedule_run")
    status = models.CharField(max_length=10, choices=Status)
    # Neither text names a dataset other than the targets, so whoever may see the schedule may read them.
    cause = models.TextField()
    message = models.TextField(blank=True)
    # The detail is the refusal as worded for the user whose rights the run had. Only they may read it.
    detail = models.TextField(blank=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    # The chain lists the schedules whose runs led to this one, and then the run's own schedule.
    chain = models.JSONField(default=list)
    started_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["schedule"], condition=Q(status="running"), name="one_run_at_a_time")
        ]

    def __str__(self) -> str:
        return f"Run {self.pk} of {self.schedule}"
