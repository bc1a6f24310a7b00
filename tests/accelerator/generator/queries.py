"""Query N of a seed depends on nothing else. Each round of queries opens with a deck that deals out every form."""

import random
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cache, partial

from tests.accelerator.forms.aggregates import ORDER_DEPENDENT
from tests.accelerator.generator import tables
from tests.accelerator.generator.expressions import FORMS, MIXED, PLAIN, TRAPPED, Scope
from tests.accelerator.generator.relations import AGGREGATES, GRADE, SHAPES, WINDOWS, Relations, Written, listed, named

ROUND = 2000
# With more operands than this makes, Spark would no longer generate one function for the whole stage.
FORMS_AT_ONCE, AGGREGATES_AT_ONCE = 36, 16
# A query runs under one of these. "module" changes none of a module's settings, and the others save time.
ONE_PARTITION = {"spark.sql.adaptive.enabled": "false", "spark.sql.shuffle.partitions": "1"}
SETTINGS = {
    "one partition": ONE_PARTITION,
    "no broadcasts": ONE_PARTITION | {"spark.sql.autoBroadcastJoinThreshold": "-1"},
    "module": {},
}
# Forms that depend on the order of rows may share a query only if they have the same window, or none.
IN_ORDER = defaultdict(list)
for _form in sorted(ORDER_DEPENDENT):
    IN_ORDER[_form.partition(" OVER ")[2]].append(_form)


@dataclass(frozen=True)
class Query:
    # The query is either this SQL, to which the DataFrame's methods are applied, or else a list of forms.
    sql: str = ""
    methods: tuple[tuple[str, tuple], ...] = ()
    forms: tuple[str, ...] = ()
    is_ordered: bool = False
    ansi: bool = True
    settings: str = "one partition"
    # Where DuckDB steps aside, it gets the tables of the next grade.
    grades: tuple[str, ...] = tables.GRADES
    # DuckDB also saves the result, which is then read back.
    is_saved: bool = False
    # The source is "deck", "traps" or "mixed".
    source: str = "deck"
    number: int = field(default=0, compare=False)

    def frame(self, spark, grade):
        def argument(value):
            return spark.sql(value.sql.replace(GRADE, grade)) if isinstance(value, Written) else value

        frame = spark.sql(self.sql.replace(GRADE, grade))
        for method, arguments in self.methods:
            frame = getattr(frame, method)(*map(argument, arguments))
        return frame

    def __str__(self):
        calls = "".join(f"\n.{method}({listed(map(repr, arguments))})" for method, arguments in self.methods)
        return self.sql + calls + listed(self.forms)


def query(seed, number):
    chance, (round_, place) = random.Random(f"{seed} {number}"), divmod(number, ROUND)
    cards = deck(seed, round_)
    return replace(cards[place](chance) if place < len(cards) else _at_random(chance), number=number)


