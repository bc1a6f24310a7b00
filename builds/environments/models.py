import re
from collections.abc import Callable
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models

from builds.environments.choices import EnvironmentDefinition, PackageLanguage, PackageLock, checked
from builds.specs import digest
from runtime.spark.settings import ONE_MACHINE_SETTINGS, SETTINGS

SPARK_SETTING = re.compile(r"(spark\.[\w.-]+)\s*[= ]\s*(\S.*)")
# Modules are safe, and their results right, only with Flintbook's own values for these.
RESERVED_SETTINGS = {*SETTINGS, *ONE_MACHINE_SETTINGS, "spark.master", "spark.driver.memory"} - {
    "spark.sql.shuffle.partitions"
}


def _lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]


def read_packages(language: PackageLanguage, text: str) -> dict[str, str]:
    listed = [(name := re.split(r"[\s<>=!~]", line)[0], line.removeprefix(name)) for line in _lines(text)]
    if len(dict(listed)) < len(listed):
        raise ValueError("A package is listed twice.")
    return checked(language, dict(listed))


def read_spark_settings(text: str) -> dict[str, str]:
    settings = {}
    for line in _lines(text):
        if not (match := SPARK_SETTING.fullmatch(line)):
            raise ValueError(f"{line!r} is not a setting. Write it like spark.sql.shuffle.partitions=16.")
        if match[1] in RESERVED_SETTINGS:
            raise ValueError(f"Flintbook sets {match[1]} itself.")
        settings[match[1]] = match[2]
    return settings


READERS: dict[str, Callable[[str], dict[str, str]]] = {
    "python_packages": partial(read_packages, "python"),
    "r_packages": partial(read_packages, "r"),
    "spark_settings": read_spark_settings,
}


class ProfileVersion(models.Model):
    """A version is what a profile said at some time. It outlives edits of the profile, and the profile too."""

    id = models.CharField(primary_key=True, max_length=32)
    definition = models.JSONField()

    def __str__(self) -> str:
        return self.id


class Profile(models.Model):
    name = models.CharField(max_length=100, unique=True)
    description = models.CharField(max_length=300, blank=True)
    python_packages = models.TextField(blank=True, help_text="One a line, like xgboost or polars>=1.2,&lt;2.")
    r_packages = models.TextField("R packages", blank=True, help_text="One a line, like survival or broom==1.0.5.")
    spark_settings = models.TextField(
        blank=True,
        help_text="One a line, like spark.sql.shuffle.partitions=16. Every user can read them.",
    )
    driver_memory_mb = models.PositiveIntegerField(
        "Spark's memory (MB)", null=True, blank=True, validators=[MinValueValidator(512)]
    )
    kernel_memory_mb = models.PositiveIntegerField(
        "A job's memory (MB)", null=True, blank=True, validators=[MinValueValidator(512)]
    )
    version = models.ForeignKey(ProfileVersion, on_delete=models.PROTECT, editable=False, related_name="+")

    class Meta:
        verbose_name = "environment profile"
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        definition = self._definition().model_dump()
        # Release 0.1.0 named a backend here. Leaving it out would give an unchanged profile a new version.
        version = digest(definition | {"backend": "spark"})
        self.version, _ = ProfileVersion.objects.get_or_create(pk=version, defaults={"definition": definition})
        if kwargs.get("update_fields"):
            kwargs["update_fields"] = {*kwargs["update_fields"], "version"}
        super().save(*args, **kwargs)

    def clean(self) -> None:
        self._definition()

    def _definition(self) -> EnvironmentDefinition:
        fields: dict[str, Any] = {"driver_memory_mb": self.driver_memory_mb, "kernel_memory_mb": self.kernel_memory_mb}
        for name, read in READERS.items():
            try:
                fields[name] = read(getattr(self, name))
            except ValueError as error:
                raise ValidationError({name: str(error)}) from None
        return EnvironmentDefinition(**fields)


class Environment(models.Model):
    """An environment's definition never changes, and its lock is written once."""

    class State(models.TextChoices):
        NEW = "new"
        # This state also asks the engine to install the environment.
        INSTALLING = "installing"
        READY = "ready"
        FAILED = "failed"

    id = models.CharField(primary_key=True, max_length=64)
    definition = models.JSONField()
    lock = models.JSONField(null=True)
    locked_at = models.DateTimeField(null=True)
    state = models.CharField(max_length=10, choices=State, default=State.NEW, db_index=True)
    # The error and the log are those of the latest installation.
    error = models.TextField(blank=True)
    log = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.id

    def read_definition(self) -> EnvironmentDefinition:
        return EnvironmentDefinition.model_validate(self.definition)

    def read_lock(self) -> PackageLock | None:
        return None if self.lock is None else PackageLock.model_validate(self.lock)


class Pin(models.Model):
    """A pin is a repository's commit that was checked for use as shared code, and the branch to watch for more."""

    id = models.CharField(primary_key=True, max_length=32)
    # The id stays when the repository is deleted.
    repository = models.UUIDField(db_index=True)
    commit = models.CharField(max_length=40)
    branch = models.CharField(max_length=200)
    # Python can import all the `names`. The `modules` among them must not be in another repository too.
    names = models.JSONField()
    modules = models.JSONField()
    left_out = models.JSONField()

    def __str__(self) -> str:
        return self.id


class EnvironmentPin(models.Model):
    """An environment with shared code has one of these rows for each of its pins, and no `Environment` of its own."""

    environment = models.CharField(max_length=64)
    pin = models.ForeignKey(Pin, on_delete=models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["environment", "pin"], name="one_row_per_environment_pin")]

    def __str__(self) -> str:
        return self.environment
