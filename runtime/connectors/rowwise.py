"""MySQL and SQLite give rows rather than columns, and their readers share these rules."""

from collections.abc import Iterable

import pyarrow as pa

from runtime.connectors.protocol import MAX_LISTED, Listed, Listing
from runtime.refusal import Refused
from runtime.values.types import MAX_DECIMAL_DIGITS

# A batch ends with the row that takes it past this size.
BATCH_BYTES = 2 * 2**20
_KEPT_SCALE = 18


def decimal_type(precision: int, scale: int) -> pa.Decimal128Type:
    """A decimal that is too wide for Spark gives up digits after the point first, down to 18. Each value must fit."""
    if precision > MAX_DECIMAL_DIGITS:
        scale = min(scale, max(_KEPT_SCALE, MAX_DECIMAL_DIGITS - (precision - scale)))
    return pa.decimal128(min(precision, MAX_DECIMAL_DIGITS), scale)


def listing(tables: Iterable[Listed], search: str) -> Listing:
    found = [table for table in tables if search.strip().casefold() in table.name.casefold()]
    return Listing(sorted(found, key=lambda table: table.name.casefold())[:MAX_LISTED], len(found) > MAX_LISTED)


def not_one_select() -> Refused:
    return Refused("A sync's query must be one SELECT statement that only returns rows.")
