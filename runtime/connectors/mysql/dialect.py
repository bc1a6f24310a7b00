"""MySQL's SQL for comparing and tallying a column is spelled here."""

from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa

from runtime.connectors.mysql.column_types import Column
from runtime.connectors.relations import Bound, Dialect


class MySQLDialect(Dialect):
    columns: dict[str, Column]

    def ordered(self, column: str) -> str:
        kind, value = self.columns[column].kind, self.columns[column].value
        # A collation would ignore letter case or trailing spaces.
        return f"CAST(CONVERT({value} USING utf8mb4) AS BINARY)" if kind == pa.string() else value

    def literal(self, column: str, value: Bound) -> str:
        match value:
            case str():
                # Hex digits mean the same in every SQL mode.
                return f"X'{value.encode().hex()}'"
            case datetime():
                return f"TIMESTAMP '{value.replace(tzinfo=None).isoformat(' ')}'"
            case date():
                return f"DATE '{value.isoformat()}'"
            case float():
                return f"{value:.17e}"
        return f"{Decimal(value):f}"

    def whole(self, column: str) -> str:
        kind, value = self.columns[column].kind, self.ordered(column)
        if pa.types.is_decimal(kind):
            return f"CAST(CAST({value} AS DECIMAL(38, {kind.scale})) * {10**kind.scale} AS DECIMAL(65))"
        if pa.types.is_date(kind):
            return f"DATEDIFF({value}, DATE '1970-01-01')"
        if pa.types.is_timestamp(kind):
            return f"TIMESTAMPDIFF(MICROSECOND, TIMESTAMP '1970-01-01 00:00:00', {value})"
        if kind == pa.float64():
            # A product that overflows is an error, so the size is tested first.
            floor = f"FLOOR({value} * 1e3)"
            return f"IF(ABS({value}) < 1e16, IF(ABS({floor}) < 1e18, CAST({floor} AS SIGNED), NULL), NULL)"
        if kind == pa.string():
            value = f"CONV(LEFT(MD5({value}), 8), 16, 10)"
        # One unsigned term would make a negative sum an error.
        return f"CAST({value} AS SIGNED)"
