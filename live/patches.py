"""A patch lists what differs between two JSON values. frontend/src/api/patches.ts applies it."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any, Literal, TypedDict

Path = list[str | int]


class Put(TypedDict):
    op: Literal["put"]
    path: Path
    value: Any


class Remove(TypedDict):
    op: Literal["remove"]
    path: Path


class Splice(TypedDict):
    """In the list at the path, `values` take the place of `count` members from `start`."""

    op: Literal["splice"]
    path: Path
    start: int
    count: int
    values: list[Any]


Step = Put | Remove | Splice


def between(old: Any, new: Any, path: Path) -> Iterator[Step]:
    if isinstance(old, dict) and isinstance(new, dict):
        yield from (Remove(op="remove", path=[*path, key]) for key in old if key not in new)
        for key, value in new.items():
            if key not in old:
                yield Put(op="put", path=[*path, key], value=value)
            elif not _same(old[key], value):
                yield from between(old[key], value, [*path, key])
    elif isinstance(old, list) and isinstance(new, list):
        start = _shared_start(old, new)
        end = _shared_start(old[start:][::-1], new[start:][::-1])
        gone, come = old[start : len(old) - end], new[start : len(new) - end]
        if len(gone) != len(come):
            yield Splice(op="splice", path=path, start=start, count=len(gone), values=come)
        else:
            for index in range(start, start + len(gone)):
                yield from between(old[index], new[index], [*path, index])
    elif not _same(old, new):
        yield Put(op="put", path=path, value=new)


def _shared_start(old: list[Any], new: list[Any]) -> int:
    return sum(takewhile(bool, map(_same, old, new)))


def _same(old: Any, new: Any) -> bool:
    # To Python, true equals 1, so the values' texts are compared too.
    return old == new and repr(old) == repr(new)
