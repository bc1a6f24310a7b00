"""The JVM connects for all of a module's jobs alike, so a step is noticed when it hands Spark an outside address."""

import re
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from pyspark.sql import DataFrameReader, DataFrameWriter, SparkSession

from runtime import sql_tokens

# Only the start of an address is kept, since the rest may hold a password.
ADDRESS = re.compile(r"jdbc:\w+|(?!file:)[a-z][a-z0-9+.-]*://|(?:jdbc|kafka|mongodb)$", re.IGNORECASE)
FORMATS = ("avro", "binaryfile", "csv", "delta", "json", "orc", "parquet", "text", "xml")
METHODS = ("format", "option", "options", "load", "save", "jdbc", *FORMATS)


def install(tell: Callable[[str], None]) -> None:
    def telling(method: Callable[..., Any], texts: Callable[[list[Any]], Iterator[str]]) -> Callable[..., Any]:
        @wraps(method)
        def told(owner: Any, *arguments: Any, **options: Any) -> Any:
            for found in filter(None, map(ADDRESS.match, texts([*arguments, *options.values()]))):
                tell(f"{found[0].removesuffix('://')}, through Spark")
            return method(owner, *arguments, **options)

        return told

    for kind in (DataFrameReader, DataFrameWriter):
        for name in filter(vars(kind).__contains__, METHODS):
            setattr(kind, name, telling(getattr(kind, name), _texts))
    SparkSession.sql = telling(SparkSession.sql, _sources_in_query)


def _texts(values: list[Any]) -> Iterator[str]:
    for value in values:
        yield from (each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str))


def _sources_in_query(values: list[Any]) -> Iterator[str]:
    """Yields a table's format, options and location, and the path in one such as parquet.`s3a://bucket/orders`."""
    query, in_options = next(_texts(values), ""), False
    if not re.search(r"://|jdbc", query, re.IGNORECASE):
        return
    tokens = sql_tokens.tokens(query)
    words = ["", "", *(token.text.lower() for token in tokens)]
    for first, second, token in zip(words, words[1:], tokens, strict=False):
        in_options = (first, second) == ("options", "(") or (in_options and second != ")")
        is_named = second == "using" or (second == "." and first in FORMATS and "://" in token.text)
        if is_named or (token.kind == "string" and (in_options or second in ("location", "directory"))):
            yield token.text.strip("`'\"")
