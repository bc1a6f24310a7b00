"""A table is written as an Excel workbook. A value that Excel would round, shift or run is written as text."""

import sys
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from common.errors import Refused
from runtime.values.text import to_text
from runtime.values.types import is_exact, is_moment
from table_queries.source import Source

MAX_ROWS = 1_048_575
MAX_COLUMNS = 16_384
MAX_CELLS = 20_000_000
MAX_TEXT = 32_767
MAX_DIGITS = 15
# Excel counts a 29 February 1900 that never was.
FIRST_DAY = "1900-03-01"

# Excel refuses larger numbers, and takes smaller ones for zero.
MAX_NUMBER, MIN_NUMBER = 9.99999999999999e307, sys.float_info.min

Writer = Callable[[int, int, str], object]


class _Double(float):
    """XlsxWriter asks for 16 digits, and a double can need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self).upper()


def write_excel(source: Source, path: Path) -> None:
    """Writes the table, and uses the file's folder for temporary files."""
    sizes = {
        "rows": (source.row_count, MAX_ROWS),
        "columns": (len(source.columns), MAX_COLUMNS),
        "cells": (source.row_count * len(source.columns), MAX_CELLS),
    }
    for what, (size, limit) in sizes.items():
        if size > limit:
            raise Refused(f"An Excel file takes {limit:,} {what}, and this table has {size:,}. Use CSV or Parquet.")
    with Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_row(0, None, book.add_format({"bold": True}))
        sheet.set_column(0, len(source.columns) - 1, 19)
        for column, name in enumerate(source.schema.names):
            _write_text(sheet, 0, column, name)
        writers = [_writer(book, sheet, kind) for kind in source.schema.types]
        row = 0
        for arrays in source.batches():
            for texts in zip(*(to_text(array).to_pylist() for array in arrays), strict=True):
                row += 1
                for column, text in enumerate(texts):
                    if text is not None:
                        writers[column](row, column, text)


def _writer(book: Workbook, sheet: Worksheet, kind: pa.DataType) -> Writer:
    if pa.types.is_boolean(kind):
        return lambda row, column, text: sheet.write_boolean(row, column, text == "true")
    parse: Callable[[str], object]
    if pa.types.is_floating(kind):
        parse, pattern = _double, "General"
    elif is_exact(kind):
        parse, pattern = _short_number, ("0." + "0" * min(getattr(kind, "scale", 0), 30)).rstrip(".")
    elif is_moment(kind):
        parse, pattern = _moment, "yyyy-mm-dd" if pa.types.is_date(kind) else "yyyy-mm-dd hh:mm:ss"
    else:
        return lambda row, column, text: _write_text(sheet, row, column, text)
    style = book.add_format({"num_format": pattern})
    write_value = sheet.write_datetime if is_moment(kind) else sheet.write_number

    def write(row: int, column: int, text: str) -> None:
        value = parse(text)
        if value is None:
            _write_text(sheet, row, column, text)
        else:
            write_value(row, column, value, style)

    return write


def _double(text: str) -> float | None:
    number = _Double(text)
    return number if number == 0 or MIN_NUMBER <= abs(number) <= MAX_NUMBER else None


def _short_number(text: str) -> Decimal | None:
    digits = (text.rstrip("0") if "." in text else text).replace(".", "").lstrip("-0")
    return Decimal(text) if len(digits) <= MAX_DIGITS else None


def _moment(text: str) -> datetime | None:
    in_range = text[4] == "-" and text[0].isdigit() and text >= FIRST_DAY
    return datetime.fromisoformat(text) if in_range and ("." not in text or text.endswith("000")) else None


def _write_text(sheet: Worksheet, row: int, column: int, text: str) -> None:
    if len(text.encode("utf-16-le")) > 2 * MAX_TEXT:
        raise Refused(
            f"An Excel cell takes {MAX_TEXT:,} characters, and row {row:,} of column {column + 1} has more. "
            "Use CSV or Parquet."
        )
    # XlsxWriter copies text between <r> and </r> into the file as XML, so such text is split into runs.
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
