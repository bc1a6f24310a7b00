from django.conf import settings
from django.db import models

from catalog.models import Dataset, DatasetBranch, Resource, Transaction
from health.rules import CheckDefinition, CheckRule


class Health(models.TextChoices):
    """The statuses go from worst to best."""

    BLOCKED = "blocked"
    FAILING = "failing"
    # The check could not be evaluated, which counts as failing.
    ERROR = "error"
    PASSING = "passing"
    # The check has nothing to measure yet.
    WAITING = "waiting"
    PAUSED = "paused"


BAD = (Health.BLOCKED, Health.FAILING, Health.ERROR)


class Alarm(models.IntegerChoices):
    NONE = 0
    MODERATE = 1
    CRITICAL = 2


class Check(models.Model):
    dataset_branch = models.ForeignKey(DatasetBranch, on_delete=models.CASCADE, related_name="checks")
    definition = models.JSONField()
    # These three fields repeat parts of the definition, so that they can be queried.
    title = models.CharField(max_length=255)
    kind = models.CharField(max_length=30)
    other = models.ForeignKey(Dataset, null=True, on_delete=models.SET_NULL, related_name="+")
    # The check reads the other dataset with this user's rights.
    saved_by = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    version = models.IntegerField(default=1)
    created_at = models.DateTimeField(auto_now_add=True)

    status = models.CharField(max_length=10, choices=Health, default=Health.WAITING)
    latest = models.ForeignKey("CheckResult", null=True, on_delete=models.SET_NULL, related_name="+")
    # This is the loudest alarm that watchers have had since the check last passed.
    alarm = models.IntegerField(choices=Alarm, default=Alarm.NONE)
    # The check blocked a batch, and since then nothing was written, and no build found the dataset up to date.
    batch_owed = models.BooleanField(default=False)
    due_at = models.DateTimeField(null=True, db_index=True)
    # The turn counts reasons to evaluate the check, so that one that comes up during an evaluation is not lost.
    turn = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return self.title

    def read(self) -> CheckDefinition:
        return CheckDefinition.model_validate(self.definition)

    @property
    def rule(self) -> CheckRule:
        return self.read().rule

    @property
    def blocks_a_build(self) -> bool:
        """Says whether the next build would be blocked as the last one was, whatever the earlier data is like."""
        as_it_was = self.latest and (self.latest.status, self.latest.version) == (Health.BLOCKED, self.version)
        return bool(self.batch_owed and as_it_was and self.dataset_branch.dataset.producer_key)

    @property
    def head(self) -> Transaction | None:
        return self.dataset_branch.head if self.dataset_branch.published else None


class CheckResult(models.Model):
    of = models.ForeignKey(Check, on_delete=models.CASCADE, related_name="results")
    version = models.IntegerField()
    at = models.DateTimeField(auto_now_add=True)
    status = models.CharField(max_length=10, choices=Health)
    message = models.TextField()
    value = models.FloatField(null=True)
    low = models.FloatField(null=True)
    high = models.FloatField(null=True)
    # A blocked batch never became a transaction, so its result has None.
    transaction = models.ForeignKey(Transaction, null=True, on_delete=models.SET_NULL, related_name="+")
    sample = models.JSONField(null=True)
    # The result may tell of a second dataset. With no foreign key, the details stay hidden once that is deleted.
    other = models.UUIDField(null=True)
    # This is the schedule's run that is at fault. Each reader is told as much of it as they may know.
    run = models.ForeignKey("builds.ScheduleRun", null=True, on_delete=models.SET_NULL, related_name="+")


class CheckGroup(models.Model):
    KIND = "check_group"

    resource = models.OneToOneField(Resource, primary_key=True, on_delete=models.CASCADE, related_name="check_group")
    description = models.TextField(blank=True)
    checks = models.ManyToManyField(Check, related_name="groups")
    digest_cron = models.CharField(max_length=100, blank=True)
    digest_zone = models.CharField(max_length=64, default="UTC")
    digest_at = models.DateTimeField(null=True, db_index=True)
    snoozed_until = models.DateTimeField(null=True, db_index=True)
    snooze_reason = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.resource.name


class Watch(models.Model):
    """A watch says what a user wants to hear of a dataset's checks, or of a group's."""

    class Alerts(models.TextChoices):
        NOTHING = "nothing"
        ALL = "all"
        CRITICAL = "critical"

    class Digest(models.TextChoices):
        NEVER = "never"
        ALWAYS = "always"
        FAILING = "failing"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    resource = models.ForeignKey(Resource, on_delete=models.CASCADE, related_name="watches")
    alerts = models.CharField(max_length=10, choices=Alerts, default=Alerts.ALL)
    digest = models.CharField(max_length=10, choices=Digest, default=Digest.NEVER)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["resource", "user"], name="one_watch_per_user")]
