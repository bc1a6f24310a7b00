import uuid
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import models
from pydantic import TypeAdapter

from builds.environments.models import Environment as Environment
from builds.jobs.versions import Packages, Versions
from builds.scheduling.models import Schedule as Schedule
from builds.scheduling.models import ScheduleRun as ScheduleRun
from builds.specs import InputRef, Logic, Output, Spec
from catalog.models import Ancestry, Dataset, Resource, Transaction
from runtime.protocol import Outcome, Plan

PLAN = TypeAdapter(Plan)
OUTCOME = TypeAdapter(Outcome)
REASON_LENGTH = 300


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELED = "canceled"
    ABORTED = "aborted"
    SKIPPED = "skipped"


UNFINISHED = (Status.QUEUED, Status.RUNNING)


class Waiting(models.TextChoices):
    TURN = "turn", "Waiting for earlier jobs"
    PACKAGES = "packages", "Initializing Environment"
    CAPACITY = "capacity", "Waiting for resources"
    MODULE = "module", "Starting Spark"
    SLOT = "slot", "Queueing in Code Workbook"
    RETRY = "retry", "Waiting to retry"


class SpecFields(models.Model):
    """These columns store a Spec."""

    source = models.ForeignKey(Resource, on_delete=models.CASCADE, related_name="+")
    key = models.CharField(max_length=64)
    name = models.CharField(max_length=255)
    revision = models.BigIntegerField()
    environment = models.CharField(max_length=64)
    fingerprint = models.CharField(max_length=32)
    plan = models.JSONField()
    inputs = models.JSONField()
    outputs = models.JSONField(default=list)
    logic = models.JSONField()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def columns(spec: Spec) -> dict[str, object]:
        return {
            "source_id": spec.source,
            "key": spec.key,
            "name": spec.name,
            "revision": spec.revision,
            "outputs": [output.model_dump(mode="json") for output in spec.outputs],
            "environment": spec.environment,
            "fingerprint": spec.logic.fingerprint,
            "plan": PLAN.dump_python(spec.plan, mode="json"),
            "inputs": [ref.model_dump(mode="json") for ref in spec.inputs],
            "logic": spec.logic.model_dump(mode="json"),
        }

    def as_spec(self) -> Spec:
        outputs, plan, inputs, logic = self.read_outputs(), self.read_plan(), self.read_inputs(), self.read_logic()
        return Spec(self.source_id, self.key, self.name, self.revision, outputs, plan, inputs, logic, self.environment)

    def read_outputs(self) -> tuple[Output, ...]:
        return tuple(Output.model_validate(output) for output in self.outputs)

    def read_plan(self) -> Plan:
        return PLAN.validate_python(self.plan)

    def read_inputs(self) -> tuple[InputRef, ...]:
        return tuple(InputRef.model_validate(ref) for ref in self.inputs)

    def read_logic(self) -> Logic:
        return Logic.model_validate(self.logic)


class JobSpec(SpecFields):
    """A job spec says how one dataset is now made on one branch. Each of several outputs has a copy."""

    output = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="job_specs")
    branch = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["output", "branch"], name="one_spec_per_dataset_branch")]

    @classmethod
    def in_force(cls) -> "models.QuerySet[JobSpec]":
        """Returns the job specs whose source is not in the trash, since trashed code builds nothing."""
        return cls.objects.exclude(source__in=Ancestry.to_trash().values("descendant"))


class Build(models.Model):
    """A build is a set of jobs that were accepted together, as an interactive run or a batch build."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    interactive = models.BooleanField()
    # An isolated run is interactive, but like a batch build it gets a module that no other code has touched.
    isolated = models.BooleanField(default=False)
    branch = models.CharField(max_length=100)
    fallbacks = models.JSONField(default=list)
    force = models.BooleanField(default=False)
    abort_on_failure = models.BooleanField(default=False)
    # A job that fails is tried again up to this many times.
    retries = models.IntegerField(default=0)
    retry_wait_seconds = models.IntegerField(default=0)
    # These jobs of earlier runs stand in for some of the build's own, so their descendants here end with them.
    joined: "models.ManyToManyField[Job, Any]" = models.ManyToManyField("Job", blank=True, related_name="+")
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{'Run' if self.interactive else 'Build'} {self.pk}"


class SparkModule(models.Model):
    """The row records one module's life. A spare has no user yet."""

    class State(models.TextChoices):
        STARTING = "starting"
        READY = "ready"
        STOPPED = "stopped"
        FAILED = "failed"

    LIVE = (State.STARTING, State.READY)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    environment = models.CharField(max_length=64)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    project = models.ForeignKey(Resource, null=True, on_delete=models.SET_NULL, related_name="+")
    build = models.ForeignKey(Build, null=True, on_delete=models.SET_NULL, related_name="modules")
    # This digest identifies who may edit the code that the module runs.
    editors = models.CharField(max_length=32, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.STARTING, db_index=True)
    # Setting a reason on a live module asks the engine to stop it.
    end_reason = models.TextField(blank=True)
    # The module ran with these Packages. Release 0.1.0 recorded no Python, and its packages may have been replaced.
    packages = models.JSONField(default=dict)
    python_version = models.CharField(max_length=50, blank=True)
    startup_log = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    ready_at = models.DateTimeField(null=True)
    claimed_at = models.DateTimeField(null=True)
    stopped_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "Spark module"

    def __str__(self) -> str:
        return str(self.id)

    @property
    def interactive(self) -> bool:
        return self.build_id is None

    def read_versions(self) -> Versions | None:
        return Versions.of(self.python_version, Packages.model_validate(self.packages)) if self.python_version else None


