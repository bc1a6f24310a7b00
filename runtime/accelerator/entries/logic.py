"""These entries compare values and choose among them. Both engines put NaN above all else, and take -0.0 for 0.0."""

from decimal import Decimal

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.sql import literal
from runtime.accelerator.types import BOOLEANS, FLOATS, ORDINARY
from runtime.plans.trees import Tree

OPERATORS = {
    "EqualTo": "=",
    "EqualNullSafe": "IS NOT DISTINCT FROM",
    "LessThan": "<",
    "LessThanOrEqual": "<=",
    "GreaterThan": ">",
    "GreaterThanOrEqual": ">=",
    "And": "AND",
    "Or": "OR",
}
STRUCTS = frozenset({"struct"})
SHORT_LIST = 8


@entry(*OPERATORS, inline=True)
def _operator(node: Tree, left: Term, right: Term) -> str:
    # Spark may compute the right side of AND first, if that repeats something, so both sides are always computed.
    return f"{left} {OPERATORS[node.kind]} {right}"


@entry("Not", takes=BOOLEANS, inline=True)
def _not(_: Tree, value: Term) -> str:
    return f"NOT {value}"


@entry("IsNull", "IsNotNull", inline=True)
def _null_test(node: Tree, value: Term) -> str:
    return f"{value} IS {'NULL' if node.kind == 'IsNull' else 'NOT NULL'}"


@entry("In", inline=True)
def _in_list(_: Tree, value: Term, *choices: Term) -> str:
    return f"{value} IN ({', '.join(map(str, choices))})"


# Spark looks a float up in a long list by its bits.
@entry("InSet", takes=ORDINARY - FLOATS)
def _in_long_list(node: Tree, value: Term) -> str:
    def search(choices: list[str]) -> str:
        """DuckDB compares with each choice in turn, so a long list is halved."""
        if len(choices) <= SHORT_LIST:
            return f"{value} IN ({', '.join(choices)})" if choices else "false"
        half = len(choices) // 2
        return f"CASE WHEN {value} < {choices[half]} THEN {search(choices[:half])} ELSE {search(choices[half:])} END"

    present = {literal(each, value.type): each for each in node["hset"] if each is not None}
    # Python orders text by code points, which is the order of its bytes in UTF-8.
    ordered = sorted(present, key=lambda sql: Decimal(present[sql]) if value.family == "decimal" else present[sql])
    absent = "NULL" if None in node["hset"] else "false"
    return f"CASE WHEN {search(ordered)} THEN true WHEN {value} IS NOT NULL THEN {absent} END"


@entry("CaseWhen", "If", lazy=True)
def _case(_: Tree, *parts: Term) -> str:
    branches = " ".join(f"WHEN {test} THEN {value}" for test, value in zip(parts[::2], parts[1::2], strict=False))
    return f"CASE {branches}{f' ELSE {parts[-1]}' if len(parts) % 2 else ''} END"


@entry("Coalesce", lazy=True)
def _coalesce(_: Tree, *values: Term) -> str:
    return f"COALESCE({', '.join(map(str, values))})"


@entry("AtLeastNNonNulls")
def _enough_values(node: Tree, *values: Term) -> str:
    tests = (f"{each} IS NOT NULL{f' AND NOT isnan({each})' * (each.family in FLOATS)}" for each in values)
    return f"{' + '.join(['0', *(f'CAST({test} AS INTEGER)' for test in tests)])} >= {node['n']}"


@entry("Least", "Greatest")
def _extreme(node: Tree, *values: Term) -> str:
    """Of equal values Spark gives the first, which tells -0.0 from 0.0."""
    extreme = f"{node.kind}({', '.join(map(str, values))})"
    if node.type not in FLOATS:
        return extreme
    return f"CASE {extreme} {' '.join(f'WHEN {value} THEN {value}' for value in values)} END"


@entry("KnownFloatingPointNormalized", lazy=True)
def _known_key(_: Tree, value: Term) -> str:
    return value.sql


@entry("NormalizeNaNAndZero", takes=FLOATS, inline=True)
def _key(_: Tree, value: Term) -> str:
    return f"{value} + 0"


# The optimiser computes subqueries of one table together, as the fields of a struct.
@entry("CreateNamedStruct", gives=STRUCTS, lazy=True)
def _struct(_: Tree, *parts: Term) -> str:
    return f"struct_pack({', '.join(f'f{at} := {value}' for at, value in enumerate(parts[1::2]))})"


@entry("GetStructField", takes=STRUCTS)
def _struct_field(node: Tree, struct: Term) -> str:
    return f"struct_extract({struct}, 'f{node['ordinal']}')"
