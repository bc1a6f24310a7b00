"""A trail explains why a dataset is out of date, down to the root causes, in words that the user may read."""

from collections import deque
from dataclasses import dataclass
from uuid import UUID

from builds.planning.staleness import Cause
from catalog import datasets, permissions
from catalog.models import Resource
from lineage.network import MAX_NODES, Network


@dataclass(frozen=True)
class LineageReason:
    message: str
    # The reason came through the input with this key.
    through: str | None
    # A reason is not a root if that input is out of date itself, and the trail goes on to say why.
    is_root: bool


@dataclass(frozen=True)
class LineageTrailStep:
    id: UUID
    name: str
    reasons: list[LineageReason]


def why_out_of_date(network: Network, dataset_id: UUID) -> list[LineageTrailStep]:
    """Lists the dataset, then its out-of-date ancestors, nearest first, as far as the user can view them."""
    datasets.open_dataset(network.user, dataset_id)
    network.focus([dataset_id])
    trail = _trail(network, dataset_id)
    specs = network.pipeline.specs
    mentioned = {cause.dataset for causes in trail.values() for cause in causes} & network.viewable
    names = dict(Resource.objects.filter(pk__in=mentioned | trail.keys()).values_list("pk", "name"))
    open_sources = permissions.allowed_among(network.user, (specs[dataset].source_id for dataset in trail))

    def reason(dataset: UUID, cause: Cause) -> LineageReason:
        knows_code = cause.kind == "logic" and str(specs[dataset].source_id) in open_sources
        message = cause.message if knows_code else cause.without_code(names)
        is_root = cause.kind != "ancestor" or cause.dataset not in trail
        return LineageReason(message, network.key(cause.dataset) if cause.dataset else None, is_root)

    return [
        LineageTrailStep(dataset, names[dataset], list(dict.fromkeys(reason(dataset, cause) for cause in causes)))
        for dataset, causes in trail.items()
    ]


def _trail(network: Network, start: UUID) -> dict[UUID, list[Cause]]:
    trail: dict[UUID, list[Cause]] = {}
    pending = deque([start])
    while pending and len(trail) < MAX_NODES:
        dataset = pending.popleft()
        causes = network.pipeline.causes.get(dataset)
        if causes and dataset in network.viewable and dataset not in trail:
            trail[dataset] = causes
            pending.extend(cause.dataset for cause in causes if cause.kind == "ancestor" and cause.dataset)
    return trail
