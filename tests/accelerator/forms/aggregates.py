"""These are the forms of aggregates and of windows' functions, by the type of their result.

In a window, `{partition}` is a PARTITION BY or nothing, `{order}` is an ORDER BY that ends in a unique column, and
`{ties}` is an ORDER BY that may have ties.
"""

RUNNING = "OVER ({partition} {order} ROWS UNBOUNDED PRECEDING)"
SLIDING = "OVER ({partition} {order} ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING)"
REST = "OVER ({partition} {order} ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)"
IN_ORDER = "OVER ({partition} {order})"
PEERS = "OVER ({partition} {ties})"
WHOLE = "OVER ({partition})"
NEAR = "OVER ({partition} ORDER BY {int} DESC RANGE BETWEEN 3 PRECEDING AND 1 FOLLOWING)"
WEEK = "OVER ({partition} ORDER BY {date} RANGE BETWEEN 6 PRECEDING AND CURRENT ROW)"

AGGREGATES_IN_ANY_ORDER = {
    "bigint": [
        *("count(*)", "count({string})", "count({int}, {double})", "count_if({boolean})"),
        *("count(DISTINCT {double})", "count(DISTINCT {string}, {int})", "count({date}) FILTER (WHERE {boolean})"),
        *("sum({tinyint})", "sum({int})", "sum({bigint})", "try_sum({bigint})", "sum(DISTINCT {int})"),
        *("sum({int}) FILTER (WHERE {boolean})", "max({bigint})"),
    ],
    "int": ["min({int})", "max({int})"],
    "double": ["avg({int})", "avg(DISTINCT {smallint})", "median({int})", "percentile({money}, 0.3)"],
    "money": ["min({money})"],
    "wide": ["max({wide})", "sum({wide})"],
    "decimal": [
        *("sum({money})", "sum({whole})", "sum(DISTINCT {money})", "avg({whole})", "avg({wide})"),
        "sum(CAST({tinyint} AS decimal(5,2)))",
    ],
    "string": ["min({string})", "max({string})", "array_join(sort_array(collect_list({string}), false), '-')"],
    "binary": ["max({binary})"],
    "boolean": ["bool_and({boolean})", "bool_or({boolean})"],
    "date": ["min({date})"],
    "timestamp": ["max({timestamp})"],
}
AGGREGATES_IN_ORDER = {
    "int": ["first({int})", "last({int}, true)", "max_by({int}, {double})"],
    "float": ["min({float})", "last({float})"],
    "double": [
        *("sum({double})", "sum({float})", "sum({double}) FILTER (WHERE {boolean})", "avg({double})", "avg({bigint})"),
        *("min({double})", "max({double})", "first({double}, true)", "min_by({double}, {string})"),
        *("stddev_pop({double})", "variance({float})", "covar_pop({int}, {double})"),
        *("stddev({double})", "var_pop({int})", "covar_samp({double}, {int})", "corr({double}, {float})"),
    ],
    "decimal": ["avg({money})"],
    "string": [
        "any_value({string})",
        "last({string})",
        "min_by({string}, {date})",
        "listagg({string}, ', ')",
        "concat_ws('-', collect_list({string}))",
    ],
}
WINDOWS_IN_ANY_ORDER = {
    "int": [
        *(f"row_number() {IN_ORDER}", f"rank() {PEERS}", f"dense_rank() {PEERS}", f"ntile(3) {IN_ORDER}"),
        *(f"lag({{int}}) {IN_ORDER}", f"lead({{int}}, 2, 7) {IN_ORDER}", f"min({{int}}) {PEERS}"),
    ],
    "bigint": [
        *(f"count(*) {over}" for over in (WHOLE, PEERS, WEEK)),
        *(f"sum({{int}}) {over}" for over in (WHOLE, PEERS, RUNNING, SLIDING, REST, NEAR)),
    ],
    "double": [
        *(f"percent_rank() {PEERS}", f"cume_dist() {PEERS}", f"avg({{int}}) {PEERS}", f"max({{double}}) {SLIDING}"),
        *(f"sum({{double}}) {over}" for over in (RUNNING, SLIDING, IN_ORDER, REST)),
        *(f"avg({{double}}) {SLIDING}", f"avg({{bigint}}) {RUNNING}", f"lag({{double}}, 2) IGNORE NULLS {IN_ORDER}"),
    ],
    "decimal": [f"sum({{money}}) {RUNNING}", f"avg({{whole}}) {SLIDING}"],
    "string": [
        *(f"first({{string}}) {SLIDING}", f"last({{string}}, true) {RUNNING}", f"max({{string}}) {WHOLE}"),
        *(f"nth_value({{string}}, 2) {IN_ORDER}", f"nth_value({{string}}, 2) IGNORE NULLS {SLIDING}"),
    ],
}
WINDOWS_IN_ORDER = {
    "int": [f"row_number() {PEERS}", f"last({{int}}) {PEERS}", f"first({{int}}) {WHOLE}"],
    "double": [f"sum({{double}}) {over}" for over in (WHOLE, PEERS, WEEK)],
}


def _joined(*groups):
    return {kind: [form for each in groups for form in each.get(kind, ())] for group in groups for kind in group}


AGGREGATES = _joined(AGGREGATES_IN_ANY_ORDER, AGGREGATES_IN_ORDER)
WINDOWS = _joined(WINDOWS_IN_ANY_ORDER, WINDOWS_IN_ORDER)
# Spark's value depends on the order of the input's rows. Even one partition of Spark's leaves that order:
# - beside an aggregate with DISTINCT, or a window with other keys;
# - where it sorts by one key that has nulls, as for a window or to aggregate text, since its radix sort moves rows;
# - past 128 groups, beside median, percentile, listagg or collect_list.
ORDER_DEPENDENT = {form for forms in _joined(AGGREGATES_IN_ORDER, WINDOWS_IN_ORDER).values() for form in forms}
