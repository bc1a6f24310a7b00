"""One file of a sync goes through the upload readers, with the sync's answers and what its other files have settled."""

import codecs
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import pyarrow as pa

from catalog.uploads import size_limit
from common.errors import Refused
from connections.definitions import SyncDefinition
from connections.syncing.file_types import joined, kind_of
from connections.syncing.ledgers import Layout
from file_readers.cells import Cells, Column, Converter
from file_readers.column_values import CONVENTIONS, ColumnValues
from file_readers.conversions import TEXT, TextAs, parse_type
from file_readers.formats import read_cells
from file_readers.inference import infer_types
from file_readers.options import Empty, Notes, Question, ReadOptions
from runtime.values.text import to_text

# Each convention, such as dmy, is a value of this option.
OPTION_OF = {convention: option for option, conventions in CONVENTIONS.items() for convention in conventions}
# Only values with this look depend on the option.
_TELLING = {"decimal": r"[.,]", "date_order": r"^\D*\d\d?[-/.]\d\d?[-/.]"}


@dataclass(frozen=True)
class Reading:
    """An empty file has no cells."""

    cells: Cells | None = None
    converters: list[Converter] = field(default_factory=list)
    layout: Layout = field(default_factory=Layout)
    rows: int = 0
    notes: Notes = field(default_factory=dict)

    def groups(self, as_text: set[str]) -> Iterator[dict[str, pa.Array]]:
        """Yields values under the keys of the layout. The columns `as_text` keep their spelling, as 1.50 or NA."""
        if self.cells is None:
            return
        for group in filter(len, replace(self.cells).groups()):
            arrays = {}
            for column, convert in zip(self.cells.columns, self.converters, strict=True):
                key, cells = column.name.casefold(), column.with_nulls(group[str(column.position)].combine_chunks())
                arrays[key] = cells if key in as_text and not column.is_typed else convert(cells)
            yield arrays


@dataclass(frozen=True)
class Reader:
    file: Path
    # This name says the format.
    read_as: str
    definition: SyncDefinition
    folder: Path

    def read(self, settled: Mapping[str, str], *, asks: bool) -> Reading:
        """`settled` has the conventions that the sync's files agree on, by option.

        Unless it `asks`, a file that needs another one takes any for now, since a later file may still settle it.
        """
        answers = self.definition.answers
        # A file in UTF-8 would pass for one in most other encodings, so that answer waits for its question.
        options, follows = replace(answers, encoding=self._marked_encoding()), dict[str, Any]()
        while True:
            try:
                reading = self._without_footer(replace(options, **follows))
            except Empty:
                return Reading()
            except Question as question:
                option = question.option
                is_open = option in CONVENTIONS and option not in follows and not getattr(answers, option)
                if option == "encoding" and options.encoding != answers.encoding:
                    options = answers
                elif is_open and (option in settled or not asks):
                    follows[option] = settled.get(option) or next(iter(question.choices))
                else:
                    raise
            else:
                guesses = {OPTION_OF[guess]: guess for guess in reading.layout.guesses}
                if not (wrong := {it: settled[it] for it in guesses if settled.get(it, guesses[it]) != guesses[it]}):
                    return replace(reading, layout=replace(reading.layout, follows=tuple(sorted(follows.values()))))
                follows |= wrong

    def _marked_encoding(self) -> str | None:
        """A file that starts with UTF-16's mark needs no answer, which leaves the one answer to the other files."""
        with self.file.open("rb") as file:
            return "utf-16" if file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else None

    def _without_footer(self, options: ReadOptions) -> Reading:
        """One file's footer must not cost the others their last rows, so rows that look like all the rest stay."""
        reading = self._read(options)
        if not options.footer_rows:
            return reading
        try:
            whole = self._read(replace(options, footer_rows=None))
        except Refused:
            return reading
        is_data = whole.rows > reading.rows and _look(whole) == _look(reading)
        return whole if is_data else reading

    def _read(self, options: ReadOptions) -> Reading:
        cells = read_cells(self.file, self.read_as, options, Path(mkdtemp(dir=self.folder)), size_limit())
        # An answer may name a column that only other files have.
        named = {column.name.casefold(): column for column in cells.columns}
        for name, nulls in options.nulls.items():
            if (column := named.get(name.casefold())) and cells.stored_type(column) == pa.string():
                column.nulls = nulls
        as_text = [named[key] for name in self.definition.as_text if (key := name.casefold()) in named]
        types = {named[key].name: kind for name, kind in options.types.items() if (key := name.casefold()) in named}
        options = replace(options, types=types)
        others = replace(cells, columns=[column for column in cells.columns if column not in as_text])
        inferred, notes = infer_types(others, options, {name: parse_type(kind) for name, kind in types.items()}, {})
        found = {column.name: convert for column, convert in zip(others.columns, inferred, strict=True)}
        plan = [(column, found.get(column.name) or _as_text(column)) for column in cells.columns]
        return Reading(
            # A copy holds no file open, and there may be thousands.
            replace(cells),
            [convert for _, convert in plan],
            _layout([(ColumnValues(cells, column, options), convert) for column, convert in plan]),
            sum(map(len, cells.chunks(cells.columns[0]))),
            {note: {} for note in cells.notes} | notes,
        )


def _as_text(column: Column) -> Converter:
    return (lambda cells: to_text(column.own_values(cells))) if column.is_typed else TEXT


def _look(reading: Reading) -> list[tuple[pa.DataType, bool]]:
    """Returns each column's type, and whether it has gaps."""
    gaps = {key for arrays in reading.groups(set()) for key, values in arrays.items() if values.null_count}
    return [(each.type, key in gaps) for key, each in reading.layout.fields.items()]


def _layout(plan: list[tuple[ColumnValues, Converter]]) -> Layout:
    shows, guesses = set[str](), set[str]()
    for values, fit in plan:
        if not isinstance(fit, TextAs) or values.is_spelled_by_us or not (option := OPTION_OF.get(fit.convention)):
            continue
        if getattr(values.options, option) or not values.first(_TELLING[option]):
            continue
        [other] = CONVENTIONS[option].keys() - {fit.convention}
        rival = replace(fit, convention=other, target=pa.float64() if option == "decimal" else fit.target)
        if not values.fits(rival):
            shows.add(fit.convention)
        elif values.first_difference(fit, rival):
            guesses.add(fit.convention)
    guesses -= shows
    # The point in a sheet's numbers is the reader's own spelling.
    shows -= {"point"} if plan[0][0].cells.mixes_numbers_and_text else set()
    schema = pa.schema(_field(values, convert) for values, convert in plan)
    return Layout(Layout.packed(schema), tuple(sorted(shows)), tuple(sorted(guesses)))


def _field(values: ColumnValues, convert: Converter) -> pa.Field:
    column, notes = values.column, {}
    kind = convert(pa.array([], values.stored)).type
    if convert == TEXT and not column.is_typed:
        kind = kind if values.first(".") else pa.null()
    elif kind == pa.string() or pa.types.is_nested(kind):
        kinds = (kind_of(convert(chunk)) for chunk in values.cells.chunks(column))
        kind = reduce(joined, kinds, kind_of(pa.array([], kind)))
    if isinstance(convert, TextAs):
        notes["convention"] = convert.convention
    elif column.spark_field and convert == column.own_values:
        notes["spark"] = json.dumps(column.spark_field | {"name": "", "nullable": True})
    return pa.field(column.name, kind, metadata=notes)
