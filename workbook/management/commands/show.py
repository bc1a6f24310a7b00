from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from builds.planning.pipeline import Pipeline
from catalog import datasets, permissions, resources
from catalog.commands import Report, UserCommand
from catalog.models import MASTER, Dataset, Resource
from catalog.permissions import Role
from common.errors import NotFound
from workbook.access import default_fallbacks, open_branch
from workbook.models import Workbook


class Command(UserCommand):
    help = "Describes a workbook's nodes, or a dataset."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", metavar="PATH")

    def perform(self, user: User, options: dict[str, Any]) -> Report:
        resource = resources.resolve(user, options["path"], Workbook.KIND, Resource.DATASET)
        if resource.kind == Workbook.KIND:
            return _workbook(user, resource, options["branch"])
        return _dataset(user, resource.dataset, options["branch"])


def _workbook(user: User, resource: Resource, branch: str) -> Report:
    graph = open_branch(user, resource.pk, branch).graph
    parents = {key: [graph.nodes[parent].name for parent in above] for key, above in graph.parents.items()}
    nodes = [{"name": n.name, "kind": n.kind, "saved": n.saved, "parents": parents[n.id]} for n in graph.in_run_order]
    lines = [
        f"{node.name} ({node.kind}{', saved' * node.saved}){' ← ' * bool(node.inputs)}{', '.join(parents[node.id])}"
        for node in graph.in_run_order
    ]
    return Report({"id": str(resource.pk), "nodes": nodes}, "\n".join(lines) or "It has no nodes.")


def _dataset(user: User, dataset: Dataset, branch: str) -> Report:
    fallbacks = default_fallbacks(user, [dataset.pk], branch)
    head = datasets.heads([dataset.pk], [branch, *(fallbacks or [])]).get(dataset.pk)
    if head is None and fallbacks is None:
        raise NotFound(f"{dataset} has no branch named {branch}.")
    causes = Pipeline(branch, fallbacks or [MASTER], above=[dataset.pk]).causes.get(dataset.pk, [])
    knows_code = dataset.producer_id and permissions.may(user, Role.VIEWER, dataset.producer_id)
    inputs = permissions.allowed(user).filter(pk__in=[cause.dataset for cause in causes])
    names = dict(inputs.values_list("pk", "name"))
    rows, columns = (head.row_count or 0, head.columns or []) if head else (None, [])
    lines = [
        "No data yet." if rows is None else f"{rows:,} rows",
        *(f"  {column['name']}: {column['type']}" for column in columns),
        *(f"Out of date: {cause.message if knows_code else cause.without_code(names)}" for cause in causes),
    ]
    value = {"id": str(dataset.pk), "rows": rows, "columns": columns, "stale": bool(causes)}
    return Report(value | {"transaction": head and str(head.pk)}, "\n".join(lines))
