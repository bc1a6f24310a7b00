"""A shape writes a query that gives the wanted columns, and has exactly one right answer in Spark."""

import re
from dataclasses import dataclass

from tests.accelerator.forms import aggregates
from tests.accelerator.generator import tables
from tests.accelerator.generator.expressions import DECIMALS, PLAIN, TRAPPED, Expressions, Scope

# The text names each table with this in place of its grade.
GRADE = "GRADE"
DIRECTIONS = ("", " DESC", " ASC NULLS LAST", " DESC NULLS FIRST")
SIGNS = ("<", "<=", ">", ">=", "!=")
# Most of these keep some rows.
CONDITIONS = ("_", "_", "(_ OR _)", "(_ OR _)", "(_ IS NOT TRUE)", "_ AND _", "(_ OR _) AND (_ IS NOT FALSE) AND _")
FLOATS = ("float", "double")
# These forms have one answer whatever the order of their input.
AGGREGATES, WINDOWS = (
    {kind: [form for form in forms if form not in aggregates.ORDER_DEPENDENT] for kind, forms in each.items()}
    for each in (aggregates.AGGREGATES, aggregates.WINDOWS)
)


@dataclass(frozen=True)
class Written:
    sql: str
    # Spark keeps the order of these rows.
    is_ordered: bool = False


@dataclass(frozen=True)
class Shape:
    write: object
    variant: str
    weight: float
    # The shape can give a unique column, by which a window or a sort can break ties.
    has_id: bool


SHAPES = []


def shape(*variants, weight, has_id=False):
    def add(write):
        SHAPES.extend(Shape(write, each, weight / (len(variants) or 1), has_id) for each in variants or [""])
        return write

    return add


def listed(items):
    return ", ".join(items)


def named(expressions):
    return listed(f"{sql} AS {name}" for name, sql in expressions.items())


class Relations(Expressions):
    def wanted(self, most):
        return {self.name(): self.kind() for _ in range(self.chance.randint(1, most))}

    def relation(self, wanted, depth):
        wanted = wanted or self.wanted(1)
        if depth <= 0:
            source = self.table if self.style is PLAIN or self.sometimes(0.93) else self.without_table
            return source(wanted)
        shapes = [each for each in SHAPES if each.has_id or "id" not in wanted.values()]
        [chosen] = self.chance.choices(shapes, [each.weight for each in shapes])
        return chosen.write(self, wanted, depth - 1, chosen.variant)

    def below(self, scope, depth):
        """Writes the relation that gives a scope its columns, so all of the scope's expressions must be written."""
        return self.relation(scope.columns, depth)

    def beside(self, scope, depth):
        """The second input of an operator is usually simple, which keeps a query small."""
        return self.below(scope, depth if self.sometimes(0.3) else 0)

    def table(self, wanted, layouts=None):
        if self.style is PLAIN:
            layouts = tables.PLAIN
        elif self.style is TRAPPED:
            layouts = layouts or [*tables.SMALL, *tables.HOLLOW, tables.HOLLOW[0], tables.SEVERAL_FILES[0]]
        layout = self.chance.choice(layouts or [*tables.LAYOUTS, *tables.PLAIN])
        number = self.chance.choice([at for at, each in enumerate(tables.LAYOUTS) if each == layout])
        first, columns = self.chance.randrange(2), {}
        for name, kind in wanted.items():
            kind = self.chance.choice(DECIMALS) if kind == "decimal" else kind
            turn = first + sum(column.startswith(f"{kind}_") for column in columns.values())
            columns[name] = "id" if kind == "id" else f"{kind}_{tables.SUFFIXES[turn % 2]}"
        return Written(f"SELECT {named(columns)} FROM {tables.name_of(number, GRADE)}", is_ordered=True)

    def without_table(self, wanted):
        return _constants(self, wanted, 0, self.chance.choice(["VALUES", "range", "one row"]))

    def condition(self, scope):
        if self.style is PLAIN:
            return f"{self.column(scope, self.kind())} IS NOT NULL"
        template = self.chance.choice(CONDITIONS)
        return re.sub("_", lambda _: self.expression(scope, "boolean", self.chance.randint(1, 2)), template)

    def key(self, scope, kind=None):
        return self.expression(scope, kind or self.kind(), None if self.sometimes(0.4) else 0)

    def ordering(self, scope, *, total):
        keys = [self.key(scope) for _ in range(self.chance.randint(1, 2))] + [self.column(scope, "id")] * total
        return f"ORDER BY {listed(key + self.chance.choice(DIRECTIONS) for key in keys)}"

    def matching(self, left, right, sign="=", kind=None):
        kind = kind or self.kind()
        return f"{self.key(left, kind)} {sign} {self.key(right, kind)}"

    def aggregate(self, scope, kind):
        if kind == "id":
            return f"min({self.column(scope, 'id')})"
        return self.filled(self.chance.choice(AGGREGATES[kind]), scope, int(self.style is not PLAIN))

    def window_specification(self, scope):
        keys = [self.key(scope) for _ in range(self.chance.choice([0, 1, 1, 2]))]
        return {
            "partition": f"PARTITION BY {listed(keys)}" if keys else "",
            "order": self.ordering(scope, total=True),
            "ties": self.ordering(scope, total=False),
        }

    def windowed(self, form, scope, specification):
        sql = self.filled(form, scope, int(self.style is not PLAIN))
        return re.sub(r"\{(partition|order|ties)\}", lambda hole: specification[hole[1]], sql)

    def aggregated_kind(self):
        return self.chance.choice([kind for kind in self.style.kinds if AGGREGATES.get(kind)])


