"""What the workbook, Data Lineage and a dataset's page say, from the functions behind their routes."""

from dataclasses import dataclass
from uuid import UUID

from catalog import datasets
from lineage import nodes, reasons
from lineage.network import Network
from tests.support.stepping import rows_of
from workbook.access import OpenBranch, default_fallbacks
from workbook.states import states_of


@dataclass(frozen=True)
class Claim:
    """That this is the result, and whether it is up to date."""

    version: UUID | None
    rows: tuple[int, ...] | None
    is_current: bool

    @classmethod
    def of(cls, head, is_stale):
        return cls(head and head.pk, rows_of(head), head is not None and not is_stale)


def workbook(user, branch, graph, results):
    """By node, where outputs speak for their maker. `results` holds the rows that previews show, by job."""
    opened = OpenBranch(user, branch.workbook, branch)
    opened.graph = graph
    return {
        key: Claim.of(state.head, state.causes)
        if graph.nodes[key].is_stored
        else Claim(None, state.job and results.get(state.job.pk), not state.causes)
        for key, state in states_of(opened).items()
        if not graph.outputs_of(graph.nodes[key])
    }


def lineage(user, chain, ids):
    """By dataset, for those that code on these branches makes."""
    shown = nodes.show_graph(Network(user, chain[0], chain[1:]), map(str, ids)).nodes
    made = {UUID(node.id): node for node in shown if node.buildable}
    heads = {}
    for branch in {node.data.branch for node in made.values() if node.data}:
        heads |= datasets.heads([pk for pk, node in made.items() if node.data and node.data.branch == branch], [branch])
    return {pk: Claim.of(heads.get(pk), node.stale) for pk, node in made.items()}


def dataset_page(user, dataset, branch):
    network = Network(user, branch, default_fallbacks(user, [dataset], branch) or [])
    return Claim.of(datasets.heads([dataset], [branch]).get(dataset), reasons.why_out_of_date(network, dataset))