class Job(SpecFields):
    # A log is a file, so `live.changes` knows it by this name.
    LOG = "job log"
    # These lie in a job's folder only while it runs. They hold its result and its inputs' new rows.
    WORK_FOLDERS = ("output", "new-rows")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    build = models.ForeignKey(Build, on_delete=models.CASCADE, related_name="jobs")
    # Turns order all jobs, parents first. Slots and datasets are granted in that order, so no two jobs deadlock.
    turn = models.BigIntegerField(unique=True)
    # The job waits for its parents. It is aborted if a parent in its own build fails.
    parents = models.ManyToManyField("self", symmetrical=False, related_name="children")
    # The user asked for a rebuild from all rows.
    full = models.BooleanField(default=False)
    # Each input's key maps to the transaction to read, unless an earlier job of the build writes that dataset.
    pins = models.JSONField(default=dict)
    # A console's output can show anything that its user ever read there, so only they see it.
    private = models.BooleanField(default=False)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    waiting = models.CharField(max_length=10, choices=Waiting, default=Waiting.TURN)
    # This field counts how often the job has begun to run.
    starts = models.IntegerField(default=0)
    retry_at = models.DateTimeField(null=True)
    # The list has {"finished_at", "message"} for each attempt that was followed by another.
    failed_attempts = models.JSONField(default=list)
    cancel_requested = models.BooleanField(default=False)
    module = models.ForeignKey(SparkModule, null=True, on_delete=models.SET_NULL, related_name="jobs")
    module_note = models.TextField(blank=True)
    tasks_done = models.IntegerField(default=0)
    tasks_total = models.IntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    outcome = models.JSONField(null=True)
    # These two are repeated from the outcome, so that a timeline of thousands of jobs need not read their outcomes.
    engine = models.CharField(max_length=10, blank=True, default="")
    incremental = models.BooleanField(default=False)
    provenance = models.JSONField(null=True)
    # The retention removed the job's log, preview and plots at this time.
    expired_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["turn"]
        indexes = [models.Index(fields=["source", "key", "turn"], name="jobs_of_a_target")]

    @property
    def root_folder(self) -> Path:
        return settings.HOME / "jobs" / str(self.id)

    @property
    def folder(self) -> Path:
        """The folder holds the log, preview and plots. Each start has its own, unknown to any replaced engine."""
        return self.root_folder / str(self.starts)

    @property
    def label(self) -> str:
        awaits_spark = self.status == Status.RUNNING and self.waiting == Waiting.MODULE
        return (
            Waiting(self.waiting).label if self.status == Status.QUEUED or awaits_spark else Status(self.status).label
        )

    @staticmethod
    def outcome_columns(outcome: Outcome | None) -> dict[str, object]:
        """A node's code can put any text in a reason. A translation is only for later kernels, so it is left out."""
        if outcome is None:
            return {"outcome": None}
        on_spark = _cut(outcome.kept_on_spark) if outcome.engine == "spark" else ""
        kept = replace(outcome, kept_on_spark=on_spark, why_in_full=_cut(outcome.why_in_full), translation=None)
        return {"outcome": asdict(kept), "engine": outcome.engine or "", "incremental": outcome.incremental}

    def read_outcome(self) -> Outcome:
        return OUTCOME.validate_python(self.outcome or {})

    def read_versions(self) -> Versions | None:
        """Returns None if the job has not run on a module, or its versions were not recorded."""
        versions = self.module.read_versions() if self.module and self.started_at else None
        return versions and versions.used_by(self.read_plan())


def _cut(reason: str) -> str:
    return reason if len(reason) <= REASON_LENGTH else reason[: REASON_LENGTH - 1] + "…"


class JobOutput(models.Model):
    """The row lets a query find a dataset's jobs. It goes when the dataset is deleted for good."""

    job = models.ForeignKey(Job, on_delete=models.CASCADE, related_name="writes")
    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="writes")
    # The job wrote this transaction, or found it to be up to date.
    transaction = models.ForeignKey(Transaction, null=True, on_delete=models.SET_NULL, related_name="+")

    def __str__(self) -> str:
        return f"{self.dataset} of {self.job}"


class Translation(models.Model):
    """A translation is a node's query as the accelerator last ran it on a branch, for batch jobs or for one user."""

    source = models.ForeignKey(Resource, on_delete=models.CASCADE, related_name="+")
    key = models.CharField(max_length=64)
    branch = models.CharField(max_length=100)
    # A batch job's translation has no user.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.CASCADE, related_name="+")
    # The logic's fingerprint lets one query guess whether a whole build needs Spark. The digest decides for each job.
    fingerprint = models.CharField(max_length=32)
    digest = models.CharField(max_length=32)
    text = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["source", "key", "branch"], name="translations_of_a_node")]

    def __str__(self) -> str:
        return f"{self.key} on {self.branch}"


class BackgroundTask(models.Model):
    """The row holds a background task's state. The lease, not this row, tells whether an engine runs."""

    name = models.CharField(primary_key=True, max_length=50)
    # The row is written only when the task starts, fails, gets stuck or goes on again.
    at = models.DateTimeField()
    is_stuck = models.BooleanField(default=False)
    error = models.TextField(blank=True)
    error_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name