@shape("VALUES", "range", "one row", weight=0.5, has_id=True)
def _constants(writer, wanted, _, variant):
    def cell(kind, row):
        return f"{row}L" if kind == "id" else writer.constant(kind)

    if variant == "one row":
        return Written(f"SELECT {named({name: cell(kind, 0) for name, kind in wanted.items()})}", is_ordered=True)
    if variant == "VALUES":
        rows = (
            f"({listed(cell(kind, row) for kind in wanted.values())})" for row in range(writer.chance.randint(1, 4))
        )
        return Written(f"SELECT * FROM VALUES {listed(rows)} AS {writer.name('v')}({listed(wanted)})", is_ordered=True)
    columns = {
        name: "id" if kind in ("id", "bigint") else f"if(id < 3, {cell(kind, 0)}, {cell(kind, 0)})"
        for name, kind in wanted.items()
    }
    bounds = writer.chance.choice(["5", "1, 8, 3", "6, 0, -2", "4, 0, -1"])
    return Written(f"SELECT {named(columns)} FROM range({bounds})", is_ordered=True)


@shape(weight=14, has_id=True)
def _projection(writer, wanted, depth, _):
    scope = Scope()
    columns = {name: writer.expression(scope, kind) for name, kind in wanted.items()}
    child = writer.below(scope, depth)
    return Written(f"SELECT {named(columns)} FROM ({child.sql})", child.is_ordered)


@shape(weight=12, has_id=True)
def _filter(writer, wanted, depth, _):
    condition = writer.condition(scope := Scope(dict(wanted)))
    child = writer.below(scope, depth)
    return Written(f"SELECT {listed(wanted)} FROM ({child.sql}) WHERE {condition}", child.is_ordered)


