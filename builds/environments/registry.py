"""The registry stores an environment's row for each choice, and finds it again."""

from django.db import transaction

from builds import hooks
from builds.environments import provided, shared_code
from builds.environments.choices import EnvironmentChoice, EnvironmentDefinition, ProfileChoice, packages_of
from builds.environments.models import Environment, Profile, ProfileVersion
from builds.specs import DEFAULT_ENVIRONMENT
from common.errors import NotFound


def register(choice: EnvironmentChoice) -> None:
    """Stores the choice's environment without installing it. The choice's versions override its profile's."""
    shared_code.register(choice)
    if choice.packages_id == DEFAULT_ENVIRONMENT:
        return
    base = EnvironmentDefinition()
    if choice.profile:
        version = ProfileVersion.objects.filter(pk=choice.profile.version).first()
        if version is None:
            raise NotFound(f"There is no such version of the profile {choice.profile.name}.")
        base = EnvironmentDefinition.model_validate(version.definition)
    definition = base.model_dump() | {
        "python_packages": base.python_packages | choice.python_packages,
        "r_packages": base.r_packages | choice.r_packages,
    }
    Environment.objects.get_or_create(pk=choice.packages_id, defaults={"definition": definition})


def find(environment_id: str) -> Environment:
    """Returns the row of the environment's packages, which is the same whatever its shared code."""
    environment_id = packages_of(environment_id)
    if environment_id == DEFAULT_ENVIRONMENT:
        lock = provided.default_lock().model_dump()
        return Environment(environment_id, definition={}, lock=lock, state=Environment.State.READY)
    environment = Environment.objects.filter(pk=environment_id).first()
    if environment is None:
        raise NotFound("There is no such environment.")
    return environment


def request_install(environment_id: str) -> None:
    """Asks the engine to install an environment. The engine leaves one alone if it is already installed."""
    idle = Environment.objects.filter(pk=packages_of(environment_id)).exclude(state=Environment.State.INSTALLING)
    idle.update(state=Environment.State.INSTALLING, error="")


@transaction.atomic
def finish_install(environment_id: str, error: str) -> None:
    state = Environment.State.FAILED if error else Environment.State.READY
    Environment.objects.filter(pk=environment_id).update(state=state, error=error)
    hooks.install_finished(environment_id, error)


def local_profile(foreign: ProfileChoice) -> tuple[ProfileChoice | None, list[str]]:
    """Returns the local profile for one that an export names, with a note if the two differ."""
    profile = Profile.objects.filter(name=foreign.name).first()
    if profile is None:
        return None, [f"There is no profile named {foreign.name} here, so the workbook uses the default one."]
    if ProfileVersion.objects.filter(pk=foreign.version).exists():
        return foreign, []
    note = f"The profile {foreign.name} is defined otherwise here than where the export was made."
    return ProfileChoice(name=profile.name, version=profile.version_id), [note]
