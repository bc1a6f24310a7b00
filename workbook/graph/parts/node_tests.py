"""A node's tests are merged test by test, and their tables as manual entries are."""

from pydantic import ValidationError

from workbook.graph import manual_entry
from workbook.graph.manual_entry import Column, ManualTable
from workbook.graph.parts import tables
from workbook.graph.parts.rules import Side, by_key, in_order, pick, whole
from workbook.testing.model import TESTS, NodeTest, NodeTests, Rows


def merge(base: NodeTests, ours: NodeTests, theirs: NodeTests, winner: Side | None) -> NodeTests:
    old, a, b = ({test.id: test for test in tests} for tests in (base, ours, theirs))
    try:
        kept = by_key(old, a, b, winner, _test)
        return TESTS.validate_python(tuple(kept[key] for key in in_order([old, a, b], kept, winner)))
    except ValidationError:
        # Together the two sides have too many tests or rows.
        return pick(ours, theirs, winner)


def _test(base: NodeTest | None, ours: NodeTest, theirs: NodeTest, winner: Side | None) -> NodeTest:
    return NodeTest(
        id=ours.id,
        name=whole(base.name if base else "", ours.name, theirs.name, winner),
        inputs=by_key(base.inputs if base else {}, ours.inputs, theirs.inputs, winner, _rows),
        expected=by_key(base.expected if base else {}, ours.expected, theirs.expected, winner, _rows),
    )


def _rows(base: Rows | None, ours: Rows, theirs: Rows, winner: Side | None) -> Rows | None:
    # Two tables that were each made anew would add up to rows that neither side meant.
    if base is None or base in (ours, theirs) or ours == theirs:
        return whole(base, ours, theirs, winner)
    merged = manual_entry.parse(tables.merge(_as_entry(base), _as_entry(ours), _as_entry(theirs), winner))
    return Rows(columns=tuple(column.name for column in merged.columns), rows=tuple(map(tuple, merged.rows)))


def _as_entry(rows: Rows) -> str:
    columns = [Column(name=name, type="string") for name in rows.columns]
    return ManualTable(columns=columns, rows=list(map(list, rows.rows))).as_text()
