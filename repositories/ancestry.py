"""Ancestry follows commits' parents alone. Dates play no part, since a commit may carry any date."""

from collections import deque
from collections.abc import Callable, Iterator

from dulwich.objects import ObjectID

Parents = Callable[[ObjectID], list[ObjectID]]


def history(parents: Parents, tip: ObjectID) -> Iterator[ObjectID]:
    """Yields the commit and all its ancestors, nearest first."""
    seen, waiting = {tip}, deque([tip])
    while waiting:
        yield (commit := waiting.popleft())
        new = [parent for parent in dict.fromkeys(parents(commit)) if parent not in seen]
        seen.update(new)
        waiting.extend(new)


def fork(parents: Parents, ours: ObjectID, theirs: ObjectID) -> tuple[list[ObjectID], list[ObjectID]]:
    """Returns the latest commits that both sides have, and the commits that only `theirs` has."""
    we_have, they_have = set(history(parents, ours)), list(history(parents, theirs))
    common = [commit for commit in they_have if commit in we_have]
    earlier = {parent for commit in common for parent in parents(commit)}
    return [it for it in common if it not in earlier], [it for it in they_have if it not in we_have]
