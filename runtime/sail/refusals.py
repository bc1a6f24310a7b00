"""Calls that Sail would answer wrongly are refused before they reach it."""

from collections.abc import Callable
from typing import Any

from pyspark.sql.connect import expressions, plan
from pyspark.sql.connect.dataframe import DataFrame

from runtime.sail.lacking import lacking
from runtime.sail.wrong_calls import INTERSECT_ALL, check_call, check_calls_in


def install() -> None:
    _check_first(plan.SQL, lambda query, *_, **__: check_calls_in(query))
    _check_first(expressions.SQLExpression, check_calls_in)
    _check_first(expressions.UnresolvedFunction, lambda name, args, *_, **__: check_call(name, args))
    DataFrame.intersectAll = _refuse_intersect_all


def _check_first(kind: type[Any], check: Callable[..., None]) -> None:
    initialise = kind.__init__

    def checked(self: Any, *args: Any, **kwargs: Any) -> None:
        initialise(self, *args, **kwargs)
        check(*args, **kwargs)

    kind.__init__ = checked


def _refuse_intersect_all(*_: Any, **__: Any) -> DataFrame:
    raise lacking(INTERSECT_ALL)
