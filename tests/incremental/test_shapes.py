"""Random queries on lists of numbers: where a shape allows it, the old rows and the narrowed query's are all rows."""

import random
from collections import Counter

from runtime.incremental.shapes import InFull, Shape, to_empty

INPUTS = "abcd"


def inner(left, right):
    return [a + b for a in left for b in right if a % 3 == b % 3]


def anti(left, right):
    return [a for a in left if not inner([a], right)]


# Each operator on two tables, with the sides for whose rows it gives rows one by one.
JOINS = [
    (inner, (0, 1)),
    (lambda left, right: inner(left, right) + anti(left, right), (0,)),
    (lambda left, right: inner(left, right) + anti(right, left), (1,)),
    (lambda left, right: inner(left, right) + anti(left, right) + anti(right, left), ()),
    (anti, (0,)),
    (lambda left, right: [a + sum(right) for a in left], (0,)),
]


def query(chance, depth):
    """Returns a shape, and the function from inputs to rows that it stands for."""
    kind = chance.choice(["input"] * 2 + ["union", "join"] * 3 + ["whole"] if depth else ["input"] * 9 + ["constant"])
    if kind == "input":
        key = chance.choice(INPUTS)
        return Shape("input", (key,)), lambda tables: tables[key]
    if kind == "constant":
        return Shape("whole", ()), lambda tables: [1, 2]
    (left, left_rows), (right, right_rows) = query(chance, depth - 1), query(chance, depth - 1)
    if kind == "whole":
        return Shape("whole", left.keys), lambda tables: [len(left_rows(tables))]
    combine, driving = chance.choice(JOINS) if kind == "join" else (list.__add__, ())
    shape = Shape(kind, left.keys + right.keys, (left, right), driving)
    return shape, lambda tables: combine(left_rows(tables), right_rows(tables))


def test_old_rows_and_new_rows_are_all_rows():
    chance, seen = random.Random(0), Counter()

    def table():
        return chance.choices(range(9), k=chance.randrange(4))

    for _ in range(10_000):
        shape, rows = query(chance, chance.randint(1, 3))
        old, new = (
            {key: table() for key in INPUTS},
            {key: table() for key in chance.sample(INPUTS, chance.randint(1, 2))},
        )
        try:
            emptied = to_empty(shape, set(new))
        except InFull:
            seen["in full"] += 1
            continue
        added = rows(old | new | {key: [] for key in emptied})
        assert sorted(rows(old) + added) == sorted(rows(old | {key: old[key] + new[key] for key in new})), shape
        seen["emptied an input" if emptied else "emptied none"] += bool(added)
    assert len(seen) == 3 and min(seen.values()) > 500, seen
