"""These rules say which new rows fit a dataset's columns."""

from dataclasses import dataclass
from itertools import zip_longest

import pyarrow as pa

from common.errors import Refused
from runtime.values.collations import collations_of
from runtime.values.types import Column


class SchemaChanged(Refused):
    """The new rows' columns don't fit those of the rows that they would join."""


@dataclass(frozen=True)
class Shape:
    schema: pa.Schema
    columns: list[Column]


def require_same(expected: list[Column], found: list[Column]) -> None:
    for number, pair in enumerate(zip_longest(expected, found), 1):
        if pair[0] != pair[1]:
            old, new = (f"{column['name']} ({column['type']})" if column else "missing" for column in pair)
            raise SchemaChanged(
                f"The schemas differ: column {number} is {old} in the dataset, but {new} in the new rows."
            )


def require_fit(old: Shape, new: Shape, *, widen: bool) -> None:
    """With `widen`, columns may be added or moved. Without it, the new rows take the dataset's collations."""
    if not widen:
        require_same(old.columns, new.columns)
    found = {field.name: (field, column) for field, column in zip(new.schema, new.columns, strict=True)}
    for field, column in zip(old.schema, old.columns, strict=True):
        if field.name not in found:
            raise SchemaChanged(f"The dataset has the column {field.name}, but the new rows lack it.")
        new_field, new_column = found[field.name]
        if column != new_column or (widen and collations_of(field) != collations_of(new_field)):
            raise SchemaChanged(
                f"The column {field.name} is {_type(field, column)} in the dataset, "
                f"but {_type(new_field, new_column)} in the new rows."
            )
        if field.type != new_field.type:
            raise SchemaChanged(
                f"The column {field.name} is stored one way in the dataset, and another in the new rows."
            )


def _type(field: pa.Field, column: Column) -> str:
    collations = ", ".join(collations_of(field).values())
    return f"{column['type']} collate {collations}" if collations else column["type"]
