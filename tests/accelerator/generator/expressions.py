"""Expressions are forms whose holes are filled with columns, constants and other forms."""

import itertools
import re
from collections import defaultdict
from dataclasses import dataclass, field

from tests.accelerator.forms import AREAS
from tests.accelerator.generator.tables import MILD, WILD
from tests.accelerator.sweep import HOLE
from tests.accelerator.values import TYPES

FORMS = defaultdict(list)
for _area in AREAS.values():
    for _kind, _forms in _area.items():
        FORMS[_kind] += _forms
DECIMALS = ("money", "whole", "wide")
# Spark fails at these for about one tame value in three, so it matters on which rows each engine computes them.
TRAPS = {
    "int": ["{int} + 2147483645", "6 % ({int} - 1)", "CAST({bigint} * 1000000000 AS int)"],
    "bigint": ["{bigint} * 4000000000000000000", "6 DIV ({int} - 2)"],
    "double": ["{double} / ({int} - 2)"],
    "boolean": ["{int} + 2147483645 > {int}", "6 % ({int} - 1) = 0", "6 DIV ({int} - 2) IS NULL"],
}
CONNECTIVES = ["{boolean} AND {boolean}", "{boolean} OR {boolean}", "NOT {boolean}"]


@dataclass(frozen=True)
class Style:
    """A style says what a query's expressions are made of. Each form comes from one of the pools of its type."""

    kinds: tuple[str, ...]
    pools: dict[str, list[list[str]]]
    depths: tuple[int, ...]
    share_of_constants: float = 0.15
    share_of_repeats: float = 0.08


def _logic_among(kinds, kind):
    return [form for form in AREAS["logic"][kind] if set(HOLE.findall(form)) <= set(kinds)]


PLAIN = Style(tuple(TYPES), {}, (0,), 0, 0)
MIXED = Style(
    (*TYPES, "int", "int", "bigint", "double", "double", "string", "string", "money", "date", "decimal"),
    {kind: [area[kind] for area in AREAS.values() if area.get(kind)] for kind in FORMS},
    (0, 1, 1, 1, 2, 2, 3),
)
MIXED.pools["boolean"].append(CONNECTIVES)
TRAPPED = Style(
    ("int", "int", "bigint", "double", "boolean"),
    {kind: [TRAPS[kind], *[_logic_among(TRAPS, kind)] * 2] for kind in TRAPS},
    (0, 1, 1, 2, 2, 3),
    share_of_repeats=0.3,
)
TRAPPED.pools["boolean"] += [CONNECTIVES] * 2


@dataclass
class Scope:
    """A scope collects the columns that expressions ask for, and the relation below is then written to give them."""

    # The type of each is a name in `TYPES`, "decimal" for a decimal of any size, or "id" for a unique number.
    columns: dict[str, str] = field(default_factory=dict)
    written: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


class Expressions:
    def __init__(self, chance, style):
        self.chance, self.style = chance, style
        self._numbers = itertools.count()

    def sometimes(self, share):
        return self.chance.random() < share

    def name(self, prefix="c"):
        return f"{prefix}{next(self._numbers)}"

    def kind(self):
        return self.chance.choice(self.style.kinds)

    def column(self, scope, kind):
        known = [name for name, own in scope.columns.items() if own == kind]
        if known and (kind == "id" or self.sometimes(0.3 * len(known))):
            return self.chance.choice(known)
        scope.columns[name := self.name()] = kind
        return name

    def expression(self, scope, kind, depth=None):
        """Returns an expression that needs no brackets, and is no bare constant, which ORDER BY would misread."""
        depth = self.chance.choice(self.style.depths) if depth is None else depth
        if scope.written[kind] and self.sometimes(self.style.share_of_repeats):
            return self.chance.choice(scope.written[kind])
        if not depth or kind not in self.style.pools:
            return self.column(scope, kind)
        if kind in DECIMALS and FORMS["decimal"] and self.sometimes(0.3):
            return f"CAST({self.expression(scope, 'decimal', depth)} AS {TYPES[kind][0]})"
        form = self.chance.choice(self.chance.choice(self.style.pools[kind]))
        scope.written[kind].append(sql := f"({self.filled(form, scope, depth - 1)})")
        return sql

    def filled(self, form, scope, depth):
        # Spark would fold a form whose operands are all constants.
        places, variable = itertools.count(), self.chance.randrange(len(HOLE.findall(form)) or 1)

        def operand(hole):
            if next(places) != variable and self.sometimes(self.style.share_of_constants):
                return self.constant(hole[1])
            return self.expression(scope, hole[1], self.chance.randint(0, depth))

        return HOLE.sub(operand, form)

    def constant(self, kind):
        kind = "money" if kind == "decimal" else kind
        # Spark's optimiser would pad a text to the length of a wild int.
        values = WILD if kind != "int" and self.style is MIXED and self.sometimes(0.15) else MILD
        return literal(kind, None if self.sometimes(0.08) else self.chance.choice(values[kind]))


def literal(kind, value):
    spark_type = TYPES[kind][0]
    if value is None:
        return f"CAST(NULL AS {spark_type})"
    match kind:
        case "string":
            return "'" + re.sub(r"[^ \w,.:+-]", lambda found: f"\\U{ord(found[0]):08X}", value) + "'"
        case "binary":
            return f"X'{value.hex()}'"
        case "date":
            return f"date_from_unix_date({value})"
        case "timestamp":
            return f"timestamp_micros({value})"
        case "ntz":
            return f"CAST(timestamp_micros({value}) AS timestamp_ntz)"
    return f"CAST('{value}' AS {spark_type})"
