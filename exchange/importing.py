"""Importing an export creates a workbook or replaces its graph, and executes none of its code."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from builds.environments import registry
from builds.environments.choices import names_fast
from catalog import resources
from catalog.models import MASTER, Dataset, Resource
from catalog.permissions import Role
from common.errors import Refused
from exchange import linking, shared_code
from exchange.conversion import graph_of
from exchange.format import Export, read_export
from workbook import editing, environment, outputs
from workbook.access import OpenBranch, open_branch
from workbook.graph.model import Graph, Node
from workbook.models import Workbook


@dataclass(frozen=True)
class Imported:
    opened: OpenBranch
    # The notes say what was guessed.
    notes: list[str]
    # Some inputs were linked without asking the user. These are the paths of their datasets, by node id.
    linked: dict[str, str]

    @property
    def placeholders(self) -> list[Node]:
        return linking.placeholders(self.opened.graph)


def import_workbook(user: User, folder: Path, path: str, branch: str, bindings: Mapping[str, str]) -> Imported:
    """Creates the workbook at `path`, or replaces its branch's graph. `bindings` holds datasets' paths by alias."""
    export = read_export(folder)
    with transaction.atomic():
        bound = _bound_datasets(user, export, bindings)
        if resources.find(user, path) is None:
            parent, name = resources.make_parents(user, path)
            editing.create_workbook(user, name, parent.pk)
        workbook = resources.resolve(user, path, Workbook.KIND)
        return _replace(open_branch(user, workbook.pk, branch, Role.EDITOR), export, bound)


@transaction.atomic
def import_as_new(user: User, export: Export, name: str, folder_id: UUID, datasets_folder: str = "") -> Imported:
    """Creates a workbook. With `datasets_folder`, its saved nodes go to a new folder of that name beside it."""
    workbook = editing.create_workbook(user, name, folder_id)
    if datasets_folder and (export.outputs or any(node.saved for node in export.nodes)):
        folder = resources.create(user, Resource.FOLDER, datasets_folder, folder_id)
        outputs.change_folder(user, workbook.pk, folder.pk, move_existing=False)
    return _replace(open_branch(user, workbook.pk, MASTER, Role.EDITOR), export, {})


def _replace(opened: OpenBranch, export: Export, bound: Mapping[str, UUID]) -> Imported:
    # A dataset has one producer on all branches, so a node of its name here has to be that same node.
    in_folder = Dataset.objects.filter(producer=opened.workbook.pk, resource__parent=outputs.folder_of(opened.workbook))
    others = in_folder.filter(resource__trashed_at=None).exclude(producer_key__in=opened.graph.nodes)
    graph = graph_of(export, opened.graph, dict(others.values_list("resource__name", "producer_key")))
    graph = graph.put(
        *(node.but(dataset=bound[node.rid]) for node in graph.nodes.values() if node.rid and node.rid in bound)
    )
    linked = linking.datasets_for(opened.user, opened.workbook.resource, linking.placeholders(graph))
    graph = graph.put(*(graph.nodes[key].but(dataset=dataset) for key, dataset in linked.items()))
    named = graph.settings.profile
    profile, profile_notes = registry.local_profile(named) if named and named != opened.choice.profile else (named, [])
    graph = graph.put(graph.settings.model_copy(update={"profile": profile}))
    graph, code_notes = shared_code.imported(opened, export, graph)
    editing.commit(opened, graph, "Imported an export")
    linking.remember_outputs(opened)
    paths = resources.visible_paths(opened.user, linked.values())
    chosen = {key: paths[dataset] for key, dataset in linked.items()}
    links = [f"{graph.nodes[key].name} was linked to {path}." for key, path in chosen.items()]
    notes = [*export.notes, *links, *_settings_notes(export), *profile_notes, *code_notes, *_package_notes(graph)]
    return Imported(opened, notes, chosen)


def _settings_notes(export: Export) -> list[str]:
    if export.sidecar is None:
        return ["Spark's ANSI mode is off, as in the original. The workbook's cog turns it on."]
    if names_fast(export.sidecar.settings.get("profile")):
        return ["The profile fast no longer exists, so the workbook uses the default one, with the same packages."]
    return []


def _package_notes(graph: Graph) -> list[str]:
    lacking = environment.suggest_packages(graph)
    return [
        f"The {language.title()} code needs packages that the environment lacks: {', '.join(names)}. "
        "Add them under Environment > Configure environment."
        for language in ("python", "r")
        if (names := [package.name for package in lacking if package.language == language])
    ]


def _bound_datasets(user: User, export: Export, bindings: Mapping[str, str]) -> dict[str, UUID]:
    """Returns the bound datasets by rid. A binding gives an import's name, or any alias that a node has for it."""
    imports = {entry.alias: entry.rid for entry in export.imports}
    outside = set(imports.values())
    rids = {edge.alias: edge.rid for node in export.nodes for edge in node.inputs if edge.rid in outside} | imports
    bound: dict[str, UUID] = {}
    for alias, path in bindings.items():
        if alias not in rids:
            raise Refused(f"The export has no input named {alias}. Its inputs are: {', '.join(imports) or 'none'}.")
        dataset = resources.resolve(user, path, Resource.DATASET).pk
        if bound.setdefault(rids[alias], dataset) != dataset:
            raise Refused(f"{alias} is another name of an input that is bound to a different dataset.")
    return bound
