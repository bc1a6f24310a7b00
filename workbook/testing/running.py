"""Tests run here, each as an interactive job of its own that stores nothing."""

from collections.abc import Collection, Iterable
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from builds.models import Build
from catalog.permissions import Role
from common.errors import NotFound
from workbook.access import OpenBranch, open_branch, require_imports
from workbook.running import submit
from workbook.testing.planning import Placed, Planner, placed_in


@transaction.atomic
def run(
    user: User, workbook_id: UUID, branch: str, node_ids: Collection[str] = (), test_id: str | None = None
) -> Build:
    """Runs the tests of these nodes, or of all. A test changes nothing, so it also runs where Run is off."""
    opened = open_to_test(user, workbook_id, branch)
    graph = opened.graph
    nodes = {graph.maker(graph.node(node_id)).id for node_id in node_ids} or graph.nodes
    chosen = [each for each in placed_in(graph) if each.node.id in nodes and test_id in (None, each.test.id)]
    if test_id and not chosen:
        raise NotFound("That test no longer exists.")
    return start(opened, chosen)


def open_to_test(user: User, workbook_id: UUID, branch: str) -> OpenBranch:
    opened = open_branch(user, workbook_id, branch, Role.EDITOR)
    require_imports(user, opened.graph)
    return opened


def start(opened: OpenBranch, tests: Iterable[Placed]) -> Build:
    return submit(opened, list(map(Planner(opened).spec, tests)), {})
