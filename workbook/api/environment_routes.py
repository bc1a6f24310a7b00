from uuid import UUID

from ninja import Router, Schema

from builds.environments import registry
from builds.environments.api import EnvironmentOut, describe
from builds.environments.choices import EnvironmentChoice, NamedPackage
from catalog.api.base import Request
from catalog.models import MASTER
from workbook import environment
from workbook.access import open_branch

router = Router(tags=["environments"])


class BranchEnvironment(Schema):
    # The edit `set_environment` changes it.
    choice: EnvironmentChoice
    environment: EnvironmentOut


@router.get("/workbooks/{id}/environment", response=BranchEnvironment)
def get_environment(request: Request, id: UUID, branch: str = MASTER) -> BranchEnvironment:
    choice = open_branch(request.auth, id, branch).choice
    return BranchEnvironment(choice=choice, environment=describe(registry.find(choice.environment)))


@router.get("/workbooks/{id}/environment/suggestions", response=list[NamedPackage])
def suggest_packages(request: Request, id: UUID, branch: str = MASTER) -> list[NamedPackage]:
    """Those that the code imports and the environment lacks."""
    return environment.suggest_packages(open_branch(request.auth, id, branch).graph)


@router.post("/workbooks/{id}/environment/install", response={204: None})
def install_environment(request: Request, id: UUID, branch: str = MASTER) -> None:
    environment.install(request.auth, id, branch)
