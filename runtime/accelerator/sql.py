"""These functions write the pieces of DuckDB's SQL that all entries share.

No entry imitates an error of Spark's. Where Spark fails, or may give another value, the SQL raises, and the job then
runs on Spark. All SQL that can raise holds a mark, so that operators keep DuckDB from skipping it.
"""

from typing import Any

from runtime.accelerator.translation import unlisted
from runtime.accelerator.types import FLOATS, family, in_duckdb

STEPS_ASIDE = "Steps aside at "
_MAY_RAISE = "/*!*/"


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def literal(value: Any, kind: str) -> str:
    """`value` is in Spark's inner form, in which a date counts days and a timestamp microseconds."""
    if not isinstance(value, int | float | str | None):
        raise unlisted(f"this {kind} constant")
    if value is not None and (maker := {"timestamp": "make_timestamptz", "timestamp_ntz": "make_timestamp"}.get(kind)):
        return f"{maker}(CAST({quoted(str(value))} AS BIGINT))"
    if value is not None and kind == "date":
        return f"(DATE '1970-01-01' + CAST({quoted(str(value))} AS INTEGER))"
    return f"CAST({'NULL' if value is None else quoted(str(value))} AS {in_duckdb(kind)})"


def raising(sql: str) -> str:
    """Marks SQL in which DuckDB raises by itself, as at an overflow."""
    return f"{_MAY_RAISE}({sql})"


def step_aside(at: str) -> str:
    """Returns SQL that sends the job to Spark. `at` names the value for the user, such as "a division by zero"."""
    return raising(f"error({quoted(STEPS_ASIDE + at)})")


def guarded(value: str, *, unless: str, at: str) -> str:
    return f"CASE WHEN {unless} THEN {step_aside(at)} ELSE {value} END"


def may_raise(sql: str) -> bool:
    return _MAY_RAISE in sql


def let(body: str, **values: str) -> str:
    """Computes each value once, whether or not the body needs it, and hides it from DuckDB's optimiser.

    Each one that is nested in another's body doubles DuckDB's time to bind it. Nesting in the values is free.
    """
    return f"invoke(lambda {', '.join(values)}: {body}, {', '.join(values.values())})" if values else body


def as_key(sql: str, kind: str) -> str:
    """Spark groups, joins and sorts -0.0 as 0.0, which is the key that it then shows."""
    duck = in_duckdb(kind)
    return f"({sql} + CAST(0 AS {duck}))" if family(kind) in FLOATS else sql
