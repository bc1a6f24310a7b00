"""Spark 2, and later ones in LEGACY mode, count old dates as Java once did: in the Julian calendar until 1582."""

from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

DAY = 86_400_000_000
# Both dates count in days since 1970.
FIRST_GREGORIAN_DAY, JULIAN_MARCH_OF_YEAR_0 = -141_427, -719_470
# Before this moment, Java gave each place today's standard time, and not its own.
FIRST_ZONED = datetime(1900, 1, 1, tzinfo=UTC)


def rebased(values: pa.Array, footer: dict[bytes, bytes], is_int96: bool) -> pa.Array:
    """Returns the dates or instants that the file's writer meant."""
    mark, since = (b"legacyINT96", b"3.1") if is_int96 else (b"legacyDateTime", b"3.0")
    if b"org.apache.spark." + mark not in footer and footer.get(b"org.apache.spark.version", since) >= since:
        return values
    if pa.types.is_date(values.type):
        days = values.view(pa.int32()).fill_null(0).to_numpy()
        return pa.array(days - _drift(days), values.type, mask=np.array(values.is_null()))
    if not pc.any(is_old := pc.less(values, FIRST_ZONED)).as_py():
        return values
    zone = footer.get(b"org.apache.spark.timeZone", b"UTC").decode(errors="replace")
    seasons = pa.array([datetime(2024, 1, 1), datetime(2024, 7, 1)], pa.timestamp("us", zone))
    offset = pc.min(pc.subtract(pc.local_timestamp(seasons).view(pa.int64()), seasons.view(pa.int64()))).as_py()
    clock = values.view(pa.int64()).fill_null(0).to_numpy() + offset
    local = pa.array(clock - DAY * _drift(clock // DAY), pa.timestamp("us"))
    meant = pc.assume_timezone(local, zone, ambiguous="latest", nonexistent="latest")
    return pc.if_else(is_old, meant.cast(values.type), values)


def _drift(days: np.ndarray) -> np.ndarray:
    year = (4 * (days.astype(np.int64) - JULIAN_MARCH_OF_YEAR_0) + 3) // 1461
    return np.where(days < FIRST_GREGORIAN_DAY, year // 100 - year // 400 - 2, 0).astype(days.dtype)
