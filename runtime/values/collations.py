"""Spark's collations say which texts are equal and how they sort."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from runtime.protocol import SPARK_FIELD
from runtime.refusal import Refused

_NAME = re.compile(r"(?P<base>[A-Z0-9_]+?)(?:_C(?:S|(?P<ci>I)))?(?:_A(?:S|(?P<ai>I)))?(?P<trim>_RTRIM)?")
# These are ICU's settings, by whether case and accents are ignored.
_STRENGTHS = {
    (False, False): "level3",
    (True, False): "level2",
    (False, True): "level1-kc-true",
    (True, True): "level1",
}
# Spark names a country by three letters, and ICU by two. Only these have an order of their own.
_COUNTRIES = {"CAN": "CA", "AFG": "AF"}

# Collations go by the path within a column: "" for the column itself, "/0" for its first member, and so on.
Collations = dict[str, str]


def collations_of(field: pa.Field) -> Collations:
    try:
        return dict(_field_collations(json.loads((field.metadata or {})[SPARK_FIELD]), ""))
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        return {}


def with_collations(field: pa.Field, noted: bytes) -> pa.Field:
    """Adds the collations in Spark's JSON for the field. They stay out of the type's name, which appends match."""
    collated = field.with_metadata({SPARK_FIELD: noted})
    return collated if collations_of(collated) else field


def collation_keys(texts: pa.Array, collation: str) -> pa.Array:
    """Returns strings that compare byte by byte as the texts do under the collation."""
    name = _NAME.fullmatch(collation.upper())
    if name is None:
        raise Refused(f"There is no collation named {collation}.")
    if name["trim"]:
        texts = pc.ascii_rtrim(texts, " ")
    if name["base"] == "UTF8_BINARY":
        return texts
    if name["base"] == "UTF8_LCASE":
        return pc.replace_substring(pc.utf8_lower(pc.replace_substring(texts, "İ", "i\u0307")), "ς", "σ")
    language, *parts = name["base"].replace("UNICODE", "und").split("_")
    locale = [language, *(_COUNTRIES.get(part, part) for part in parts if len(part) != 3 or part in _COUNTRIES)]
    tag = f"{'-'.join(locale)}-u-ks-{_STRENGTHS[bool(name['ci']), bool(name['ai'])]}"
    encoded = texts.dictionary_encode()
    with _icu().cursor() as connection:
        connection.register("texts", pa.table({"text": encoded.dictionary}))
        keys = connection.sql("SELECT icu_sort_key(text, ?) FROM texts", params=[tag]).to_arrow_table()
    return keys.column(0).combine_chunks().take(encoded.indices)


@cache
def _icu() -> duckdb.DuckDBPyConnection:
    """DuckDB has the library that Spark collates with. Opening it takes longer than a small batch does."""
    return duckdb.connect(config={"threads": 1, "enable_external_access": False})


def _field_collations(field: Any, path: str) -> Iterator[tuple[str, str]]:
    named = field.get("metadata", {}).get("__COLLATIONS", {})

    def within(kind: Any, name: str, path: str) -> Iterator[tuple[str, str]]:
        match kind:
            case "string" if name in named:
                yield path, named[name].rpartition(".")[2]
            case {"type": "array"}:
                yield from within(kind["elementType"], f"{name}.element", f"{path}/0")
            case {"type": "map"}:
                yield from within(kind["valueType"], f"{name}.value", f"{path}/0/1")
            case {"type": "struct"}:
                for at, member in enumerate(kind["fields"]):
                    yield from _field_collations(member, f"{path}/{at}")

    return within(field["type"], field["name"], path)
