"""Properties and keys travel, and are logged, as exact text. This turns them into values and back."""

from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from catalog.errors import Refused
from catalog.tables.text import join, to_text
from catalog.tables.types import INSTANT, is_moment, is_number, spark_name

MAX_VALUE_LENGTH = 100_000

Values = dict[str, str | None]


def can_be_edited(kind: pa.DataType) -> bool:
    return is_number(kind) or is_moment(kind) or kind in (pa.string(), pa.bool_())


def can_be_key(kind: pa.DataType) -> bool:
    return can_be_edited(kind) and not pa.types.is_floating(kind)


def from_text(texts: Sequence[str | None], kind: pa.DataType) -> pa.Array:
    """The inverse of `to_text`."""
    if not can_be_edited(kind):
        if any(text is not None for text in texts):
            raise pa.ArrowInvalid(f"Text can't be read as {kind}.")
        return pa.nulls(len(texts), kind)
    return pa.array(texts, pa.string()).cast(pa.timestamp("us") if kind == INSTANT else kind).cast(kind)


def normalised(name: str, text: str | None, kind: pa.DataType) -> str | None:
    """The one way to write this value. What the type can't hold exactly is refused."""
    if text is None:
        return None
    if len(text) > MAX_VALUE_LENGTH or "\0" in text:
        raise Refused(f"A value of {name} can have at most {MAX_VALUE_LENGTH:,} characters, and no NUL.")
    # An instant is in UTC, unless it names its offset.
    for candidate in (kind, pa.timestamp("us")) if kind == INSTANT else (kind,):
        with suppress(pa.ArrowInvalid, UnicodeError):
            written = to_text(pa.array([text if kind == pa.string() else text.strip()]).cast(candidate))[0].as_py()
            overflowed = pa.types.is_floating(kind) and "Inf" in written and "inf" not in text.lower()
            if not overflowed:
                return written
    raise Refused(f"{name} is of type {spark_name(kind)}, and {text[:100]!r} is not.")


def all_normalised(name: str, texts: list[str], kind: pa.DataType) -> list[str]:
    """Texts that came from the server are normal already, which is quick to see for many at once."""
    with suppress(pa.ArrowInvalid, UnicodeError):
        if to_text(from_text(texts, kind)).to_pylist() == texts and "\0" not in "".join(texts):
            return texts
    return [str(normalised(name, text, kind)) for text in texts]


def keys_of(columns: Sequence[pa.Array]) -> pa.Array:
    """One text for each row, which is null if a part is."""
    first, *others = map(to_text, columns)
    return join(pc.utf8_length(first).cast(pa.string()), ":", first, *others) if others else first


def pair_key(first: str, second: str) -> str:
    return f"{len(first)}:{first}{second}"


def key_parts(key: str, count: int) -> list[str]:
    if count == 1:
        return [key]
    length, _, both = key.partition(":")
    return [both[: int(length)], both[int(length) :]]