@shape("INNER", "LEFT", "RIGHT", "FULL", "CROSS", "LEFT SEMI", "LEFT ANTI", "on floats", weight=10, has_id=True)
def _join(writer, wanted, depth, variant):
    left, right, columns = Scope(), Scope(), {}
    sides = [left] if variant in ("LEFT SEMI", "LEFT ANTI") else [left, right]
    for name, kind in wanted.items():
        if kind == "id":
            # The ids of the inputs must be small.
            depth, ids = 0, [f"coalesce({writer.column(side, 'id')}, 99)" for side in sides]
            columns[name] = " * 100 + ".join(ids)
        else:
            columns[name] = writer.key(writer.chance.choice(sides), kind)
    if variant == "on floats":
        variant, tests = "INNER", [writer.matching(left, right, "=", writer.chance.choice(FLOATS))]
    else:
        signs = ["=", "=", "=", "<=>", writer.chance.choice(SIGNS)]
        tests = [writer.matching(left, right, writer.chance.choice(signs))]
    if writer.style is not PLAIN and writer.sometimes(0.5):
        tests.append(_across(writer, left, right) if writer.sometimes(0.6) else writer.condition(right))
    on = "" if variant == "CROSS" else f" ON {writer.chance.choice([' AND '] * 4 + [' OR ']).join(tests)}"
    inputs = [writer.below(left, depth).sql, writer.beside(right, depth).sql]
    return Written(f"SELECT {named(columns)} FROM ({inputs[0]}) {variant} JOIN ({inputs[1]}){on}")


def _across(writer, left, right):
    """Returns a condition whose columns come from both sides."""
    condition = writer.condition(both := Scope())
    for at, (name, kind) in enumerate(both.columns.items()):
        (left, right)[at % 2].columns[name] = kind
    return condition


@shape("INNER", "FULL", weight=1.5)
def _join_using(writer, wanted, depth, variant):
    key, *others = wanted.items()
    left, right = Scope(dict([key, *others[::2]])), Scope(dict([key, *others[1::2]]))
    inputs = [writer.below(left, depth).sql, writer.beside(right, depth).sql]
    return Written(f"SELECT {listed(wanted)} FROM ({inputs[0]}) {variant} JOIN ({inputs[1]}) USING ({key[0]})")


@shape(weight=0.2)
def _untyped_null(writer, wanted, depth, _):
    """The optimiser folds a cast of NULL everywhere but above an outer join."""
    *others, last = wanted
    left, right, null = Scope({name: wanted[name] for name in others}), Scope(), writer.name()
    on = f"{writer.column(left, 'int')} = {(key := writer.column(right, 'int'))}"
    value = f"coalesce({null}, {writer.column(left, wanted[last])}) AS {last}"
    nulls = f"SELECT {key}, NULL AS {null} FROM ({writer.beside(right, depth).sql})"
    return Written(
        f"SELECT {listed([*others, value])} FROM ({writer.below(left, depth).sql}) LEFT JOIN ({nulls}) ON {on}"
    )


@shape("ROLLUP", "CUBE", weight=2)
@shape("keys", "HAVING", weight=9, has_id=True)
def _grouping(writer, wanted, depth, variant):
    scope, columns, keys = Scope(), {}, []
    for name, kind in wanted.items():
        is_key = kind != "id" and (not AGGREGATES.get(kind) or writer.sometimes(0.2 if keys else 0.6))
        columns[name] = writer.key(scope, kind) if is_key else writer.aggregate(scope, kind)
        keys += [name] * is_key
    if variant in ("ROLLUP", "CUBE"):
        columns[extra := writer.name()] = writer.key(scope)
        rest = f" GROUP BY {listed([*keys[1:], f'{variant} ({listed([*keys[:1], extra])})'])}"
    else:
        rest = f" GROUP BY {listed(keys)}" if keys else ""
    if variant == "HAVING":
        test = writer.condition(totals := Scope())
        if not all(AGGREGATES.get(kind) for kind in totals.columns.values()):
            test, totals = "count(*) > 1", Scope()
        columns |= {name: writer.aggregate(scope, kind) for name, kind in totals.columns.items()}
        rest += f" HAVING {test}"
    child = writer.below(scope, depth)
    return Written(f"SELECT {listed(wanted)} FROM (SELECT {named(columns)} FROM ({child.sql}){rest})")


@shape(weight=2)
def _distinct(writer, wanted, depth, _):
    return Written(f"SELECT DISTINCT * FROM ({writer.relation(wanted, depth).sql})")


