"""The extreme values of each type, under the name by which forms ask for it."""

from decimal import Decimal

import numpy as np
import pyarrow as pa

NAN, INFINITY = float("nan"), float("inf")


def _integers(bits):
    top = 2 ** (bits - 1)
    return [0, 1, -1, 2, 3, -7, 15, 25, -45, 100, top // 2, top - 1, -top, 1 - top]


def _decimals(texts):
    return [Decimal(text) for text in texts.split()]


def _moments(texts, unit):
    return np.array(texts.split(), f"datetime64[{unit}]").astype("int64").tolist()


DAYS = _moments(
    "1970-01-01 1969-12-31 2020-02-29 2021-01-03 2021-01-31 2023-02-28 2024-12-30 2000-03-26 1900-03-01 1582-10-10 "
    "1500-02-28 0001-01-01 0000-06-15 -0044-03-15 9999-12-31 10000-01-01",
    "D",
)
MICROS = _moments(
    "1970-01-01T00:00:00 1969-12-31T23:59:59.999999 1969-12-31T23:59:59.5 2020-02-29T12:34:56.789 "
    "2021-01-31T00:00:00.1 2021-03-28T01:30:00 2024-12-30T23:59:59 1883-11-18T12:00:01 1582-10-10T06:00:00 "
    "0001-01-01T00:00:00 -0044-03-15T11:00:00 9999-12-31T23:59:59.999999 10000-01-01T00:00:00",
    "us",
)
DOUBLES = [0.0, -0.0, 1.0, -1.0, 0.1, 0.5, 2.5, -2.5, 1.005, 2.675, 3.2e-18, 1e7, 123456.789, 2.0**31, 2.0**53 + 2]
TEXTS = [
    *("", " ", "a", "A", "abc", " a b ", "a,b,,c", "%_\\", "it's", "a\nb", "a\0b", "\ta\u00a0"),
    *("é", "e\u0301", "ß", "İı", "ΟΔΟΣ", "ǆﬁ", "日本語", "😀x", "\uffff", "٣"),
    *("0", "12", " -7 ", "+5", "1.5", "1e3", "1_0", "0x1F", "1d", "2147483648", "NaN", "-inf", "true", "N"),
    *(
        "2020-02-29",
        "2021-02-29",
        "2020-1-5",
        "2020",
        "2020-02-29 12:34:56.5",
        "2020-02-29T01:02:03+02:00",
        "1500-03-01",
    ),
]
# Each name has Spark's type, Arrow's, and the values besides null.
TYPES = {
    "tinyint": ("tinyint", pa.int8(), _integers(8)),
    "smallint": ("smallint", pa.int16(), _integers(16)),
    "int": ("int", pa.int32(), [*_integers(32), 2**24 + 1]),
    "bigint": ("bigint", pa.int64(), [*_integers(64), 2**31, 2**53 + 1]),
    "float": ("float", pa.float32(), [*DOUBLES, 3.4e38, 1e-45, NAN, INFINITY, -INFINITY]),
    "double": ("double", pa.float64(), [*DOUBLES, 2.0**63, 2e23, 1.7e308, -1.7e308, 5e-324, NAN, INFINITY, -INFINITY]),
    "money": (
        "decimal(10,2)",
        pa.decimal128(10, 2),
        _decimals("0 0.01 -0.05 1 2.5 -2.5 3 1.45 99999999.99 -99999999.99"),
    ),
    "whole": (
        "decimal(20,0)",
        pa.decimal128(20, 0),
        _decimals(f"0 1 -3 25 {2**53 + 1} {2**63} {'9' * 20} -{'9' * 20}"),
    ),
    "wide": (
        "decimal(38,18)",
        pa.decimal128(38, 18),
        _decimals(f"0 1e-18 -0.0000005 0.1 1 -2.5 3 0.{'3' * 18} 12345.678901234567890123 {'9' * 20}.{'9' * 18}"),
    ),
    "string": ("string", pa.string(), TEXTS),
    "binary": ("binary", pa.binary(), [b"", b"a", b"ab", b"\0", b"\x7f", b"\xff\xfe"]),
    "boolean": ("boolean", pa.bool_(), [True, False]),
    "date": ("date", pa.date32(), [*DAYS, 2**31 - 1, -(2**31)]),
    "timestamp": ("timestamp", pa.timestamp("us", "UTC"), [*MICROS, 2**63 - 1, -(2**63)]),
    "ntz": ("timestamp_ntz", pa.timestamp("us"), [*MICROS, 2**63 - 1, -(2**63)]),
}
