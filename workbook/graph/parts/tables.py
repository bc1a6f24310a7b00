"""Manual entries are merged column by column, row by row and cell by cell."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from workbook.graph import manual_entry
from workbook.graph.manual_entry import Column, ManualTable
from workbook.graph.model import MAX_TEXT_LENGTH
from workbook.graph.parts import identity
from workbook.graph.parts.identity import Member
from workbook.graph.parts.rules import Side, by_key, in_order, pick, whole

Row = dict[Hashable, str | None]


@dataclass
class _Keyed:
    columns: dict[Hashable, Column]
    rows: dict[Hashable, Row]


def merge(base_text: str, our_text: str, their_text: str, winner: Side | None) -> str:
    origin = manual_entry.parse(base_text) if base_text else ManualTable(columns=[], rows=[])
    tables = [manual_entry.parse(our_text), manual_entry.parse(their_text)]
    base = _Keyed(dict(enumerate(origin.columns)), {at: dict(enumerate(row)) for at, row in enumerate(origin.rows)})
    ours, theirs = (_keyed(origin, table) for table in tables)
    columns = _columns(base, ours, theirs, winner)
    rows = _rows(base, ours, theirs, columns, winner)
    merged = ManualTable(columns=list(columns.values()), rows=rows)
    if merged in tables:
        return (our_text, their_text)[tables.index(merged)]
    text = merged.as_text()
    return text if merged.fits and len(text) <= MAX_TEXT_LENGTH else pick(our_text, their_text, winner)


def _keyed(base: ManualTable, side: ManualTable) -> _Keyed:
    names = [column.name for column in side.columns]
    columns = identity.keys(_column_members(base), _column_members(side), names, placed=False)
    shared = {key: at for at, key in enumerate(columns) if isinstance(key, int)}
    cells = [dict(zip(columns, row, strict=True)) for row in side.rows]
    rows = identity.keys(
        [_row_member([row[key] for key in shared]) for row in base.rows],
        [_row_member([row[at] for at in shared.values()]) for row in side.rows],
        [frozenset((key, cell) for key, cell in row.items() if cell is not None) for row in cells],
        placed=True,
    )
    return _Keyed(dict(zip(columns, side.columns, strict=True)), dict(zip(rows, cells, strict=True)))


def _column_members(table: ManualTable) -> list[Member]:
    return [Member(column.name, {row[at] for row in table.rows} - {None}) for at, column in enumerate(table.columns)]


def _row_member(cells: list[str | None]) -> Member:
    return Member(repr(cells), {(at, cell) for at, cell in enumerate(cells) if cell is not None})


def _columns(base: _Keyed, ours: _Keyed, theirs: _Keyed, winner: Side | None) -> dict[Hashable, Column]:
    """Removing a column clashes with an edit to it, but not with a new row that has a cell in it."""

    def described(side: _Keyed, other: _Keyed) -> dict[Hashable, dict[str, object]]:
        rows = [(row, base.rows[key]) for key, row in side.rows.items() if key in base.rows]
        removed = base.columns.keys() & side.columns.keys() - other.columns.keys()
        edited = {key for key in removed if any(row[key] != old[key] for row, old in rows)}
        return {key: {**dict(column), "edited": key in edited} for key, column in side.columns.items()}

    sides = described(base, base), described(ours, theirs), described(theirs, ours)
    kept = by_key(*sides, winner, lambda old, a, b, winner: by_key(old or {}, a, b, winner))
    return {key: Column(name=kept[key]["name"], type=kept[key]["type"]) for key in in_order(sides, kept, winner)}


def _rows(
    base: _Keyed, ours: _Keyed, theirs: _Keyed, columns: Mapping[Hashable, Column], winner: Side | None
) -> list[list[str | None]]:
    """Removing a row clashes with an edit to it, but not with a new column that has a cell in it."""
    kept = {}
    for key in {**ours.rows, **theirs.rows}:
        old = base.rows.get(key, {})
        # A side that lacks a column has not changed its cells.
        a, b = (old | side.rows[key] if key in side.rows else None for side in (ours, theirs))
        if a is not None and b is not None:
            kept[key] = [whole(old.get(column), a.get(column), b.get(column), winner) for column in columns]
            continue
        row = a or b or {}
        is_edited = any(row[column] != cell for column, cell in old.items() if column in columns)
        if key not in base.rows or (is_edited and pick(a, b, winner) is not None):
            kept[key] = [row.get(column) for column in columns]
    return [kept[key] for key in in_order([base.rows, ours.rows, theirs.rows], kept, winner)]
