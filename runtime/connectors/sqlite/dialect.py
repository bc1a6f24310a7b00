"""SQLite's SQL for comparing and tallying a column is spelled here, with the functions that it calls."""

import hashlib
import math
import sqlite3
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa

from runtime.connectors.relations import Bound, Dialect
from runtime.connectors.sqlite.column_types import Column
from runtime.connectors.sqlite.values import EPOCH, EXACT, Misfit, Stored, noisy_below, reader
from runtime.connectors.tallies import PRIME
from runtime.refusal import Refused
from runtime.values.types import is_moment

_MICROSECOND = timedelta(microseconds=1)


class SQLiteDialect(Dialect):
    def __init__(self, connection: sqlite3.Connection, columns: dict[str, Column]) -> None:
        self._connection, self.columns = connection, columns
        self._functions = dict[tuple[str, str], str]()
        # SQLite reports only that a function failed, so the reason is kept here.
        self.misfit: Refused | None = None
        [(self._encoding,)] = connection.execute("PRAGMA encoding")
        connection.create_function("flintbook_double", 1, float.fromhex, deterministic=True)

    def ordered(self, column: str) -> str:
        kind, value = self.columns[column].kind, self.columns[column].value
        if kind == pa.string():
            stored = f"CAST({value} AS BLOB)"
            if self._encoding == "UTF-8":
                return stored
            return self._call("utf8", column, lambda text: text.decode(self._encoding).encode(), stored)
        return self.whole(column) if is_moment(kind) else value

    def literal(self, column: str, value: Bound) -> str:
        if isinstance(value, str):
            return f"X'{value.encode().hex()}'"
        if isinstance(value, date):
            return str(_since_epoch(value))
        number = _least_stored(value, self.columns[column].kind) if isinstance(value, Decimal) else value
        # SQLite may parse a double's digits to its neighbour.
        return f"flintbook_double('{number.hex()}')" if isinstance(number, float) else str(number)

    def whole(self, column: str) -> str:
        kind, value = self.columns[column].kind, self.columns[column].value
        if kind == pa.int64():
            return f"CAST({value} AS INTEGER)"
        if kind == pa.string():
            return self._call("whole", column, _digest, self.ordered(column))
        read = reader(kind)
        count = _since_epoch if is_moment(kind) else _thousandths if kind == pa.float64() else partial(_digits, kind)
        return self._call("whole", column, lambda stored: count(read(stored)), value)

    def _call(self, purpose: str, column: str, function: Callable[[Any], int | bytes | None], argument: str) -> str:
        def guarded(value: Stored | None) -> int | bytes | None:
            try:
                return None if value is None else function(value)
            except Misfit:
                assert value is not None
                self.misfit = self.columns[column].refusal(value)
                raise

        if (purpose, column) not in self._functions:
            name = self._functions[purpose, column] = f"flintbook_{purpose}_{len(self._functions)}"
            # A tally asks several times in a row for the same value.
            self._connection.create_function(name, 1, lru_cache(1, typed=True)(guarded), deterministic=True)
        return f"{self._functions[purpose, column]}({argument})"


def _least_stored(bound: Decimal, kind: pa.Decimal128Type) -> int | float:
    """Returns a number that parts the stored values read as less than `bound` from the rest, so an index serves."""
    if bound.copy_abs() <= Decimal(repr(noisy_below(kind))):
        return float(EXACT.subtract(bound, Decimal(5).scaleb(-kind.scale - 1)))
    if bound.copy_abs() >= 2**53 and -(2**63) <= bound <= 2**63 - 1:
        return math.ceil(bound)
    nearest = float(bound)
    return nearest if Decimal(repr(nearest)) >= bound else math.nextafter(nearest, math.inf)


def _since_epoch(moment: date) -> int:
    return (moment - EPOCH) // _MICROSECOND if isinstance(moment, datetime) else (moment - EPOCH.date()).days


def _thousandths(value: float) -> int | None:
    return math.floor(value * 1000) if abs(value * 1000) < 1e18 else None


def _digits(kind: pa.Decimal128Type, value: Decimal) -> int:
    """SQLite's integers end at 64 bits, so a larger number gives the remainder that a tally takes of it anyway."""
    digits = value.scaleb(kind.scale, EXACT)
    return int(digits if digits.copy_abs() < 2**63 else EXACT.remainder(digits, PRIME))


def _digest(text: bytes) -> int:
    return int(hashlib.md5(text, usedforsecurity=False).hexdigest()[:8], 16)
