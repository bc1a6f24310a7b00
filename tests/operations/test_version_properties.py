"""Random writes, rollbacks, compactions and collections, checked against a plain list of rows for each version."""

import random
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from catalog import compaction, datasets, growth, history, resources
from catalog.models import DataFile, DatasetBranch, Transaction
from common.errors import Refused
from operations.collecting import collect
from operations.verifying import verify_home
from operations.versions import delete_version
from table_queries import MemorySource
from table_queries.hashing import content_hash


def table_of(names, rows):
    return pa.Table.from_pylist(rows, pa.schema((name, pa.int64()) for name in names))


def read(paths):
    return pa.concat_tables(map(pq.read_table, paths))


class Story:
    def __init__(self, seed, admin, folder, wait):
        self.chance, self.admin, self.folder, self.wait = random.Random(seed), admin, folder, wait
        self.dataset = datasets.create_dataset(admin, "rows", resources.create_project(admin, "P").pk)
        # Each version has its table, and the versions that it continues by appends alone.
        self.tables, self.grew_from, self.number, self.branch = {}, {}, 0, "master"
        self.snapshot()

    @property
    def head(self):
        return datasets.heads([self.dataset.pk], [self.branch, "master"])[self.dataset.pk]

    def step(self):
        actions = [self.append] * 14 + [self.merge, self.compact] * 4 + [self.collect, self.roll_back] * 2
        self.branch = self.chance.choice(["master"] * 4 + ["side"])
        self.chance.choice([*actions, self.snapshot, self.rebuild, self.delete])()
        self.check(self.head)
        self.check(self.chance.choice(self._unexpired()))

    def snapshot(self):
        table = table_of(["id", "a"], self._rows(["id", "a"], 0))
        self._commit(datasets.stage(self._files(table)), table, [])

    def rebuild(self):
        head = self.head
        staged = self.chance.choice([datasets.again, lambda _: datasets.stage(self._files(self.tables[head.pk]))])(head)
        self._commit(staged, self.tables[head.pk], self.grew_from[head.pk])

    def append(self):
        self._grow(0, lambda files, head: datasets.stage(files, append_to=head, widen=True))

    def merge(self):
        self._grow(self.chance.randrange(3), lambda files, head: datasets.stage_merge(files, head, ["id"]))

    def compact(self):
        compaction.Compactor()()

    def roll_back(self):
        with suppress(Refused):
            history.roll_back(self.admin, self.dataset.pk, self.branch, self.chance.choice(self._unexpired()[-6:]).pk)

    def delete(self):
        with suppress(Refused):
            delete_version(self.admin, self.chance.choice(self._unexpired()).pk)

    def collect(self):
        self.wait(self.chance.choice([0, 2]))
        days = self.chance.choice([0, 3])
        foreseen = collect(self.admin, uploads_older_than_days=days, dry_run=True)
        assert collect(self.admin, uploads_older_than_days=days) == foreseen
        assert verify_home(self.admin).damage == []

    def check(self, version):
        table, paths = self.tables[version.pk], version.paths()
        assert read(paths) == table
        assert (version.content_hash, version.row_count) == (content_hash(MemorySource(table)), len(table))
        assert (version.file_count, version.size) == (len(paths), sum(path.stat().st_size for path in paths))
        for earlier in (self.chance.choice(self.grew_from[version.pk]), self.chance.choice(list(self.tables))):
            then = self.tables[earlier]
            position = growth.position(version, content_hash(MemorySource(then)))
            if earlier in self.grew_from[version.pk] or position is not None:
                assert position == len(then) and table.select(then.column_names).slice(0, position) == then
                new = growth.files_after(version, position, self.folder / "scratch")
                assert read(path for _, path in new) == table.slice(position)

    def _grow(self, replacing, stage):
        head = self.head
        old = self.tables[head.pk]
        names = old.column_names + [f"c{self.number}"] * (self.chance.random() < 0.08)
        self.chance.shuffle(names)
        rows = self._rows(names, 0)
        for known in self.chance.sample(old.to_pylist(), min(replacing, len(old))):
            rows.append(dict.fromkeys(names) | known | {"a": self.chance.choice([known["a"], self.number])})
        staged = stage(self._files(table_of(names, rows)), head)
        widens, ids = len(names) > old.num_columns and rows, {row["id"] for row in rows}
        kept = [row for row in old.to_pylist() if row["id"] not in ids]
        if not widens and all(row in old.to_pylist() for row in table_of(old.column_names, rows).to_pylist()):
            table, kept = old, old
        else:
            table = table_of(names if widens else old.column_names, kept + rows)
        # A compaction and a collection may come between the two halves of a write.
        if self.chance.random() < 0.2:
            self.compact(), collect(self.admin, uploads_older_than_days=0)
        self._commit(staged, table, self.grew_from[head.pk] if len(kept) == len(old) else [])

    def _rows(self, names, least):
        start, self.number = self.number, self.number + self.chance.randint(least, 3)
        return [{name: self.chance.choice([None, n]) for name in names} | {"id": n} for n in range(start, self.number)]

    def _files(self, table):
        cut = self.chance.randint(0, len(table))
        paths = [self.folder / "one.parquet", self.folder / "two.parquet"]
        for part, path in zip((table.slice(0, cut), table.slice(cut)), paths, strict=True):
            pq.write_table(part, path)
        return paths

    def _commit(self, staged, table, grew_from):
        made = datasets.commit(self.admin, self.dataset, self.branch, staged).pk
        self.tables[made], self.grew_from[made] = table, [*grew_from, made]

    def _unexpired(self):
        return list(Transaction.objects.filter(expired_at=None).order_by("created_at"))


@pytest.mark.parametrize("seed", range(2))
def test_versions_hold_their_rows_and_no_file_stays_for_nothing(seed, admin, home, tmp_path, wait, monkeypatch):
    monkeypatch.setattr(compaction, "FILES_JOINED", 3)
    monkeypatch.setattr(compaction, "TIER_SPAN", 2)
    story = Story(seed, admin, tmp_path, wait)
    for _ in range(50):
        story.step()
    wait(2)
    collect(admin, uploads_older_than_days=0)
    read_by_heads = {path for branch in DatasetBranch.objects.all() for path in branch.head.paths()}
    assert set(home.glob("data/*/*")) == read_by_heads == {file.location for file in DataFile.objects.all()}
    assert set(home.glob("data/*")) == {path.parent for path in read_by_heads}
