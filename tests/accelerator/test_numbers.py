"""Numbers have Spark's values where the two engines' own functions differ, and ordinary ones stay on DuckDB."""

from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from tests.accelerator.engines import exact

ROWS = 2000
# Each has the type of a column, its value, an expression and the result with ANSI mode off.
HARD_CASES = [
    (pa.float64(), 1.005, "round({}, 2)", 1.01),
    (pa.float64(), 2.665, "bround({}, 2)", 2.66),
    (pa.float64(), -0.001, "round({}, 2)", 0.0),
    (pa.float64(), 1234567890123.445, "round({}, 2)", 1234567890123.45),
    (pa.float64(), 0.1, "cast({} AS decimal(38,18))", Decimal("0.1")),
    (pa.float64(), -2.9, "cast({} AS int)", -2),
    (pa.float64(), float("nan"), "cast({} AS int)", 0),
    (pa.float64(), 1e7, "cast({} AS string)", "1.0E7"),
    (pa.float64(), -0.00012, "cast({} AS string)", "-1.2E-4"),
    (pa.float64(), 1.0, "exp({})", 2.7182818284590455),
    (pa.float64(), 0.0, "ln({})", None),
    (pa.float64(), -0.0, "1 / {}", None),
    (pa.float32(), 454172.125, "cast({} AS string)", "454172.12"),
    (pa.int32(), -7, "pmod({}, 3)", 2),
    (pa.int32(), -1, "shiftrightunsigned({}, 33)", 2**31 - 1),
    (pa.decimal128(2, 2), Decimal("-0.05"), "cast({} AS string)", "-0.05"),
    (pa.decimal128(38, 18), Decimal(0), "cast({} AS string)", "0E-18"),
    (pa.decimal128(38, 18), Decimal("1000.0005"), "{0} * {0}", Decimal("1000001")),
    (pa.decimal128(18, 0), Decimal("9" * 18), "{0} + {0}", Decimal(2 * (10**18 - 1))),
    (pa.decimal128(3, 2), Decimal("9.99"), "cast({} AS decimal(2,1))", None),
    (pa.string(), " -1.9\t", "cast({} AS int)", -1),
    (pa.string(), "1e3", "cast({} AS int)", None),
    (pa.string(), "1_0", "cast({} AS double)", None),
    (pa.string(), "1d", "cast({} AS double)", 1.0),
    (pa.string(), "5E-3", "cast({} AS decimal(4,2))", Decimal("0.01")),
    (pa.string(), "N/A", "cast({} AS decimal(4,2))", None),
]
ORDINARY = [
    *("price * (1 - rate) * (1 + rate)", "100.00 * price / (rate + 1)", "wide * wide", "wide / (rate + 1)"),
    *("price % 0.7", "price div 0.3", "bround(price, 1)", "floor(price, -2)", "cast(wide AS double)"),
    *("round(tie, 2)", "bround(tie, 2)", "round(tie, -1)", "round(any, 12)", "round(cast(tie AS float), 2)"),
    *("cast(tie AS decimal(14,2))", "cast(any AS decimal(38,18))", "cast(any AS string)"),
    *("cast(cast(any AS float) AS string)", "cast(cast(any AS string) AS decimal(20,10))"),
    *("ln(any)", "log10(any)", "log2(any)", "exp(any)", "ln(tie)", "pow(any, 2)", "sqrt(any)"),
]


def test_hard_cases(engines):
    engines.ansi(False)
    engines.table("t", pa.table({f"c{at}": pa.array([case[1]], case[0]) for at, case in enumerate(HARD_CASES)}))
    items = ", ".join(f"{case[2].format(f'c{at}')} AS r{at}" for at, case in enumerate(HARD_CASES))
    translation = engines.assert_same(f"SELECT {items} FROM t")
    expected = tuple(repr(right) if isinstance(right, float) else right for *_, right in HARD_CASES)
    assert exact(engines.on_duckdb(translation)) == [expected]


@pytest.mark.parametrize("ansi", [True, False])
def test_ordinary_numbers_stay_on_duckdb(engines, ansi):
    random = np.random.default_rng(0)

    def decimals(low, high, precision, scale):
        units = random.integers(low, high, ROWS).tolist()
        return pa.array([Decimal(each).scaleb(-scale) for each in units], pa.decimal128(precision, scale))

    columns = {
        "price": decimals(-(10**9), 10**9, 15, 2),
        "rate": decimals(0, 11, 15, 2),
        "wide": decimals(-(2**63), 2**63, 38, 18),
        "tie": random.integers(-(10**6), 10**6, ROWS) * 5 / 1000,
        "any": pa.array(10 ** random.uniform(-9, 7, ROWS) * random.choice([-1, 1], ROWS), mask=np.arange(ROWS) < 5),
    }
    engines.ansi(ansi)
    engines.table("t", pa.table(columns))
    engines.assert_same(f"SELECT {', '.join(f'{each} AS r{at}' for at, each in enumerate(ORDINARY))} FROM t")


def test_casts_that_the_optimiser_adds_or_leaves(engines):
    prices = pa.array([Decimal("0.01"), Decimal("-7.50"), None, Decimal("99999.99")], pa.decimal128(7, 2))
    engines.table("t", pa.table({"price": prices}))
    engines.assert_same("SELECT sum(price) AS total, cast(max(NULL) AS date) AS nothing FROM t")


@pytest.mark.parametrize(
    ("value", "expression"),
    [
        (pa.array([2e23]), "cast(c AS string)"),
        (pa.array([2.0**-44]), "cast(c AS string)"),
        (pa.array([-(2**63)]), "c div -1"),
        (pa.array([Decimal("127." + "9" * 18)]), "try_cast(c AS tinyint)"),
        (pa.array(["0x1p3"]), "try_cast(c AS double)"),
    ],
)
def test_doubtful_values_are_left_to_spark(engines, value, expression):
    engines.table("t", pa.table({"c": value}))
    assert engines.on_duckdb(engines.translate(f"SELECT {expression} FROM t")) is None
