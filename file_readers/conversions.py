"""A conversion reads a column of text as one type."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from common.errors import Refused
from file_readers import dates, numbers
from runtime.values.types import INSTANT, spark_name

TYPES = {
    "string": pa.string(),
    "bigint": pa.int64(),
    "int": pa.int32(),
    "smallint": pa.int16(),
    "tinyint": pa.int8(),
    "double": pa.float64(),
    "float": pa.float32(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "timestamp": INSTANT,
    "timestamp_ntz": pa.timestamp("us"),
}
# The scale of this decimal type is found from the column.
ANY_DECIMAL = pa.decimal256(76, 0)
SHEET_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]
MISSING = ["", "NA", "N/A", "n/a", "N.A.", "n.a.", "na", "NULL", "null", "Null", "None", "<NA>", "NaT", "\\N"]
MISSING += ["NaN", "nan", "-", "–", "—", *SHEET_ERRORS]
TRUE, FALSE = ["true", "yes", "t", "y", "1"], ["false", "no", "f", "n", "0"]
_MISSING, _NOTHING = pa.array(MISSING), pa.scalar(None, pa.string())


@dataclass(frozen=True)
class TextAs:
    target: pa.DataType
    # The convention is a value of the option `decimal` or `date_order`.
    convention: str = ""
    # The user asked for this type, so 007 may become 7, and "yes" true.
    is_chosen: bool = False
    century_start: int = 2000

    def __call__(self, cells: pa.Array) -> pa.Array:
        text = cells.cast(pa.string())
        if self.target == pa.string():
            return text
        encoded = text.dictionary_encode()
        return self.read(present(encoded.dictionary)).take(encoded.indices)

    def show(self, cell: str) -> str:
        return str(self(pa.array([cell]))[0])

    def read(self, values: pa.Array) -> pa.Array:
        if self.target == pa.bool_():
            words, count = pc.utf8_lower(values), None if self.is_chosen else 1
            index = pc.index_in(words, pa.array(TRUE[:count] + FALSE[:count]))
            if index.null_count > values.null_count:
                raise ValueError
            return pc.less(index, len(TRUE[:count]))
        if pa.types.is_temporal(self.target):
            if not self.is_chosen and numbers.any_match(values, dates.LIKE_A_CODE):
                raise ValueError
            return dates.to_moment(values, self.convention, self.century_start, self.target)
        return numbers.to_number(numbers.plain(values, self.convention, keep_codes=not self.is_chosen), self.target)


TEXT = TextAs(pa.string())


def present(text: pa.Array) -> pa.Array:
    """Returns the text trimmed, with null for each way of saying that there is no value."""
    trimmed = pc.utf8_trim_whitespace(text)
    return pc.if_else(pc.is_in(trimmed, _MISSING), _NOTHING, trimmed)


def parse_type(name: str) -> pa.DataType:
    name = name.lower().replace(" ", "")
    if name == "decimal":
        return ANY_DECIMAL
    sized = re.fullmatch(r"decimal\((\d\d?),(\d\d?)\)", name)
    if sized and max(1, int(sized[2])) <= int(sized[1]) <= numbers.MAX_PRECISION:
        return pa.decimal128(int(sized[1]), int(sized[2]))
    if name not in TYPES:
        raise Refused(f"{name!r} is not a type. Choose from {', '.join(TYPES)}, decimal and decimal(p,s).")
    return TYPES[name]


def type_label(target: pa.DataType) -> str:
    return "decimal" if target == ANY_DECIMAL else spark_name(target)
