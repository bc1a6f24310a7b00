"""These filters are for lists too long for a query's parameters, and for conditions that are costly to compile."""

from collections.abc import Collection, Iterable, Iterator, Sized
from itertools import islice
from typing import Any, TypeVar

from django.db.models import BooleanField, F, Func, Q, QuerySet

MAX_QUERY_PARAMETERS = 20_000

Value = TypeVar("Value")


def among(field: str, values: Collection[object]) -> Q:
    """Narrows a query to these values, unless they are too many for one. The caller must not mind other rows."""
    # A prepared query has a placeholder for a short list.
    are_too_many = isinstance(values, Sized) and len(values) > MAX_QUERY_PARAMETERS
    return Q() if are_too_many else Q(**{f"{field}__in": values})


def in_chunks(values: Iterable[Value]) -> Iterator[list[Value]]:
    rest = iter(values)
    # A query may name each value twice.
    while chunk := list(islice(rest, MAX_QUERY_PARAMETERS // 2)):
        yield chunk


class IsRowOf(Func):
    """This condition says whether a row is one of a query's. That query is compiled once, and not at each use."""

    output_field = BooleanField()

    def __init__(self, rows: QuerySet[Any]) -> None:
        super().__init__(F("pk"))
        self._sql, self._parameters = rows.order_by().values(key=F("pk")).query.sql_with_params()

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **kwargs: Any) -> tuple[str, list[Any]]:
        # Both databases look the one key up, where IN would list all the rows first.
        key, _ = compiler.compile(self.source_expressions[0])
        return f'EXISTS(SELECT 1 FROM ({self._sql}) listed WHERE listed."key" = {key})', list(self._parameters)
