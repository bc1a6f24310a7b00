"""These functions write SQL for the decimal digits of floats, through which Spark prints, rounds and casts them."""

from runtime.accelerator.entries.decimals import DOUBLE_DIGITS, MOST_DIGITS
from runtime.accelerator.sql import guarded, let
from runtime.accelerator.types import digits

# A double holds the powers of ten up to this one exactly.
EXACT_POWER = 22
# Java 17 gives more than the fewest digits for some values from the first on, and for powers of two below the second.
SAME_IN_EVERY_JAVA = {"double": (2.0**53, 1e-6), "float": (2.0**24, 1e-3)}
FLOAT_DIGITS = range(6, 10)
SMALLEST_NORMAL = {"double": 2.0**-1022, "float": 2.0**-126}


def fewest_digits(value: object, kind: str) -> str:
    """Returns the fewest digits that identify a finite float. DuckDB's own cast finds them only for a double."""
    if kind == "double":
        return f"CAST({value} AS VARCHAR)"
    *shorter, longest = (f"printf('%.{count - 1}e', {value})" for count in FLOAT_DIGITS)
    tries = (let(f"CASE WHEN CAST(attempt AS FLOAT) = {value} THEN attempt END", attempt=each) for each in shorter)
    return fewest_digits(f"CAST(COALESCE({', '.join(tries)}, {longest}) AS DOUBLE)", "double")


def javas_digits(value: object, kind: str) -> str:
    """Returns the digits that Java gives a finite float, in DuckDB's notation."""
    large, small = SAME_IN_EVERY_JAVA[kind]
    size = f"abs(CAST({value} AS DOUBLE))"
    is_odd = f"{size} < {SMALLEST_NORMAL[kind]:.17e} OR {size} = pow(2, round(log2({size})))"
    differs = f"CASE WHEN {size} > 0 AND {size} < {small:e} THEN {is_odd} ELSE {size} > {large:.17e} END"
    return guarded(fewest_digits(value, kind), unless=differs, at="a number whose digits depend on Java's version")


def without_exponent(text: str) -> str:
    """Moves the point of a number such as -1.5e-7, since DuckDB's cast to a decimal misreads some exponents."""
    zeros = f"'{'0' * MOST_DIGITS}'"
    moved = let(
        "CASE WHEN numeral ^@ '-' THEN '-' ELSE '' END || left(figures, point) || '.' || substr(figures, point + 1)",
        figures=f"{zeros} || replace(mantissa, '.', '') || {zeros}",
        point=f"{MOST_DIGITS} + length(split_part(mantissa, '.', 1)) + exponent",
    )
    checked = let(
        guarded(moved, unless=f"abs(exponent) >= {MOST_DIGITS}", at="a number with a very large exponent"),
        mantissa="ltrim(split_part(numeral, 'e', 1), '+-')",
        exponent="CAST(split_part(numeral, 'e', 2) AS INTEGER)",
    )
    return let(f"CASE WHEN contains(numeral, 'e') THEN {checked} ELSE numeral END", numeral=text)


def shifted(double: str, places: int) -> str:
    """Multiplies by a power of ten, with a single rounding."""
    return f"({double} {'*' if places >= 0 else '/'} 1e{abs(places)})"


def has_few_units(double: object, scale: int) -> str:
    """Tells whether `rounded_units` is exact. It is false for NaN and the infinities."""
    return f"abs({double}) < 1e{DOUBLE_DIGITS - 1 - max(scale, 0)}"


def rounded_units(double: object, scale: int, half_even: bool = False) -> str:
    """Rounds a double's digits to a whole number of units of 10 ** -scale, and never gives -0.0.

    The digits lie on the same side of a tie as the double lies of the tie's nearest double. If the two doubles are
    equal then the digits are the tie's, since it is short.
    """
    size, tie = f"abs({double})", shifted("(fewer + 0.5e0)", -scale)
    is_up = f"{size} > {tie} OR {size} = {tie} AND fewer % 2 = 1" if half_even else f"{size} >= {tie}"
    return let(f"(fewer + CAST({is_up} AS DOUBLE)) * sign({double}) + 0", fewer=f"floor({shifted(size, scale)})")


def nearest_double(decimal: object, kind: str) -> str:
    """DuckDB's cast rounds twice if the decimal has more digits than a double holds."""
    precision, scale = digits(kind)
    direct, by_text = f"CAST({decimal} AS DOUBLE)", f"CAST(CAST({decimal} AS VARCHAR) AS DOUBLE)"
    if precision <= DOUBLE_DIGITS:
        return direct
    if scale > EXACT_POWER:
        return by_text
    return f"CASE WHEN abs({direct}) < 9e{DOUBLE_DIGITS - scale} THEN {direct} ELSE {by_text} END"
