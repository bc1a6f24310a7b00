"""A synced column has the narrowest type that holds what each file has in it, in whatever order the files came."""

from datetime import date

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from file_readers.conversions import TextAs
from runtime.values.text import to_text
from runtime.values.types import INSTANT, MAX_DECIMAL_DIGITS, is_exact, is_moment, is_number

# A decimal that takes in doubles keeps at least this many digits after the point.
SCALE_FOR_DOUBLES = 9
_DIGITS = {8: 3, 16: 5, 32: 10, 64: 19}


def kind_of(values: pa.Array) -> pa.DataType:
    """Returns the values' type, with the null type for each place that is text only for want of any value."""
    if types.is_struct(values.type):
        return pa.struct(zip(values.type.names, map(kind_of, values.flatten()), strict=True))
    if types.is_list(values.type):
        return pa.list_(kind_of(values.flatten()))
    return pa.null() if values.type == pa.string() and values.null_count == len(values) else values.type


def as_stored(kind: pa.DataType) -> pa.DataType:
    if types.is_struct(kind):
        return pa.struct((field.name, as_stored(field.type)) for field in kind)
    if types.is_list(kind):
        return pa.list_(as_stored(kind.value_type))
    return pa.string() if types.is_null(kind) else kind


def joined(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    """Raises ValueError if no type holds both."""
    both = one, other
    if one == other or pa.null() in both:
        return other if types.is_null(one) else one
    if all(map(types.is_struct, both)):
        fields: dict[str, pa.Field] = {}
        for field in (*one, *other):
            first = fields.setdefault(field.name.casefold(), field)
            fields[field.name.casefold()] = first.with_type(joined(first.type, field.type))
        return pa.struct(fields.values())
    if all(map(types.is_list, both)):
        return pa.list_(joined(one.value_type, other.value_type))
    if any(map(types.is_nested, both)) or pa.binary() in both:
        raise ValueError
    if all(map(is_moment, both)):
        return INSTANT if INSTANT in both else pa.timestamp("us")
    return _joined_numbers(one, other) if all(map(is_number, both)) else pa.string()


def cast(values: pa.Array, target: pa.DataType, convention: str = "") -> pa.Array:
    """Raises ValueError rather than change a value. Text is written and read by the `convention` of its file."""
    kind = values.type
    if kind == target:
        return values
    if values.null_count == len(values) or types.is_null(target):
        return pa.nulls(len(values), target)
    if types.is_struct(kind) and types.is_struct(target):
        members = dict(zip(map(str.casefold, kind.names), values.flatten(), strict=True))
        arrays = [cast(members.get(field.name.casefold(), pa.nulls(len(values))), field.type) for field in target]
        return pa.StructArray.from_arrays(arrays, fields=list(target), mask=values.is_null())
    if types.is_list(kind) and types.is_list(target):
        ends = pc.cumulative_sum(values.value_lengths().fill_null(0))
        offsets = pa.concat_arrays([pa.array([0], ends.type), ends])
        return pa.ListArray.from_arrays(offsets, cast(values.flatten(), target.value_type), mask=values.is_null())
    if target == pa.string():
        has_commas = convention == "comma" and is_number(kind)
        return pc.replace_substring(to_text(values), ".", ",") if has_commas else to_text(values)
    if all(types.is_integer(each) or types.is_floating(each) for each in (kind, target)) and target != pa.float32():
        return values.cast(target)
    if types.is_nested(kind) or not (is_number(target) or is_moment(target) or target == pa.bool_()):
        raise ValueError
    if kind != pa.string() or not convention:
        convention = "point"
    try:
        return TextAs(target, convention, True, date.today().year - 49)(to_text(values))
    except KeyError:
        # Such a value needs a convention that its file never had, such as the order of day and month.
        raise ValueError from None


def _joined_numbers(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    both = one, other
    if all(map(types.is_integer, both)):
        return max(both, key=lambda kind: kind.bit_width)
    if not (scales := [kind.scale for kind in both if types.is_decimal(kind)]):
        return pa.float64()
    if not all(map(is_exact, both)):
        return pa.decimal128(MAX_DECIMAL_DIGITS, max(*scales, SCALE_FOR_DOUBLES))
    whole = max(kind.precision - kind.scale if types.is_decimal(kind) else _DIGITS[kind.bit_width] for kind in both)
    return pa.decimal128(min(MAX_DECIMAL_DIGITS, whole + max(scales)), max(scales))
