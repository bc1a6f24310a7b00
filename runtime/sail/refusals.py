"""What Sail would answer wrongly, and is therefore not asked."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from pyspark.sql.connect import expressions, plan
from pyspark.sql.connect.dataframe import DataFrame

from runtime.sail.lacking import lacking
from runtime.sail.wrong_calls import check_call, check_calls_in
from runtime.sql_steps import TOKEN

INTERSECT_ALL = "an INTERSECT ALL that counts repeated rows"


def install() -> None:
    _check_first(plan.SQL, lambda query, *_, **__: _check_sql(query))
    _check_first(expressions.SQLExpression, _check_sql)
    _check_first(expressions.UnresolvedFunction, lambda name, args, *_, **__: check_call(name, args))
    DataFrame.intersectAll = _refuse_intersect_all


def _check_first(kind: type[Any], check: Callable[..., None]) -> None:
    initialise = kind.__init__

    def checked(self: Any, *args: Any, **kwargs: Any) -> None:
        initialise(self, *args, **kwargs)
        check(*args, **kwargs)

    kind.__init__ = checked


def _check_sql(expr: str) -> None:
    words = (token[0].lower() for token in TOKEN.finditer(expr) if not token["comment"])
    if ("intersect", "all") in pairwise(words):
        raise lacking(INTERSECT_ALL)
    check_calls_in(expr)


def _refuse_intersect_all(*_: Any, **__: Any) -> DataFrame:
    raise lacking(INTERSECT_ALL)
