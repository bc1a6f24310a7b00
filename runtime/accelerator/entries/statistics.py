"""These entries describe how values are spread. DuckDB's own functions round otherwise, so these take Spark's steps."""

from runtime.accelerator.aggregation import Rows
from runtime.accelerator.allow_list import AGGREGATES as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.entries.decimals import DOUBLE_DIGITS
from runtime.accelerator.sql import guarded, let, literal
from runtime.accelerator.translation import unlisted
from runtime.accelerator.types import FLOATS, NUMBERS, digits
from runtime.plans.trees import Tree

# DuckDB takes each step for many groups at once, so Spark is faster for a few long groups.
MOST_STEPS = 20_000
ZERO = literal(0.0, "double")


@entry("StddevSamp", "StddevPop", "VarianceSamp", "VariancePop", takes=FLOATS)
def _spread(node: Tree, rows: Rows, value: Term) -> str:
    away = "(item.x - state.x)"
    steps = {"x": _mean("x"), "xx": f"state.xx + {away} * ({away} - {away} / (state.n + 1))"}
    variance = _per_row(node, "moments.xx")
    # The variance is negative only if it has overflowed, and then DuckDB's sqrt raises.
    result = f"sqrt({variance})" if node.kind.startswith("Stddev") else variance
    return let(result, moments=_moments(rows, steps, x=value))


@entry("CovSample", "CovPopulation", takes=FLOATS)
def _covariance(node: Tree, rows: Rows, x: Term, y: Term) -> str:
    steps = {"x": _mean("x"), "y": _mean("y"), "xy": _product("x", "y")}
    return let(_per_row(node, "moments.xy"), moments=_moments(rows, steps, x=x, y=y))


@entry("Corr", takes=FLOATS)
def _correlation(node: Tree, rows: Rows, x: Term, y: Term) -> str:
    steps = {"x": _mean("x"), "y": _mean("y"), **{a + b: _product(a, b) for a, b in ("xy", "xx", "yy")}}
    scale = "sqrt(moments.xx * moments.yy)"
    ratio = guarded(f"moments.xy / {scale}", unless=f"{scale} = 0", at="a division by zero")
    result = f"CASE WHEN moments.n > 1 AND moments.xx <> 0 AND moments.yy <> 0 THEN {ratio} END"
    return let(result, moments=_moments(rows, steps, x=x, y=y))


def _mean(of: str) -> str:
    return f"state.{of} + (item.{of} - state.{of}) / (state.n + 1)"


def _product(a: str, b: str) -> str:
    return f"state.{a}{b} + (item.{a} - state.{a}) * (item.{b} - ({_mean(b)}))"


def _per_row(node: Tree, total: str) -> str:
    return f"{total} / {'moments.n' if 'Pop' in node.kind else 'nullif(moments.n - 1, 0)'}"


def _moments(rows: Rows, steps: dict[str, str], **values: Term) -> str:
    """Takes the steps for each row that has all the values. The state also counts those rows, as `n`."""
    steps = {"n": "state.n + 1", **steps}

    def struct(**fields: object) -> str:
        return f"struct_pack({', '.join(f'{name} := {fields.get(name, ZERO)}' for name in steps)})"

    present = " AND ".join(f"{value} IS NOT NULL" for value in values.values())
    listed = rows.listed(f"CASE WHEN {present} THEN row({', '.join(map(str, values.values()))}) END")
    fields = {name: f"struct_extract(own, {at})" for at, name in enumerate(values, 1)}
    items = f"list_transform({listed}, lambda own: {struct(**fields)})"
    reduced = f"list_reduce({items}, lambda state, item: {struct(**steps)}, {struct()})"
    return guarded(reduced, unless=f"len({listed}) > {MOST_STEPS}", at=f"a spread of over {MOST_STEPS:,} values")


@entry("Percentile", takes=NUMBERS, gives=FLOATS)
def _percentile(node: Tree, rows: Rows, value: Term, share: Term, frequency: Term) -> str:
    if frequency.constant(node) != 1:
        raise unlisted("a percentile with frequencies")
    if value.family == "decimal" and digits(value.type)[0] > DOUBLE_DIGITS:
        raise unlisted(f"a percentile of {value.type}")
    number = f"CAST({value} AS DOUBLE)"
    listed = rows.listed(number, by=())
    between = let(
        "CASE WHEN low = high THEN low ELSE low + (spot - floor(spot)) * (high - low) END",
        low="ranked[CAST(floor(spot) AS BIGINT) + 1]",
        high="ranked[CAST(ceil(spot) AS BIGINT) + 1]",
    )
    ranked = f"list_sort({listed}, '{'DESC' if node['reverse'] else 'ASC'}')"
    result = let(between, ranked=ranked, spot=f"(len({listed}) - 1) * {share}")
    if value.family not in FLOATS:
        return result
    # Spark sorts -0.0 and 0.0 by their hashes.
    has_negative_zero = rows.call("bool_or", f"{value} = 0 AND signbit({value})")
    return let(guarded("found", unless=f"found = 0 AND {has_negative_zero}", at="a percentile of -0.0"), found=result)
