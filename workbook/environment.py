"""A branch's environment: installing it, and the packages that its code lacks."""

from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from builds import queue, sessions
from builds.environments import missing, registry
from builds.environments.choices import NamedPackage
from catalog.permissions import Role
from workbook.access import open_branch
from workbook.code.imports import python_imports, r_imports
from workbook.graph.model import Graph
from workbook.session import module_key


@transaction.atomic
def install(user: User, workbook_id: UUID, branch: str) -> None:
    """Ahead of the first run, which would do it too. After a failure, this tries again."""
    opened = open_branch(user, workbook_id, branch, Role.EDITOR)
    queue.require_trust(user)
    registry.request_install(opened.choice.environment)
    sessions.prepare(module_key(opened))


def suggest_packages(graph: Graph) -> list[NamedPackage]:
    def texts(language: str) -> list[str]:
        return [graph.global_code(language), *(node.code for node in graph.nodes.values() if node.kind == language)]

    environment = registry.find(graph.settings.environment)
    return [
        *missing.lacking(environment, "python", (name for text in texts("python") for name in python_imports(text))),
        *missing.lacking(environment, "r", (name for text in texts("r") for name in r_imports(text))),
    ]
