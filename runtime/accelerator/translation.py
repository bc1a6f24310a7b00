"""A translation is a plan as DuckDB's SQL, with all that is needed to run it without Spark."""

import json
from dataclasses import asdict, dataclass, field

from runtime.incremental.shapes import Query
from runtime.protocol import ColumnOrigin


class KeptOnSpark(Exception):
    """Spark must run this query. The message is a sentence that tells the user why."""


def unlisted(what: str) -> KeptOnSpark:
    return KeptOnSpark(f"DuckDB has no exact match for {what}.")


@dataclass(frozen=True)
class Source:
    """A source is a table that the SQL reads as a view, with the columns c0, c1 and so on, and each row's `place`."""

    view: str
    # The table is named by the key of an input, or else by the folder of its files.
    table: str
    # The SQL expects these types of DuckDB's. A column that it can't use has None.
    types: list[str | None]


@dataclass(frozen=True)
class Translation:
    sources: list[Source]
    # These statements run first, in order.
    stages: list[str]
    query: str
    # Each column of the result has Spark's JSON for it.
    fields: list[str]
    # These entries of the allow-list went into the SQL.
    entries: list[str]
    # The rest is known only for a translation that later jobs may reuse.
    input_types: dict[str, str] = field(default_factory=dict)
    origins: tuple[ColumnOrigin, ...] | None = None
    continuable: Query | None = None

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Translation":
        found = json.loads(text)
        origins = found["origins"] and tuple(ColumnOrigin(**origin) for origin in found["origins"])
        sources, query = [Source(**source) for source in found["sources"]], found["continuable"]
        return cls(**found | {"sources": sources, "origins": origins, "continuable": query and Query.from_json(query)})
