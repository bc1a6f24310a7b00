"""Steps compile to Spark SQL, with a CTE for each. That needs no schema, so the SQL stays right when inputs change."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import assert_never

from workbook.nocode import model, text
from workbook.nocode.model import Step, StepList, T
from workbook.nocode.text import Mistake, name

# The whole row breaks ties, so that no result depends on how Spark splits the data. Maps sort only as text.
WHOLE_ROW = "CAST(struct(*) AS STRING)"
POSITION = "_flintbook_position"
LINE_LENGTH = 80

_RESULTS = {
    "select": "selected",
    "drop": "dropped",
    "rename": "renamed",
    "cast": "converted",
    "filter": "filtered",
    "compute": "computed",
    "fill": "filled",
    "join": "joined",
    "union": "combined",
    "aggregate": "aggregated",
    "window": "windowed",
    "pivot": "pivoted",
    "sort": "sorted_rows",
    "deduplicate": "deduplicated",
    "limit": "limited",
}
_JOINS = {"semi": "LEFT SEMI", "anti": "LEFT ANTI"}
_SEARCHES = {"contains": "contains", "starts_with": "startswith", "ends_with": "endswith", "matches": "regexp_like"}
_CALLS = {"count_rows": "count", "count_distinct": "count", "list": "collect_list", "set": "collect_set"}


@dataclass(frozen=True)
class Compiled:
    sql: str
    # The problem says why the node can't run, if it can't. The SQL then only raises that message.
    problem: str = ""
    # Each step's id maps to the line on which the step starts.
    starts: dict[str, int] = field(default_factory=dict)


def compile_steps(step_list: StepList, aliases: Collection[str]) -> Compiled:
    where, before, ctes, starts, line = "The first input", None, [], {}, 1
    taken = {alias.lower() for alias in aliases}
    try:
        table = input_table(step_list.source, aliases)
        for number, step in enumerate(step_list.steps, 1):
            if step.enabled:
                where = f"Step {number} ({model.title_of(step)})"
                lines = query_of(step, table, aliases, before)
                table, before = _free(_RESULTS[step.kind], taken), step
                ctes.append("\n".join([f"{table} AS (", *_indented(lines), ")"]))
                starts[step.id] = line
                line += ctes[-1].count("\n") + 1
    except Mistake as mistake:
        problem = f"{where}: {mistake}"
        return Compiled(f"SELECT raise_error({text.string(problem)})\n", problem)
    head = "WITH {}\n".format(",\n".join(ctes)) if ctes else ""
    return Compiled(f"{head}SELECT *\nFROM {table}\n", starts=starts)


def input_table(alias: str, aliases: Collection[str]) -> str:
    if alias not in aliases:
        raise Mistake(f"{alias} is not connected to this node." if alias else "Choose an input.")
    return name(alias)


def query_of(step: Step, table: str, aliases: Collection[str], before: Step | None = None) -> list[str]:
    """Returns the lines of one step's query. Raises Mistake if the step can't be compiled."""
    source = f"FROM {table}"
    match step:
        case model.SelectStep():
            return [*_select(_names(_some(step.columns))), source]
        case model.DropStep():
            return [f"SELECT {_all_but(_distinct(_some(step.columns)))}", source]
        case model.RenameStep():
            old = _distinct([each.column for each in _some(step.renamings)])
            return [*_select([_all_but(old), *_named((name(each.column), each.to) for each in step.renamings)]), source]
        case model.CastStep():
            return _replaced(table, [(each.column, _cast(each, step.lenient)) for each in _some(step.casts)])
        case model.FilterStep():
            first, *rest = map(condition_of, _some(step.conditions, "Add a condition."))
            word = "AND" if step.match == "all" else "OR"
            return ["SELECT *", source, f"WHERE {first}", *(f"  {word} {each}" for each in rest)]
        case model.ComputeStep():
            value = f"({text.expression(step.expression)})"
            if step.replace:
                return _replaced(table, [(step.name, value)])
            return [*_select(["*", *_named([(value, step.name)])]), source]
        case model.FillStep():
            fills = ((each.column, text.literal(each.type, each.value)) for each in _some(step.fills))
            return _replaced(table, [(column, f"coalesce({name(column)}, {value})") for column, value in fills])
        case model.JoinStep():
            return ["SELECT *", source, *_join(step, input_table(step.input, aliases))]
        case model.UnionStep():
            other = input_table(step.input, aliases)
            return [*_union_side(step, "left"), source, "UNION ALL", *_union_side(step, "right"), f"FROM {other}"]
        case model.AggregateStep():
            measures = _some(step.measures, "Add something to compute.")
            return _grouped(table, step.group_by, [(_summary(m.function, m.column), m.name) for m in measures])
        case model.WindowStep():
            columns = _some(step.columns, "Add something to compute.")
            return [*_select(["*", *_named((_windowed(step, each), each.name) for each in columns)]), source]
        case model.PivotStep():
            return _grouped(table, step.group_by, _pivoted(step))
        case model.SortStep():
            return ["SELECT *", source, f"ORDER BY {', '.join(_order(_some(step.order_by)))}"]
        case model.DeduplicateStep() if not step.keys:
            return ["SELECT DISTINCT *", source]
        case model.DeduplicateStep():
            rank = f"row_number() OVER ({_window(step.keys, [*_order(step.order_by), WHOLE_ROW])})"
            return [*_with_position(table, rank), f"WHERE {POSITION} = 1"]
        case model.LimitStep() if isinstance(before, model.SortStep):
            order = ", ".join([*_order(before.order_by), POSITION])
            return _with_position(table, WHOLE_ROW, f"ORDER BY {order}", f"LIMIT {text.count(step.count)}")
        case model.LimitStep():
            return ["SELECT *", source, f"LIMIT {text.count(step.count)}"]
    assert_never(step)


def _cast(cast: model.Casting, lenient: bool) -> str:
    column, type = name(cast.column), text.type_name(cast.type)
    if cast.format and type in ("date", "timestamp"):
        read = f"{'try_' * lenient}to_timestamp(CAST({column} AS STRING), {text.string(cast.format)})"
        return f"CAST({read} AS DATE)" if type == "date" else read
    return f"{'TRY_' * lenient}CAST({column} AS {type.upper()})"


def condition_of(condition: model.RowCondition) -> str:
    operator = condition.operator
    if operator == "expression":
        return f"({text.expression(condition.expression)})"
    column = name(condition.column)
    if operator in ("is_null", "not_null"):
        return f"{column} IS {'NOT ' * (operator == 'not_null')}NULL"
    typed = _some(condition.values, "Enter a value.")
    if operator in _SEARCHES:
        return f"{_SEARCHES[operator]}({column}, {text.string(typed[0])})"
    if operator in ("in", "not_in"):
        lists: dict[str, list[str]] = defaultdict(list)
        for side, value in (_sides(column, condition.type, each) for each in typed):
            lists[side].append(value)
        tests = [f"{side} {'NOT ' * (operator == 'not_in')}IN ({', '.join(values)})" for side, values in lists.items()]
        return tests[0] if len(tests) == 1 else f"({(' OR ' if operator == 'in' else ' AND ').join(tests)})"
    side, first = _sides(column, condition.type, typed[0])
    if operator != "between":
        return f"{side} {operator} {first}"
    other, last = _sides(column, condition.type, _some(typed[1:], "Enter both ends.")[0])
    return f"{side} BETWEEN {first} AND {last}" if side == other else f"({side} >= {first} AND {other} <= {last})"


def _sides(column: str, type: model.ValueType, typed: str) -> tuple[str, str]:
    if text.names_a_day(type, typed):
        return f"CAST({column} AS DATE)", text.literal("date", typed)
    return column, text.literal(type, typed)


def _join(step: model.JoinStep, other: str) -> list[str]:
    keys = () if step.how == "cross" else _some(step.keys, "Choose the columns that must match.")
    picks = () if step.how in ("semi", "anti") else step.columns
    using = _names([key.left for key in keys])
    # The keys come first: of two columns with a key's name, USING takes the first.
    taken = _named([(name(key.right), key.left) for key in keys] + [(name(p.column), p.to or p.column) for p in picks])
    is_renamed = any(key.left != key.right for key in keys)
    if is_renamed and not picks and step.how not in ("semi", "anti"):
        taken.append(_all_but({key.right.lower(): key.right for key in keys}.values()))
    join = f"{_JOINS.get(step.how, step.how.upper())} JOIN"
    on = f" USING ({', '.join(using)})" if keys else ""
    if picks or is_renamed:
        return [f"{join} (", *_indented([*_select(taken), f"FROM {other}"]), f"){on}"]
    return [f"{join} {other}{on}"]


def _union_side(step: model.UnionStep, side: str) -> list[str]:
    columns = _some(step.columns, "Choose the columns to keep.")
    return _select(_named((name(c.name) if c.found_in in ("both", side) else "NULL", c.name) for c in columns))


def _summary(function: model.Summary, column: str, only: str = "") -> str:
    argument = "*" if function == "count_rows" else "DISTINCT " * (function == "count_distinct") + name(column)
    call = f"{_CALLS.get(function, function)}({argument})" + (f" FILTER (WHERE {only})" if only else "")
    return f"sort_array({call})" if function in ("list", "set") else call


def _pivoted(step: model.PivotStep) -> list[tuple[str, str]]:
    return [
        (_summary(step.function, step.of, condition_of(step.condition_for(value))), value)
        for value in _some(step.values, "List the values that become columns.")
    ]


def _grouped(table: str, group_by: Sequence[str], measures: list[tuple[str, str]]) -> list[str]:
    columns = _named([*((name(key), key) for key in group_by), *measures])
    return [*_select(columns), f"FROM {table}", *([f"GROUP BY {', '.join(_names(group_by))}"] if group_by else [])]


def _windowed(step: model.WindowStep, column: model.WindowColumn) -> str:
    function, order = column.function, _order(step.order_by)
    is_ordered = step.frame != "group" or function in (*model.RANKS, *model.SHIFTS, "first", "last")
    if is_ordered and not order:
        raise Mistake("Choose the order of the rows.")
    if function in ("rank", "dense_rank"):
        return f"{function}() OVER ({_window(step.partition_by, order)})"
    window = _window(step.partition_by, [*order, WHOLE_ROW] if is_ordered else [])
    if function == "row_number":
        return f"row_number() OVER ({window})"
    if function in model.SHIFTS:
        return f"{function}({name(column.column)}, {text.count(column.offset)}) OVER ({window})"
    start = text.count(step.preceding) if step.frame == "moving" else "UNBOUNDED"
    end = "UNBOUNDED FOLLOWING" if step.frame == "group" else "CURRENT ROW"
    rows = f" ROWS BETWEEN {start} PRECEDING AND {end}" if is_ordered else ""
    return f"{function}({name(column.column)}) OVER ({window}{rows})"


def _window(partition_by: Sequence[str], order: Sequence[str]) -> str:
    clauses = {"PARTITION BY": _names(partition_by), "ORDER BY": order}
    return " ".join(f"{word} {', '.join(items)}" for word, items in clauses.items() if items)


def _order(keys: Sequence[model.OrderKey]) -> list[str]:
    return [f"{name(key.column)} {'DESC' if key.descending else 'NULLS LAST'}" for key in keys]


def _with_position(table: str, position: str, *clauses: str) -> list[str]:
    inner = [*_select(["*", f"{position} AS {POSITION}"]), f"FROM {table}", *clauses]
    return [f"SELECT * EXCEPT ({POSITION})", "FROM (", *_indented(inner), ")"]


def _replaced(table: str, values: list[tuple[str, str]]) -> list[str]:
    """Replaces columns with `|> SET`, the only syntax that keeps a column in place without naming all the others."""
    _distinct([column for column, _ in values])
    return [f"FROM {table}", *(f"|> SET {name(column)} = {value}" for column, value in values)]


def _select(items: Sequence[str]) -> list[str]:
    line = f"SELECT {', '.join(items)}"
    if len(line) <= LINE_LENGTH:
        return [line]
    return ["SELECT", *_indented([*(f"{item}," for item in items[:-1]), items[-1]])]


def _named(values: Iterable[tuple[str, str]]) -> list[str]:
    pairs = list(values)
    if not all(title for _, title in pairs):
        raise Mistake("Name the new column.")
    _distinct([title for _, title in pairs], "Two columns would be named {}.")
    return [value if value == name(title) else f"{value} AS {name(title)}" for value, title in pairs]


def _names(columns: Sequence[str]) -> list[str]:
    return [name(column) for column in _distinct(columns)]


def _all_but(columns: Iterable[str]) -> str:
    return f"* EXCEPT ({', '.join(map(name, columns))})"


def _distinct(columns: Sequence[str], message: str = "{} is listed twice.") -> Sequence[str]:
    counts = Counter(column.lower() for column in columns)
    if repeated := next((column for column in columns if column and counts[column.lower()] > 1), None):
        raise Mistake(message.format(repeated))
    return columns


def _some(entries: Sequence[T], message: str = "Choose a column.") -> Sequence[T]:
    if not entries:
        raise Mistake(message)
    return entries


def _indented(lines: Iterable[str]) -> list[str]:
    """A line break inside a line is part of a name or of a string, and is left alone."""
    return [f"  {line}" for line in lines]


def _free(wanted: str, taken: set[str]) -> str:
    candidates = (f"{wanted}_{number}" if number > 1 else wanted for number in range(1, len(taken) + 2))
    found = next(candidate for candidate in candidates if candidate not in taken)
    taken.add(found)
    return found
