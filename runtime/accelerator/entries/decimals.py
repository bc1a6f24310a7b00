"""These entries compute with decimals. Spark finds the exact result, and rounds it half up to the result's type.

DuckDB's cast to that type, which the translator adds, rounds in the same way.
"""

from decimal import Decimal

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.entries.numbers import SIGNS, divisor, remainder
from runtime.accelerator.sql import guarded, let, raising
from runtime.accelerator.translation import unlisted
from runtime.accelerator.types import DECIMALS, INTEGERS, digits
from runtime.plans.trees import Tree

MOST_DIGITS = 38
# DuckDB keeps a decimal of this many digits in 64 bits, and does not widen a product of two of them by itself.
NARROW_DIGITS = 18
# A number of this many digits survives the trip through a double.
DOUBLE_DIGITS = 15
# A product with a larger scale would leave too few digits before the point.
LARGEST_PLAIN_SCALE = 22
INTEGER_DIGITS = {"boolean": 1, "tinyint": 3, "smallint": 5, "int": 10, "bigint": 19}


def size(kind: str) -> tuple[int, int]:
    """Returns the digits before and after the point of a decimal or an integer."""
    precision, scale = (INTEGER_DIGITS[kind], 0) if kind in INTEGER_DIGITS else digits(kind)
    return precision - scale, scale


def resized(sql: object, whole: int, scale: int) -> str:
    """Casts to a decimal with these digits before and after the point. It may raise if they are too many."""
    cast = f"CAST({sql} AS DECIMAL({min(max(whole + scale, 1), MOST_DIGITS)},{scale}))"
    return cast if whole + scale <= MOST_DIGITS else raising(cast)


def power_of_ten(exponent: int) -> str:
    return resized(f"'{Decimal(1).scaleb(exponent):f}'", max(exponent + 1, 0), max(-exponent, 0))


def quotient(dividend: str, dividend_scale: int, divisor: str, divisor_scale: int, result_type: str) -> str:
    """Divides decimals or integers, and rounds half up. The SQL raises at an overflow and at a divisor of zero."""
    _, scale = digits(result_type)
    shift = scale - dividend_scale + divisor_scale
    if abs(shift) > MOST_DIGITS:
        raise unlisted(f"a division that gives {result_type}")
    units = let(
        _divided("above + sign(above) * (abs(below) >> 1)", "below"),
        above=f"{_units(dividend, dividend_scale)} * CAST('{10 ** max(shift, 0)}' AS HUGEINT)",
        below=f"{_units(divisor, divisor_scale)} * CAST('{10 ** max(-shift, 0)}' AS HUGEINT)",
    )
    return raising(f"CAST({resized(units, MOST_DIGITS, 0)} * {power_of_ten(-scale)} AS {result_type})")


def _divided(dividend: str, divisor: str) -> str:
    """DuckDB divides 128 bits slowly, so doubles find a quotient that is just too small, and 64 bits the rest."""
    most = f"CAST(trunc(CAST(total AS DOUBLE) / CAST({divisor} AS DOUBLE) * {1 - 2**-49:.17e}) AS HUGEINT)"
    quick = let(f"most + CAST(total - most * {divisor} AS BIGINT) // CAST({divisor} AS BIGINT)", most=most)
    fits = f"abs(total) < {10**33} AND abs({divisor}) BETWEEN 1 AND {10**18}"
    return let(f"CASE WHEN {fits} THEN {quick} ELSE total // {divisor} END", total=dividend)


def _units(sql: object, scale: int) -> str:
    """Returns a decimal's digits as an integer. A multiplication by a power of ten could overflow."""
    if not scale:
        return f"CAST({sql} AS HUGEINT)"
    scaled = f"CAST(amount AS DOUBLE) * 1e{scale}"
    by_text = "CAST(replace(CAST(amount AS VARCHAR), '.', '') AS HUGEINT)"
    return let(f"CASE WHEN abs({scaled}) < 1e14 THEN CAST({scaled} AS BIGINT) ELSE {by_text} END", amount=str(sql))


