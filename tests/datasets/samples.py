"""Values that are easy to get wrong, with the text that each must be shown as."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa

AWKWARD = {
    "id": (pa.int64(), "bigint", [2**63 - 1, -(2**53) - 1, 7], ["9223372036854775807", "-9007199254740993", "7"]),
    "ID": (pa.float64(), "double", [float("nan"), -0.0, float("-inf")], ["NaN", "-0.0", "-Infinity"]),
    "count(1)": (pa.float32(), "float", [0.1, 3.0, 1e30], ["0.1", "3.0", "1e+30"]),
    "a.b": (
        pa.decimal128(38, 10),
        "decimal(38,10)",
        [Decimal(0), Decimal("-1e-10"), Decimal("1234567890123456789012345678.0123456789")],
        ["0.0000000000", "-0.0000000001", "1234567890123456789012345678.0123456789"],
    ),
    'say "hi"': (pa.string(), "string", ["", "=1+1", 'é,"\n'], ["", "=1+1", 'é,"\n']),
    "day": (pa.date32(), "date", [date.min, date.max, date(2024, 2, 29)], ["0001-01-01", "9999-12-31", "2024-02-29"]),
    "at": (
        pa.timestamp("us", "Asia/Tokyo"),
        "timestamp",
        [moment.replace(tzinfo=UTC) for moment in (datetime.min, datetime.max, datetime(2024, 1, 2, 3, 4, 5))],
        ["0001-01-01 00:00:00", "9999-12-31 23:59:59.999999", "2024-01-02 03:04:05"],
    ),
    "=flag": (pa.bool_(), "boolean", [True, False, True], ["true", "false", "true"]),
    "bytes": (pa.binary(), "binary", [b"\x00\xff", b"", b"a"], ["0x00ff", "0x", "0x61"]),
    "a": (
        pa.struct([("b", pa.list_(pa.int64())), ("B", pa.string())]),
        "struct<b:array<bigint>,B:string>",
        [{"b": [2**60, None], "B": '"'}, {"b": [], "B": None}, {"b": None, "B": "null"}],
        ['{"b": [1152921504606846976, null], "B": "\\""}', '{"b": [], "B": null}', '{"b": null, "B": "null"}'],
    ),
    "map": (
        pa.map_(pa.int32(), pa.date32()),
        "map<int,date>",
        [[(1, date.min), (2, None)], [], [(3, date.max)]],
        ['{"1": "0001-01-01", "2": null}', "{}", '{"3": "9999-12-31"}'],
    ),
}
TABLE = pa.table({name: pa.array([*values, None], kind) for name, (kind, _, values, _) in AWKWARD.items()})
COLUMNS = [{"name": name, "type": spark_type} for name, (_, spark_type, _, _) in AWKWARD.items()]
TEXTS = [list(row) for row in zip(*([*texts, None] for *_, texts in AWKWARD.values()), strict=True)]
