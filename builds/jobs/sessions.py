"""These functions choose a job's module, and decide what users may see of modules and ask of them."""

from dataclasses import asdict, dataclass
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet

from builds.models import Job, SparkModule
from builds.specs import digest
from catalog import permissions, resources
from catalog.models import Resource
from catalog.permissions import Role
from common.errors import NotFound
from database.prepared import first, prepared
from live import events


@dataclass(frozen=True)
class ModuleKey:
    """Jobs share a module when their keys are equal. The field names are those of SparkModule's columns."""

    user_id: int
    environment: str
    editors: str
    project_id: str | None = None
    build_id: int | None = None


def interactive_key(user_id: int, source: Resource, environment: str) -> ModuleKey:
    return ModuleKey(user_id, environment, _editors(source.pk), project_id=str(resources.project_of(source).pk))


def place(job: Job, user: User) -> tuple[ModuleKey, str]:
    """Returns the key of the job's module, with the reason if the rest of its project or build uses another."""
    if job.build.interactive and not job.build.isolated:
        key = interactive_key(user.pk, job.source, job.environment)
        apart = key.editors != _editors(key.project_id or "")
    else:
        key = ModuleKey(user.pk, job.environment, _editors(job.source_id), build_id=job.build_id)
        apart = any(editors != key.editors for editors in _editors_of_modules(job.build_id, job.environment))
    note = "Other people may edit this workbook than its neighbours, so it does not share their module."
    return key, note if apart else ""


def live_module(key: ModuleKey) -> SparkModule | None:
    """Returns the key's newest module, since one whose packages were upgraded may still be finishing its jobs."""
    return first(_live_modules(key=key))


@prepared
def _live_modules(*, key: ModuleKey) -> QuerySet[SparkModule]:
    return SparkModule.objects.filter(state__in=SparkModule.LIVE, end_reason="", **asdict(key)).order_by("-created_at")


def history(user: User, source: Resource) -> QuerySet[SparkModule]:
    """Returns the user's own modules in the source's project, newest first."""
    return SparkModule.objects.filter(user=user, project=resources.project_of(source)).order_by("-claimed_at")


def modules_of(user: User) -> QuerySet[SparkModule]:
    return SparkModule.objects.all() if user.is_superuser else SparkModule.objects.filter(user=user)


def own_module(user: User, module_id: UUID) -> SparkModule:
    module = modules_of(user).filter(pk=module_id).first()
    if module is None:
        raise NotFound("There is no such module, or it is not yours.")
    return module


def prepare(key: ModuleKey, *, insist: bool = False) -> None:
    """Asks the engine to get a module ready, if that takes no module from anyone else."""
    # A server that keeps no spares starts modules only when they are asked for.
    if settings.SPARE_MODULES or insist:
        events.announce(events.ENGINE, "prepare", key=asdict(key))


def close_console(key: ModuleKey, name: str) -> None:
    events.announce(events.ENGINE, "close_console", key=asdict(key), name=name)


def request_stop(modules: QuerySet[SparkModule], reason: str) -> None:
    modules.filter(state__in=SparkModule.LIVE).update(end_reason=reason)


def _editors(resource_id: UUID | str) -> str:
    # A module is one trust domain: any of its kernels can drive the JVM. Superusers may edit everything anyway.
    return digest(sorted(permissions.ordinary_holders(Role.EDITOR, resource_id)))


@prepared
def _editors_of_modules(build_id: int, environment: str) -> QuerySet[SparkModule, str]:
    return SparkModule.objects.filter(build=build_id, environment=environment).values_list("editors", flat=True)
