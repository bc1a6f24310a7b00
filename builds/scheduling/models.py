import uuid

from django.conf import settings
from django.db import models
from django.db.models import Q

from catalog.models import Dataset


class Schedule(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    # Who may see and edit a schedule follows these.
    targets = models.ManyToManyField(Dataset, related_name="schedules")
    branch = models.CharField(max_length=100)
    # The rest of its BuildRequest, with the selected datasets that are not targets.
    options = models.JSONField()
    trigger = models.JSONField()
    paused = models.BooleanField(default=False)
    # It runs with this user's rights.
    saved_by = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    saved_at = models.DateTimeField()
    version = models.IntegerField(default=1)

    # When the scheduler next has a reason to look at it.
    look_at = models.DateTimeField(null=True, db_index=True)
    # A change to the data or logic of one of these is such a reason.
    watched = models.ManyToManyField(Dataset, related_name="+")
    # So is the end of a run of one of these.
    follows = models.ManyToManyField("self", symmetrical=False, related_name="+")
    logic_changed_at = models.DateTimeField(null=True)
    # Times up to here have fired, or were let pass.
    timed_until = models.DateTimeField()
    # The state of all that it watches, as of its last run. A difference is an update that it has yet to act on.
    seen = models.JSONField(default=dict)
    # Why it runs again once the present run has ended.
    pending = models.TextField(blank=True)
    # A digest of what is wrong with it, as these users were last told. Empty while all is well.
    trouble = models.CharField(max_length=32, blank=True)
    told = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")

    def __str__(self) -> str:
        return self.name

    def target_ids(self) -> list[uuid.UUID]:
        return [target.pk for target in self.targets.all()]

    def last_refusal(self) -> "ScheduleRun | None":
        """The run that it still owes."""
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
        # The update that triggered it came from its own run.
        IGNORED = "ignored"

    GOOD = (Status.SUCCEEDED, Status.SKIPPED)
    BAD = (Status.FAILED, Status.REFUSED)

    schedule = models.ForeignKey(Schedule, on_delete=models.CASCADE, related_name="runs")
    # None if it was refused, or found everything up to date.
    build = models.OneToOneField("builds.Build", null=True, on_delete=models.SET_NULL, related_name="schedule_run")
    status = models.CharField(max_length=10, choices=Status)
    # Neither names a dataset but the targets, so whoever may see the schedule may read them.
    cause = models.TextField()
    message = models.TextField(blank=True)
    # The refusal as it was worded for the user whose rights the run had. Only they may read it.
    detail = models.TextField(blank=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    # The schedules whose runs led to this one, with its own.
    chain = models.JSONField(default=list)
    started_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["schedule"], condition=Q(status="running"), name="one_run_at_a_time")
        ]

    def __str__(self) -> str:
        return f"Run {self.pk} of {self.schedule}"
