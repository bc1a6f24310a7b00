"""The steps of a no-code node become calls of Java's Dataset API, with the meaning that their SQL has."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import assert_never

from exchange.to_code.java_text import call, comment, indented, string
from workbook.nocode import model, text
from workbook.nocode.compiler import POSITION, condition_of
from workbook.nocode.model import Step, StepList

ALL = 'col("*")'
WHOLE_ROW = f'struct({ALL}).cast("string")'
_COMPARISONS = {"=": "equalTo", "!=": "notEqual", "<": "lt", "<=": "leq", ">": "gt", ">=": "geq"}
_SEARCHES = {"contains": "contains", "starts_with": "startsWith", "ends_with": "endsWith", "matches": "rlike"}
_JOINS = {"semi": "left_semi", "anti": "left_anti"}


def chain(step_list: StepList, variables: Mapping[str, str]) -> str:
    """Returns the chain of calls for steps that compile. `variables` has the Java name of each input."""
    calls, before = [], None
    for number, step in enumerate(step_list.steps, 1):
        if step.enabled:
            calls += [comment(f"Step {number}: {model.title_of(step)}").rstrip(), *_calls(step, variables, before)]
            before = step
    # An expression may name a column by way of its table.
    if any("expr(" in each and re.search(rf"(?i)\b{re.escape(step_list.source)}`?\s*\.", each) for each in calls):
        calls.insert(0, call(".as", string(step_list.source)))
    return "\n".join([variables[step_list.source], *map(indented, calls)])


def _calls(step: Step, variables: Mapping[str, str], before: Step | None) -> list[str]:
    match step:
        case model.SelectStep():
            return [call(".select", *map(_column, step.columns))]
        case model.DropStep():
            return [call(".drop", *map(string, step.columns))]
        case model.RenameStep():
            others = _all_but(each.column for each in step.renamings)
            return [call(".select", others, *(_named(_column(each.column), each.to) for each in step.renamings))]
        case model.CastStep():
            return [_replaced(each.column, _cast(each, step.lenient)) for each in step.casts]
        case model.FilterStep():
            first, *rest = map(_condition, step.conditions)
            joined = [indented(call(".and" if step.match == "all" else ".or", each)) for each in rest]
            return [call(".filter", "\n".join([first, *joined]))]
        case model.ComputeStep():
            value = _expression(text.expression(step.expression))
            return [_replaced(step.name, value) if step.replace else _added(_named(value, step.name))]
        case model.FillStep():
            fills = ((each.column, _literal(each.type, each.value)) for each in step.fills)
            return [_replaced(column, call("coalesce", _column(column), _lifted(value))) for column, value in fills]
        case model.JoinStep():
            return [_join(step, variables[step.input])]
        case model.UnionStep():
            return [_union_side(step, "left"), call(".union", variables[step.input] + _union_side(step, "right"))]
        case model.AggregateStep():
            measures = (
                _named(_summary(each.function, _counted(each.function, each.column)), each.name)
                for each in step.measures
            )
            return _grouped(step.group_by, measures)
        case model.WindowStep():
            return [_added(*(_named(_windowed(step, each), each.name) for each in step.columns))]
        case model.PivotStep():
            return _grouped(step.group_by, (_named(_pivoted(step, value), value) for value in step.values))
        case model.SortStep():
            return [call(".orderBy", *_order(step.order_by))]
        case model.DeduplicateStep() if not step.keys:
            return [".distinct()"]
        case model.DeduplicateStep():
            rank = call("row_number().over", _window(step.keys, [*_order(step.order_by), WHOLE_ROW]))
            return _with_position(rank, f".filter({_column(POSITION)}.equalTo(1))")
        case model.LimitStep() if isinstance(before, model.SortStep):
            order = call(".orderBy", *_order(before.order_by), _column(POSITION))
            return _with_position(WHOLE_ROW, order, f".limit({text.count(step.count)})")
        case model.LimitStep():
            return [f".limit({text.count(step.count)})"]
    assert_never(step)


def _cast(cast: model.Casting, lenient: bool) -> str:
    column, type = _column(cast.column), text.type_name(cast.type)
    if cast.format and type in ("date", "timestamp"):
        column, pattern = f'{column}.cast("string")', string(cast.format)
        read = call("try_to_timestamp", column, f"lit({pattern})") if lenient else call("to_timestamp", column, pattern)
        return f'{read}.cast("date")' if type == "date" else read
    return f"{column}.{'try_' * lenient}cast({string(type)})"


def _condition(condition: model.RowCondition) -> str:
    operator = condition.operator
    if operator == "expression":
        return _expression(text.expression(condition.expression))
    column = _column(condition.column)
    if operator in ("is_null", "not_null"):
        return f"{column}.{'isNull' if operator == 'is_null' else 'isNotNull'}()"
    if operator in _SEARCHES:
        return call(f"{column}.{_SEARCHES[operator]}", string(condition.values[0]))
    if any(text.names_a_day(condition.type, value) for value in condition.values):
        return _expression(condition_of(condition))
    if operator in ("in", "not_in"):
        among = call(f"{column}.isin", *(_literal(condition.type, value) for value in condition.values))
        return among if operator == "in" else call("not", among)
    method, count = ("between", 2) if operator == "between" else (_COMPARISONS[operator], 1)
    return call(f"{column}.{method}", *(_literal(condition.type, value) for value in condition.values[:count]))


def _join(step: model.JoinStep, other: str) -> str:
    keys = () if step.how == "cross" else step.keys
    picks = () if step.how in _JOINS else step.columns
    if picks or any(key.left != key.right for key in keys):
        pairs = [(key.right, key.left) for key in keys] + [(pick.column, pick.to or pick.column) for pick in picks]
        taken = [_column(old) if old == new else _named(_column(old), new) for old, new in pairs]
        if not picks and step.how not in _JOINS:
            taken.append(_all_but({key.right.lower(): key.right for key in keys}.values()))
        other = call(f"{other}.select", *taken)
    if not keys:
        return call(".crossJoin", other)
    using = "new String[] {" + ", ".join(string(key.left) for key in keys) + "}"
    return call(".join", other, using, string(_JOINS.get(step.how, step.how)))


def _union_side(step: model.UnionStep, side: str) -> str:
    columns = (_column(c.name) if c.found_in in ("both", side) else _named("lit(null)", c.name) for c in step.columns)
    return call(".select", *columns)


def _counted(function: model.Summary, column: str) -> str:
    return "lit(1)" if function == "count_rows" else _column(column)


def _summary(function: model.Summary, values: str) -> str:
    if function in ("list", "set"):
        return call("sort_array", call(f"collect_{function}", values))
    return call("count" if function == "count_rows" else function, values)


def _pivoted(step: model.PivotStep, value: str) -> str:
    """Summarises the rows that match `value`. The other rows become nulls, which every summary passes over."""
    matches = _condition(step.condition_for(value))
    return _summary(step.function, call("when", matches, _counted(step.function, step.of)))


def _grouped(group_by: Sequence[str], measures: Iterable[str]) -> list[str]:
    return [call(".groupBy", *map(_column, group_by))] * bool(group_by) + [call(".agg", *measures)]


def _windowed(step: model.WindowStep, column: model.WindowColumn) -> str:
    function, order = column.function, _order(step.order_by)
    if function in model.RANKS:
        order += [WHOLE_ROW] * (function == "row_number")
        return call(f"{function}().over", _window(step.partition_by, order))
    if function in model.SHIFTS:
        value = call(function, _column(column.column), str(text.count(column.offset)))
        return call(f"{value}.over", _window(step.partition_by, [*order, WHOLE_ROW]))
    value = call(function, _column(column.column))
    if step.frame == "group" and function not in ("first", "last"):
        return call(f"{value}.over", _window(step.partition_by, []))
    start = str(-text.count(step.preceding)) if step.frame == "moving" else "Window.unboundedPreceding()"
    end = "Window.unboundedFollowing()" if step.frame == "group" else "Window.currentRow()"
    return call(f"{value}.over", _window(step.partition_by, [*order, WHOLE_ROW], f".rowsBetween({start}, {end})"))


def _window(partition_by: Sequence[str], order: Sequence[str], *rows: str) -> str:
    """Returns the Java for a window, which is empty if the window is all the rows in no order."""
    clauses = {".partitionBy": [_column(name) for name in partition_by], ".orderBy": order}
    parts = [call(method, *items) for method, items in clauses.items() if items]
    return "\n".join([f"Window{parts[0]}", *map(indented, [*parts[1:], *rows])]) if parts else ""


def _order(keys: Sequence[model.OrderKey]) -> list[str]:
    return [f"{_column(key.column)}.{'desc' if key.descending else 'asc_nulls_last'}()" for key in keys]


def _with_position(position: str, *calls: str) -> list[str]:
    return [_added(_named(position, POSITION)), *calls, call(".drop", string(POSITION))]


def _added(*columns: str) -> str:
    """Adds columns with `select`, because `withColumn` would replace a column of the same name."""
    return call(".select", ALL, *columns)


def _replaced(column: str, value: str) -> str:
    return call(".withColumn", string(column), value)


def _named(value: str, name: str) -> str:
    return f"{value}.as({string(name)})"


def _column(name: str) -> str:
    return f"col({string('`{}`'.format(name.replace('`', '``')) if re.search(r'[.`*]', name) else name)})"


def _all_but(columns: Iterable[str]) -> str:
    return _expression(f"* EXCEPT ({', '.join(map(text.name, columns))})")


def _expression(sql: str) -> str:
    return call("expr", string(sql))


def _literal(type: model.ValueType, typed: str) -> str:
    """Returns a Java literal if one has the SQL value's type. 1.5 is a decimal in SQL, so it stays SQL."""
    if type == "text":
        return string(typed)
    sql = text.literal(type, typed)
    if type == "boolean":
        return sql.lower()
    if re.fullmatch(r"-?[0-9]{1,18}", sql):
        return f"{int(sql)}{'' if int(sql) in range(-(2**31), 2**31) else 'L'}"
    return _expression(sql)


def _lifted(literal: str) -> str:
    return literal if literal.startswith("expr(") else call("lit", literal)
