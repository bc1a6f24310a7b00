"""The details that a graph shows of its nodes are read in a constant number of queries."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.db.models import Max

from builds.jobs import job_access
from builds.models import JobSpec
from catalog import permissions, resources
from catalog.fallback import branches_read
from catalog.models import MASTER, Dataset, DatasetBranch
from connections.models import Export
from health import checks
from health.models import Health
from lineage.network import Network


@dataclass
class LineageProducer:
    id: UUID
    name: str
    kind: str
    key: str
    # The dataset's code comes from this branch.
    branch: str


@dataclass
class LineageData:
    # The data is read on this branch, which is the graph's own or a fallback.
    branch: str
    rows: int | None
    written_at: datetime
    seconds: float | None


@dataclass
class LineageJob:
    id: UUID
    build: int
    status: str


@dataclass
class LineageNode:
    """A node that the user can't view is a placeholder, which has only its links to the other nodes."""

    id: str
    # `parents` lists those on the graph. The next two fields count the parents and children that are not on it.
    parents: list[str]
    more_parents: int
    more_children: int
    kind: str = "hidden"
    name: str = ""
    path: str = ""
    # The project is None if the user can view the node but not its project.
    project: str | None = None
    uploaded: bool = False
    buildable: bool = False
    # Such a node may be behind its source, though nothing makes it stale.
    reads_outside: bool = False
    is_export: bool = False
    # An export writes this table or file, which only those who can view its connection are told.
    destination: str | None = None
    # `stale` lists the kinds of cause that make the node out of date.
    stale: list[str] = field(default_factory=list)
    producer: LineageProducer | None = None
    data: LineageData | None = None
    # The job is the latest one on the graph's own branch.
    job: LineageJob | None = None
    # A node's health is the worst status of its checks.
    health: Health | None = None


@dataclass
class LineageGraph:
    nodes: list[LineageNode]
    # These keys were asked for and found no node.
    missing: list[str]
    # The graph's nodes have data or code on these branches.
    branches: list[str]


def show_graph(network: Network, keys: Iterable[str]) -> LineageGraph:
    keys = list(keys)
    shown = network.find_all(keys)
    network.focus(shown)
    nodes = {
        node: LineageNode(
            id=network.key(node),
            parents=network.keys(network.parents[node] & shown),
            more_parents=len(network.parents[node] - shown),
            more_children=len(network.children[node] - shown),
        )
        for node in shown
    }
    named = {pk: node for pk, node in nodes.items() if pk in network.viewable}
    for describe in DESCRIBERS:
        describe(network, named)
    # The nodes are sorted by what is shown, since the order of ids would reveal something of the hidden ones.
    listed = sorted(nodes.values(), key=lambda node: (node.name, node.id))
    missing = [key for key in keys if not network.find(key)]
    return LineageGraph(listed, missing, _branches(network, list(named)))


def _places(network: Network, nodes: dict[UUID, LineageNode]) -> None:
    for pk, chain in resources.visible_ancestors(network.user, nodes).items():
        node = nodes[pk]
        node.kind, node.name, node.path = chain[-1].kind, chain[-1].name, resources.chain_path(chain)
        node.project = None if chain[0].parent_id else chain[0].name


def _producers(network: Network, nodes: dict[UUID, LineageNode]) -> None:
    rows = Dataset.objects.filter(pk__in=nodes)
    known = {found.pk: found for found in permissions.allowed(network.user).filter(pk__in=rows.values("producer"))}
    for pk, producer, key in rows.values_list("pk", "producer", "producer_key"):
        node, spec = nodes[pk], network.pipeline.specs.get(pk)
        node.uploaded, node.buildable = not key, spec is not None
        node.reads_outside = spec is not None and network.pipeline.results[pk].reads_outside
        node.is_export = key == Export.KEY
        node.stale = sorted({cause.kind for cause in network.pipeline.causes.get(pk, ())})
        if producer in known:
            made_by = known[producer]
            node.producer = LineageProducer(producer, made_by.name, made_by.kind, key, spec.branch if spec else MASTER)


def _destinations(network: Network, nodes: dict[UUID, LineageNode]) -> None:
    for export in Export.objects.filter(pk__in=[pk for pk, node in nodes.items() if node.is_export and node.producer]):
        definition = export.read_definition()
        nodes[export.pk].destination = definition.table or definition.file


def _data(network: Network, nodes: dict[UUID, LineageNode]) -> None:
    branches = DatasetBranch.objects.filter(dataset__in=nodes).select_related("head")
    read = branches_read(
        branches.only("dataset", "name", "head__row_count", "head__created_at", "head__job_id"), network.branches
    )
    heads = {(pk, branch.name): branch.head for pk, branch in read.items() if branch.head}
    writers = job_access.visible(network.user).filter(pk__in=[head.job_id for head in heads.values() if head.job_id])
    seconds: dict[UUID | None, float] = {
        pk: (end - start).total_seconds()
        for pk, start, end in writers.values_list("pk", "started_at", "finished_at")
        if start and end
    }
    for (pk, branch), head in heads.items():
        nodes[pk].data = LineageData(branch, head.row_count, head.created_at, seconds.get(head.job_id))


def _health(network: Network, nodes: dict[UUID, LineageNode]) -> None:
    for pk, status in checks.worst_statuses(nodes, network.branches).items():
        nodes[pk].health = status


def _jobs(network: Network, nodes: dict[UUID, LineageNode]) -> None:
    writing = job_access.visible(network.user).filter(writes__dataset__in=nodes, build__branch=network.branches[0])
    latest = writing.filter(
        turn__in=writing.order_by().values("writes__dataset").annotate(last=Max("turn")).values("last")
    )
    for output, pk, build, status in latest.values_list("writes__dataset", "pk", "build", "status"):
        nodes[output].job = LineageJob(pk, build, status)


# Each describer fills in some fields of the nodes that the user can view.
DESCRIBERS = (_places, _producers, _destinations, _data, _jobs, _health)


def _branches(network: Network, nodes: list[UUID]) -> list[str]:
    with_data = DatasetBranch.objects.filter(dataset__in=nodes, published=True).values_list("name")
    with_code = JobSpec.objects.filter(output__in=nodes, source__in=permissions.allowed(network.user))
    return sorted(name for (name,) in with_data.union(with_code.values_list("branch")))
