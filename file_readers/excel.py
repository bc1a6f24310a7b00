"""This reader takes one sheet of an Excel workbook, as the text of its cells."""

import io
import re
import shutil
import struct
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from datetime import datetime, time, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import ParseError

import openpyxl
import xlrd
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_timedelta_format
from openpyxl.utils import range_boundaries
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from common.errors import Refused
from file_readers.cells import Cells
from file_readers.layout import SAMPLE_ROWS, TextRow, read_table
from file_readers.options import Question, ReadOptions

MAX_SHEET_ROWS = 2**20
DAMAGE = (ParseError, LookupError, ValueError, TypeError, OverflowError, OSError)
MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
UNCOMPUTED = re.compile(rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
FORMULA = re.compile(rb'<c r="(\w+)"[^<>]*><f[^<>]*>[^<]*</f><v>([^<]*)</v>')
# This is how xlsx spells a control character, such as the CR of a Windows line break.
ESCAPED = re.compile(r"_x00([01][0-9A-F])_", re.IGNORECASE)
STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
# This matches a format that pads a code with zeros, as 00000 and 000\-00\-0000 do. ZIP+4 has one for each length.
CODE = re.compile(r'(?:\[[^]]*\]|"[^"]*"|\\.|[-() 0])*')
PIECE = re.compile(r'\[.*?\]|"([^"]*)"|\\(.)|(0)')

# openpyxl lacks the built-in dates and times of East Asia and Thailand.
BUILTIN_FORMATS.update(dict.fromkeys([*range(27, 37), *range(50, 59), *range(71, 82)], "yyyy-mm-dd"))
# The warnings of openpyxl are about styles and extensions, which hold no data.
warnings.filterwarnings("ignore", module="openpyxl")


def read_xlsx(file: Path, options: ReadOptions, scratch: Path) -> Cells:
    try:
        with (
            _transitional(file, scratch.with_name("workbook.unpacked")).open("rb") as stream,
            closing(openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)) as book,
        ):
            for sheet in book.worksheets:
                # Programs often state a wrong size, which would cut the sheet short.
                sheet.reset_dimensions()
            values = {sheet.title: islice(sheet.values, MAX_SHEET_ROWS) for sheet in book.worksheets}
            sheet = book[_choose(options.sheet, values, lambda name: book[name].sheet_state == "visible")]
            with sheet._get_source() as source:
                merged = _scan(source, b'fullCalcOnLoad="1"' in book._archive.read("xl/workbook.xml"))
            rows = ([_text(cell.value, options, cell.number_format) for cell in row] for row in sheet.iter_rows())
            return _read(rows, merged, options, scratch)
    except DAMAGE as error:
        raise Refused(f"This is not a readable Excel file: {error}") from None


def _transitional(file: Path, copy: Path) -> Path:
    """Strict Open XML differs in its namespaces, which openpyxl does not know. Parts name theirs at their start."""
    with zipfile.ZipFile(file) as book:
        if not STRICT.search(book.read("xl/workbook.xml")):
            return file
        with zipfile.ZipFile(copy, "w") as target:
            for name in book.namelist():
                with book.open(name) as source, target.open(name, "w", force_zip64=True) as part:
                    part.write(STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", source.read(2**20)))
                    shutil.copyfileobj(source, part)
    return copy


def read_xls(file: Path, options: ReadOptions, scratch: Path) -> Cells:
    def text(cell: Any) -> str:
        value, form = cell.value, book.format_map[book.xf_list[cell.xf_index].format_key].format_str
        if cell.ctype == xlrd.XL_CELL_DATE:
            value = from_excel(value, MAC_EPOCH if book.datemode else WINDOWS_EPOCH, is_timedelta_format(form))
        meanings = {xlrd.XL_CELL_BOOLEAN: bool, xlrd.XL_CELL_ERROR: xlrd.error_text_from_code.get}
        return _text(meanings[cell.ctype](value) if cell.ctype in meanings else value, options, form)

    try:
        with xlrd.open_workbook(file, io.StringIO(), formatting_info=True, ragged_rows=True) as book:
            values = {sheet.name: map(sheet.row_values, range(sheet.nrows)) for sheet in book}
            sheet = book[_choose(options.sheet, values, lambda name: not book[name].visibility)]
            merged = [(left + 1, top + 1, right, bottom) for top, bottom, left, right in sheet.merged_cells]
            return _read((list(map(text, row)) for row in sheet), merged, options, scratch)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, struct.error, AssertionError, *DAMAGE) as error:
        raise Refused(f"This Excel file is damaged, or locked with a password: {error}") from None


