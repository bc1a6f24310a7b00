"""Interactive runs."""

from collections.abc import Collection
from dataclasses import replace
from typing import Literal
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from builds import dag, queue
from builds.inputs import Heads
from builds.models import Build, Job
from builds.specs import Spec
from catalog import permissions
from catalog.errors import Forbidden, Refused
from catalog.permissions import Role
from workbook import outputs
from workbook.access import Opened, open_branch, require_imports, require_runnable
from workbook.models import Branch, NodeRun
from workbook.states import states_of

# "cache" is "nodes", and also stores their Spark results for their descendants.
Scope = Literal["nodes", "cache", "ancestors", "downstream", "all", "saved", "stale"]


def open_to_run(user: User, workbook_id: UUID | str, branch: str) -> Opened:
    opened = open_branch(user, workbook_id, branch, Role.EDITOR)
    require_runnable(opened.branch)
    require_imports(user, opened.graph)
    queue.require_trust(user)
    return opened


@transaction.atomic
def run(user: User, workbook_id: UUID | str, branch: str, scope: Scope, node_ids: Collection[str] = ()) -> Build:
    opened = open_to_run(user, workbook_id, branch)
    # A dataset that was deleted for good comes back when its node runs.
    outputs.provide(opened, opened.graph.nodes.values())
    outputs.publish(opened)
    return start(opened, _chosen(opened, scope, node_ids), cache_spark=scope == "cache")


def start(opened: Opened, chosen: set[str], *, cache_spark: bool = False, isolated: bool = False) -> Build:
    graph = opened.graph
    targets = _with_unbuilt_ancestors(opened, chosen)
    order = [node.id for node in graph.in_run_order if node.id in targets]
    index = {node_id: position for position, node_id in enumerate(order)}
    # Through nodes that are not in the run too, so that a failure stops all its descendants.
    above = {key: dag.reachable(graph.parents, [key], lambda parent: parent not in targets) & targets for key in order}
    specs = list(map(opened.compiler().spec, order))
    if cache_spark:
        specs = [replace(spec, plan=replace(spec.plan, cache_spark=not spec.plan.save)) for spec in specs]
    build = submit(opened, specs, {index[key]: [index[p] for p in above[key]] for key in order}, isolated=isolated)
    opened.branch.node_runs.filter(node__in=order).delete()
    jobs = build.jobs.values_list("key", "pk")
    NodeRun.objects.bulk_create(NodeRun(branch=opened.branch, node=key, job_id=job) for key, job in jobs)
    return build


def require_editor_still(job: Job, **kwargs: object) -> None:
    """The engine checks a job's datasets when it starts, but a run also needs its workbook."""
    user = job.build.user
    if job.build.interactive and not (user and permissions.may(user, Role.EDITOR, job.source_id)):
        raise Forbidden("The user who started it may no longer edit the workbook.")


def show_batch_job(job: Job, **kwargs: object) -> None:
    """A saved node shows the job that last wrote its dataset, or tried to."""
    if not job.build.interactive:
        for branch in Branch.objects.filter(workbook=job.source_id, name=job.build.branch):
            NodeRun.objects.update_or_create(branch=branch, node=job.key, defaults={"job": job})


def submit(opened: Opened, specs: list[Spec], parents: dict[int, list[int]], *, isolated: bool = False) -> Build:
    branch = opened.branch
    return queue.accept(
        opened.user,
        specs,
        parents,
        branch=branch.name,
        fallbacks=branch.fallbacks(),
        interactive=True,
        isolated=isolated,
    )


def _chosen(opened: Opened, scope: Scope, node_ids: Collection[str]) -> set[str]:
    graph = opened.graph
    chosen = {graph.node(node_id).id for node_id in node_ids}
    match scope:
        case "ancestors":
            chosen |= dag.reachable(graph.parents, chosen)
        case "downstream":
            chosen |= dag.reachable(graph.children, chosen)
        case "all":
            chosen = set(graph.nodes)
        case "saved":
            chosen = {node.id for node in graph.nodes.values() if node.saved}
        case "stale":
            chosen = {key for key, state in states_of(opened).items() if state.stale}
    runnable = {key for key in chosen if graph.nodes[key].kind != "import"}
    if scope == "nodes" and chosen and not runnable:
        raise Refused("An import is a dataset, so there is nothing to run.")
    return runnable


def _with_unbuilt_ancestors(opened: Opened, targets: set[str]) -> set[str]:
    graph, compiler = opened.graph, opened.compiler()
    saved = {node.id: compiler.ref(node) for node in graph.nodes.values() if node.saved}
    heads = Heads(saved.values(), opened.branch.name, opened.branch.fallbacks())
    unbuilt = {key for key, ref in saved.items() if heads.of(ref) is None}
    return targets | unbuilt & dag.reachable(graph.parents, targets, lambda key: key in unbuilt or key not in saved)
