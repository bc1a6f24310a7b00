"""A diff is the exact difference between two tables, with columns, counts of rows, and samples."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from common.errors import Refused
from table_queries.keys import suggest_key
from table_queries.matching import SAMPLE_ROWS, Matching, Unpaired, match_rows
from table_queries.paging import cells_at
from table_queries.row_text import SharedColumn, shared_columns
from table_queries.source import Source

SAMPLE_COLUMNS = 60

Cells = list[str | None]


class DiffColumn(BaseModel):
    name: str
    # The type is null on the side that lacks the column.
    before_type: str | None
    after_type: str | None
    # The column differs in this many changed rows.
    changes: int


class DiffRow(BaseModel):
    """A row has cells for `sample_columns`, which are null where the side lacks the column."""

    before: Cells | None = None
    after: Cells | None = None
    # The cells at these positions have changed.
    changed: list[int]
    copies: int


class DiffRows(BaseModel):
    count: int
    samples: list[DiffRow]


class RepeatedKey(BaseModel):
    key: Cells
    rows_before: int
    rows_after: int


class TableDiff(BaseModel):
    identical: bool
    # The rows are the files of a dataset that holds no table.
    of_files: bool = False
    columns: list[DiffColumn]
    reordered: bool
    rows_before: int
    rows_after: int
    key: list[str]
    unchanged: int
    changed: DiffRows
    added: DiffRows
    removed: DiffRows
    # The samples show the columns at these positions in `columns`.
    sample_columns: list[int]
    repeated_keys: int
    repeated_key_samples: list[RepeatedKey]
    null_keys_before: int
    null_keys_after: int


def diff(before: Source, after: Source, key: Sequence[str] | None, *, identical: bool = False) -> TableDiff:
    """Rows are compared on the columns that both sides have. If they are known to be `identical`, none is read."""
    sides, shared = (before, after), shared_columns(before, after)
    keys = [] if identical else suggest_key(sides, shared) if key is None else _named(key, shared)
    others = [column for column in shared if column not in keys]
    if identical:
        found = Matching()
    elif shared and before.row_count and after.row_count:
        found = match_rows(sides, keys, others)
    else:
        found = Matching(removed=_all_of(before), added=_all_of(after))

    # The later table's columns keep their positions, and the removed ones follow.
    kept = {column.at[1]: column for column in shared}
    gone = sorted(set(range(len(before.columns))) - {column.at[0] for column in shared})
    old_at = [kept[at].at[0] if at in kept else None for at in range(len(after.columns))] + gone
    new_at = [*range(len(after.columns)), *[None] * len(gone)]
    changes = {column.at[1]: count for column, count in found.changes.items()}
    columns = [
        DiffColumn(
            name=(after.columns[at] if at < len(after.columns) else before.columns[old or 0])["name"],
            before_type=None if old is None else before.columns[old]["type"],
            after_type=None if new is None else after.columns[new]["type"],
            changes=changes.get(at, 0),
        )
        for at, (old, new) in enumerate(zip(old_at, new_at, strict=True))
    ]
    shown = _sample_columns(columns, [column.at[1] for column in keys])
    old_shown, new_shown = [old_at[at] for at in shown], [new_at[at] for at in shown]
    return TableDiff(
        identical=identical,
        columns=columns,
        reordered=[column.at for column in shared] != sorted(column.at for column in shared),
        rows_before=before.row_count,
        rows_after=after.row_count,
        key=[column.name for column in keys],
        unchanged=after.row_count - found.added.count - found.changed,
        changed=_changed(sides, found, old_shown, new_shown),
        added=_one_sided("after", after, found.added, new_shown),
        removed=_one_sided("before", before, found.removed, old_shown),
        sample_columns=shown,
        repeated_keys=found.repeated_keys,
        repeated_key_samples=_repeated(sides, keys, found),
        null_keys_before=found.null_key_rows[0],
        null_keys_after=found.null_key_rows[1],
    )


def _named(names: Sequence[str], shared: list[SharedColumn]) -> list[SharedColumn]:
    by_name = {column.name: column for column in reversed(shared)}
    if missing := [name for name in names if name not in by_name]:
        raise Refused(f"{missing[0]} can't be in the key: both sides must have the column.")
    return [by_name[name] for name in dict.fromkeys(names)]


def _all_of(source: Source) -> Unpaired:
    return Unpaired(source.row_count, [(place, 1) for place in range(min(SAMPLE_ROWS, source.row_count))])


def _sample_columns(columns: list[DiffColumn], key: list[int]) -> list[int]:
    """Puts the key first. If there are too many other columns, those that differ are kept."""
    others = [at for at in range(len(columns)) if at not in key]
    others.sort(key=lambda at: (not columns[at].changes, columns[at].before_type == columns[at].after_type))
    return key + sorted(others[: SAMPLE_COLUMNS - len(key)])


def _cells(source: Source, places: list[int], columns: Sequence[int | None]) -> list[Cells]:
    present = [at for at in columns if at is not None]
    if not places or not present:
        return [[None] * len(columns) for _ in places]
    rows = cells_at(source, np.array(places), present, full=False).to_pylist()
    return [[row.get(str(at)) for at in columns] for row in rows]


def _one_sided(side: str, source: Source, rows: Unpaired, columns: list[int | None]) -> DiffRows:
    cells = _cells(source, [place for place, _ in rows.samples], columns)
    samples = [
        {side: row, "changed": [], "copies": copies} for row, (_, copies) in zip(cells, rows.samples, strict=True)
    ]
    return DiffRows(count=rows.count, samples=[DiffRow.model_validate(sample) for sample in samples])


def _changed(
    sides: tuple[Source, Source], found: Matching, old_shown: list[int | None], new_shown: list[int | None]
) -> DiffRows:
    examples = (pair for column, pair in found.first_change.items() if column.at[1] in new_shown)
    pairs = sorted({*found.first_pairs, *examples})
    compared: dict[int | None, int] = {column.at[1]: at for at, column in enumerate(found.changes)}
    olds = _cells(sides[0], [pair.old_place for pair in pairs], old_shown)
    news = _cells(sides[1], [pair.new_place for pair in pairs], new_shown)
    samples = [
        DiffRow(
            before=old,
            after=new,
            copies=1,
            changed=[cell for cell, at in enumerate(new_shown) if at in compared and pair.differs[compared[at]]],
        )
        for pair, old, new in zip(pairs, olds, news, strict=True)
    ]
    return DiffRows(count=found.changed, samples=samples)


def _repeated(sides: tuple[Source, Source], key: list[SharedColumn], found: Matching) -> list[RepeatedKey]:
    described = []
    for old_place, new_place, olds, news in found.repeated_samples:
        side, place = (0, old_place or 0) if new_place is None else (1, new_place)
        [cells] = _cells(sides[side], [place], [column.at[side] for column in key])
        described.append(RepeatedKey(key=cells, rows_before=olds, rows_after=news))
    return described
