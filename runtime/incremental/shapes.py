"""A query's shape says which rows of each input make just what the inputs' new rows add to its result."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import pyarrow.parquet as pq

from runtime.protocol import Outcome, Plan, new_rows_of

Inputs = Mapping[str, Sequence[str]]
OTHER_QUERY = "Its query is not the same as last time. A value that the code collected or computed may have changed."


class InFull(Exception):
    """The job must compute all rows. The message is a sentence that tells the user why."""


@dataclass(frozen=True)
class Shape:
    """An `input` is read row by row. A `union` has the rows of each child, and a `whole` needs all rows of its own.

    A `join` gives rows for each row of a driving child by itself, as long as the other children stay as they are.
    """

    kind: Literal["input", "union", "join", "whole"]
    # These inputs are read at or below this part of the query.
    keys: tuple[str, ...]
    children: tuple["Shape", ...] = ()
    driving: tuple[int, ...] = ()
    # This sentence says why it takes all rows, when a part that is not driving grows.
    why: str = ""

    @classmethod
    def from_json(cls, found: dict[str, Any]) -> "Shape":
        children = tuple(map(cls.from_json, found["children"]))
        return cls(found["kind"], tuple(found["keys"]), children, tuple(found["driving"]), found["why"])


@dataclass(frozen=True)
class Query:
    """Two queries with one digest make the same rows from the same inputs. There is a shape for each output."""

    digest: str
    shapes: tuple[Shape, ...]

    @classmethod
    def from_json(cls, found: dict[str, Any]) -> "Query":
        return cls(found["digest"], tuple(map(Shape.from_json, found["shapes"])))


def continued(outcome: Outcome, query: Query | None, plan: Plan, inputs: Inputs) -> tuple[Outcome, list[Inputs]]:
    """Decides whether the job computes only new rows. Returns the files that each output reads in place of all."""
    all_rows: list[Inputs] = [{}] * (len(plan.outputs) or 1)
    outcome = replace(outcome, query_digest=query.digest if query else "")
    if query is None or not plan.continues:
        return outcome, all_rows
    new = {key: inputs[new_rows_of(key)] for key in inputs if new_rows_of(key) in inputs}
    try:
        emptied = [to_empty(shape, set(new)) for shape in query.shapes]
    except InFull as reason:
        return replace(outcome, why_in_full=str(reason)), all_rows
    if plan.continues != query.digest:
        return replace(outcome, why_in_full=OTHER_QUERY), all_rows
    narrowed: list[Inputs] = [new | {key: [_no_rows(inputs[key][0])] for key in keys} for keys in emptied]
    return replace(outcome, incremental=True), narrowed


def to_empty(shape: Shape, grown: set[str]) -> set[str]:
    """Returns the inputs to read as empty, beside the grown ones' new rows, so that no earlier row comes again."""
    needed: set[str] = set()
    settled = list(_settled(shape, grown, needed))
    emptied = [_silencers(part, needed) for part in settled]
    if None in emptied:
        raise InFull("It has rows that come from no input that grew, and that can't be left out.")
    return {key for keys in emptied for key in keys or ()}


def _settled(shape: Shape, grown: set[str], needed: set[str]) -> Iterator[Shape]:
    """Yields the parts whose rows are all in the result already, and notes the inputs that are needed whole."""
    growing = [at for at, child in enumerate(shape.children) if not grown.isdisjoint(child.keys)]
    if grown.isdisjoint(shape.keys):
        yield shape
    elif shape.kind == "union":
        for child in shape.children:
            yield from _settled(child, grown, needed)
    elif shape.kind != "input":
        if len(growing) != 1 or growing[0] not in shape.driving:
            raise InFull(shape.why)
        needed.update(key for at, child in enumerate(shape.children) if at != growing[0] for key in child.keys)
        yield from _settled(shape.children[growing[0]], grown, needed)


def _silencers(shape: Shape, needed: set[str]) -> set[str] | None:
    """Returns inputs that are not needed, and without whose rows this part has none."""
    if shape.kind == "input":
        return set(shape.keys) if needed.isdisjoint(shape.keys) else None
    if shape.kind == "union":
        each = [_silencers(child, needed) for child in shape.children]
        return None if None in each else {key for keys in each for key in keys or ()}
    return next(filter(None, (_silencers(shape.children[at], needed) for at in shape.driving)), None)


def _no_rows(file: str) -> str:
    # The temporary folder's short name holds on this machine only, and an executor may be on another.
    empty = Path(tempfile.mkdtemp()).resolve() / "empty.parquet"
    pq.write_table(pq.read_schema(file).empty_table(), empty)
    return str(empty)
