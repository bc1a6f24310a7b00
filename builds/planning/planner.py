"""The planner chooses and orders a batch build's datasets. It is pure, and takes the graph as each dataset's inputs."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from common import dag

Dataset = TypeVar("Dataset", bound=Hashable)
Strategy = Literal["ancestors", "between", "selected"]


@dataclass(frozen=True)
class Planned(Generic[Dataset]):
    dataset: Dataset
    # A dataset does not run if it is up to date and nothing in the plan can change that.
    runs: bool
    # The dataset waits for these, its nearest ancestors among those that run.
    after: frozenset[Dataset]


class Cycle(Exception):
    def __init__(self, datasets: list) -> None:
        self.datasets = datasets


def scope(
    parents: Mapping[Dataset, Collection[Dataset]], selected: set[Dataset], strategy: Strategy, excluded: set[Dataset]
) -> set[Dataset]:
    """Returns the datasets that the strategy covers, without the excluded and all reached only through them."""
    selected = selected - excluded

    def walk(links: Mapping[Dataset, Collection[Dataset]]) -> set[Dataset]:
        return dag.reachable(links, selected, lambda dataset: dataset not in excluded) - excluded

    found = set() if strategy == "selected" else walk(parents)
    if strategy == "between":
        found &= walk(dag.inverted(parents))
    return (selected | found) & parents.keys()


def plan(
    parents: Mapping[Dataset, Collection[Dataset]], chosen: set[Dataset], changed: Collection[Dataset]
) -> list[Planned[Dataset]]:
    """Orders the datasets, parents first. The `changed` ones always run, and others only if an input of theirs does."""
    involved = (chosen | dag.reachable(parents, chosen)) & parents.keys()
    graph = {dataset: parents[dataset] for dataset in involved}
    if cycle := dag.find_cycle(graph):
        raise Cycle(cycle)
    planned: list[Planned[Dataset]] = []
    running: set[Dataset] = set()
    nearest: dict[Dataset, frozenset[Dataset]] = {}
    for dataset in dag.ordered(graph):
        reached = {frozenset([p]) if p in running else nearest.get(p, frozenset()) for p in graph[dataset]}
        # A long chain below a wide fan-in shares one set.
        nearest[dataset] = reached.pop() if len(reached) == 1 else frozenset().union(*reached)
        if dataset in chosen:
            if dataset in changed or not running.isdisjoint(graph[dataset]):
                running.add(dataset)
            planned.append(Planned(dataset, dataset in running, nearest[dataset]))
    return planned
