"""A workbook's branch is exported to a repository here. `OpenBranch` and `Target` stand for the rights to each."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import count

from django.conf import settings
from django.utils.text import slugify

from builds.environments import provided, registry
from builds.planning.inputs import Heads
from catalog import permissions, resources
from catalog.models import MASTER
from common import dag
from common.errors import Conflict, Refused
from exchange.to_code import history, java_project, obstacles, packages, python_project, python_tests, shared_code
from exchange.to_code.workbook_to_export import WorkbookToExport
from repositories.git import branch_ref
from repositories.targets import Target
from runtime.spark.settings import SETTINGS
from workbook.access import OpenBranch


@dataclass(frozen=True)
class Landing:
    """A landing says where a commit goes: on `base`, or on a new branch that starts there."""

    branch: str
    base: str
    # The tip is the commit at which `base` was seen, or None in an empty repository.
    tip: str | None

    @property
    def is_new(self) -> bool:
        return self.tip is None or self.branch != self.base


@dataclass(frozen=True)
class JavaPlan:
    landing: Landing
    branches: list[str]
    deleted: list[str]
    replaced: list[str]


@dataclass(frozen=True)
class Exported:
    branch: str
    commit: str
    files: list[str]
    # `missing` gives the reason for each node, by name, that Python left out or that is a TODO in Java.
    missing: dict[str, str]
    # A note says, by the node's name, why its output may differ from the workbook's dataset.
    notes: dict[str, str]


def python_obstacles(opened: OpenBranch) -> dict[str, str]:
    """Returns the reason why each node can't be exported to Python, by node id."""
    return obstacles.in_python(_to_export(opened))


def export_python(
    opened: OpenBranch, target: Target, node_ids: Collection[str] | None, branch: str | None, *, overwrite: bool = False
) -> Exported:
    """Exports the nodes with their ancestors and outputs, or with None all that can go. Other files stay."""
    workbook, graph = _to_export(opened), opened.graph
    reasons = obstacles.in_python(workbook)
    for node in map(graph.node, node_ids or ()):
        if node.id in reasons:
            raise Refused(f"{node.name} can't be exported. {reasons[node.id]}")
    chosen = graph.nodes.keys() - reasons.keys() if node_ids is None else set(node_ids)
    chosen |= dag.reachable(graph.parents, chosen)
    chosen |= {output.id for key in chosen for output in graph.outputs_of(graph.nodes[key])}
    nodes = [node for node in graph.in_run_order if node.id in chosen]
    left_out = {graph.nodes[key].name: reason for key, reason in reasons.items()}
    if all(node.traits.is_import for node in nodes):
        raise Refused(" ".join(["There is no code to export.", *(f"{n}: {why}" for n, why in left_out.items())][:10]))

    landing = _landing(target, branch or _free_branch(target, workbook.name))
    if not landing.is_new and not overwrite:
        raise Conflict(f"The repository already has a branch named {landing.branch}. Name a new one.")
    environment = registry.find(graph.settings.environment)
    shared, tests = shared_code.files_of(opened), python_tests.files_of(opened, nodes)
    codes = [*graph.all_code("python", nodes), *shared_code.python_code(shared)]
    versions = packages.pinned(environment, codes + [text for path, text in tests.items() if path.endswith(".py")])
    memory_mb = environment.read_definition().driver_memory_mb or settings.DRIVER_MEMORY_MB
    files = python_project.files_of(workbook, nodes, left_out, versions, memory_mb) | shared | tests
    there = _files(target, landing)
    outdated = [path for path in there if path.startswith((*python_project.GENERATED_FOLDERS, shared_code.FOLDER))]
    if ".gitignore" not in there:
        files[".gitignore"] = python_project.IGNORED
    commit = _commit(target, landing, dict.fromkeys(outdated) | files, workbook, "Python")
    return Exported(landing.branch, commit, sorted(files), left_out, history.notes(graph, nodes))


def java_todos(opened: OpenBranch) -> dict[str, str]:
    return java_project.todos(_to_export(opened))


def plan_java(target: Target, branch: str | None) -> JavaPlan:
    """Plans an export to `branch`, or else to the repository's default branch."""
    landing = _landing(target, branch or target.default_branch() or MASTER)
    there = _files(target, landing)
    replaced = [path for path in there if path in java_project.PATHS]
    return JavaPlan(landing, sorted(target.branches()), [path for path in there if path not in replaced], replaced)


def export_java(opened: OpenBranch, target: Target, landing: Landing) -> Exported:
    """Replaces every file of the branch, and refuses if the branch has moved since the plan was made."""
    workbook = _to_export(opened)
    files = java_project.files_of(workbook, provided.python_versions()["pyspark"])
    commit = _commit(target, landing, dict(files), workbook, "Java")
    notes = history.notes(workbook.graph, workbook.graph.in_run_order)
    return Exported(landing.branch, commit, sorted(files), java_project.todos(workbook), notes)


def _to_export(opened: OpenBranch) -> WorkbookToExport:
    graph = opened.graph
    profile = registry.find(graph.settings.environment).read_definition().spark_settings
    spark_settings = {
        **{name: value for name, value in SETTINGS.items() if name.startswith(("spark.sql.", "spark.log."))},
        # Whoever runs the project chooses Spark's master.
        **{name: value for name, value in profile.items() if name != "spark.master"},
        "spark.sql.ansi.enabled": str(graph.settings.ansi).lower(),
    }
    paths = resources.visible_paths(opened.user, [node.dataset for node in graph.nodes.values() if node.dataset])
    ordered = dict(sorted(spark_settings.items()))
    return WorkbookToExport(str(opened.workbook), opened.branch.name, graph, ordered, _raw(opened), paths)


def _raw(opened: OpenBranch) -> set[str]:
    """Returns the ids of the nodes whose dataset is raw files, leaving out datasets that the user can't view."""
    compiler = opened.compiler()
    refs = [compiler.ref(node) for node in opened.graph.nodes.values() if node.is_stored]
    visible = permissions.allowed_among(opened.user, [ref.dataset for ref in refs if ref.dataset])
    heads = Heads(refs, opened.branch.name, opened.branch.fallbacks())
    found = ((ref.key, heads.of(ref)) for ref in refs if str(ref.dataset) in visible)
    return {key for key, head in found if head and head.columns is None and head.file_count}


def _landing(target: Target, branch: str) -> Landing:
    """Returns where a commit to `branch` goes. A new branch starts from the default branch."""
    branch_ref(branch)
    tips = target.branches()
    base = branch if branch in tips else target.default_branch() or branch
    return Landing(branch, base, tips.get(base))


def _free_branch(target: Target, workbook: str) -> str:
    stem, taken = f"export-{slugify(workbook)[:40] or 'workbook'}", target.branches()
    return next(name for number in count(1) if (name := f"{stem}-{number}" if number > 1 else stem) not in taken)


def _files(target: Target, landing: Landing) -> list[str]:
    return target.files(landing.base) if landing.tip else []


def _commit(
    target: Target, landing: Landing, files: Mapping[str, str | bytes | None], workbook: WorkbookToExport, language: str
) -> str:
    message = f"Export {workbook.name} to {language}\n\nFrom the workbook's branch {workbook.branch}.\n"
    where = {"branch": landing.branch, "base": landing.base}
    return target.commit(files, message, **where, tip=landing.tip, replace=language == "Java")
