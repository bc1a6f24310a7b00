"""A job's translation is stored, so that the next job of the same code, settings and input types needs no Spark.

A translation is SQL that came out of a sandbox, and it will run in another. So a batch job uses only what a batch job
of its node and branch left, and an interactive job that or its own user's. These functions run on the database thread.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

import runtime
from builds.engine.job_lifecycle import PreparedJob
from builds.environments import on_disk
from builds.jobs import executors
from builds.models import UNFINISHED, Job, Translation
from builds.modules.java import java_home
from builds.specs import digest
from catalog.models import SCRATCH_PREFIX, Transaction
from database.filters import among
from database.prepared import first
from database.prepared import prepared as prepared_query
from runtime.installer.distributions import server_folders

PACKAGES = ("duckdb", "flintbook", "pyarrow", "pyspark")


@dataclass(frozen=True)
class Found:
    # The digest covers all that the job's translation depends on.
    digest: str
    text: str | None


def can_have_one(prepared: PreparedJob) -> bool:
    plan = prepared.plan
    # Only Spark fills the cache of ancestors.
    is_plain = plan.console is None and plan.test is None and not plan.cache_spark and not plan.outside
    return plan.accelerate and is_plain and all(step.language == "sql" for step in plan.steps)


def find(prepared: PreparedJob) -> Found:
    job, wanted = prepared.job, _digest(prepared)
    return Found(wanted, first(_usable(job.source_id, job.key, job.build.branch, _owner(prepared) or 0, wanted)))


@transaction.atomic
def store(prepared: PreparedJob, found: Found, text: str | None) -> None:
    """Replaces what the job's kind has for the node and branch."""
    job = prepared.job
    # A merge's trial is run once, and may be on a module like a build's.
    is_trial = job.build.isolated or job.build.branch.startswith(SCRATCH_PREFIX)
    if is_trial or not Job.objects.filter(pk=job.pk).exists():
        return
    place = {"source_id": job.source_id, "key": job.key, "branch": job.build.branch, "user_id": _owner(prepared)}
    Translation.objects.filter(**place).delete()
    if text:
        Translation.objects.create(**place, fingerprint=job.fingerprint, digest=found.digest, text=text)


def others_need_spark(prepared: PreparedJob) -> bool:
    """Returns whether the job's build has a job to come, in the same environment, that has no translation."""
    job = prepared.job
    same = {name: OuterRef(name) for name in ("source", "key", "fingerprint")}
    stored = Translation.objects.filter(**same, branch=job.build.branch, user=None)
    waiting = Job.objects.filter(build=job.build_id, environment=job.environment, status__in=UNFINISHED)
    return executors.run_code(set(waiting.exclude(Exists(stored)).order_by().values_list("source", flat=True)))


@prepared_query
def _usable(source: UUID, key: str, branch: str, owner: int, wanted: str) -> QuerySet[Translation, str]:
    stored = Translation.objects.filter(source=source, key=key, branch=branch, digest=wanted)
    return stored.filter(Q(user=None) | Q(user=owner)).values_list("text", flat=True)


@prepared_query
def _columns(versions: Collection[UUID]) -> QuerySet[Transaction, tuple[UUID, Any]]:
    return Transaction.objects.filter(among("pk", versions)).values_list("pk", "columns")


def _owner(prepared: PreparedJob) -> int | None:
    """Returns None unless the job runs on its user's own module."""
    return prepared.user.pk if prepared.key.build_id is None else None


def _digest(prepared: PreparedJob) -> str:
    columns = dict(_columns([UUID(each.version) for each in prepared.inputs]))
    installed = on_disk.python_packages(server_folders())
    return digest(
        prepared.job.plan["steps"],
        prepared.plan.keeps_history,
        prepared.plan.spark_settings,
        {each.key: columns.get(UUID(each.version)) for each in prepared.inputs},
        # An environment's id covers its packages and its Spark settings.
        prepared.job.environment,
        settings.SPARK_SETTINGS,
        # What someone left who may no longer edit the workbook is not trusted.
        prepared.key.editors,
        [installed.get(name) for name in PACKAGES],
        _translator(),
    )


@cache
def _translator() -> str:
    """Identifies the code that makes and runs translations, and the Java on which Spark works out constants."""
    sources = sorted(file for kind in ("py", "java") for file in Path(runtime.__file__).parent.rglob(f"*.{kind}"))
    return digest([file.read_text(encoding="utf-8") for file in sources], java_home())
