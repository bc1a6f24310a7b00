"""A network holds everything that lineage links, on one branch and its fallbacks, as one user may see it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from uuid import UUID

from django.contrib.auth.models import User
from django.utils.crypto import salted_hmac

from builds.planning.pipeline import Pipeline
from catalog import permissions
from catalog.models import Resource
from common import dag
from common.errors import Refused
from connections.models import Connection, Sync
from ontology.models import OBJECT_TYPE, Store

MAX_NODES = 2000
HIDDEN = "hidden-"

Link = tuple[UUID, UUID]


def job_inputs(pipeline: Pipeline) -> Iterator[Link]:
    return ((parent, child) for child, parents in pipeline.parents.items() for parent in parents)


def object_types(pipeline: Pipeline) -> Iterator[Link]:
    rows = Store.objects.filter(resource__kind=OBJECT_TYPE).values_list("pk", "backing", "writeback")
    return ((dataset, pk) for pk, *datasets in rows for dataset in datasets if dataset)


def syncs(pipeline: Pipeline) -> Iterable[Link]:
    """An export is not linked to its connection, since one that is also synced from would close a circle."""
    return Sync.objects.values_list("connection", "pk")


# Each source gives (parent, child) pairs of resources.
EDGE_SOURCES: tuple[Callable[[Pipeline], Iterable[Link]], ...] = (job_inputs, object_types, syncs)
# Only these kinds of resource can be nodes.
NODE_KINDS: tuple[str, ...] = (Resource.DATASET, OBJECT_TYPE, Connection.KIND)


def placeholder(node: UUID) -> str:
    """Returns a key that stands for a node between requests and reveals nothing about it."""
    return HIDDEN + salted_hmac("lineage.placeholder", node.hex, algorithm="sha256").hexdigest()[:24]


def check_size(count: int) -> None:
    if count > MAX_NODES:
        raise Refused(f"A graph holds at most {MAX_NODES:,} nodes, and this one would have {count:,}.")


class Network:
    """The browser knows a node by its key: its id if the user can view it, and else a placeholder."""

    def __init__(self, user: User, branch: str, fallbacks: Sequence[str]) -> None:
        self.user = user
        self.branches = [branch, *fallbacks]
        self.pipeline = Pipeline(branch, fallbacks)
        self.viewable = set(permissions.allowed(user).filter(kind__in=NODE_KINDS).values_list("pk", flat=True))
        self.parents: dict[UUID, set[UUID]] = defaultdict(set)
        self.children: dict[UUID, set[UUID]] = defaultdict(set)
        for source in EDGE_SOURCES:
            for parent, child in source(self.pipeline):
                self.parents[child].add(parent)
                self.children[parent].add(child)

    def key(self, node: UUID) -> str:
        return str(node) if node in self.viewable else placeholder(node)

    def keys(self, nodes: Iterable[UUID]) -> list[str]:
        return sorted(map(self.key, nodes))

    def find(self, key: str) -> UUID | None:
        """Returns the node with this key. An id that the user can't view finds nothing, as an unknown id does."""
        return (self._by_placeholder if key.startswith(HIDDEN) else self._by_id).get(key)

    def find_all(self, keys: Iterable[str]) -> set[UUID]:
        return {node for key in keys if (node := self.find(key))}

    def ancestors(self, nodes: Iterable[UUID]) -> set[UUID]:
        return dag.reachable(self.parents, nodes)

    def descendants(self, nodes: Iterable[UUID]) -> set[UUID]:
        return dag.reachable(self.children, nodes)

    def focus(self, nodes: Iterable[UUID]) -> None:
        """Narrows the pipeline to these nodes and their ancestors, since finding what is out of date is slow."""
        self.pipeline = Pipeline(self.branches[0], self.branches[1:], above=nodes)

    @cached_property
    def _by_id(self) -> dict[str, UUID]:
        return {str(node): node for node in self.viewable}

    @cached_property
    def _by_placeholder(self) -> dict[str, UUID]:
        return {placeholder(node): node for node in self.parents.keys() | self.children.keys()}
