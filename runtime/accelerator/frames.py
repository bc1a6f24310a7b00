"""A frame is the rows that a window's function sees from one row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from runtime.accelerator.aggregation import Layer, Rows, order_by
from runtime.accelerator.relations import Key, select
from runtime.accelerator.sql import guarded, literal
from runtime.accelerator.translation import unlisted
from runtime.accelerator.translator import Translator
from runtime.plans.trees import Tree

UNBOUNDED = {"UnboundedPreceding": "UNBOUNDED PRECEDING", "UnboundedFollowing": "UNBOUNDED FOLLOWING"}
BITS = {"tinyint": 8, "smallint": 16, "int": 32, "bigint": 64, "date": 32}
# Spark adds the offset to a row's number, which is an int.
MOST_ROWS_AWAY = 2**30
# DuckDB holds the lists of some thousand frames at once.
MOST_ROWS_LISTED = 1000
# Adding the first absorbs any sum of values up to the second, and subtracting it again leaves exactly 0.0.
ABSORBING, LARGEST_ABSORBED = literal(2.0**1000, "double"), literal(2.0**800, "double")


def is_whole_partition(expression: Tree) -> bool:
    return all(bound.kind in UNBOUNDED for bound in _frame_of(expression).children)


def _frame_of(expression: Tree) -> Tree:
    return expression.children[1].children[-1]


class Window:
    """A window collects what the functions of one Window operator need."""

    def __init__(
        self, translator: Translator, partition: Sequence[Key], peers: Sequence[Key], order: Sequence[Key]
    ) -> None:
        """`peers` are the keys of the window's ORDER BY. `order` starts with them, and breaks their ties."""
        self.partition, self.peers, self.order = partition, peers, order
        # DuckDB computes these in turn, so a frame that is too long is met before any is listed.
        self.inputs, self._running, self.sizes, self.checks, self.calls = (Layer(translator) for _ in range(5))
        self._starts, self._step = translator.name(), translator.name()

    def over(self, keys: Sequence[Key], extent: str = "") -> str:
        names = ", ".join(key.name for key in self.partition)
        return f"OVER ({names and f'PARTITION BY {names}'}{order_by(keys)} {extent})"

    def frame(self, expression: Tree) -> "Frame":
        frame = _frame_of(expression)
        return Frame(self.calls, self.order, self, frame["frameType"].kind == "RowFrame", frame.children)

    def running_sum(self, value: str) -> str:
        """Returns a column with the sum of the finite doubles from the start of the partition to each row."""
        checked = guarded(value, unless=f"abs({value}) > {LARGEST_ABSORBED}", at="a running sum of very large doubles")
        finite = self.inputs.add(f"CASE WHEN isfinite({value}) THEN {checked} END")
        added = f"CASE WHEN {self._step} = 0 THEN {finite} ELSE {self._step} * {ABSORBING} END"
        return self._running.add(f"sum({added}) OVER (ROWS UNBOUNDED PRECEDING)")

    def above(self, source: str) -> str:
        source = self.inputs.above(source)
        if self._running.items:
            # DuckDB adds one by one only in a window with no keys, which streams. So all partitions pass through one
            # sum, and two extra rows ahead of each partition bring that sum back to zero.
            starts = f"row_number() {self.over(self.order)} = 1 AS {self._starts}"
            source = select(["*", starts], source, order_by([*self.partition, *self.order]))
            steps = f"unnest(CASE WHEN {self._starts} THEN [1, -1, 0] ELSE [0] END) AS {self._step}"
            source = select(["*"], self._running.above(select(["*", steps], source)), f" WHERE {self._step} = 0")
        return self.calls.above(self.checks.above(self.sizes.above(source)))


