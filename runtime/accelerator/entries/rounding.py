"""These entries round numbers."""

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.entries.decimals import MOST_DIGITS, NARROW_DIGITS, power_of_ten, resized, size
from runtime.accelerator.entries.digits import has_few_units, rounded_units, shifted
from runtime.accelerator.sql import let, raising, step_aside
from runtime.accelerator.translation import unlisted
from runtime.accelerator.types import DECIMALS, FLOATS, INTEGERS, NUMBERS
from runtime.plans.trees import Tree

# Each tells when a value moves away from zero, given the `rest` that a cut at the `unit` would drop.
MOVES_AWAY = {
    "Round": "abs(rest) >= unit - abs(rest)",
    "BRound": "abs(rest) > unit - abs(rest) OR abs(rest) = unit - abs(rest) AND (exact - rest) % (unit + unit) <> 0",
    "RoundFloor": "rest < 0",
    "RoundCeil": "rest > 0",
}
# Past these places, a float that is rounded as a double could end on another float than Spark's.
MOST_PLACES = {"float": 11, "double": NARROW_DIGITS}
# A double of too many units for `rounded_units` has at most this many digits past the unit.
FURTHER_DIGITS = 3


def _places(node: Tree, places: Term, most: int) -> int:
    count = places.constant(node)
    if not isinstance(count, int) or not -NARROW_DIGITS <= count <= most:
        raise unlisted(f"{node['function']} to {count} places")
    return count


def _rounded(kind: str, sql: str, whole: int, scale: int, places: int) -> str:
    """Rounds a decimal or an integer of this size. The result keeps the scale."""
    room = max(whole, 1 - places) + 1
    moved = "CASE WHEN rest < 0 THEN exact - rest - unit ELSE exact - rest + unit END"
    body = let(f"CASE WHEN {MOVES_AWAY[kind]} THEN {moved} ELSE exact - rest END", rest="exact % unit")
    return let(body, exact=resized(sql, room, scale), unit=resized(power_of_ten(-places), room, scale))


@entry(*MOVES_AWAY, takes=INTEGERS | DECIMALS)
def _round_exact_number(node: Tree, value: Term, places: Term) -> str:
    count, (whole, scale) = _places(node, places, MOST_DIGITS), size(value.type)
    # The cast to the result's type rounds half up.
    if count >= scale or (node.kind == "Round" and count >= 0):
        return value.sql
    rounded = _rounded(node.kind, value.sql, whole, scale, count)
    return raising(rounded) if node.type in INTEGERS else rounded


@entry("Round", "BRound", takes=FLOATS | INTEGERS, gives=FLOATS)
def _round_float(node: Tree, value: Term, places: Term) -> str:
    """Spark rounds the digits of the value as a double, so 1.005 becomes 1.01."""
    count, double = _places(node, places, MOST_PLACES[node.type]), f"CAST({value} AS DOUBLE)"
    by_units = shifted(rounded_units(double, count, half_even=node.kind == "BRound"), -count)
    if count < 0:
        long = f"WHEN isfinite({value}) THEN {step_aside('a very large number to round')}"
    else:
        # At these sizes the digits are the same in every Java, and have no exponent.
        text = f"CAST({double} AS VARCHAR)"
        exact = _rounded(node.kind, text, NARROW_DIGITS - count, count + FURTHER_DIGITS, count)
        has_more_places = f"abs({double}) < 1e{17 - count} AND {double} <> trunc({double})"
        long = f"WHEN {has_more_places} THEN CAST(CAST({exact} AS VARCHAR) AS DOUBLE)"
    return f"CASE WHEN {has_few_units(double, count)} THEN {by_units} {long} ELSE {double} END"


@entry("Floor", "Ceil", takes=NUMBERS)
def _whole_number(node: Tree, value: Term) -> str:
    if value.type in INTEGERS:
        return value.sql
    whole = f"{node.kind}({value})"
    if value.family in DECIMALS:
        return whole
    return raising(whole if node["failOnError"] else f"CASE WHEN isnan({value}) THEN 0 ELSE {whole} END")
