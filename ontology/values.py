"""Properties and keys travel, and are logged, as exact text. Each value has exactly one such text."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from common.errors import Refused
from runtime.values.rules import parse
from runtime.values.sort_keys import sort_keys
from runtime.values.text import join, to_text
from runtime.values.types import is_moment, is_number

MAX_VALUE_LENGTH = 100_000

Values = dict[str, str | None]


def can_be_edited(kind: pa.DataType) -> bool:
    return is_number(kind) or is_moment(kind) or kind in (pa.string(), pa.bool_())


def can_be_key(kind: pa.DataType) -> bool:
    return can_be_edited(kind) and not pa.types.is_floating(kind)


def normalised(texts: Sequence[str | None], field: pa.Field) -> list[str | None]:
    """Returns the one way to write each value. What the type can't hold exactly is refused."""
    if any(text and (len(text) > MAX_VALUE_LENGTH or "\0" in text) for text in texts):
        raise Refused(f"A value of {field.name} can have at most {MAX_VALUE_LENGTH:,} characters, and no NUL.")
    return to_text(parse(texts, field)).to_pylist()


def keys_of(columns: Sequence[pa.Array]) -> pa.Array:
    """Returns one key text for each row, which is null if any part of the key is."""
    first, *others = map(to_text, columns)
    return join(pc.utf8_length(first).cast(pa.string()), ":", first, *others) if others else first


def identities_of(columns: Sequence[pa.Array], fields: Sequence[pa.Field]) -> pa.Array:
    """Works like `keys_of`, but gives the same text for keys that their collation treats as equal."""
    return keys_of([sort_keys(to_text(column), field) for column, field in zip(columns, fields, strict=True)])


def are_one_key(first: str | None, second: str, field: pa.Field) -> bool:
    return len(set(identities_of([pa.array([first, second], pa.string())], [field]).to_pylist())) == 1


def pair_key(first: str, second: str) -> str:
    return f"{len(first)}:{first}{second}"


def key_parts(key: str, count: int) -> list[str]:
    if count == 1:
        return [key]
    length, _, both = key.partition(":")
    return [both[: int(length)], both[int(length) :]]
