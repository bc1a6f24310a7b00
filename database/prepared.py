"""Django takes ten times as long to build and compile a query as the database takes to answer it.

So the queries that every job or request repeats are compiled once. Only their SQL is kept, and never their answers.
"""

import inspect
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar, get_args, get_origin
from uuid import UUID

from django.contrib.auth.models import User
from django.db import connections, models
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")

FIELDS: dict[object, "models.Field[Any, Any]"] = {
    UUID: models.UUIDField(),
    UUID | str: models.UUIDField(),
    str: models.TextField(),
    int: models.BigIntegerField(),
    datetime: models.DateTimeField(),
}
# Each length of a list has SQL of its own. A longer list's query is built afresh.
MAX_LISTED = 16
KEPT_PER_QUERY = 1024


@dataclass(frozen=True)
class _Blank:
    """A blank stands among a compiled query's parameters for one value of one argument."""

    argument: int
    item: int


@dataclass(frozen=True)
class _Shape:
    """Calls of equal shape share their SQL."""

    lengths: tuple[int, ...]
    identity: tuple[tuple[str, Hashable], ...]
    keywords: Mapping[str, Any] = field(compare=False)


def prepared(build: Callable[Arguments, QuerySet[Any, Row]]) -> Callable[Arguments, list[Row]]:
    """Turns a function that builds a query into one that returns its rows.

    The function sees placeholders for its positional arguments, so it may only hand them to filters. Each is annotated
    with a type in FIELDS, or a Collection of one. Keyword-only arguments shape the query, and are passed as they are.
    Of a user among them, it may use only the id and the two flags that rights depend on. Anything else that it uses,
    such as the time, is fixed at its first call.
    """
    kinds = [each.annotation for each in inspect.signature(build).parameters.values() if each.kind != each.KEYWORD_ONLY]
    are_lists = [get_origin(kind) is Collection for kind in kinds]
    fields = [FIELDS[get_args(kind)[0] if is_list else kind] for kind, is_list in zip(kinds, are_lists, strict=True)]
    build_freely: Callable[..., QuerySet[Any, Row]] = build

    @lru_cache(KEPT_PER_QUERY)
    def compiled(shape: _Shape) -> "_Compiled":
        blanks = ([_Blank(argument, item) for item in range(length)] for argument, length in enumerate(shape.lengths))
        placeholders = (RawSQL(", ".join(["%s"] * len(own)), own, fields[own[0].argument]) for own in blanks)
        return _Compiled(build_freely(*placeholders, **shape.keywords), fields)

    @wraps(build)
    def fetch(*arguments: Any, **keywords: Any) -> list[Row]:
        values = [list(given) if is_list else [given] for given, is_list in zip(arguments, are_lists, strict=True)]
        if all(0 < len(own) <= MAX_LISTED for own in values):
            identity = tuple((name, _identify(given)) for name, given in keywords.items())
            return compiled(_Shape(tuple(map(len, values)), identity, keywords)).fetch(values)
        return list(build_freely(*arguments, **keywords))

    return fetch


def first(rows: Sequence[Row]) -> Row | None:
    return rows[0] if rows else None


def _identify(given: Hashable) -> Hashable:
    return (given.pk, given.is_active, given.is_superuser) if isinstance(given, User) else given


class _Compiled:
    def __init__(self, rows: QuerySet[Any, Any], fields: Sequence["models.Field[Any, Any]"]) -> None:
        self._rows, self._fields = rows, fields
        self._compiler = rows.query.get_compiler(rows.db, elide_empty=False)
        self._sql, self._parameters = self._compiler.as_sql()

    def fetch(self, values: Sequence[Sequence[Any]]) -> list[Any]:
        rows: Any = self._rows.all()
        compiler: Any = copy(self._compiler)
        # Each thread has its own connection.
        compiler.connection = connection = connections[rows.db]
        parameters = [
            self._fields[it.argument].get_db_prep_value(values[it.argument][it.item], connection)
            if isinstance(it, _Blank)
            else it
            for it in self._parameters
        ]
        # Django still runs the statement and makes the rows, so its wrappers and conversions all apply.
        compiler.as_sql = lambda: (self._sql, parameters)
        rows.query.get_compiler = lambda *_, **__: compiler
        return list(rows)
