"""These entries are the functions that only a window has."""

from runtime.accelerator.allow_list import WINDOW_FUNCTIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.frames import MOST_ROWS_AWAY, Frame
from runtime.accelerator.translation import unlisted
from runtime.plans.trees import Tree

RANKS = {"Rank": "rank", "DenseRank": "dense_rank", "PercentRank": "percent_rank", "CumeDist": "cume_dist"}


@entry("RowNumber")
def _row_number(_: Tree, frame: Frame) -> str:
    return _in_order(frame, "row_number()")


@entry(*RANKS)
def _rank(node: Tree, frame: Frame, *_keys: Term) -> str:
    return frame.calls.add(f"{RANKS[node.kind]}() {frame.window.over(frame.window.peers)}")


@entry("NTile")
def _bucket(node: Tree, frame: Frame, buckets: Term) -> str:
    return _in_order(frame, f"ntile({_count(node, buckets)})")


@entry("Lag", "Lead")
def _neighbour(node: Tree, frame: Frame, value: Term, offset: Term, default: Term) -> str:
    ahead = _count(node, offset) * (1 if node.kind == "Lead" else -1)
    if not ahead:
        return value.sql
    nulls = " IGNORE NULLS" * node["ignoreNulls"]
    return _in_order(frame, f"{'lead' if ahead > 0 else 'lag'}({value}, {abs(ahead)}, {default}{nulls})")


@entry("NthValue")
def _nth_value(node: Tree, frame: Frame, value: Term, place: Term) -> str:
    return frame.pick("nth_value", value, _count(node, place), ignore_nulls=node["ignoreNulls"])


def _in_order(frame: Frame, call: str) -> str:
    return frame.calls.add(f"{call} {frame.window.over(frame.order)}")


def _count(node: Tree, operand: Term) -> int:
    count = operand.constant(node)
    if not isinstance(count, int) or abs(count) > MOST_ROWS_AWAY:
        raise unlisted(f"{node['function']} with this number of rows")
    return count
