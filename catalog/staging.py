"""Staging is the slow half of a write. It checks, hashes and syncs files before any database transaction starts."""

import stat
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from uuid import UUID, uuid4

import pyarrow as pa

from catalog import data_folder, raw_hash, schemas
from catalog.models import DataFile, Transaction
from catalog.schemas import Shape
from common.errors import Refused, is_disk_full
from runtime.values.types import Column
from table_queries.hashing import TableHash
from table_queries.query import scratch
from table_queries.rewriting import rewrite
from table_queries.source import ParquetSource, columns_of


@dataclass(frozen=True)
class Staged:
    """A staged transaction is on disk but not committed. An append's rows and hash include its base's."""

    id: UUID
    columns: list[Column] | None
    row_count: int | None
    content_hash: str
    # The files come after all those of a version, or after the chain that ends at a file, or after nothing.
    files: list[DataFile] = field(default_factory=list)
    after: Transaction | DataFile | None = None
    # An append or a merge can be committed only on top of its base.
    base: Transaction | None = None
    replaces_rows: bool = False
    # A snapshot whose first rows are all those of this version has only grown from it, as an append has.
    begins_with: Transaction | None = None
    # `blocking.run_checks` fills this in, so that the commit need not run them again.
    passed_checks: frozenset[Hashable] = frozenset()

    @property
    def kind(self) -> str:
        if self.base is None:
            return Transaction.SNAPSHOT
        return Transaction.MERGE if self.replaces_rows else Transaction.APPEND

    def paths(self) -> list[Path]:
        if isinstance(self.after, DataFile):
            earlier = DataFile.ending_at(self.after.pk)
        else:
            earlier = self.after.stored_files() if self.after else []
        return [file.location for file in (*earlier, *self.files)]


def stage(
    files: Sequence[Path],
    *,
    table: bool = True,
    append_to: Transaction | None = None,
    root: Path | None = None,
    widen: bool = False,
) -> Staged:
    """Moves the files, which only the server may be able to write, into the data folder. A refusal moves none.

    A raw file is named by its path below `root`, or else by its own name. With `widen`, new rows may add columns or
    order them otherwise. An append queries the database.
    """
    require_regular(files)
    base = append_to if append_to and holds_data(append_to) else None
    if not files:
        staged = again(append_to) if append_to else _stage_raw([], [], None)
    elif not table:
        staged = _stage_raw(files, [path.relative_to(root or path.parent).as_posix() for path in files], base)
    else:
        with refusing_damage():
            batch = open_batch(files)
            staged = _stage_append(batch, base, widen) if base else stage_table(files, _start(batch))
        consume(files)
    return replace(staged, base=append_to)


def again(version: Transaction) -> Staged:
    """Stages a new version of the same dataset on the same files."""
    return Staged(uuid4(), version.columns, version.row_count, version.content_hash, after=version)


def discard(staged: Staged) -> None:
    """Removes the staged files, unless they were committed."""
    data_folder.discard(staged.id, Transaction.objects.filter(pk=staged.id))


def holds_data(version: Transaction) -> bool:
    """A node that returned nothing, or a table without columns, leaves a version that anything can be appended to."""
    return version.file_count > 0 and version.columns != []


def shape_of(version: Transaction) -> Shape:
    """Returns a table's schema, for which no file is opened if its hash can be resumed."""
    return _shape(version, _resumed(version))


def require_regular(files: Sequence[Path]) -> None:
    for path in files:
        if not stat.S_ISREG(path.lstat().st_mode):
            raise Refused(f"{path.name} is not a regular file.")


def open_batch(files: Sequence[Path]) -> ParquetSource:
    expected = None
    for path in files:
        try:
            columns = columns_of(path)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise Refused(f"{path.name} is not a valid Parquet file: {error}") from None
        if repeated := _repeated([column["name"] for column in columns]):
            raise Refused(f"Two columns are named {repeated[0]}.")
        expected = columns if expected is None else expected
        schemas.require_same(expected, columns)
    return ParquetSource(files)


def consume(files: Sequence[Path]) -> None:
    """Removes the given files that were rewritten or had no rows, so that all are gone as if they had been moved."""
    for path in files:
        path.unlink(missing_ok=True)


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        if is_disk_full(error) or isinstance(error, PermissionError):
            raise
        raise Refused(f"The Parquet data is damaged: {error}") from None


