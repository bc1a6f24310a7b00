"""Seeded no-code pipelines that are valid, and whose rows don't depend on how Spark splits the work."""

import random
from itertools import count

from tests.support.nocode import compute, join, pairs, select, step, step_list
from workbook.nocode.text import name as quoted

# Values to compare with and to fill in, for each type that a form knows.
VALUES = {
    "number": ["0", "2", "-1", "2.5", "1e1", "3000000000"],
    "text": ["a", "b", "", "it's", "\\u0041", "${x}"],
    "date": ["2024-01-02", "1500-03-01"],
    "boolean": ["true", "false"],
}
STEMS = ["c", "new", "a.b", "x y", "q`", 'é"', "*/", "\\u", "l\n", "${v}", "select"]
OPERATORS = ["=", "!=", "<", "<=", ">", ">=", "between", "in", "not_in", "is_null", "not_null"]
SEARCHES = ["contains", "starts_with", "ends_with"]
EXPRESSIONS = {
    "number": [("{} / 4", "number"), ("{} % 3", "number"), ("{} > 1", "boolean"), ("-{}", "number")],
    "text": [("length({})", "number"), ("concat({}, '\\\\u*/\"')", "text")],
    "date": [("date_add({}, 3)", "date"), ("year({})", "number")],
    "boolean": [("NOT {}", "boolean"), ("CASE WHEN {} THEN 'a' END", "text")],
}


def random_pipeline(seed, tables):
    """Steps by node name, parents first. `tables` has the type of each column of each input."""
    chooser, tables, step_lists = random.Random(seed), dict(tables), {}
    for name in (f"random_{seed}_first", f"random_{seed}"):
        source = next(iter(step_lists), None) or chooser.choice(list(tables))
        maker = _Steps(chooser, tables, source, name[-1])
        steps = [each for _ in range(chooser.randint(2, 4)) for each in getattr(maker, chooser.choice(KINDS))()]
        step_lists[name], tables[name] = step_list(source, select(*tables[source]), *steps), maker.columns
    return step_lists


class _Steps:
    """Each public method makes steps, and keeps `columns` true."""

    def __init__(self, chooser, tables, source, mark):
        self._random, self._tables, self.columns = chooser, tables, dict(tables[source])
        self._names = (f"{chooser.choice(STEMS)}{mark}{number}" for number in count())

    def select(self):
        self._keep(self._some(least=3))
        return [select(*self.columns)]

    def drop(self):
        if len(self.columns) < 3:
            return []
        del self.columns[column := self._one()]
        return [step("drop", columns=[column])]

    def rename(self):
        old = self._one()
        return [step("rename", renamings=pairs((old, self._add(self.columns.pop(old)))))]

    def cast(self):
        column = self._one()
        choices = {"string": "text"}
        if self.columns[column] in ("number", "text"):
            choices |= {"bigint": "number", "double": "number", "decimal(14,2)": "number"}
        type, self.columns[column] = self._pick(choices.items())
        return [step("cast", casts=[{"column": column, "type": type}], lenient=True)]

    def filter(self):
        conditions = [self._condition() for _ in range(self._random.randint(2, 3))]
        return [step("filter", match=self._pick(["all", "any", "any", "any"]), conditions=conditions)]

    def compute(self):
        column = self._one()
        expression, type = self._pick(EXPRESSIONS[self.columns[column]])
        if self._pick([True, False]):
            return [compute(self._add(type), expression.format(quoted(column)))]
        self.columns[column] = type
        return [compute(column, expression.format(quoted(column)), replace=True)]

    def fill(self):
        fills = [
            {"column": each, "type": (type := self.columns[each]), "value": self._pick(VALUES[type])}
            for each in self._some()
        ]
        return [step("fill", fills=fills)]

    def join(self):
        input, other = self._pick(self._tables.items())
        keys = [(left, right) for left in self.columns for right in other if self.columns[left] == other[right]]
        how = self._pick(["left", "inner", "right", "full", "semi", "anti", "cross"]) if keys else "cross"
        on = [] if how == "cross" else [self._pick(keys)]
        taken = [] if how in ("semi", "anti") else [(column := self._pick(other), self._add(other[column]))]
        return [join(input, how, *on, columns=taken)]

    def union(self):
        input, other = self._pick(self._tables.items())
        sides = {name: "both" if other.get(name) == type else "left" for name, type in self.columns.items()}
        sides |= {name: "right" for name in other if name not in sides}
        self.columns = other | self.columns
        return [step("union", input=input, columns=pairs(*sides.items(), names=("name", "found_in")))]

    def aggregate(self):
        keys, measures = self._some(least=0, most=2), [self._measure() for _ in range(3)]
        self._keep(keys)
        listed = [{"function": how, "column": of, "name": self._add(type)} for how, of, type in measures]
        return [step("aggregate", group_by=keys, measures=listed)]

    def window(self):
        fields = {"partition_by": self._some(least=0, most=1), "order_by": self._order()}
        made = []
        for function in self._random.sample(
            ["row_number", "rank", "dense_rank", "lag", "lead", "first", "last", "count", "min", "max"], 3
        ):
            column = self._one()
            type = "number" if function in ("row_number", "rank", "dense_rank", "count") else self.columns[column]
            made.append(({"function": function, "column": column, "offset": self._pick([1, 2])}, type))
        columns = [each | {"name": self._add(type)} for each, type in made]
        frame = self._pick(["group", "running", "moving"])
        return [step("window", columns=columns, frame=frame, preceding=self._pick([0, 2]), **fields)]

    def pivot(self):
        column, keys, (function, of, type) = self._one(), self._some(least=1, most=1), self._measure()
        kind = self.columns[column]
        values = [value for value in VALUES[kind] if value and value not in keys][:3]
        self._keep(keys)
        self.columns |= dict.fromkeys(values, type)
        return [step("pivot", group_by=keys, column=column, type=kind, values=values, function=function, of=of)]

    def deduplicate(self):
        return [step("deduplicate", keys=self._some(least=0, most=2), order_by=self._order())]

    def limit(self):
        return [step("sort", order_by=self._order()), step("limit", count=self._random.randint(3, 8))]

    def _measure(self):
        column = self._one()
        counts = dict.fromkeys(["count_rows", "count", "count_distinct"], "number")
        sums = dict.fromkeys(["sum", "median"] * (self.columns[column] == "number"), "number")
        function, type = self._pick((counts | sums | dict.fromkeys(["min", "max"], self.columns[column])).items())
        return function, column, type

    def _condition(self):
        column = self._one()
        type = self.columns[column]
        operator = self._pick(OPERATORS + SEARCHES * (type == "text"))
        return {"column": column, "operator": operator, "type": type, "values": self._random.sample(VALUES[type], 2)}

    def _order(self):
        return [{"column": column, "descending": self._pick([True, False])} for column in self._some(most=2)]

    def _add(self, type):
        self.columns[name := next(self._names)] = type
        return name

    def _keep(self, names):
        self.columns = {name: self.columns[name] for name in names}

    def _one(self):
        return self._pick(self.columns)

    def _some(self, least=1, most=5):
        return self._random.sample(list(self.columns), min(self._random.randint(least, most), len(self.columns)))

    def _pick(self, choices):
        return self._random.choice(list(choices))


KINDS = [name for name in vars(_Steps) if not name.startswith("_")]
