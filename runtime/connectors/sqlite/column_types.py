"""A SQLite column gets its Arrow type here, from its declared type or else from its values."""

import re
import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pyarrow as pa

from runtime.connectors.relations import no_place, shown
from runtime.connectors.rowwise import decimal_type
from runtime.connectors.sqlite import values
from runtime.connectors.sqlite.session import quoted
from runtime.connectors.sqlite.values import Misfit, Stored
from runtime.refusal import Refused
from runtime.values.types import INSTANT, spark_name

_DECLARED = {
    r"BOOL(EAN)?": pa.bool_(),
    r"DATE": pa.date32(),
    r"(SMALL)?DATETIME.*|TIMESTAMP.*": INSTANT,
    r"(.* )?(TINY|SMALL|MEDIUM|BIG|U)?INT(EGER|\d+)?\b.*": pa.int64(),
    r".*(CHAR|CLOB|TEXT).*": pa.string(),
    r".*(BLOB|BINARY).*": pa.binary(),
    r".*(REAL|FLOA|DOUB).*": pa.float64(),
    r"DECIMAL|NUMERIC": pa.decimal128(38, 18),
}
_DECIMAL = re.compile(r"(?:DECIMAL|NUMERIC) ?\( ?0*([1-9]\d{0,3}) ?(?:, ?(\d{1,4}) ?)?\)")
_BY_CLASSES = {
    frozenset({"integer"}): pa.int64(),
    frozenset({"real"}): pa.float64(),
    frozenset({"integer", "real"}): pa.float64(),
    frozenset({"text"}): pa.string(),
    frozenset({"blob"}): pa.binary(),
}


@dataclass(frozen=True)
class Column:
    name: str
    source_type: str
    # With no type, the column is read as SQLite's text of each value.
    own_kind: pa.DataType | None

    @property
    def kind(self) -> pa.DataType:
        return self.own_kind or pa.string()

    @property
    def value(self) -> str:
        """Gives the SQL for the values that are read. A cast would round a double, and garble a blob."""
        name = quoted(self.name)
        if self.own_kind:
            return name
        return f"(CASE WHEN typeof({name}) IN ('real', 'blob') THEN quote({name}) ELSE CAST({name} AS TEXT) END)"

    def converted(self, stored: Sequence[Stored | None]) -> pa.Array:
        try:
            return values.converted(stored, self.kind)
        except Misfit as misfit:
            if self.own_kind:
                raise self.refusal(misfit.value) from None
            return pa.array([_escaped(text) if isinstance(text, str) else None for text in stored], self.kind)

    def refusal(self, value: Stored) -> Refused:
        if isinstance(value, str):
            return no_place(self.name, f"'{shown(_escaped(value))}'", spark_name(self.kind))
        text = f"X'{value.hex().upper()}'" if isinstance(value, bytes) else repr(value)
        return no_place(self.name, shown(text), spark_name(self.kind))


def columns_of(
    connection: sqlite3.Connection, table: str, declared: dict[str, str], as_text: Collection[str], is_view: bool
) -> dict[str, Column]:
    kinds = {name: _declared_kind(text) for name, text in declared.items() if name not in as_text}
    # In a view, newer releases of SQLite call a column BLOB that has no declared type.
    unsettled = [name for name, kind in kinds.items() if kind is None or (is_view and declared[name] == "BLOB")]
    if unsettled:
        classes = ", ".join(f"group_concat(DISTINCT nullif(typeof({quoted(name)}), 'null'))" for name in unsettled)
        [row] = connection.execute(f"SELECT {classes} FROM {table}")
        for name, found in zip(unsettled, row, strict=True):
            if found and not (kinds[name] and "blob" in found):
                kinds[name] = _BY_CLASSES.get(frozenset(found.split(",")))
    return {name: Column(name, text, kinds.get(name)) for name, text in declared.items()}


def _declared_kind(declared: str) -> pa.DataType | None:
    words = " ".join(declared.upper().split())
    if digits := _DECIMAL.match(words):
        precision, scale = int(digits[1]), int(digits[2] or 0)
        return decimal_type(max(precision, scale), scale)
    return next((kind for pattern, kind in _DECLARED.items() if re.fullmatch(pattern, words)), None)


def _escaped(text: str) -> str:
    """Writes each byte that is not UTF-8 as \\xNN."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
