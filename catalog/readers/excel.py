"""One sheet of a workbook, as the text of its cells."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import ParseError

import openpyxl
from openpyxl.utils import range_boundaries
from python_calamine import CalamineError, CalamineWorkbook

from catalog.errors import Refused
from catalog.readers.cells import Cells
from catalog.readers.layout import SAMPLE_ROWS, TextRow, read_table
from catalog.readers.options import Question, ReadOptions

MAX_SHEET_ROWS = 2**20
MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
UNCOMPUTED = re.compile(rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
FORMULA = re.compile(rb'<c r="(\w+)"[^<>]*><f[^<>]*>[^<]*</f><v>([^<]*)</v>')
# How xlsx spells a control character, such as the CR of a Windows line break.
ESCAPED = re.compile(r"_x00([01][0-9A-F])_", re.IGNORECASE)

# These are about styles and extensions, which hold no data.
warnings.filterwarnings("ignore", module="openpyxl")


def read_xlsx(file: Path, options: ReadOptions, scratch: Path) -> Cells:
    try:
        with (
            file.open("rb") as stream,
            closing(openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)) as book,
        ):
            for sheet in book.worksheets:
                # Programs often state a wrong size, which would cut the sheet short.
                sheet.reset_dimensions()
            shown = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible" and _has_cells(sheet)]
            sheet = book[_choose(options.sheet, [sheet.title for sheet in book.worksheets], shown)]
            with sheet._get_source() as source:
                merged = _scan(source, _awaits_computing(book))
            rows = ([_text(cell.value, options, cell.number_format) for cell in row] for row in sheet.iter_rows())
            return _read(rows, merged, options, scratch)
    except (ParseError, LookupError, ValueError, TypeError, OSError) as error:
        raise Refused(f"This is not a readable Excel file: {error}") from None


def read_xls(file: Path, options: ReadOptions, scratch: Path) -> Cells:
    try:
        with file.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            shown = [name for name in book.sheet_names if book.get_sheet_by_name(name).height]
            sheet = book.get_sheet_by_name(_choose(options.sheet, book.sheet_names, shown))
            merged = [(a[1] + 1, a[0] + 1, b[1] + 1, b[0] + 1) for a, b in sheet.merged_cell_ranges or []]
            rows = ([_text(value, options) for value in row] for row in sheet.to_python(skip_empty_area=False))
            return _read(rows, merged, options, scratch)
    except CalamineError as error:
        raise Refused(f"This Excel file is damaged, or locked with a password: {error}") from None


def _has_cells(sheet: Any) -> bool:
    return any(value is not None for row in islice(sheet.values, MAX_SHEET_ROWS) for value in row)


def _choose(wanted: str | None, names: list[str], shown: list[str]) -> str:
    if wanted in names:
        return wanted
    choices = {name: name for name in shown}
    if not shown:
        raise Refused("The file is empty.")
    if wanted is not None:
        raise Question(f"There is no sheet named {wanted!r}.", "sheet", choices)
    if len(shown) > 1:
        raise Question(f"The file has {len(shown)} sheets.", "sheet", choices)
    return shown[0]


def _awaits_computing(book: Any) -> bool:
    """Programs that can't compute say so, and store 0 for every result. openpyxl takes no such word for a yes."""
    parts = (name for name in book._archive.namelist() if name.endswith("workbook.xml"))
    return any(b'fullCalcOnLoad="1"' in book._archive.read(name) for name in parts)


def _scan(source: IO[bytes], awaits_computing: bool) -> list[Any]:
    """The merged ranges, which the streaming reader leaves out. It also reads a formula with no result as empty."""
    ranges: set[bytes] = set()
    text, placeholder = b"", None
    while block := source.read(2**20):
        text = text[-(2**14) :] + block
        ranges.update(MERGED.findall(text))
        if b"</f>" in text and (formula := UNCOMPUTED.search(text)):
            raise _uncomputed(formula[1])
        if awaits_computing and b"</f>" in text and (results := FORMULA.findall(text)):
            awaits_computing = all(value == b"0" for _, value in results)
            placeholder = placeholder or results[0][0]
    if awaits_computing and placeholder:
        raise _uncomputed(placeholder)
    return [range_boundaries(reference.decode()) for reference in ranges]


def _uncomputed(cell: bytes) -> Refused:
    return Refused(f"The formula in cell {cell.decode()} has no saved result. Open and save the file in Excel.")


def _read(rows: Iterator[list[str]], merged: list[Any], options: ReadOptions, scratch: Path) -> Cells:
    numbered = _fill_merged(rows, merged)
    # A sheet stores no empty cell at the end of a row, so a header may be shorter than its table.
    top = list(islice(numbered, SAMPLE_ROWS))
    width = max((len(cells) for _, cells in top), default=0)
    padded = ((number, cells + [""] * (width - len(cells)) if any(cells) else []) for number, cells in top)
    cells = read_table(chain(padded, numbered), options, scratch, "row")
    cells.mixes_numbers_and_text = True
    return cells


def _fill_merged(rows: Iterator[list[str]], merged: list[Any]) -> Iterator[TextRow]:
    """A label that is merged down several rows belongs to each of them. An amount must not count twice."""
    starts = defaultdict(list)
    for column, first, _, last in merged:
        starts[first].append((column - 1, last))
    labels: dict[int, tuple[str, int]] = {}
    for number, cells in enumerate(rows, 1):
        if number > MAX_SHEET_ROWS:
            raise Refused(f"A sheet can have at most {MAX_SHEET_ROWS:,} rows.")
        while cells and not cells[-1]:
            cells.pop()
        labels = {column: label for column, label in labels.items() if label[1] >= number}
        for column, (text, _) in labels.items() if cells else ():
            cells += [""] * (column + 1 - len(cells))
            cells[column] = text
        for column, last in starts.get(number, ()):
            if column < len(cells) and (column == 0 or not re.fullmatch(r"-?[\d.,]+", cells[column])):
                labels[column] = cells[column], last
        yield number, cells


def _text(value: object, options: ReadOptions, number_format: str | None = None) -> str:
    match value:
        case None:
            return ""
        case str():
            return ESCAPED.sub(lambda found: chr(int(found[1], 16)), value)
        case bool():
            return str(value).upper()
        case int() | float() if abs(value) < 2**63 and value == int(value):
            # A format such as 00000 is how a sheet shows a code's leading zeros.
            return str(int(value)).zfill(len(number_format) if number_format and not number_format.strip("0") else 0)
        case float():
            return repr(value).replace(".", "," if options.decimal == "comma" else ".")
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case datetime() | date() | time():
            return str(value)
        case timedelta():
            minutes, seconds = divmod(abs(value.total_seconds()), 60)
            clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
            return "-" * (value < timedelta()) + clock
    return str(value)
