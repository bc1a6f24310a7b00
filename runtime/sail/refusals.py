"""What Sail would answer wrongly, and is therefore not asked."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from pyspark.sql.connect import expressions, plan
from pyspark.sql.connect.dataframe import DataFrame

from runtime.sail.lacking import lacking
from runtime.sql_steps import TOKEN

INTERSECT_ALL = "an INTERSECT ALL that counts repeated rows"
WRONG_FUNCTIONS = {
    "weekday": "a weekday() that is right on Sundays",
    "initcap": "an initcap() that starts words only after spaces",
}
# Sail takes all of "1_" in "$1_" for the name of a group, and puts in nothing.
GROUP_THEN_WORD = re.compile(r"\$\d+[A-Za-z_]")


def install() -> None:
    _check_first(plan.SQL, lambda query, *_, **__: _check_sql(query))
    _check_first(expressions.SQLExpression, _check_sql)
    _check_first(expressions.UnresolvedFunction, _check_call)
    DataFrame.intersectAll = _refuse_intersect_all


def _check_first(kind: type[Any], check: Callable[..., None]) -> None:
    initialise = kind.__init__

    def checked(self: Any, *args: Any, **kwargs: Any) -> None:
        initialise(self, *args, **kwargs)
        check(*args, **kwargs)

    kind.__init__ = checked


def _check_sql(expr: str) -> None:
    words = [token[0].lower() for token in TOKEN.finditer(expr) if not token["comment"]]
    pairs = set(pairwise(words))
    if ("intersect", "all") in pairs:
        raise lacking(INTERSECT_ALL)
    for name in sorted(word for word, following in pairs if following == "("):
        _check_call(name, words)


def _check_call(name: str, args: object, *_: Any, **__: Any) -> None:
    if name in WRONG_FUNCTIONS:
        raise lacking(WRONG_FUNCTIONS[name])
    if name == "regexp_replace" and GROUP_THEN_WORD.search(repr(args)):
        raise lacking("a regexp_replace() in which a letter or _ may follow a group such as $1")


def _refuse_intersect_all(*_: Any, **__: Any) -> DataFrame:
    raise lacking(INTERSECT_ALL)