def _aligned(left: Term, right: Term, spare: int = 0) -> tuple[int, int]:
    whole, scale = map(max, size(left.type), size(right.type))
    return whole + spare, scale


@entry("Add", "Subtract", takes=DECIMALS, inline=True)
def _decimal_sum(node: Tree, left: Term, right: Term) -> str:
    whole, scale = _aligned(left, right)
    total = f"{resized(left, whole, scale)} {SIGNS[node.kind]} {resized(right, whole, scale)}"
    if whole + scale == NARROW_DIGITS:
        return f"{resized(left, whole + 1, scale)} {SIGNS[node.kind]} {right}"
    return total if whole + scale < MOST_DIGITS else raising(total)


@entry("Multiply", takes=DECIMALS)
def _decimal_product(node: Tree, left: Term, right: Term) -> str:
    (left_digits, left_scale), (right_digits, right_scale) = digits(left.type), digits(right.type)
    if left_scale + right_scale > MOST_DIGITS:
        raise unlisted(f"a product of {left.type} and {right.type}")
    if left_digits + right_digits <= NARROW_DIGITS:
        return f"{left} * {right}"
    if left_scale + right_scale > max(LARGEST_PLAIN_SCALE, digits(node.type)[1]):
        return raising(_product_in_parts(left, right, max(left_scale, right_scale, digits(node.type)[1] + 1)))
    product = f"{resized(left, max(left_digits, NARROW_DIGITS + 1) - left_scale, left_scale)} * {right}"
    return product if left_digits + right_digits < MOST_DIGITS else raising(product)


def _product_in_parts(left: Term, right: Term, scale: int) -> str:
    """All parts have one sign, so the digits that the smallest loses past `scale` can't change the rounding."""
    one, other = (resized(each, MOST_DIGITS, size(each.type)[1]) for each in (left, right))
    rest, other_rest = f"({one} - trunc({one}))", f"({other} - trunc({other}))"
    parts = (f"trunc({one}) * {other}", f"{rest} * trunc({other})", f"trunc({rest} * {other_rest}, {scale})")
    return " + ".join(resized(part, MOST_DIGITS, scale) for part in parts)


@entry("Divide", takes=DECIMALS)
def _decimal_quotient(node: Tree, left: Term, right: Term) -> str:
    return quotient(left.sql, size(left.type)[1], divisor(node, left, right), size(right.type)[1], node.type)


@entry("IntegralDivide", takes=DECIMALS)
def _whole_decimal_quotient(node: Tree, left: Term, right: Term) -> str:
    whole, scale = _aligned(left, right)
    above, below = (_units(resized(each, whole, scale), scale) for each in (left, divisor(node, left, right)))
    return raising(f"{above} // {below}")


@entry("Remainder", "Pmod", takes=DECIMALS)
def _decimal_remainder(node: Tree, left: Term, right: Term) -> str:
    common = _aligned(left, right, spare=1)
    rest = remainder(node, resized(left, *common), resized(divisor(node, left, right), *common))
    # The result's type may be too small for the divisor that pmod adds.
    return raising(rest) if node.kind == "Pmod" else rest


@entry("UnaryMinus", "Abs", takes=DECIMALS)
def _decimal_sign_change(node: Tree, value: Term) -> str:
    """Scala rounds a decimal to 34 digits as it negates it."""
    changed = f"abs({value})" if node.kind == "Abs" else f"-{value}"
    precision, scale = digits(value.type)
    if precision <= 34:
        return changed
    return guarded(changed, unless=f"abs(CAST({value} AS DOUBLE)) > 9e{33 - scale}", at="a decimal of over 33 digits")


# The optimiser sums and averages short decimals as integers.
@entry("UnscaledValue", takes=DECIMALS, inline=True)
def _unscaled(_: Tree, value: Term) -> str:
    precision, scale = digits(value.type)
    return f"CAST({value} AS DOUBLE) * 1e{scale}" if precision <= DOUBLE_DIGITS else _units(value, scale)


@entry("MakeDecimal", takes=INTEGERS)
def _scaled(node: Tree, units: Term) -> str:
    return raising(f"{resized(units, *size(units.type))} * {power_of_ten(-size(node.type)[1])}")
