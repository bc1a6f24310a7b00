"""Every table comes in four grades of wildness, since one wild row sends a whole query to Spark and proves little."""

import random
from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa

from tests.accelerator.values import TYPES

# "wild" has all the values, and "mild" those of an everyday size, among them NaN, -0.0 and every text.
# "tame" has three harmless values of each type, and "spiked" is tame but for a few wild cells.
GRADES = ("wild", "spiked", "mild", "tame")
# Besides `id`, which is unique and never null, a table has these two columns of each type.
SUFFIXES = ("a", "b")
DAY_MICROS = 86_400_000_000
# A moment is of an everyday size within about 70 years of 1970.
EVERYDAY = {"date": 25_000, "timestamp": 25_000 * DAY_MICROS, "ntz": 25_000 * DAY_MICROS}


def _is_mild(kind, value):
    if kind in ("string", "binary", "boolean"):
        return True
    size = abs(value)
    return size <= EVERYDAY.get(kind, 100) or (kind in ("float", "double") and not size < float("inf"))


def _tame(kind):
    if kind in EVERYDAY:
        return [value for value in MILD[kind] if value > 0][:3]
    if pa.types.is_decimal(TYPES[kind][1]):
        return [Decimal(1), Decimal(2), Decimal(3)]
    return {"string": ["1", "2", "3"], "binary": [b"1", b"2", b"3"], "boolean": [True, False]}.get(kind, [1, 2, 3])


WILD = {kind: values for kind, (_, _, values) in TYPES.items()}
MILD = {kind: [value for value in values if _is_mild(kind, value)] for kind, values in WILD.items()}
TAME = {kind: _tame(kind) for kind in TYPES}


@dataclass(frozen=True)
class Layout:
    rows_by_file: tuple[int, ...]
    share_of_nulls: float = 0.15


PLAIN = [Layout((rows,)) for rows in (12, 9, 16, 10, 14, 12, 8, 11)]
SMALL = [Layout((rows,)) for rows in (1, 2, 3, 3, 4, 5)]
SEVERAL_FILES = [Layout((4, 7)), Layout((3, 0, 6)), Layout((0, 5))]
HOLLOW = [Layout((0,)), Layout((3,), 1), Layout((6,), 0.6)]
LAYOUTS = [*PLAIN, *SMALL, *SEVERAL_FILES, *HOLLOW, Layout((7,), 0)]


def name_of(number, grade):
    return f"t{number}_{grade}"


def files_of(seed, number, grade):
    """Returns the table's rows, as one Arrow table for each file."""
    layout, chance = LAYOUTS[number], random.Random(f"{seed} {name_of(number, grade)}")
    rows = sum(layout.rows_by_file)
    columns = {"id": pa.array(chance.sample(range(rows), rows), pa.int64())}
    for kind, (_, arrow_type, _) in TYPES.items():
        for suffix in SUFFIXES:
            cells = []
            for _ in range(rows):
                cells.append(None if chance.random() < layout.share_of_nulls else _cell(chance, kind, grade, cells))
            columns[f"{kind}_{suffix}"] = pa.array(cells, arrow_type)
    table, starts = pa.table(columns), [sum(layout.rows_by_file[:at]) for at in range(len(layout.rows_by_file))]
    return [table.slice(start, count) for start, count in zip(starts, layout.rows_by_file, strict=True)]


def _cell(chance, kind, grade, above):
    if grade in ("tame", "spiked"):
        return chance.choice((WILD if grade == "spiked" and chance.random() < 0.12 else TAME)[kind])
    values = (WILD if grade == "wild" else MILD)[kind]
    # Repeats make groups, and the first few values give joins something to match.
    return chance.choice(chance.choices([values, values[:3], above or values], [6, 3, 1])[0])
