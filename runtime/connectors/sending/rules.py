"""A send replaces a table's rows or upserts them, so that a reader sees the old data or the new."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import cast

import pyarrow as pa

from runtime.connectors.database_calls import PACKAGES
from runtime.connectors.protocol import Destination, Listener, Login
from runtime.connectors.sending import writers
from runtime.connectors.sending.values import Capacity, NoPlace, fitted, takes
from runtime.connectors.sending.writers import Batches, Change, Column, Locked, Rejected, Table, Writer
from runtime.connectors.table_names import match, parts_of
from runtime.refusal import Refused
from runtime.values.parquet import describe_file, open_file, whole_rows
from runtime.values.types import spark_name

# This follows the mark. It tells a change to the dataset from one that somebody made to the table, which stays.
_LAYOUT = re.compile(r" \(layout \w+(?P<keyed>, by key)?\)")


def look_at(login: Login, table: str, mark: str) -> Destination:
    with _database(login).opened(login, parts_of(table), writes=False) as writer:
        found = writer.find()
    return Destination(True, mark in found.comment, found.estimated_rows) if found else Destination(False)


def send(
    login: Login, listener: Listener, files: list[Path], table: str, key: list[str], mark: str, takes_over: bool
) -> None:
    parts = parts_of(table)
    try:
        with _database(login).opened(login, parts, writes=True) as writer:
            sending = _Send(writer, listener, files, table, key, mark)
            sending.check_names(parts)
            with writer.writing(listener):
                sending.write(takes_over)
    except Locked as locked:
        raise Refused(
            f"Another session held a lock on the table {table} for over {locked.seconds:g} seconds, so nothing was "
            "sent. Build the export again when that session has ended its transaction."
        ) from None
    except Rejected as reason:
        raise Refused(f"The table {table} refused the rows, and keeps its old ones: {reason}") from None


def _database(login: Login) -> writers.Database:
    return cast(writers.Database, import_module(f"runtime.connectors.{PACKAGES[login.address.kind]}.writing"))


class _Send:
    # These are the table's columns for the dataset's, in the dataset's order.
    _sent: list[Column]

    def __init__(
        self, writer: Writer, listener: Listener, files: list[Path], table: str, key: list[str], mark: str
    ) -> None:
        self._writer, self._listener, self._files = writer, listener, files
        self._name, self._key, self._mark = table, key, mark
        self._row_count = 0
        for path in reversed(files):
            with open_file(path) as file:
                self._row_count += file.metadata.num_rows
                if file.metadata.num_rows or not self._row_count:
                    self._schema = describe_file(file)[0]

    def check_names(self, parts: list[str]) -> None:
        writer, names = self._writer, self._schema.names
        for name in (*parts, *names):
            if writer.is_too_long(name):
                raise Refused(f"The name {name} is too long for {writer.product}. Choose a shorter one.")
            if not name or "\0" in name:
                raise Refused(f"A column in {writer.product} can't be named {name!r}. Rename it in the dataset.")
        for name, count in Counter(map(str.casefold, names)).items():
            if count > 1:
                raise Refused(f"Two columns are named {name}. Rename one in the dataset.")
        for name in self._key:
            if pa.types.is_nested(kind := self._schema.field(name).type):
                raise Refused(f"The column {name} can't be a key, since its type is {spark_name(kind)}.")

    def write(self, takes_over: bool) -> None:
        writer, found = self._writer, self._writer.find()
        if found is None:
            self._aim_at(table := self._wanted())
            writer.create(table, self._load)
            self._listener.log(f"It creates the table {self._name}.")
            return
        is_own = self._mark in found.comment
        if not is_own and not takes_over:
            raise self._question(found)
        change = self._change(found) if is_own else None
        self._aim_at(change.after if change else found)
        if change:
            self._announce(change)
        if self._key:
            self._upsert(change)
        else:
            self._replace(change)

    def _question(self, found: Table) -> Refused:
        rows = f"its rows (about {found.estimated_rows:,})" if found.estimated_rows else "its rows"
        effect = f"overwrite those of {rows} whose key is in the dataset" if self._key else f"delete all {rows}"
        return Refused(
            f"The table {self._name} exists, and Flintbook did not create it for this export, so nothing was sent. "
            f"A send would {effect}. To agree, take the table over on the export's page, or with "
            "`export_dataset … --take-over`.",
            takes_over=True,
        )

    def _wanted(self) -> Table:
        key = [self._schema.field(name) for name in self._key]
        columns = [self._writer.column_for(field, key) for field in self._schema]
        layout = hashlib.sha256(repr(([(each.name, each.type) for each in columns], self._key)).encode()).hexdigest()
        return Table(columns, self._key, f"{self._mark} (layout {layout[:8]}{', by key' * bool(key)})")

    def _change(self, found: Table) -> Change | None:
        """An upsert keeps rows, so it drops no column and changes no value's type."""
        wanted, there = self._wanted(), {each.name: each for each in found.columns}
        names = {each.name: match(each.name, there) or each.name for each in wanted.columns}
        columns = [replace(each, name=names[each.name]) for each in wanted.columns]
        added = [each for each in columns if each.name not in there]
        key, retyped, dropped = found.key, list[Column](), list[str]()
        has_own_key = bool((layout := _LAYOUT.search(found.comment)) and layout["keyed"])
        if wanted.comment not in found.comment:
            if (has_own_key or not key) and set(key) != {names[name] for name in self._key}:
                key, has_own_key = [names[name] for name in self._key], bool(self._key)
            for column, kind in zip(columns, self._schema.types, strict=True):
                old = there.get(column.name, column)
                joins_key = key != found.key and column.name in key and self._is_resized(old, column, kind)
                if old.type != column.type and kind != pa.null() and (joins_key or not self._key):
                    retyped.append(column)
            if not self._key:
                # A column that fills itself was added by somebody else.
                others = [each for each in found.columns if not (each.has_default or each.is_generated)]
                dropped = [each.name for each in others if each.name not in names.values()]
        if not (added or retyped or dropped or key != found.key):
            return None
        there |= {name: replace(there[name], is_nullable=True) for name in found.key if name not in key}
        there |= {each.name: each for each in (*retyped, *added)}
        mark = wanted.comment if has_own_key else wanted.comment.replace(", by key)", ")")
        comment = _LAYOUT.sub("", found.comment).replace(self._mark, mark)
        after = Table([each for name, each in there.items() if name not in dropped], key, comment)
        return Change(found, after, added, retyped, dropped)

    def _is_resized(self, old: Column, new: Column, kind: pa.DataType) -> bool:
        """MySQL's keys need a text or a binary of a stated size."""
        before, after = (self._writer.capacity(each, kind) for each in (old, new))
        return before.family == after.family and after.family in ("text", "binary") and after.size is not None

    def _announce(self, change: Change) -> None:
        steps = [f"add the column {each.name}" for each in change.added]
        steps += [f"change {each.name} to {each.type}" for each in change.retyped]
        steps += [f"drop the column {name}" for name in change.dropped]
        if change.changes_key:
            steps.append(f"make ({', '.join(change.after.key)}) its key" if change.after.key else "drop its key")
        needed = f"To follow the dataset, the table {self._name} has to {', '.join(steps)}."
        if views := self._writer.views_on(change):
            raise Refused(
                f"{needed} That would break the view {' and '.join(views)}, so nothing was sent. "
                "Drop the view, build the export, and create the view again."
            )
        self._listener.log(needed)

    def _aim_at(self, table: Table) -> None:
        there, self._sent = {each.name: each for each in table.columns}, []
        for field in self._schema:
            if (name := match(field.name, there)) is None:
                raise Refused(
                    f"The table {self._name} has no column {field.name}, and a table that was taken over is never "
                    "altered. Add the column there, or leave it out of the dataset."
                )
            if (column := there[name]).is_generated:
                raise Refused(f"The table {self._name} computes its column {name}. Leave it out of the dataset.")
            if not takes(self._writer.capacity(column, field.type), field.type):
                raise Refused(
                    f"The column {field.name} has the type {spark_name(field.type)} in the dataset, but {column.type} "
                    f"in the table {self._name}. Cast it in the dataset, or change its type in the table."
                )
            self._sent.append(column)

    def _replace(self, change: Change | None) -> None:
        writer = self._writer
        if others := writer.cascades():
            raise Refused(
                f"Replacing the rows of {self._name} would also delete or change rows of {' and '.join(others)}, "
                "through a foreign key's ON DELETE rule, so nothing was sent. Give the export a key, to upsert instead."
            )
        if change:
            writer.rebuild(change, self._sent, self._load)
        else:
            writer.empty()
            self._load(writer.target)

    def _upsert(self, change: Change | None) -> None:
        """It updates and then inserts, which needs no unique index, and takes no other one for the key."""
        writer = self._writer
        key = [self._sent[self._schema.get_field_index(name)] for name in self._key]
        writer.create_stage(self._sent, key)
        self._load(writer.stage)
        if change:
            self._check_new_key(change)
            writer.alter(change)
        matched = " AND ".join(f"t.{name} = s.{name}" for name in (writer.quoted(each.name) for each in key))
        self._check_keys_are_distinct(key, matched)
        if others := [each for each in self._sent if each not in key]:
            writer.update([each.name for each in others], matched, _any_of([*map(writer.differs, others)]))
        writer.insert_new([each.name for each in self._sent], matched, [each.name for each in key])

    def _check_new_key(self, change: Change) -> None:
        if not change.changes_key:
            return
        writer, key = self._writer, change.after.key
        if any(each.name in key for each in change.added):
            offenders = f"SELECT 1 FROM {writer.target}"
        else:
            nulls = "".join(f" OR {writer.quoted(name)} IS NULL" for name in key)
            offenders = f"SELECT 1 FROM {writer.target} GROUP BY {writer.listed(key)} HAVING count(*) > 1{nulls}"
        if writer.run(f"{offenders} LIMIT 1"):
            raise Refused(
                f"The new key ({', '.join(key)}) is null or repeated in the rows that {self._name} already has, so "
                "nothing was sent. Mend those rows, or drop the table, which the next send then creates."
            )

    def _check_keys_are_distinct(self, key: list[Column], matched: str) -> None:
        """The server has found the dataset's keys distinct, but the table may ignore case or trailing spaces."""
        writer, names = self._writer, [each.name for each in key]
        kinds = [self._schema.field(name).type for name in self._key]
        texts = [each for each, kind in zip(key, kinds, strict=True) if kind == pa.string()]
        if not texts:
            return
        listed, stage = writer.listed(names), writer.stage
        # The empty half gives the union the table's collation.
        both = f"SELECT {listed} FROM {writer.target} WHERE 1 = 0 UNION ALL SELECT {listed} FROM {stage}"
        repeated = f"SELECT {listed} FROM ({both}) AS sent GROUP BY {listed} HAVING count(*) > 1"
        sent, misspelled = writer.listed(names, "s."), _any_of([*map(writer.differs, texts)])
        joined = f"SELECT {sent} FROM {writer.target} AS t JOIN {stage} AS s ON {matched} WHERE {misspelled}"
        # With a bare LIMIT, PostgreSQL would hope for an early hit, and compare all pairs of rows.
        for sql in (repeated, f"{joined} GROUP BY {sent} ORDER BY count(*)"):
            for row in writer.run(f"{sql} LIMIT 1"):
                spelled = ", ".join(f"{name} = {value!r}" for name, value in zip(names, row, strict=True))
                raise Refused(
                    f"The table {self._name} takes the key {spelled} for the same as another that is spelled "
                    "differently, so nothing was sent. Spell them alike, or give the column an exact collation."
                )

    def _load(self, into: str) -> None:
        self._writer.insert(into, self._sent, self._batches())

    def _batches(self) -> Batches:
        places = [self._writer.capacity(*each) for each in zip(self._sent, self._schema.types, strict=True)]
        done = 0
        for path in self._files:
            for arrays in whole_rows(path, self._schema):
                yield [self._fitted(*each) for each in zip(arrays, self._sent, places, strict=True)]
                self._listener.progress(done := done + len(arrays[0]), self._row_count)

    def _fitted(self, array: pa.Array, column: Column, capacity: Capacity) -> pa.Array:
        # A database may put a number or the time in place of such a null.
        if array.null_count and not column.is_nullable:
            raise Refused(f"The column {column.name} holds a null, which the table {self._name} does not allow there.")
        try:
            array.validate(full=True)
        except pa.ArrowInvalid:
            raise Refused(f"The column {column.name} holds text that is not UTF-8. Cast it to binary.") from None
        try:
            return fitted(array, capacity)
        except NoPlace as value:
            raise Refused(
                f"The column {column.name} holds {value}, which {self._writer.product} can't keep exactly as "
                f"{column.type}, so nothing was sent. Change the value or its type in the dataset, or the column's "
                f"type in the table {self._name}."
            ) from None


def _any_of(conditions: Sequence[str]) -> str:
    """Halves the conditions, since SQLite limits an expression's depth."""
    half = len(conditions) // 2
    return f"({_any_of(conditions[:half])} OR {_any_of(conditions[half:])})" if half else conditions[0]
