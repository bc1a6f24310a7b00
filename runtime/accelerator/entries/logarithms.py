"""These entries compute logarithms and powers of e.

Spark calls Java's StrictMath, which is defined as fdlibm's algorithms on every machine, and DuckDB's own functions
differ from them in the last bit. So the SQL takes fdlibm's steps in its order, with its constants.
"""

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.sql import let
from runtime.accelerator.types import FLOATS
from runtime.plans.trees import Tree

# Each logarithm of 2 has two parts, of which the first has an exact product with any exponent.
LN_2_HIGH, LN_2_LOW = "6.93147180369123816490e-01", "1.90821492927058770002e-10"
LOG10_2_HIGH, LOG10_2_LOW = "3.01029995663611771306e-01", "3.69423907715893078616e-13"
LOG2_E, LOG10_E = "1.44269504088896338700e0", "4.34294481903251816668e-01"
LN_SERIES = (
    *("6.666666666666735130e-01", "3.999999999940941908e-01", "2.857142874366239149e-01", "2.222219843214978396e-01"),
    *("1.818357216161805012e-01", "1.531383769920937332e-01", "1.479819860511658591e-01"),
)
EXP_SERIES = (
    *("1.66666666666666019037e-01", "-2.77777777770155933842e-03", "6.61375632143793436117e-05"),
    *("-1.65339022054652515390e-06", "4.13813679705723846039e-08"),
)


def _steps(result: str, *steps: dict[str, str]) -> str:
    """Each step may use the values of those before it. Each doubles the time that DuckDB takes to bind the SQL."""
    for values in reversed(steps):
        result = let(result, **values)
    return result


def _series(variable: str, factors: tuple[str, ...]) -> str:
    first, *rest = factors
    return f"{variable} * ({first}{f' + {_series(variable, tuple(rest))}' if rest else ''})"


def _from_bits(first_bits: int) -> str:
    """Returns the smallest mantissa whose fraction starts with these 20 bits."""
    return f"{1 + first_bits / 2**20:.17e}"


def _in_parts(result: str, value: Term) -> str:
    """Splits a positive number into a `mantissa` from 1 to 2 and its `twos`."""
    twos = let(f"nearest - CAST({value} < pow(2, nearest) AS DOUBLE)", nearest=f"round(log2({value}))")
    return _steps(result, {"twos": twos}, {"mantissa": f"{value} / pow(2, twos)"})


def _ln_of_parts(twos: str) -> str:
    """The mantissa's first bits say whether it is halved, and choose among three formulas."""
    halvings = f"CAST(mantissa >= {_from_bits(0x6A09C)} AS DOUBLE)"
    low, half_square = f"k * {LN_2_LOW}", "0.5e0 * f * f"
    correction = (
        f"CASE WHEN mantissa < {_from_bits(1)} OR mantissa >= {_from_bits(0xFFFFE)}"
        f" THEN f * f * (0.5e0 - 0.33333333333333333e0 * f) - {low}"
        f" WHEN mantissa >= {_from_bits(0x6147A)} AND mantissa < {_from_bits(0x6B852)}"
        f" THEN {half_square} - (f / (2 + f) * ({half_square} + tail) + {low})"
        f" ELSE f / (2 + f) * (f - tail) - {low} END"
    )
    odd, even = f"z * ({LN_SERIES[0]} + {_series('(z * z)', LN_SERIES[2::2])})", _series("(z * z)", LN_SERIES[1::2])
    return _steps(
        f"k * {LN_2_HIGH} - ({correction} - f)",
        {"k": f"{twos} + {halvings}", "f": f"mantissa / (1 + {halvings}) - 1"},
        {"tail": let(f"{odd} + {even}", z=let("s * s", s="f / (2 + f)"))},
    )


def _ln(value: Term) -> str:
    return _in_parts(_ln_of_parts("twos"), value)


def _of_positive(value: Term, logarithm: str) -> str:
    """Spark's logarithm of zero or less is null in every mode."""
    return f"CASE WHEN {value} <= 0 THEN NULL WHEN isfinite({value}) THEN {logarithm} ELSE {value} END"


@entry("Log", takes=FLOATS)
def _natural_logarithm(_: Tree, value: Term) -> str:
    return _of_positive(value, _ln(value))


@entry("Log2", takes=FLOATS)
def _binary_logarithm(_: Tree, value: Term) -> str:
    return _of_positive(value, f"({_ln(value)} / ({LN_2_HIGH} + {LN_2_LOW}))")


@entry("Logarithm", takes=FLOATS)
def _logarithm_to_base(_: Tree, base: Term, value: Term) -> str:
    return f"{_of_positive(value, _ln(value))} / {_of_positive(base, _ln(base))}"


@entry("Log10", takes=FLOATS)
def _common_logarithm(_: Tree, value: Term) -> str:
    """A number below 1 moves one halving into its mantissa."""
    moved = "CAST(twos < 0 AS DOUBLE)"
    rest = f"(twos + {moved}) * {LOG10_2_LOW} + {LOG10_E} * {_ln_of_parts(f'-{moved}')}"
    return _of_positive(value, _in_parts(f"({rest}) + (twos + {moved}) * {LOG10_2_HIGH}", value))


@entry("Exp", takes=FLOATS)
def _power_of_e(_: Tree, value: Term) -> str:
    """The power of two is applied in halves, so that only the last product can leave the range."""
    none, one = (f"{float.fromhex(bound):.17e}" for bound in ("0x1.62e43p-2", "0x1.0a2b2p0"))
    count = f"CASE WHEN abs({value}) < {none} THEN 0 WHEN abs({value}) < {one} THEN 1"
    steps = _steps(
        "(1 - ((low - (high - low) * c / (2 - c)) - high)) * pow(2, floor(k / 2)) * pow(2, ceil(k / 2))",
        {"k": f"sign({value}) * {count} ELSE floor({LOG2_E} * abs({value}) + 0.5e0) END"},
        {"high": f"{value} - k * {LN_2_HIGH}", "low": f"k * {LN_2_LOW}"},
        {"c": let(f"r - {_series('(r * r)', EXP_SERIES)}", r="high - low")},
    )
    return (
        f"CASE WHEN abs({value}) < {2.0**-28:.17e} THEN 1 + {value} WHEN abs({value}) < 800 THEN {steps}"
        f" WHEN {value} < 0 THEN 0 ELSE {value} * CAST('inf' AS DOUBLE) END"
    )
