"""Calls a connector's driver in this process, and checks its SQL against what Python makes of the rows."""

import hashlib
import math
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from importlib import import_module

import certifi
import pyarrow as pa
import pytest

from runtime.connectors.addresses import parse
from runtime.connectors.database_calls import PACKAGES
from runtime.connectors.protocol import Login, Selection, Span
from runtime.connectors.tallies import Cursor
from runtime.refusal import Refused

PRIME = 1_000_000_007


def login(source):
    return Login(parse(source.url), source.secret or "", certifi.where())


def opened(source, table="", **selection):
    reading = import_module(f"runtime.connectors.{PACKAGES[source.kind]}.reading")
    return reading.opened(login(source), Selection(table, **selection))


def rows_in(relation, condition=""):
    table = pa.Table.from_batches(relation.batches(condition), relation.schema)
    table.validate(full=True)
    return table


def read(source, table="", **selection):
    with opened(source, table, **selection) as relation:
        return rows_in(relation)


def refusal(action, *arguments, **options):
    with pytest.raises(Refused) as refused:
        action(*arguments, **options)
    return str(refused.value)


def assert_cursor_agrees(relation, name):
    """Each of the column's values serves as a bound. Python orders text by code point, which is the order of UTF-8."""
    column, cursor = rows_in(relation)[name], Cursor(relation, relation.schema.field(name))
    values = column.to_pylist()
    edges = sorted({value for value in values if value is not None})
    bounds = pa.array(edges, column.type).cast(pa.string()).to_pylist()

    def within(span):
        return Counter(rows_in(relation, cursor.within([span]))[name].to_pylist())

    assert within(Span(of_nulls=True)) == {None: values.count(None)}, name
    for edge, start, end in zip(edges, bounds, [*bounds, None][1:], strict=True):
        assert within(Span(start, end)) == {edge: values.count(edge)}, name
    expected = {
        -1 if value is None else edges.index(value) + 1: (count, count * _checksum(value))
        for value, count in Counter(values).items()
    }
    tallied = relation.numbers(cursor.tally(relation.from_clause, bounds, [name]))
    assert {span: (count, checksum) for span, count, checksum in tallied} == expected, name


def _checksum(value):
    def remainder(number):
        return abs(number) % PRIME * (-1 if number < 0 else 1)

    return remainder(remainder(_whole(value) or 0) + 123_456_789) ** 2 % PRIME


def _whole(value):
    match value:
        case str():
            return int(hashlib.md5(value.encode()).hexdigest()[:8], 16)
        case datetime():
            return (value.replace(tzinfo=UTC) - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)
        case date():
            return (value - date(1970, 1, 1)).days
        case float():
            return math.floor(value * 1000) if abs(value * 1000) < 1e18 else None
        case Decimal():
            return int(f"{value:f}".replace(".", ""))
    return value
