from uuid import UUID

from ninja import Router, Schema

from builds.environments import registry
from builds.environments.api import EnvironmentOut, describe
from builds.environments.choices import EnvironmentChoice, NamedPackage
from builds.planning.discarding import Discard
from catalog.api.base import Request
from catalog.models import MASTER
from database.snapshot import reads_only
from live import changes
from live.views import live_view
from workbook import environment
from workbook.access import open_branch, setup_of

router = Router(tags=["environments"])


class EnvironmentChangeIn(Schema):
    choice: EnvironmentChoice
    # The base is the choice that the user started from.
    base: EnvironmentChoice


class EnvironmentChangeOut(Schema):
    choice: EnvironmentChoice
    environment: EnvironmentOut
    # The error is empty while the environment installs.
    error: str


class BranchEnvironment(Schema):
    choice: EnvironmentChoice
    environment: EnvironmentOut
    # The change is about to replace the environment, or has failed to.
    change: EnvironmentChangeOut | None


@router.get("/workbooks/{id}/environment", response=BranchEnvironment)
@live_view
def get_environment(request: Request, id: UUID, branch: str = MASTER) -> BranchEnvironment:
    changes.only_about(setup_of(id))
    opened = open_branch(request.auth, id, branch)
    change = None
    if asked := environment.change_of(opened):
        coming = describe(registry.find(asked.environment))
        change = EnvironmentChangeOut(choice=asked.choice, environment=coming, error=asked.error)
    choice = opened.choice
    return BranchEnvironment(choice=choice, environment=describe(registry.find(choice.environment)), change=change)


@router.put("/workbooks/{id}/environment/change", response={204: None})
def change_environment(request: Request, id: UUID, body: EnvironmentChangeIn, branch: str = MASTER) -> None:
    """Installs the choice, and only then stores it. The edit `set_environment` stores one untried."""
    environment.request_change(request.auth, id, branch, body.choice, body.base)


@router.delete("/workbooks/{id}/environment/change", response={204: None})
def discard_environment_change(request: Request, id: UUID, branch: str = MASTER) -> None:
    environment.discard_change(request.auth, id, branch)


@router.post("/workbooks/{id}/environment/discards", response=list[Discard])
@reads_only
def list_environment_discards(
    request: Request, id: UUID, body: EnvironmentChoice, branch: str = MASTER
) -> list[Discard]:
    """Lists the nodes whose history the next jobs would discard with this choice. It changes nothing."""
    return environment.discards_of(request.auth, id, branch, body)


@router.get("/workbooks/{id}/environment/suggestions", response=list[NamedPackage])
def suggest_packages(request: Request, id: UUID, branch: str = MASTER) -> list[NamedPackage]:
    """Lists the packages that the code imports and the environment lacks."""
    return environment.suggest_packages(open_branch(request.auth, id, branch).graph)


@router.post("/workbooks/{id}/environment/install", response={204: None})
def install_environment(request: Request, id: UUID, branch: str = MASTER) -> None:
    environment.install(request.auth, id, branch)
