"""A merge by key takes out the stored rows whose key is in a batch, and puts the batch at the end."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from catalog import schemas, staging
from catalog.models import DataFile, Transaction
from catalog.schemas import Shape
from catalog.staging import Staged
from table_queries.hashing import TableHash
from table_queries.key_matching import key_names, keyed
from table_queries.query import scratch
from table_queries.ranges import may_hold
from table_queries.rewriting import rewrite
from table_queries.source import ParquetSource

# Each file that loses rows maps to their numbers within it.
Matches = dict[DataFile, np.ndarray]


def stage_merge(files: Sequence[Path], into: Transaction | None, key: Sequence[str]) -> Staged:
    """Takes the files as `stage` does, and widens the columns likewise. A batch that replaces no row is an append."""
    staging.require_regular(files)
    with staging.refusing_damage():
        batch = staging.open_batch(files)
        names = key_names(batch, key) if batch.columns else []
        staged = _merged(batch, names, into) if names and batch.row_count else None
    if staged is None:
        return staging.stage(files, append_to=into, widen=True)
    staging.consume(files)
    return replace(staged, base=into)


def _merged(batch: ParquetSource, key: list[str], into: Transaction | None) -> Staged | None:
    """Returns None if no stored row has one of the batch's keys."""
    with keyed(batch, key) as checked:
        if into is None or not staging.holds_data(into):
            return None
        old = staging.shape_of(into)
        schemas.require_fit(old, Shape(batch.schema, batch.columns), widen=True)
        files = into.stored_files(with_ranges=True)
        if not (candidates := files_that_may_hold(files, old, batch, key)):
            return None
        stored = ParquetSource([file.location for file in candidates])
        if not len(rows := checked.matches_in(stored)):
            return None
        if checked.equals(stored, rows):
            return staging.again(into)
    starts = np.cumsum([0, *stored.row_counts])
    pieces = zip(candidates, starts[:-1], np.split(rows, np.searchsorted(rows, starts[1:-1])), strict=True)
    matches = {file: own - start for file, start, own in pieces if len(own)}
    with scratch() as folder:
        return replace(_replace_rows(into, old, files, matches, batch, Path(folder)), replaces_rows=True)


def files_that_may_hold(files: list[DataFile], old: Shape, batch: ParquetSource, key: list[str]) -> list[DataFile]:
    """Returns the files whose ranges hold a key of the batch. In a column that it adds, all stored keys are null."""
    if not set(key) <= set(old.schema.names):
        return []
    fields, places = [old.schema.field(name) for name in key], [old.schema.names.index(name) for name in key]
    ruled_out = {file: [file.ranges[at] for at in places] for file in files if file.ranges}
    for _, keys in batch.scan([batch.index_of(name) for name in key]):
        if any(array.null_count for array in keys):
            return files
        ruled_out = {file: ranges for file, ranges in ruled_out.items() if not may_hold(ranges, fields, keys)}
    return [file for file in files if file not in ruled_out]


def _replace_rows(
    into: Transaction, old: Shape, files: list[DataFile], matches: Matches, batch: ParquetSource, folder: Path
) -> Staged:
    new, widens = staging.fitted(batch, into, old, folder), len(batch.columns) > len(old.columns)
    if widens:
        shared, running = 0, TableHash(batch.schema, batch.columns)
    else:
        shared, running = _resume_within(files[: min(at for at, file in enumerate(files) if file in matches)], old)
    rest: list[Path | DataFile] = []
    for file in files[shared:]:
        if not widens and file not in matches:
            rest.append(file)
        elif len(matches.get(file, ())) != file.row_count:
            rest.append(rewrite([file.location], new[0], folder / f"{len(rest)}.parquet", drop=matches.get(file)))
    rest += new
    # Corrections mostly touch recent rows, so the next merge can resume the hash 1, 2, 4 or more files from the end.
    saving_after = [len(rest) - 2**power for power in range((len(rest) - 1).bit_length())]
    return staging.stage_table(rest, running, files[shared - 1] if shared else None, saving_after)


def _resume_within(untouched: list[DataFile], shape: Shape) -> tuple[int, TableHash]:
    """Returns the hash of as many of the leading files as were saved with one, and how many those are."""
    for count in range(len(untouched), 0, -1):
        if running := TableHash.resume(untouched[count - 1].hash_state, shape.columns):
            return count, running
    return 0, TableHash(shape.schema, shape.columns)
