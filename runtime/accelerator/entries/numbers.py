"""These entries compute with integers and floats. An integer's overflow is left to Spark in every mode."""

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.sql import guarded, let, raising
from runtime.accelerator.translation import unlisted
from runtime.accelerator.types import FLOATS, INTEGERS
from runtime.plans.trees import Tree

SIGNS = {"Add": "+", "Subtract": "-", "Multiply": "*"}
BITWISE = {"BitwiseAnd": "{} & {}", "BitwiseOr": "{} | {}", "BitwiseXor": "xor({}, {})", "BitwiseNot": "~{}"}
# Java multiplies by these.
ANGLES = {"ToDegrees": "57.29577951308232e0", "ToRadians": "0.017453292519943295e0"}
# Java's StrictMath.pow has these shortcuts. Its other results differ from DuckDB's in the last bit.
POWERS = {
    2.0: "{0} * {0}",
    1.0: "{0}",
    0.5: "CASE WHEN isinf({0}) THEN abs({0}) ELSE sqrt({0} + 0) END",
    -1.0: "1 / {0}",
}


def mode(node: Tree) -> str:
    """Returns ANSI, LEGACY or TRY."""
    return str(node.fields.get("evalContext", node)["evalMode"])


def divisor(node: Tree, left: Term, right: Term) -> str:
    """A division by zero fails in ANSI mode, unless the dividend is null, and otherwise gives null."""
    if right.node.kind == "Literal" and float(right.node["value"] or 0):
        return right.sql
    nonzero = f"CASE WHEN {right} <> 0 THEN {right} END"
    if mode(node) != "ANSI":
        return nonzero
    return guarded(nonzero, unless=f"{right} = 0 AND {left} IS NOT NULL", at="a division by zero")


def remainder(node: Tree, left: str, right: str) -> str:
    if node.kind == "Remainder":
        return f"{left} % {right}"
    positive = let("CASE WHEN rest < 0 THEN (rest + modulus) % modulus ELSE rest END", rest=f"{left} % modulus")
    return let(positive, modulus=right)


def _checked(node: Tree, sql: str) -> str:
    return raising(sql) if node.type in INTEGERS else sql


@entry(*SIGNS, takes=INTEGERS)
def _integer_arithmetic(node: Tree, left: Term, right: Term) -> str:
    return raising(f"{left} {SIGNS[node.kind]} {right}")


@entry(*SIGNS, takes=FLOATS, inline=True)
def _float_arithmetic(node: Tree, left: Term, right: Term) -> str:
    return f"{left} {SIGNS[node.kind]} {right}"


@entry("Divide", takes={"double"})
def _float_quotient(node: Tree, left: Term, right: Term) -> str:
    return f"{left} / {divisor(node, left, right)}"


@entry("IntegralDivide", takes=INTEGERS)
def _whole_quotient(node: Tree, left: Term, right: Term) -> str:
    return raising(f"CAST({left} AS BIGINT) // {divisor(node, left, right)}")


@entry("Remainder", "Pmod", takes=INTEGERS | FLOATS)
def _remainder(node: Tree, left: Term, right: Term) -> str:
    return remainder(node, left.sql, divisor(node, left, right))


@entry("UnaryMinus", takes=INTEGERS | FLOATS)
def _negative(node: Tree, value: Term) -> str:
    return _checked(node, f"-{value}")


@entry("Abs", takes=INTEGERS | FLOATS)
def _absolute(node: Tree, value: Term) -> str:
    return _checked(node, f"abs({value})")


@entry("Signum", takes=FLOATS)
def _sign(_: Tree, value: Term) -> str:
    return f"CASE WHEN {value} = 0 OR isnan({value}) THEN {value} ELSE sign({value}) END"


@entry("Sqrt", takes=FLOATS)
def _square_root(_: Tree, value: Term) -> str:
    return f"sqrt({value})"


@entry("Pow", takes=FLOATS)
def _power(node: Tree, base: Term, exponent: Term) -> str:
    constant = exponent.constant(node)
    if not isinstance(constant, float) or constant not in POWERS:
        raise unlisted("a power with an exponent other than 2, 1, 0.5 or -1")
    return POWERS[constant].format(base)


@entry(*ANGLES, takes=FLOATS, inline=True)
def _angle(node: Tree, value: Term) -> str:
    return f"{value} * {ANGLES[node.kind]}"


@entry("IsNaN", takes=FLOATS, inline=True)
def _is_nan(_: Tree, value: Term) -> str:
    return f"COALESCE(isnan({value}), false)"


@entry("NaNvl", takes=FLOATS)
def _instead_of_nan(_: Tree, value: Term, other: Term) -> str:
    return f"CASE WHEN isnan({value}) THEN {other} ELSE {value} END"


@entry(*BITWISE, takes=INTEGERS, inline=True)
def _bitwise(node: Tree, *values: Term) -> str:
    return BITWISE[node.kind].format(*values)


@entry("ShiftLeft", "ShiftRight", "ShiftRightUnsigned", takes=INTEGERS)
def _shift(node: Tree, value: Term, count: Term) -> str:
    """Java takes the count modulo the width, and drops the bits that leave it."""
    bits, wider = (64, "HUGEINT") if node.type == "bigint" else (32, "BIGINT")
    places, mask, half = f"({count} & {bits - 1})", 2**bits - 1, 2 ** (bits - 1)
    if node.kind == "ShiftRight":
        return f"{value} >> {places}"
    shifted = f"(CAST({value} AS {wider}) & {mask}) {'<<' if node.kind == 'ShiftLeft' else '>>'} {places}"
    return f"xor(({shifted}) & {mask}, {half}) - {half}"
