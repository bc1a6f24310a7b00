"""A version map says which version of each item a revision has, in the items' order.

Most revisions store only how their map differs from their parent's. One stores its whole map once the differences
since the last whole one outweigh it, so reading a map never costs more than reading two.
"""

from collections.abc import Iterable, Mapping

VersionMap = dict[str, int]
# In a difference, an item that was removed maps to None.
Difference = Mapping[str, int | None]


def replay(differences: Iterable[Difference]) -> VersionMap:
    """The first difference is a whole map. A changed item keeps its place, and a new one goes last."""
    versions: VersionMap = {}
    for difference in differences:
        for key, version in difference.items():
            if version is None:
                del versions[key]
            else:
                versions[key] = version
    return versions


def to_store(before: VersionMap, after: VersionMap, cost_before: int) -> tuple[Difference, int]:
    """Returns what a revision stores, and its replay cost: the rows and entries since the last whole map."""
    difference: dict[str, int | None] = {key: None for key in before if key not in after}
    difference |= {key: version for key, version in after.items() if before.get(key) != version}
    cost = cost_before + 1 + len(difference)
    keeps_order = list(replay([before, difference])) == list(after)
    return (difference, cost) if keeps_order and cost <= len(after) else (after, 0)