@shape("numbers", "any", weight=0.8)
def _pivot(writer, wanted, depth, variant):
    """Each of the wanted columns is a key, or else the largest value in the first of two classes."""
    scope = Scope(dict(wanted) | {(label := writer.name()): "int"})
    values = [
        name for name, kind in wanted.items() if kind not in FLOATS and (writer.style is PLAIN or writer.sometimes(0.7))
    ]
    # Spark pivots through arrays only if all the totals are numbers.
    values = [name for name in values if variant == "any" or wanted[name] in ("int", "bigint", *DECIMALS)]
    last = f"min({'string' if variant == 'any' else 'bigint'}({label})) AS m"
    totals = listed([*(f"max({name}) AS {name}" for name in values), "count(1) AS n", last])
    columns = {name: f"one_{name}" if name in values else name for name in wanted}
    pivot = f"PIVOT ({totals} FOR {label} IN (1 AS one, 2 AS two))"
    return Written(f"SELECT {named(columns)} FROM ({writer.below(scope, depth).sql}) {pivot}")


@shape("INTERSECT ALL", "EXCEPT ALL", weight=0.2)
@shape("UNION", "INTERSECT", "EXCEPT", weight=3)
@shape("UNION ALL", weight=3)
def _set_operation(writer, wanted, depth, variant):
    first, second = writer.relation(wanted, depth), writer.beside(Scope(dict(wanted)), depth)
    is_ordered = variant == "UNION ALL" and first.is_ordered and second.is_ordered
    return Written(f"({first.sql}) {variant} ({second.sql})", is_ordered)


@shape(weight=7, has_id=True)
def _window(writer, wanted, depth, _):
    scope, columns = Scope(), {}
    specification = writer.window_specification(scope)
    for name, kind in wanted.items():
        if WINDOWS.get(kind) and writer.sometimes(0.7):
            own = writer.window_specification(scope) if writer.sometimes(0.15) else specification
            columns[name] = writer.windowed(writer.chance.choice(WINDOWS[kind]), scope, own)
        else:
            columns[name] = writer.column(scope, kind)
    return Written(f"SELECT {named(columns)} FROM ({writer.below(scope, depth).sql})")


@shape("row_number", "rank", weight=1.5, has_id=True)
def _first_of_each_group(writer, wanted, depth, function):
    scope, place = Scope(dict(wanted)), writer.name()
    over = f"PARTITION BY {writer.key(scope)} {writer.ordering(scope, total=function == 'row_number')}"
    ranked = f"SELECT *, {function}() OVER ({over}) AS {place} FROM ({writer.below(scope, depth).sql})"
    return Written(f"SELECT {listed(wanted)} FROM ({ranked}) WHERE {place} <= {writer.chance.randint(1, 2)}")


@shape("", " LIMIT 5", " LIMIT 4 OFFSET 2", " OFFSET 1", weight=6, has_id=True)
def _sort(writer, wanted, depth, limit):
    ordering = writer.ordering(scope := Scope(dict(wanted)), total=True)
    return Written(f"SELECT {listed(wanted)} FROM ({writer.below(scope, depth).sql}) {ordering}{limit}", True)


@shape("LIMIT 3", "LIMIT 5 OFFSET 2", weight=1, has_id=True)
def _limit(writer, wanted, _, limit):
    """A limit without a sort has one answer only where Spark has one partition."""
    condition = writer.condition(scope := Scope(dict(wanted)))
    child = writer.table(scope.columns, tables.PLAIN)
    return Written(f"SELECT {listed(wanted)} FROM ({child.sql}) WHERE {condition} {limit}", is_ordered=True)


