"""A table is written as CSV, either exactly or made safe to open in a spreadsheet."""

import codecs
from collections.abc import Generator

import pyarrow as pa
import pyarrow.compute as pc

from runtime.values.text import join, to_text
from runtime.values.types import is_number
from table_queries.source import Arrays, Source

_LIKE_A_FORMULA = r"^(?:[\t\r\n]|[\s\p{Z}]*[-=+@－＝＋＠])"


def csv_chunks(source: Source, *, for_spreadsheets: bool = False) -> Generator[bytes, None, None]:
    """Null is an empty field, and the empty string is two quotes."""
    if for_spreadsheets:
        yield codecs.BOM_UTF8
    yield _lines([pa.array([name]) for name in source.schema.names], for_spreadsheets)
    for arrays in source.batches():
        yield _lines(arrays, for_spreadsheets)


def _lines(arrays: Arrays, for_spreadsheets: bool) -> bytes:
    lines = join(pc.binary_join_element_wise(*(_fields(array, for_spreadsheets) for array in arrays), ","), "\n")
    whole = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")
    return whole[0].as_buffer().to_pybytes()


def _fields(array: pa.Array, for_spreadsheets: bool) -> pa.Array:
    texts = to_text(array)
    if is_number(array.type):
        return (pc.replace_substring(texts, "-Inf", "'-Inf") if for_spreadsheets else texts).fill_null("")
    if for_spreadsheets:
        texts = pc.if_else(pc.match_substring_regex(texts, _LIKE_A_FORMULA), join("'", texts), texts)
    needs_quotes = pc.match_substring_regex(texts, r'[",;\t\r\n]|^$|^[ \x{FEFF}]| $')
    if pc.any(needs_quotes).as_py():
        texts = pc.if_else(needs_quotes, join('"', pc.replace_substring(texts, '"', '""'), '"'), texts)
    return texts.fill_null("")
