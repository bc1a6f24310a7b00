"""A run computes nodes interactively, from a workbook."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from builds.environments import shared_code
from builds.jobs import joining, queue
from builds.models import UNFINISHED, Build, Job, Status
from builds.planning.discarding import require_agreement
from builds.planning.inputs import Heads
from builds.specs import Spec
from catalog import permissions
from catalog.permissions import Role
from common import dag
from common.errors import Forbidden, Refused
from database.filters import among
from database.prepared import prepared
from live import changes
from workbook import discarding, outputs
from workbook.access import OpenBranch, open_branch, require_imports, require_runnable
from workbook.graph.model import Graph
from workbook.models import Branch, NodeRun
from workbook.states import states_of

# The scope "cache" runs what "nodes" does, and also stores the nodes' Spark results for their descendants.
Scope = Literal["nodes", "cache", "ancestors", "downstream", "all", "saved", "stale"]


@dataclass(frozen=True)
class Run:
    # A run that had nothing to queue has the build of the last job that it joined.
    build: Build
    # Each node has one job, which the run queued or joined.
    jobs: list[UUID]


def open_to_run(user: User, workbook_id: UUID | str, branch: str) -> OpenBranch:
    opened = open_branch(user, workbook_id, branch, Role.EDITOR)
    require_runnable(opened.branch)
    require_imports(user, opened.graph)
    shared_code.require_usable(user, [opened.graph.settings.environment])
    queue.require_trust(user)
    return opened


def run(
    user: User, workbook_id: UUID | str, branch: str, scope: Scope, node_ids: Collection[str] = (), **options: Any
) -> Build:
    return request_run(user, workbook_id, branch, scope, node_ids, **options).build


@transaction.atomic
def request_run(
    user: User,
    workbook_id: UUID | str,
    branch: str,
    scope: Scope,
    node_ids: Collection[str],
    *,
    join: bool = True,
    full: Collection[str] = (),
    agreed: str | None = None,
) -> Run:
    """With `join`, a node that is under way with the same code and inputs keeps the job that it has.

    Those of the nodes that are in `full` are rebuilt from all rows. `agreed` is as in `require_agreement`.
    """
    opened = open_to_run(user, workbook_id, branch)
    # A dataset that was deleted for good comes back when its node runs.
    outputs.provide(opened, opened.graph.nodes.values())
    outputs.publish(opened)
    chosen = _chosen(opened, scope, node_ids)
    return _start(opened, chosen, cache_spark=scope == "cache", join=join, full=full, agreed=agreed)


def start(
    opened: OpenBranch,
    chosen: set[str],
    *,
    isolated: bool = False,
    tests: Sequence[Spec] = (),
    offline: Collection[str] | None = None,
) -> Build:
    """Given `offline`, just those nodes may open no connection, in whichever job or test they are computed."""
    return _start(opened, chosen, isolated=isolated, tests=tests, offline=offline).build


def _start(
    opened: OpenBranch,
    chosen: set[str],
    *,
    cache_spark: bool = False,
    join: bool = True,
    isolated: bool = False,
    full: Collection[str] = (),
    agreed: str | None = None,
    tests: Sequence[Spec] = (),
    offline: Collection[str] | None = None,
) -> Run:
    graph = opened.graph
    targets, full = targets_of(opened, chosen), _makers(graph, full)
    order = [node.id for node in graph.in_run_order if node.id in targets]
    # The search passes through nodes that are not in the run too, so that a failure stops all its descendants.
    above = {key: dag.reachable(graph.parents, [key], lambda parent: parent not in targets) & targets for key in order}
    specs = [replace(spec, full=spec.key in full) for spec in map(opened.compiler().spec, order)]
    if cache_spark:
        specs = [replace(spec, plan=replace(spec.plan, cache_spark=not spec.plan.save)) for spec in specs]
    if offline is not None:
        specs, tests = ([_with_offline(spec, offline) for spec in each] for each in (specs, tests))
    joined = _joinable(opened, specs, above, isolated) if join else {}
    if joined and len(joined) == len(order) and not tests:
        return Run(joined[order[-1]].build, [joined[key].pk for key in order])
    specs = [spec for spec in specs if spec.key not in joined]
    if agreed is not None:
        require_agreement(discarding.in_run(opened, targets - joined.keys(), full), agreed)
    index = {spec.key: position for position, spec in enumerate(specs)}
    parents = {index[key]: [index[parent] for parent in above[key] if parent in index] for key in index}
    earlier = [(index[key], joined[parent].pk) for key in index for parent in above[key] if parent in joined]
    build = submit(opened, [*specs, *tests], parents, joined=earlier, isolated=isolated)
    jobs = {key: job for key, job in build.jobs.values_list("key", "pk") if key in index}
    with changes.narrowed(opened.workbook.pk):
        opened.branch.node_runs.filter(node__in=jobs).delete()
        NodeRun.objects.bulk_create(NodeRun(branch=opened.branch, node=key, job_id=job) for key, job in jobs.items())
    return Run(build, [jobs.get(key) or joined[key].pk for key in order])


def targets_of(opened: OpenBranch, chosen: set[str]) -> set[str]:
    """Returns the nodes that get a job when these are run."""
    return _makers(opened.graph, _with_unbuilt_ancestors(opened, chosen))


def _with_offline(spec: Spec, nodes: Collection[str]) -> Spec:
    steps = tuple(step.key for step in spec.plan.steps if step.key in nodes)
    return replace(spec, plan=replace(spec.plan, offline=steps))


def _makers(graph: Graph, keys: Collection[str]) -> set[str]:
    return {graph.maker(graph.node(key)).id for key in keys}


def _joinable(opened: OpenBranch, specs: list[Spec], above: dict[str, set[str]], isolated: bool) -> dict[str, Job]:
    branch = opened.branch
    runs = branch.node_runs.filter(job__build__branch=branch.name, job__build__isolated=isolated)
    if not runs.filter(job__status__in=UNFINISHED).exists():
        return {}
    refs = {ref for spec in specs for ref in spec.inputs}
    # Joining a colleague's job takes the rights that starting it would.
    queue.check_rights(opened.user, [opened.workbook.pk], refs, [each for spec in specs for each in spec.outputs])
    latest = {run.node: run.job for run in runs.select_related("job__build").defer("job__plan", "job__logic")}
    return joining.joinable(specs, above, latest, Heads(refs, branch.name, branch.fallbacks()), branch.name)


def require_editor_still(job: Job) -> None:
    """Refuses a run's job if its user may no longer edit the workbook. The engine checks only the job's datasets."""
    user = job.build.user
    if job.build.interactive and not (user and permissions.may(user, Role.EDITOR, job.source_id)):
        raise Forbidden("The user who started it may no longer edit the workbook.")


def show_batch_job(job: Job) -> None:
    """A saved node shows the job that last wrote its dataset, or tried to, unless a run of it is waiting."""
    if not job.build.interactive:
        for branch in _branch_without_run(job.source_id, job.build.branch, job.key):
            with changes.narrowed(job.source_id):
                shown = NodeRun(branch_id=branch, node=job.key, job=job)
                NodeRun.objects.bulk_create(
                    [shown], update_conflicts=True, update_fields=["job"], unique_fields=["branch", "node"]
                )


@prepared
def _branch_without_run(workbook_id: UUID, name: str, node: str) -> QuerySet[Branch, int]:
    under_way = NodeRun.objects.filter(branch=OuterRef("pk"), node=node, job__status__in=UNFINISHED)
    return Branch.objects.filter(~Exists(under_way), workbook=workbook_id, name=name).values_list("pk", flat=True)


def _stopped_runs(jobs: Collection[UUID], build_id: int, branch: str) -> QuerySet[NodeRun]:
    stops = (Status.CANCELED, Status.ABORTED)
    return NodeRun.objects.filter(among("job", jobs), job__build=build_id, job__status__in=stops, branch__name=branch)


_list_stopped_runs = prepared(_stopped_runs)


def show_what_goes_on(build: Build, jobs: Collection[UUID]) -> None:
    """Keeps a node from showing Canceled or Aborted while another of its jobs may still give a result."""
    if not _list_stopped_runs(jobs, build.pk, build.branch):
        return
    stopped = _stopped_runs(jobs, build.pk, build.branch)
    own = stopped.filter(branch__workbook=OuterRef("source"), node=OuterRef("key"))
    # A batch job that has not started may yet be skipped. It is shown when it starts.
    going_on = Q(status=Status.RUNNING) | Q(status=Status.QUEUED, build__interactive=True)
    others = Job.objects.filter(going_on, Exists(own), build__branch=build.branch)
    for job, source, key in others.reverse().values_list("pk", "source", "key"):
        stopped.filter(branch__workbook=source, node=key).update(job=job)


def submit(opened: OpenBranch, specs: list[Spec], parents: dict[int, list[int]], **options: Any) -> Build:
    branch = opened.branch
    return queue.accept(
        opened.user, specs, parents, branch=branch.name, fallbacks=branch.fallbacks(), interactive=True, **options
    )


def _chosen(opened: OpenBranch, scope: Scope, node_ids: Collection[str]) -> set[str]:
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
    runnable = {key for key in chosen if not graph.nodes[key].traits.is_import}
    if scope == "nodes" and chosen and not runnable:
        raise Refused("An import is a dataset, so there is nothing to run.")
    return runnable


def _with_unbuilt_ancestors(opened: OpenBranch, targets: set[str]) -> set[str]:
    graph, compiler = opened.graph, opened.compiler()
    saved = {node.id: compiler.ref(node) for node in graph.nodes.values() if node.saved}
    heads = Heads(saved.values(), opened.branch.name, opened.branch.fallbacks())
    unbuilt = {key for key, ref in saved.items() if heads.of(ref) is None}
    return targets | unbuilt & dag.reachable(graph.parents, targets, lambda key: key in unbuilt or key not in saved)