@shape("IN", "NOT IN", "EXISTS", "NOT EXISTS", weight=5, has_id=True)
def _subquery_test(writer, wanted, depth, variant):
    outer, inner = Scope(dict(wanted)), Scope()
    tests = [_correlation(writer, outer, inner)] if "EXISTS" in variant or writer.sometimes(0.3) else []
    if writer.style is not PLAIN and writer.sometimes(0.5):
        tests.append(writer.condition(inner))
    kind, where = writer.kind(), f" WHERE {' AND '.join(tests)}" if tests else ""
    value, choice = ("", "1") if "EXISTS" in variant else (writer.key(outer, kind), writer.key(inner, kind))
    test = f"{value} {variant} (SELECT {choice} FROM ({writer.beside(inner, depth).sql}){where})"
    if writer.sometimes(0.4):
        test = f" {writer.chance.choice(['OR', 'OR', 'AND'])} ".join(
            writer.chance.sample([test, writer.condition(outer)], 2)
        )
    return Written(f"SELECT {listed(wanted)} FROM ({writer.below(outer, depth).sql}) WHERE {test}")


def _correlation(writer, outer, inner):
    return writer.matching(inner, outer, "=" if writer.sometimes(0.8) else writer.chance.choice(["<=>", *SIGNS]))


@shape("total", "two totals", "correlated total", "correlated row", "row", weight=4, has_id=True)
def _scalar_subquery(writer, wanted, depth, variant):
    outer, inner = Scope(), Scope()
    columns = {name: writer.column(outer, kind) for name, kind in wanted.items()}
    suited = [name for name, kind in wanted.items() if AGGREGATES.get(kind)]
    kind = wanted[suited[-1]] if suited else writer.aggregated_kind()
    if variant == "two totals":
        # Spark computes such subqueries together.
        values = [f"{function}({writer.column(inner, kind)})" for function in ("min", "max")]
        values = values if kind not in FLOATS else [writer.aggregate(inner, kind) for _ in values]
    else:
        values = [writer.key(inner, kind) if "row" in variant else writer.aggregate(inner, kind)]
    where = {
        "correlated total": lambda: f" WHERE {_correlation(writer, outer, inner)}",
        "correlated row": lambda: f" WHERE {writer.column(inner, 'id')} = {writer.key(outer, 'int')}",
        "row": lambda: f" WHERE {writer.column(inner, 'id')} {writer.chance.choice(['=', '=', '=', '<='])} 1",
    }.get(variant, str)()
    source = writer.beside(inner, depth).sql
    value = f"coalesce({listed(f'(SELECT {each} FROM ({source}){where})' for each in values)})"
    if suited and (writer.style is PLAIN or writer.sometimes(0.6)):
        is_shielded = writer.style is not PLAIN and writer.sometimes(0.3)
        columns[suited[-1]], rest = (
            f"CASE WHEN {writer.condition(outer)} THEN {value} END" if is_shielded else value,
            "",
        )
    else:
        rest = f" WHERE {writer.key(outer, kind)} {writer.chance.choice(SIGNS)} {value}"
    return Written(f"SELECT {named(columns)} FROM ({writer.below(outer, depth).sql}){rest}")


@shape("UNION ALL", "JOIN", weight=2)
def _common_table(writer, wanted, depth, variant):
    name, scope = writer.name("w"), Scope(dict(wanted))
    if variant == "JOIN":
        key = writer.column(scope, writer.kind())
        columns = listed(f"{writer.chance.choice('lr')}.{each}" for each in wanted)
        query = f"SELECT {columns} FROM {name} l JOIN {name} r ON l.{key} {writer.chance.choice('==<')} r.{key}"
    else:
        query = " UNION ALL ".join(f"SELECT {listed(wanted)} FROM {name} WHERE {writer.condition(scope)}" for _ in "lr")
    return Written(f"SELECT * FROM (WITH {name} AS ({writer.below(scope, depth).sql}) {query})")


@shape("hint", "DISTRIBUTE BY", weight=0.6, has_id=True)
def _repartition(writer, wanted, depth, variant):
    scope = Scope(dict(wanted))
    hint, rest = ("/*+ REPARTITION(2) */ ", "") if variant == "hint" else ("", f" {variant} {writer.key(scope)}")
    return Written(f"SELECT {listed(wanted)} FROM (SELECT {hint}* FROM ({writer.below(scope, depth).sql}){rest})")