def fitted(batch: ParquetSource, base: Transaction, old: Shape, folder: Path) -> list[Path]:
    """Returns the batch's files that have rows. Unless it adds columns, these take the order of the base's."""
    if len(batch.columns) == len(old.columns) and batch.columns != old.columns:
        return [rewrite(batch.paths, base.paths()[0], folder / "reordered.parquet")]
    return [path for path in batch.paths if ParquetSource([path]).row_count]


def stage_table(
    files: Sequence[Path | DataFile],
    running: TableHash,
    after: Transaction | DataFile | None = None,
    saving_after: Collection[int] = (),
) -> Staged:
    """Stages new and stored files, whose rows follow those that `running` has hashed.

    The hash is saved after the last file, and after as many files as each number in `saving_after` says.
    """
    new = [file for file in files if isinstance(file, Path)]
    paths = [file if isinstance(file, Path) else file.location for file in files]
    states = {}
    # A job's children wait for all of this, so the files go to disk while their values are hashed.
    with ThreadPoolExecutor(1) as aside:
        describing = aside.map(data_folder.describe, new)
        for start, end in pairwise(sorted({0, *saving_after, len(files)})):
            running.add(ParquetSource(paths[start:end]))
            states[end - 1] = running.saved()
        described = dict(zip(new, describing, strict=True))
    links = [described[file] if isinstance(file, Path) else file for file in files]
    for at, link in enumerate(links):
        link.hash_state = states.get(at, "")
    staged = Staged(uuid4(), running.columns, running.row_count, running.hexdigest(), links, after)
    data_folder.store(staged.id, list(described.items()))
    return staged


def _start(source: ParquetSource) -> TableHash:
    return TableHash(source.schema, source.columns)


def _saved_hash(version: Transaction) -> str:
    version.require_data()
    return Transaction.objects.filter(pk=version.pk).values_list("last_file__hash_state", flat=True).first() or ""


def _resumed(version: Transaction) -> TableHash | None:
    running = TableHash.resume(_saved_hash(version), version.columns) if version.columns else None
    return running if running and running.hexdigest() == version.content_hash else None


def _shape(version: Transaction, running: TableHash | None) -> Shape:
    if version.columns is None:
        raise schemas.SchemaChanged("A table can't be appended to raw files.")
    return Shape((running or ParquetSource(version.paths()[:1])).schema, version.columns)


def _stage_append(batch: ParquetSource, base: Transaction, widen: bool) -> Staged:
    # The types of a batch without rows may be guesses, as those from pandas are, and they can harm nothing.
    if widen and not batch.row_count:
        return again(base)
    running = _resumed(base)
    old = _shape(base, running)
    schemas.require_fit(old, Shape(batch.schema, batch.columns), widen=widen)
    if not batch.row_count:
        return again(base)
    with scratch() as name:
        folder = Path(name)
        new = fitted(batch, base, old, folder)
        if len(batch.columns) > len(old.columns):
            earlier = [rewrite([path], new[0], folder / f"{at}.parquet") for at, path in enumerate(base.paths())]
            return stage_table([*earlier, *new], _start(batch))
        if running is None:
            running = _start(stored := ParquetSource(base.paths()))
            running.add(stored)
        return stage_table(new, running, base)


def _stage_raw(files: Sequence[Path], names: list[str], base: Transaction | None) -> Staged:
    if base and base.columns is not None:
        raise schemas.SchemaChanged("Raw files can't be appended to a table.")
    new = [data_folder.describe(path, name) for path, name in zip(files, names, strict=True)]
    hashed = raw_hash.resumed(_saved_hash(base), new) if base else None
    earlier = base.stored_files() if base and not hashed else []
    if repeated := _repeated([file.name for file in (*earlier, *new)]):
        raise Refused(f"The dataset would hold two files named {repeated[0]}.")
    digest, state = hashed or raw_hash.of([*earlier, *new])
    if new:
        new[-1].hash_state = state
    staged = Staged(uuid4(), None, None, digest, new, base)
    data_folder.store(staged.id, list(zip(files, new, strict=True)))
    return staged


def _repeated(names: list[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]
