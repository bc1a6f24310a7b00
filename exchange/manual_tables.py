"""A manual entry is exported as Python, which is written and recognised here."""

import ast
import json
import math
import re
from datetime import date
from typing import Any

from runtime.nodes import manual_entry
from workbook.code.python_syntax import parse

_SHAPE = re.compile(
    r"from pyspark\.sql\.types import \*\n+"
    r"def \w+\(\):\n"
    r"    schema = StructType\((?P<fields>\[.*\])\)\n"
    r"    return spark\.createDataFrame\((?P<rows>\[.*\]), schema=schema\)\s*"
)
# Each Spark type maps to Flintbook's name for it and to the Python type of its literals.
_TYPES: dict[str, tuple[str, type]] = {
    "StringType": ("string", str),
    "IntegerType": ("int", int),
    "LongType": ("bigint", int),
    "DoubleType": ("double", float),
    "BooleanType": ("boolean", bool),
}
_LIMITS = {"int": 2**31, "bigint": 2**63}


def write_table(name: str, code: str) -> str:
    """Returns the Python that builds the table. Raises NodeError if a cell does not fit its type."""
    table, columns = manual_entry.read(code), json.loads(code)["columns"]
    spark_types = {ours: spark for spark, (ours, _) in _TYPES.items()} | {"date": "DateType"}
    fields = ", ".join(f"StructField({_literal(c['name'])}, {spark_types[c['type']]}(), True)" for c in columns)
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True) if columns else [()]
    cells = ",".join(f"[{','.join(map(_literal, row))}]" for row in rows)
    dates = "from datetime import date\n" * any(column["type"] == "date" for column in columns)
    return (
        f"{dates}from pyspark.sql.types import *\ndef {name}():\n    schema = StructType([{fields}])\n"
        f"    return spark.createDataFrame([{cells}], schema=schema)\n"
    )


def _literal(value: object) -> str:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, date):
        return f"date({value.year}, {value.month}, {value.day})"
    return f'float("{value}")' if isinstance(value, float) and not math.isfinite(value) else repr(value)


def read_table(code: str) -> dict[str, Any] | None:
    """Returns the table that the code builds, or None unless a manual entry would give exactly the same."""
    shape = _SHAPE.fullmatch(code)
    match shape and parse(f"{shape['fields']}\n{shape['rows']}"):
        case ast.Module(body=[ast.Expr(value=ast.List(elts=fields)), ast.Expr(value=ast.List(elts=rows))]):
            try:
                return _table([_column(field) for field in fields], [ast.literal_eval(row) for row in rows])
            except (ValueError, TypeError, RecursionError):
                return None
    return None


def _table(columns: list[tuple[str, str, type]], rows: list[Any]) -> dict[str, Any]:
    if len({name.lower() for name, _, _ in columns}) < len(columns) or not all(type(row) is list for row in rows):
        raise ValueError("Not a grid.")
    cells = [[_cell(value, *column[1:]) for value, column in zip(row, columns, strict=True)] for row in rows]
    return {"columns": [{"name": name, "type": kind} for name, kind, _ in columns], "rows": cells if columns else []}


def _column(field: ast.expr) -> tuple[str, str, type]:
    match field:
        case ast.Call(
            func=ast.Name(id="StructField"),
            args=[
                ast.Constant(value=str(name)),
                ast.Call(func=ast.Name(id=spark_type), args=[], keywords=[]),
                ast.Constant(value=True),
            ],
            keywords=[],
        ) if name and spark_type in _TYPES:
            return (name, *_TYPES[spark_type])
    raise ValueError("Not a plain column.")


def _cell(value: Any, kind: str, literal: type) -> str | None:
    if value is None:
        return None
    limit = _LIMITS.get(kind)
    if type(value) is not literal or (limit and value not in range(-limit, limit)):
        raise ValueError("Not of the column's type.")
    return str(value).lower() if literal is bool else str(value)
