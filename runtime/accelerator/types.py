"""These are the types of Spark's that DuckDB can hold. A family is a type without its digits, such as "decimal"."""

import re

from runtime.accelerator.translation import unlisted

INTEGERS = frozenset({"tinyint", "smallint", "int", "bigint"})
FLOATS = frozenset({"float", "double"})
DECIMALS = frozenset({"decimal"})
NUMBERS = INTEGERS | FLOATS | DECIMALS
TEXT = frozenset({"string"})
BOOLEANS = frozenset({"boolean"})
MOMENTS = frozenset({"date", "timestamp", "timestamp_ntz"})
# A table may have columns of these families.
STORED = NUMBERS | TEXT | BOOLEANS | MOMENTS | {"binary"}
# These exist only within a query. An interval is a count of microseconds or of months, as it is in Spark.
INTERVALS = frozenset({"micros", "months"})
ORDINARY = STORED | INTERVALS | {"void"}

_IN_DUCKDB = {
    "tinyint": "TINYINT",
    "smallint": "SMALLINT",
    "int": "INTEGER",
    "bigint": "BIGINT",
    "float": "FLOAT",
    "double": "DOUBLE",
    "string": "VARCHAR",
    "binary": "BLOB",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "timestamp": "TIMESTAMP WITH TIME ZONE",
    "timestamp_ntz": "TIMESTAMP",
    "micros": "BIGINT",
    "months": "INTEGER",
    "void": "INTEGER",
}
_DECIMAL = re.compile(r"decimal\((\d+),(\d+)\)")


def family(kind: str) -> str:
    if kind.startswith("interval "):
        return "months" if kind.endswith(("year", "month")) else "micros"
    return "decimal" if _DECIMAL.fullmatch(kind) else kind


def digits(decimal: str) -> tuple[int, int]:
    """Returns the precision and the scale."""
    match = _DECIMAL.fullmatch(decimal)
    assert match, decimal
    return int(match[1]), int(match[2])


def in_duckdb(kind: str) -> str:
    if family(kind) not in ORDINARY:
        raise unlisted(f"the type {kind}")
    return kind.upper() if family(kind) == "decimal" else _IN_DUCKDB[family(kind)]