@dataclass(frozen=True)
class Frame(Rows):
    window: Window
    # A frame that does not count rows goes by the values of the keys, and holds all peers of a row or none.
    counts_rows: bool
    bounds: Sequence[Tree]

    def call(self, function: str, *arguments: object) -> str:
        return self._over(f"{function}({', '.join(map(str, arguments))})")

    def edge(self, end: str, value: object, *, ignore_nulls: bool) -> str:
        return self.pick(f"{end}_value", value, ignore_nulls=ignore_nulls)

    def pick(self, function: str, *arguments: object, ignore_nulls: bool) -> str:
        """Calls a function of DuckDB's that takes a value from one place in the frame."""
        ties = "" if self.counts_rows else order_by(self.order)
        return self._over(f"{function}({', '.join(map(str, arguments))}{ties}{' IGNORE NULLS' * ignore_nulls})")

    def sum_in_order(self, value: object) -> str:
        if self.bounds[0].kind not in UNBOUNDED:
            # Spark too adds each such frame anew.
            return f"list_sum({self.listed(value)})"
        finite = self.edge("last", self.window.running_sum(str(value)), ignore_nulls=False)
        others = self.call("sum", f"CASE WHEN NOT isfinite({value}) THEN {value} END")
        return f"CASE WHEN {self.call('count', value)} > 0 THEN coalesce({others}, {finite}) END"

    def listed(self, value: object, by: Sequence[Key] | None = None) -> str:
        if by is not None or self.bounds[0].kind in UNBOUNDED:
            raise unlisted("this aggregate over this frame")
        present, offsets = f"{value} IS NOT NULL", self._offsets
        if not (self.counts_rows and len(offsets) == 2 and offsets[1] - offsets[0] < MOST_ROWS_LISTED):
            size = replace(self, calls=self.window.sizes).call("count", value)
            too_long = f"a frame of over {MOST_ROWS_LISTED:,} values"
            present = self.window.checks.add(guarded(present, unless=f"{size} > {MOST_ROWS_LISTED}", at=too_long))
        if self.counts_rows:
            return self._over(f"list({value}) FILTER (WHERE {present})")
        place = self.window.sizes.add(f"row_number() {self.window.over(self.order)}")
        pairs = self._over(f"list(row({place}, {value})) FILTER (WHERE {present})")
        return f"list_transform(list_sort({pairs}), lambda pair: struct_extract(pair, 2))"

    @property
    def _offsets(self) -> list[int]:
        return [_offset(bound) for bound in self.bounds if bound.kind not in UNBOUNDED]

    def _over(self, call: str) -> str:
        farthest = max(map(abs, self._offsets), default=0)
        if self.counts_rows and farthest > MOST_ROWS_AWAY:
            raise unlisted("so long a frame")
        keys = self.order if self.counts_rows else self._measure(farthest) if farthest else self.window.peers
        extent = f"{'ROWS' if self.counts_rows else 'RANGE'} BETWEEN {' AND '.join(map(_bound, self.bounds))}"
        return self.calls.add(f"{call} {self.window.over(keys, extent)}")

    def _measure(self, farthest: int) -> list[Key]:
        """Returns the key as a number. Spark adds the offsets to it in the key's own type, where they may overflow."""
        [key] = self.window.peers
        if key.type not in BITS:
            raise unlisted(f"a frame that is a range of {key.type}")
        number = f"({key.name} - DATE '1970-01-01')" if key.type == "date" else f"CAST({key.name} AS BIGINT)"
        limit = 2 ** (BITS[key.type] - 1) - 1 - farthest
        checked = guarded(number, unless=f"{number} NOT BETWEEN {-limit} AND {limit}", at="a frame that overflows")
        return [replace(key, name=self.window.inputs.add(checked), type="bigint")]


def _offset(bound: Tree) -> int:
    if bound.kind == "CurrentRow":
        return 0
    if bound.kind != "Literal" or bound.type not in BITS or bound["value"] is None:
        raise unlisted(f"a frame with a bound of the type {bound.type}")
    return int(bound["value"])


def _bound(bound: Tree) -> str:
    if bound.kind in UNBOUNDED:
        return UNBOUNDED[bound.kind]
    offset = _offset(bound)
    return f"{abs(offset)} {'PRECEDING' if offset < 0 else 'FOLLOWING'}" if offset else "CURRENT ROW"
