"""These entries cast among numbers and booleans."""

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.entries.decimals import DOUBLE_DIGITS, NARROW_DIGITS, power_of_ten, resized, size
from runtime.accelerator.entries.digits import (
    EXACT_POWER,
    has_few_units,
    javas_digits,
    nearest_double,
    rounded_units,
    without_exponent,
)
from runtime.accelerator.entries.numbers import mode
from runtime.accelerator.sql import guarded, raising
from runtime.accelerator.types import BOOLEANS, DECIMALS, FLOATS, INTEGERS, NUMBERS, STORED, in_duckdb
from runtime.plans.trees import Tree

LIMITS = {"tinyint": 2**7, "smallint": 2**15, "int": 2**31, "bigint": 2**63}


def narrowed(node: Tree, sql: str) -> str:
    """Casts to the node's type. A value that does not fit fails in ANSI mode, and otherwise gives null."""
    cast = f"CAST({sql} AS {in_duckdb(node.type)})"
    return raising(cast) if mode(node) == "ANSI" else f"TRY_{cast}"


@entry("Cast", takes={"void"}, inline=True)
def _unchanged(_: Tree, value: Term) -> str:
    return value.sql


for _family in STORED - NUMBERS:
    entry("Cast", takes={_family}, gives={_family}, inline=True)(_unchanged)


@entry("Cast", takes=INTEGERS | BOOLEANS, gives=INTEGERS, inline=True)
def _integer_to_integer(node: Tree, value: Term) -> str:
    if size(value.type) <= size(node.type):
        return value.sql
    return narrowed(node, value.sql) if mode(node) == "TRY" else raising(value.sql)


@entry("Cast", takes=DECIMALS, gives=INTEGERS)
def _decimal_to_integer(node: Tree, value: Term) -> str:
    whole = f"trunc({value})"
    if size(value.type)[0] < size(node.type)[0]:
        return whole
    if size(value.type)[1] and sum(size(value.type)) > DOUBLE_DIGITS:
        # Spark checks the range on the nearest double, which may be the next whole number.
        is_last = f"{whole} IN ({LIMITS[node.type] - 1}, -{LIMITS[node.type]}) AND {whole} <> {value}"
        whole = guarded(whole, unless=is_last, at=f"a decimal at the end of the range of {node.type}")
    return narrowed(node, whole) if mode(node) == "TRY" else raising(whole)


@entry("Cast", takes=FLOATS, gives=INTEGERS)
def _float_to_integer(node: Tree, value: Term) -> str:
    whole = f"trunc(CAST({value} AS DOUBLE))"
    of_nan = {"LEGACY": "0", "TRY": "NULL"}.get(mode(node))
    return raising(f"CASE WHEN isnan({value}) THEN {of_nan} ELSE {whole} END" if of_nan else whole)


@entry("Cast", takes=NUMBERS, gives=BOOLEANS, inline=True)
def _number_to_boolean(_: Tree, value: Term) -> str:
    return f"{value} <> 0"


@entry("Cast", takes=INTEGERS | BOOLEANS | FLOATS, gives=FLOATS, inline=True)
def _to_nearest_float(_: Tree, value: Term) -> str:
    return value.sql


@entry("Cast", takes=DECIMALS, gives=FLOATS)
def _decimal_to_float(node: Tree, value: Term) -> str:
    return nearest_double(value, value.type) if node.type == "double" else f"CAST({value} AS VARCHAR)"


@entry("Cast", takes=INTEGERS | BOOLEANS | DECIMALS, gives=DECIMALS, inline=True)
def _to_decimal(node: Tree, value: Term) -> str:
    (whole, scale), (new_whole, new_scale) = size(value.type), size(node.type)
    number = f"CAST({value} AS INTEGER)" if value.type in BOOLEANS else value.sql
    may_carry = new_scale < scale
    return number if whole + may_carry <= new_whole else narrowed(node, number)


@entry("Cast", takes=FLOATS, gives=DECIMALS)
def _float_to_decimal(node: Tree, value: Term) -> str:
    """Spark rounds the digits of the value as a double. NaN and the infinities give null in every mode."""
    double, (_, scale) = f"CAST({value} AS DOUBLE)", size(node.type)
    by_text = f"WHEN isfinite({value}) THEN {narrowed(node, without_exponent(javas_digits(double, 'double')))}"
    if scale > EXACT_POWER:
        return f"CASE {by_text} END"
    units = resized(f"CAST({rounded_units(double, scale)} AS BIGINT)", NARROW_DIGITS, 0)
    by_units = narrowed(node, f"{units} * {power_of_ten(-scale)}")
    return f"CASE WHEN {has_few_units(double, scale)} THEN {by_units} {by_text} END"
