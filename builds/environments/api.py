from datetime import datetime
from typing import Literal
from uuid import UUID

from ninja import Router, Schema

from builds.environments import provided, registry
from builds.environments.choices import EnvironmentDefinition, PackageLock
from builds.environments.models import Environment, Profile
from builds.jobs import sessions
from builds.jobs.versions import Packages
from catalog.api.base import Request

router = Router(tags=["environments"])


class ProfileOut(Schema):
    name: str
    description: str
    version: str
    definition: EnvironmentDefinition


class EnvironmentOut(Schema):
    # The id is that of the packages. Shared code is not installed, and plays no part here.
    id: str
    state: Literal["new", "installing", "ready", "failed"]
    # The request includes what the environment's profile asks for.
    requested: EnvironmentDefinition
    resolved: PackageLock | None
    locked_at: datetime | None
    error: str
    log: str


class SessionEnvironment(Schema):
    requested: EnvironmentDefinition
    resolved: Packages


def describe(environment: Environment) -> EnvironmentOut:
    lock = environment.read_lock()
    return EnvironmentOut(
        **{name: getattr(environment, name) for name in ("id", "state", "locked_at", "error", "log")},
        requested=environment.read_definition(),
        resolved=lock and provided.as_run(lock),
    )


@router.get("/environment-profiles", response=list[ProfileOut])
def list_profiles(request: Request) -> list[ProfileOut]:
    return [
        ProfileOut(
            name=each.name, description=each.description, version=each.version_id, definition=each.version.definition
        )
        for each in Profile.objects.select_related("version")
    ]


@router.get("/modules/{id}/environment", response=SessionEnvironment)
def get_session_environment(request: Request, id: UUID) -> SessionEnvironment:
    module = sessions.own_module(request.auth, id)
    return SessionEnvironment(requested=registry.find(module.environment).read_definition(), resolved=module.packages)
