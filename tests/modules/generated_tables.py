"""Seeded tables of every type, mostly of the values at which a conversion goes wrong."""

import datetime as dt
import math
import random
from decimal import Decimal

import pyarrow as pa

FLOATS = [0.0, -0.0, 0.5, math.nan, math.inf, -math.inf]
MOMENTS = [
    dt.datetime(1, 1, 2),
    dt.datetime(1582, 10, 10, 1, 2, 3),
    dt.datetime(1677, 9, 21),
    dt.datetime(1969, 12, 31, 23, 59, 59, 999999),
    dt.datetime(2024, 3, 10, 2, 30, 0, 123457),
    dt.datetime(2262, 4, 12),
    dt.datetime.max,
]
PLAIN = {
    pa.bool_(): [True, False],
    pa.int8(): [-128, 0, 127],
    pa.int16(): [-(2**15), 1, 2**15 - 1],
    pa.int32(): [-(2**31), 100_000, 2**31 - 1],
    pa.int64(): [-(2**63), -(2**53) - 1, 0, 100_000, 3_000_000_000, 2**53, 2**53 + 1, 2**63 - 101, 2**63 - 1],
    pa.float32(): [*FLOATS, 2.0**-149, 2.0**127, 0.1],
    pa.float64(): [*FLOATS, 5e-324, 1.7976931348623157e308, 1.5e284, 0.1 + 0.2, 2.0**63],
    pa.decimal128(10, 2): list(map(Decimal, ["0.10", "-99999999.99", "0"])),
    pa.decimal128(38, 0): list(map(Decimal, [1, 10**38 - 1, 10**38 - 2, 1 - 10**38, 2**53 + 1])),
    pa.decimal128(38, 18): list(
        map(Decimal, ["1", "1." + "0" * 17 + "1", "-0." + "3" * 18, "9" * 20 + "." + "9" * 18])
    ),
    pa.string(): ["", "NA", "nan", "007", "1e+05", "Zoë 🙂", " a\n"],
    pa.binary(): [b"", b"\0\xff"],
    pa.date32(): [dt.date.min, dt.date(1582, 10, 10), dt.date(2024, 2, 29), dt.date.max],
    pa.timestamp("us"): MOMENTS,
    pa.timestamp("us", "UTC"): [moment.replace(tzinfo=dt.UTC) for moment in MOMENTS],
    pa.duration("us"): [dt.timedelta(0), dt.timedelta(microseconds=-1), dt.timedelta(days=200_000, microseconds=1)],
}


def generate(seed, rows, structs=True):
    """`row` counts the rows. Each other column has a few of its type's values, and perhaps nulls."""
    rng = random.Random(seed)
    kinds = [*PLAIN, *PLAIN, *map(pa.list_, PLAIN), pa.list_(pa.list_(pa.int64()))]
    if structs:
        kinds += [pa.struct({"a": kind, "b": rng.choice(list(PLAIN))}) for kind in PLAIN]
        kinds += [pa.map_(pa.string(), kind) for kind in PLAIN]
        kinds += [pa.list_(pa.struct({"a": pa.int64(), "b": pa.list_(pa.float64())})), pa.map_(pa.int64(), pa.int64())]
    columns = {f"c{number}": _column(rng, kind, rows) for number, kind in enumerate(kinds)}
    return pa.table({"row": pa.array(range(rows), pa.int64()), **columns})


def _column(rng, kind, rows):
    draw = _drawer(rng, kind)
    return pa.array([draw() for _ in range(rows)], kind)


def _drawer(rng, kind, nullable=True):
    nulls = nullable and rng.choice([0, 0.3, 0.3, 0.3])
    if pa.types.is_map(kind):
        key, item = _drawer(rng, kind.key_type, False), _drawer(rng, kind.item_type)
        draw = lambda: list({key(): item() for _ in range(rng.randrange(3))}.items())  # noqa: E731
    elif pa.types.is_list(kind):
        item = _drawer(rng, kind.value_type)
        draw = lambda: [item() for _ in range(rng.randrange(3))]  # noqa: E731
    elif pa.types.is_struct(kind):
        fields = {field.name: _drawer(rng, field.type) for field in kind}
        draw = lambda: {name: field() for name, field in fields.items()}  # noqa: E731
    else:
        values = rng.sample(PLAIN[kind], rng.randint(2, len(PLAIN[kind])))
        draw = lambda: rng.choice(values)  # noqa: E731
    return lambda: None if rng.random() < nulls else draw()


def spelled(table):
    """Each column as text that tells NaN from null and -0.0 from 0.0."""
    return {name: list(map(repr, values)) for name, values in table.to_pydict().items()}