def _choose(wanted: str | None, sheets: Mapping[str, Iterable[Any]], is_visible: Callable[[str], bool]) -> str:
    if wanted and wanted in sheets:
        return wanted
    shown = [name for name in filter(is_visible, sheets) if any(set(row) - {None, ""} for row in sheets[name])]
    if not shown:
        raise Refused("The file is empty.")
    if wanted is not None or len(shown) > 1:
        message = f"The file has {len(shown)} sheets." if wanted is None else f"There is no sheet named {wanted!r}."
        raise Question(message, "sheet", {name: name for name in shown})
    return shown[0]


def _scan(source: IO[bytes], awaits_computing: bool) -> list[Any]:
    """Returns the merged ranges, which the streaming reader omits. Refuses a formula that it would read as empty."""
    ranges: set[bytes] = set()
    text, uncomputed, placeholder = b"", None, None
    while not uncomputed and (block := source.read(2**20)):
        text = text[-(2**14) :] + block
        ranges.update(MERGED.findall(text))
        uncomputed = b"</f>" in text and UNCOMPUTED.search(text)
        # Programs that can't compute say so, and store 0 for every result.
        if awaits_computing and b"</f>" in text and (results := FORMULA.findall(text)):
            awaits_computing = all(value == b"0" for _, value in results)
            placeholder = placeholder or FORMULA.search(text)
    if found := uncomputed or (awaits_computing and placeholder):
        raise Refused(f"The formula in cell {found[1].decode()} has no saved result. Open and save the file in Excel.")
    return [range_boundaries(reference.decode()) for reference in ranges]


def _read(rows: Iterator[list[str]], merged: list[Any], options: ReadOptions, scratch: Path) -> Cells:
    numbered = _fill_merged(rows, merged)
    # A sheet stores no empty cell at the end of a row, so a header may be shorter than its table.
    top = list(islice(numbered, SAMPLE_ROWS))
    width = max((len(cells) for _, cells in top), default=0)
    padded = ((number, cells + [""] * (width - len(cells)) if any(cells) else []) for number, cells in top)
    return read_table(chain(padded, numbered), options, scratch, delimiter=None, is_part=False)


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


def _padded(number: int, number_format: str) -> str:
    """Returns a code as the sheet shows it. Of ZIP+4's two formats, the first is for the numbers up to a limit."""
    limit = re.match(r"\[<=(\d+)\][^;]*;", number_format)
    form = number_format.split(";")[bool(limit and number > int(limit[1]))]
    if number < 0 or "00" not in form or not CODE.fullmatch(form):
        return str(number)
    places = PIECE.findall(form).count(("", "", "0"))
    digits = str(number).zfill(places)
    runs = iter([digits[: len(digits) - places + 1], *digits[len(digits) - places + 1 :]])
    shown = PIECE.sub(lambda piece: next(runs) if piece[3] else piece[1] or piece[2] or "", form)
    # With only points or commas between its digits, the code would pass for another number.
    return digits if re.fullmatch(r"[\d.,]+", shown) else shown


def _text(value: object, options: ReadOptions, number_format: str | None) -> str:
    match value:
        case None:
            return ""
        case str():
            return ESCAPED.sub(lambda found: chr(int(found[1], 16)), value)
        case bool():
            return str(value).upper()
        case int() | float() if abs(value) < 2**63 and value == int(value):
            return _padded(int(value), number_format or "")
        case float():
            return repr(value).replace(".", "," if options.decimal == "comma" else ".")
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case timedelta():
            minutes, seconds = divmod(abs(value.total_seconds()), 60)
            clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
            return "-" * (value < timedelta()) + clock
    return str(value)