@cache
def deck(seed, round_=0):
    """Returns functions that each make a query. Together these use every entry, on rows that DuckDB takes."""
    chance = random.Random(f"{seed} round {round_}")

    def hands(forms, size):
        cards = [form for each in forms for form in each]
        chance.shuffle(cards)
        count = -(-len(cards) // size)
        return [tuple(cards[at::count]) for at in range(count)]

    # Beside several aggregates with DISTINCT, Spark rewrites the others, and some then leave the allow-list.
    distinct = [form for forms in AGGREGATES.values() for form in forms if "DISTINCT" in form]
    others = [form for forms in AGGREGATES.values() for form in forms if form not in distinct]
    return [
        *(partial(_of_forms, hand, ansi) for ansi in (True, False) for hand in hands(FORMS.values(), FORMS_AT_ONCE)),
        *(partial(_of_aggregates, hand) for each in (distinct, others) for hand in hands([each], AGGREGATES_AT_ONCE)),
        *(partial(_of_rows_in_order, hand) for hand in IN_ORDER.values()),
        *(partial(_of_windows, hand) for hand in hands(WINDOWS.values(), AGGREGATES_AT_ONCE)),
        *(partial(_of_shape, each) for each in SHAPES),
        *(partial(_of_method, each) for each in METHODS),
    ]


def _of_forms(forms, ansi, _):
    return Query(forms=forms, is_ordered=True, ansi=ansi)


def _of_rows_in_order(forms, chance, style=PLAIN):
    """The table has one file, which is one partition for Spark."""
    return (_of_windows if " OVER " in forms[0] else _of_aggregates)(forms, chance, style)


def _of_aggregates(forms, chance, style=PLAIN):
    writer, scope = Relations(chance, style), Scope()
    columns = {writer.name(): writer.filled(form, scope, int(style is not PLAIN)) for form in forms}
    keys = _two_keys(writer, scope)
    sql = f"SELECT {named(columns)}, {keys} FROM ({writer.table(scope.columns, tables.PLAIN).sql}) GROUP BY {keys}"
    return Query(sql, ansi=writer.sometimes(0.5))


def _of_windows(forms, chance, style=PLAIN):
    writer, scope = Relations(chance, style), Scope()
    specification = writer.window_specification(scope) | {"partition": f"PARTITION BY {_two_keys(writer, scope)}"}
    columns = {writer.name(): writer.windowed(form, scope, specification) for form in forms}
    sql = (
        f"SELECT {writer.column(scope, 'id')}, {named(columns)} FROM ({writer.table(scope.columns, tables.PLAIN).sql})"
    )
    return Query(sql, ansi=writer.sometimes(0.5))


def _two_keys(writer, scope):
    """When Spark sorts by a single key that has nulls, it moves rows that tie. These make few groups."""
    return f"{writer.column(scope, 'boolean')}, {writer.column(scope, 'tinyint')} IS NULL"


def _of_shape(shape, chance):
    writer = Relations(chance, PLAIN)
    written = shape.write(writer, writer.wanted(2) | {writer.name(): "int"}, 0, shape.variant)
    return Query(written.sql, is_ordered=written.is_ordered, ansi=writer.sometimes(0.5), is_saved=writer.sometimes(0.1))


def _of_method(method, chance, style=PLAIN):
    writer = Relations(chance, style)
    wanted = writer.wanted(3) | {writer.name(): "double", writer.name(): "int"}
    written, arguments, keeps_order = METHODS[method](writer, wanted, int(style is not PLAIN))
    is_ordered = written.is_ordered and keeps_order
    return Query(written.sql, ((method.split()[0], arguments),), is_ordered=is_ordered, ansi=writer.sometimes(0.5))


def _call(arguments, keeps_order):
    def write(writer, wanted, depth):
        return writer.relation(wanted, depth), arguments(writer, wanted), keeps_order

    return write


def _first_of_duplicates(writer, wanted, _):
    """Spark keeps the first row only in one partition, and only if no column's size makes it sort the rows."""
    wanted = {name: kind for name, kind in wanted.items() if kind not in ("string", "binary")}
    return writer.table(wanted, tables.PLAIN), ([writer.chance.choice(list(wanted))],), False


def _other_table(writer, wanted):
    return writer.table(dict(reversed(list(wanted.items())[1:])) | writer.wanted(1))


METHODS = {
    "dropna": _call(lambda writer, _: ("any", writer.chance.randint(1, 3)), keeps_order=True),
    "fillna": _call(lambda writer, _: (writer.chance.choice([0, 2.5, "none", True]),), keeps_order=True),
    "replace": _call(lambda writer, _: (writer.chance.choice([{1: 7, 0: 1}, {"a": "b", "1": None}]),), True),
    "dropDuplicates": _call(lambda *_: (), keeps_order=False),
    "dropDuplicates by a column": _first_of_duplicates,
    "repartition": _call(lambda _, wanted: (2, next(iter(wanted))), keeps_order=False),
    "coalesce": _call(lambda *_: (1,), keeps_order=False),
    "unionByName": _call(lambda writer, wanted: (_other_table(writer, wanted), True), keeps_order=True),
}


def _at_random(chance):
    source = "traps" if chance.random() < 0.2 else "mixed"
    writer = Relations(chance, TRAPPED if source == "traps" else MIXED)
    if writer.sometimes(0.07):
        made = _of_method(chance.choice(list(METHODS)), chance, writer.style)
    elif writer.sometimes(0.05):
        made = _of_rows_in_order([chance.choice(sorted(ORDER_DEPENDENT))], chance, writer.style)
    else:
        written = writer.relation(writer.wanted(3), chance.choice([1, 1, 1, 1, 2, 2, 3]))
        made = Query(written.sql, is_ordered=written.is_ordered)
    first = chance.choice([0, 0, 1, 2]) if source == "mixed" else chance.choice([1, 3])
    return replace(
        made,
        ansi=writer.sometimes(0.9 if source == "traps" else 0.5),
        settings=chance.choices(list(SETTINGS), [90, 4, 6])[0],
        grades=tables.GRADES[first:] + tables.GRADES[:first],
        is_saved=writer.sometimes(0.03),
        source=source,
    )
