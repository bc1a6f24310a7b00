"""Names sort as a person expects: f1, f2, f10. The database does the sorting, so that lists can be paged."""

import re
from typing import Any

from django.db.models import Func, TextField, Value
from django.db.models.functions import Lower

DIGITS = 20


def natural(field: str) -> Func:
    """Returns a sort key, which is the text in lower case with each number padded with zeros to one width."""
    padded = _replaced(Lower(field), "([0-9]+)", "0" * DIGITS + r"\1")
    return _replaced(padded, f"0*([0-9]{{{DIGITS}}})", r"\1")


def teach_sqlite(connection: Any, **signal: Any) -> None:
    """Gives each new SQLite connection the `regexp_replace` that PostgreSQL has built in."""
    if connection.vendor == "sqlite":
        connection.connection.create_function("regexp_replace", 4, _replace_all, deterministic=True)


def _replaced(text: Func, pattern: str, replacement: str) -> Func:
    return Func(text, *map(Value, (pattern, replacement, "g")), function="regexp_replace", output_field=TextField())


def _replace_all(text: str, pattern: str, replacement: str, flags: str) -> str:
    return re.sub(pattern, replacement, text)
