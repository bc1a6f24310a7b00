"""A typed expression's mistakes, and roughly its type, can be told without Spark."""

import difflib
import importlib.util
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from sqlglot import exp
from sqlglot.optimizer.annotate_types import annotate_types

from workbook.code import sql_problems
from workbook.code.sql_syntax import DIALECT, parse
from workbook.nocode.columns import NUMBER, UNKNOWN, Shape, family

_STAND_INS = {"number": "double", "text": "string", "boolean": "boolean"}


def mistakes_in(expression: str, shape: Shape) -> Iterator[str]:
    """Yields the mistakes in an expression that `text.expression` has cleaned."""
    query = f"SELECT ({expression}) FROM input"
    for finding in sql_problems.in_node(query, {"input": None if shape.columns is None else shape.names}):
        is_inside = finding.start < len(f"SELECT ({expression}")
        yield finding.message.replace("No input has a", "There is no") if is_inside else "The expression is unfinished."
    if tree := _parsed(expression):
        if any(
            not call.find_ancestor(exp.Window) for call in tree.find_all(exp.Sum, exp.Avg, exp.Count, exp.Min, exp.Max)
        ):
            yield "An expression sees one row. To sum up several, use an Aggregate or a Window step."
        if tree.find(exp.Alias) and not tree.find(exp.Struct, exp.Func):
            yield "Leave out the AS, or the word after the expression."


def doubts_about(expression: str) -> Iterator[str]:
    """Yields a warning for each unknown function. The list of functions is PySpark's, and SQL has a few more."""
    tree = _parsed(expression)
    for name in dict.fromkeys(call.name.lower() for call in tree.find_all(exp.Anonymous)) if tree else ():
        if name not in _functions():
            close = difflib.get_close_matches(name, _functions(), n=1)
            yield f"Spark may have no function called {name}." + (f" Did you mean {close[0]}?" if close else "")


def type_of(expression: str, shape: Shape) -> str:
    """Returns the expression's type, but never which kind of number, since the parser's rules are not Spark's."""
    tree = _parsed(expression)
    if tree is None:
        return UNKNOWN
    for column in list(tree.find_all(exp.Column)):
        type = UNKNOWN if column.table else shape.type_of(column.name)
        if stand_in := type if family(type) == "time" else _STAND_INS.get(family(type)):
            column.replace(exp.cast(exp.null(), stand_in, dialect=DIALECT))
    # The parser takes the difference of two dates for a date.
    if tree.find(exp.Sub) and any(cast.to.is_type(*exp.DataType.TEMPORAL_TYPES) for cast in tree.find_all(exp.Cast)):
        return UNKNOWN
    try:
        found = annotate_types(tree, dialect=DIALECT)
    except Exception:  # A wrong number of arguments breaks sqlglot in many ways.
        return UNKNOWN
    kinds = {
        NUMBER: exp.DataType.NUMERIC_TYPES,
        "string": exp.DataType.TEXT_TYPES,
        "boolean": {exp.DataType.Type.BOOLEAN},
        "date": {exp.DataType.Type.DATE},
        "timestamp": {exp.DataType.Type.TIMESTAMP, exp.DataType.Type.TIMESTAMPTZ},
    }
    return next((name for name, types in kinds.items() if found.is_type(*types)), UNKNOWN)


def _parsed(expression: str) -> exp.Expr | None:
    query = parse(f"SELECT ({expression})")
    return query.expressions[0] if isinstance(query, exp.Select) else None


@cache
def _functions() -> frozenset[str]:
    # PySpark's source is read as text, since importing it takes a second.
    pyspark = importlib.util.find_spec("pyspark")
    assert pyspark and pyspark.origin
    source = (Path(pyspark.origin).parent / "sql" / "functions" / "builtin.py").read_text(encoding="utf-8")
    return frozenset(re.findall(r"^def ([a-z][a-z0-9_]*)\(", source, re.MULTILINE))
