"""In the commonest types, a value without a place is spotted as it arrives. The server would take far longer."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_DAY = 86_400_000_000
# These are the days from 1970 to the year 1, to the year 2000, where PostgreSQL's count starts, and to the year 10000.
_FIRST_DAY, _ORIGIN, _END_DAY = -719_162, 10_957, 2_932_897


def not_a_number(texts: pa.Array) -> str | None:
    """No digits hold the letter N."""
    return "NaN" if b"N" in (texts.buffers()[2] or pa.py_buffer(b"")).to_pybytes() else None


def outside_the_years(moments: pa.Array) -> str | None:
    is_date = pa.types.is_date(moments.type)
    in_a_day, signed = 1 if is_date else _DAY, 2 ** (moments.type.bit_width - 1)
    for extreme in pc.min_max(moments).values():
        if (count := extreme.value) is None or _FIRST_DAY <= count // in_a_day < _END_DAY:
            continue
        # The driver moves each count to 1970, and lets the largest wrap around.
        stored = (count - _ORIGIN * in_a_day + signed) % (2 * signed) - signed
        if stored in (-signed, signed - 1):
            return "infinity" if stored > 0 else "-infinity"
        year, month, day = str(np.datetime64(stored // in_a_day + _ORIGIN, "D")).rsplit("-", 2)
        return f"{year}-{month}-{day}" if int(year) > 0 else f"{1 - int(year):04}-{month}-{day} BC"
    return None
