"""PostgreSQL's values arrive exactly, in types that its schema decides, or fail by name."""

import math
import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest

from connections.syncing import stored_tallies
from runtime.connectors.protocol import Span
from runtime.connectors.relations import can_order
from runtime.connectors.tallies import Cursor, Tally
from runtime.refusal import Refused
from runtime.values.types import spark_name
from table_queries.source import MemorySource
from tests.support.postgres_reads import Shop
from tests.support.relations import assert_cursor_agrees, refusal, rows_in

UUIDS = ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "00000000-0000-0000-0000-000000000009"]
WORDS = ["a", "B", "", "é", "it's \\", "😀", "\uffff", "Z z"]
MOMENTS = [
    datetime.min,
    datetime.max,
    datetime(1969, 12, 31, 23, 59, 59, 999_999),
    datetime(2024, 2, 29, 1, 2, 3, 456_789),
    datetime(2099, 12, 31, 23, 59, 59, 999_999),
    datetime(2300, 1, 1, 0, 0, 0, 1),
]


def same(values):
    return {str(value): value for value in values}


def decimals(*texts):
    return {text: Decimal(text) for text in texts}


# PostgreSQL's type, Spark's, and what each text is read as.
TYPES = {
    "boolean": ("boolean", same([True, False])),
    "smallint": ("smallint", same([-(2**15), 2**15 - 1, 0])),
    "integer": ("int", same([-(2**31), 2**31 - 1, 7])),
    "bigint": ("bigint", same([-(2**63), 2**63 - 1, -1])),
    "oid": ("bigint", same([2**32 - 1, 1])),
    "real": ("float", same([1.5, math.nan, -math.inf])),
    "double precision": ("double", same([0.1, -2.0005, 5e-324, 1e308, 1e15, 999999999999999.9, math.nan, math.inf])),
    "numeric(12,2)": ("decimal(12,2)", decimals("-9999999999.99", "0.00", "0.05", "10000.10")),
    "numeric(38,0)": ("decimal(38,0)", decimals("9" * 38, "-" + "9" * 38, "10000")),
    "numeric(38,38)": ("decimal(38,38)", decimals("0." + "0" * 37 + "1", "-0." + "9" * 38)),
    "numeric(20,9)": ("decimal(20,9)", decimals("12345678901.123456789", "-0.000000001")),
    "numeric(3,-2)": ("decimal(5,0)", decimals("99900", "-100")),
    "numeric(2,4)": ("decimal(4,4)", decimals("0.0099", "0.0001")),
    "numeric(78,0)": ("decimal(38,0)", decimals("9" * 38, "1")),
    "numeric(65,30)": ("decimal(38,20)", decimals("1.5", "-3")),
    "numeric": ("decimal(38,20)", decimals("9" * 18 + "." + "9" * 20, "-0." + "3" * 20, "1.5" + "0" * 60, "0")),
    "money": ("decimal(19,2)", decimals("-92233720368547758.08", "1234.50")),
    "text": ("string", same(WORDS)),
    "varchar(9)": ("string", same(["a ", "a"])),
    "char(3)": ("string", {"a": "a  ", "a\t": "a\t ", "abc": "abc"}),
    "name": ("string", same(["b", "C"])),
    "caseless": ("string", same(["a", "A", "b", "B"])),
    "citext": ("string", same(["a", "A", "B"])),
    "bytea": ("binary", {"\\x00ff": b"\0\xff", "": b""}),
    "date": ("date", same([date.min, date.max, date(1969, 12, 31), date(2024, 2, 29)])),
    "time": ("time(6)", same([time.min, time.max])),
    "timestamp": ("timestamp_ntz", same(MOMENTS)),
    "timestamptz": (
        "timestamp",
        same(each.replace(tzinfo=UTC) for each in MOMENTS)
        | {"2024-01-01 05:30+05:30": datetime(2024, 1, 1, tzinfo=UTC)},
    ),
    "interval": (
        "interval day to second",
        {
            "1 day -00:00:00.000001": timedelta(days=1, microseconds=-1),
            "-200000 days -25:01:02.5": -timedelta(days=200_000, hours=25, seconds=62.5),
        },
    ),
    "uuid": ("string", same(UUIDS)),
    "json": ("string", same(['{"b":1,  "a": 1.10}'])),
    "jsonb": ("string", {'{"b":1, "a":1.10}': '{"a": 1.10, "b": 1}', "null": "null"}),
    "mood": ("string", same(["sad", "glad", "OK"])),
    "price": ("decimal(6,2)", decimals("1.25", "9999.99")),
    "low_price": ("decimal(6,2)", decimals("1.25", "0.01")),
    "pair": ("string", same(["(1,2024-01-31)", "(,)"])),
    "inet": ("string", same(["10.0.0.1", "10.0.0.0/8"])),
    "timetz": ("string", same(["01:02:03+04"])),
    "tstzrange": ("string", same(['["2024-01-31 00:00:00+00",)', "empty"])),
    "point": ("string", same(["(0.1,0.30000000000000004)"])),
    "bit(3)": ("string", same(["101"])),
    "int2vector": ("string", same(["1 2"])),
    "xml": ("string", same(["<a/>"])),
}
SETUP = """
CREATE EXTENSION citext;
CREATE COLLATION ignoring_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE DOMAIN caseless AS text COLLATE ignoring_case;
CREATE TYPE mood AS ENUM ('sad', 'OK', 'glad');
CREATE DOMAIN price AS numeric(6, 2);
CREATE DOMAIN low_price AS price CHECK (VALUE < 10);
CREATE DOMAIN prices AS price[];
CREATE TYPE pair AS (n int, day date);
"""
ROWS = 1 + max(len(values) for _, values in TYPES.values())
ODD_SETTINGS = [
    "DateStyle = 'German'",
    "TimeZone = 'Asia/Tokyo'",
    "IntervalStyle = iso_8601",
    "extra_float_digits = -3",
]


def padded(values):
    return [*values, *[None] * (ROWS - len(values))]


@pytest.fixture(scope="module")
def shop():
    """The table `single` has a column of each type, and `several` an array of each of those columns."""
    shop = Shop()
    columns = ", ".join(f'"{name}" {name}' for name in TYPES)
    arrays = ", ".join(f'array_agg("{name}")::{name}[] AS "{name}"' for name in TYPES if name != "int2vector")
    with shop.connect() as connection:
        connection.execute(f"{SETUP} CREATE TABLE single ({columns})")
        with connection.cursor().copy("COPY single FROM STDIN") as copy:
            for row in zip(*(padded(texts) for _, texts in TYPES.values()), strict=True):
                copy.write_row(row)
        connection.execute(f"CREATE TABLE several AS SELECT {arrays} FROM single; INSERT INTO several DEFAULT VALUES")
        for setting in (*ODD_SETTINGS, "bytea_output = escape", "standard_conforming_strings = off"):
            connection.execute(f"ALTER DATABASE {shop.name} SET {setting}")
    return shop


def plain(values):
    return ["NaN" if value != value else value for value in values]


def test_each_type_arrives_exactly(shop):
    table = shop.read("single")
    table.validate(full=True)
    found = {name: (spark_name(table[name].type), plain(table[name].to_pylist())) for name in TYPES}
    assert found == {name: (kind, plain(padded(texts.values()))) for name, (kind, texts) in TYPES.items()}


def test_so_does_an_array_of_each(shop):
    single, several = shop.read("single"), shop.read("several")
    assert several["interval"][0].as_py()[:1] == ["1 day -00:00:00.000001"]
    for name in several.drop_columns("interval").column_names:
        assert several[name].type == pa.list_(single[name].type), name
        values, missing = several[name].to_pylist()
        assert (plain(values), missing) == (plain(single[name].to_pylist()), None), name


def test_a_dataset_keeps_the_types_as_it_grows(shop, desk):
    shop.run("CREATE TABLE growing AS SELECT 1 AS id, * FROM single LIMIT 1")
    dataset = desk.sync(desk.connect(shop), table="growing", cursor="id")
    desk.built(dataset)
    shop.run("INSERT INTO growing (id, interval) VALUES (2, '1 day')")
    assert desk.built(dataset)["interval"][1].as_py() == timedelta(days=1)
    kinds = ["int", *(kind for kind, _ in TYPES.values())]
    assert [column["type"] for column in desk.head(dataset).columns] == kinds


def test_a_query_has_the_types_of_its_result(shop):
    query = """SELECT sum(price), avg(low_price / 1000), NULL AS nothing, 'a' AS word, ROW(1, 'a b'), '{}'::char(2)[],
        '{1.5}'::prices, ARRAY['{1}'::prices] AS nested, max(price)::numeric(7, 3) FROM single"""
    with shop.opened(query=query) as relation:
        assert (relation.source_types[0], relation.source_types[-1]) == ("numeric", "numeric(7,3)")
        [row] = rows_in(relation).to_pylist()
    assert list(row.values()) == [
        *(Decimal("10001.24"), Decimal("0.00063"), None, "a", '(1,"a b")', []),
        *([Decimal("1.50")], ["{1.00}"], Decimal("9999.990")),
    ]


@pytest.mark.parametrize(
    ("kind", "text", "place"),
    [
        ("timestamptz", "infinity", "timestamp"),
        ("timestamptz", "10000-01-01 00:00:00+00", "timestamp"),
        ("timestamp", "294276-12-31 23:59:59", "timestamp_ntz"),
        ("timestamp", "-infinity", "timestamp_ntz"),
        ("timestamp", "0001-12-31 23:59:59.999999 BC", "timestamp_ntz"),
        ("date", "infinity", "date"),
        ("date", "-infinity", "date"),
        ("date", "0044-03-15 BC", "date"),
        ("time", "24:00:00", "time(6)"),
        ("interval", "1 mon -30 days", "interval day to second"),
        ("interval", "2000000000 days", "interval day to second"),
        ("numeric(5,2)", "NaN", "decimal(5,2)"),
        ("numeric", "NaN", "decimal(38,20)"),
        ("numeric", "-Infinity", "decimal(38,20)"),
        ("numeric", "1" + "0" * 18, "decimal(38,20)"),
        ("numeric", "0." + "0" * 20 + "1", "decimal(38,20)"),
        ("numeric(78,0)", "1" + "0" * 38, "decimal(38,0)"),
        ("int[]", "{{1,2},{3,4}}", "array<int>"),
        ("text[]", "[0:1]={a,b}", "array<string>"),
        ("date[]", "{2024-01-31,infinity}", "array<date>"),
        ("numeric(5,2)[]", "{1.00,NaN}", "array<decimal(5,2)>"),
    ],
)
def test_a_value_without_a_place_fails_by_name_or_becomes_text(shop, kind, text, place):
    query = f"""SELECT unnest(ARRAY[NULL, '{text}'])::{kind} AS "Odd", current_date"""
    with shop.opened(query=query) as relation:
        if can_order(relation.schema.field(0).type):
            tally = Cursor(relation, relation.schema.field(0)).tally(relation.from_clause, [], ["Odd"])
            assert sum(count for _, count, _ in relation.numbers(tally)) == 2
        with pytest.raises(Refused) as caught:
            rows_in(relation)
    # Of a timestamp, the day is enough.
    shown = re.sub(r" [0-9:.+]+", "", text) if kind.startswith("timestamp") else text
    assert f"The column Odd holds {shown}, which has no place in the type {place}." in str(caught.value)
    assert caught.value.extra == {"column": "Odd"}
    assert shop.values(query=query, as_text=["odd"]) == [None, text]


def test_text_by_choice_ignores_the_databases_settings(shop):
    chosen = {"timestamptz": "0001-01-01 00:00:00+00", "bytea": "\\x00ff", "double precision": "0.1", "char(3)": "a  "}
    first = shop.read("single", as_text=chosen).to_pylist()[0]
    assert {name: first[name] for name in chosen} == chosen
    assert refusal(shop.read, "single", as_text=["nope"]).startswith("There is no column nope.")


def test_a_cursor_of_each_type_orders_and_tallies_as_the_rows_that_were_read(shop):
    # Python can't sort a NaN.
    with shop.opened(query="""SELECT * FROM single WHERE "double precision" IS DISTINCT FROM 'NaN'""") as relation:
        for field in relation.schema:
            if can_order(field.type):
                assert_cursor_agrees(relation, field.name)


def test_the_source_and_the_dataset_tally_alike(shop):
    with shop.opened("single") as relation:
        rows, summed = MemorySource(rows_in(relation)), [each.name for each in relation.schema if can_order(each.type)]
        name, bounds = "double precision", ["0.1", "inf", "nan"]
        found = relation.numbers(Cursor(relation, rows.schema.field(name)).tally(relation.from_clause, bounds, summed))
    assert {span: Tally(*rest) for span, *rest in found} == stored_tallies.tally(rows, name, bounds, summed)


def test_text_goes_by_utf8_on_a_server_with_another_encoding():
    shop = Shop(options="TEMPLATE template0 ENCODING 'WIN1252' LOCALE_PROVIDER libc LOCALE 'C'")
    # The euro comes before é in that encoding, and after it in UTF-8.
    shop.run("CREATE TABLE größe AS SELECT unnest(ARRAY['€', 'é', 'ÿ', NULL]) AS wört")
    with shop.opened("größe") as relation:
        assert rows_in(relation).to_pydict() == {"wört": ["€", "é", "ÿ", None]}
        assert_cursor_agrees(relation, "wört")


def test_bytes_that_are_no_text_fail_on_a_server_without_an_encoding():
    shop = Shop(options="TEMPLATE template0 ENCODING 'SQL_ASCII' LOCALE_PROVIDER libc LOCALE 'C'")
    assert shop.values(query="SELECT 'é'") == ["é"]
    assert "invalid byte sequence" in refusal(shop.read, query=r"SELECT E'\xe9'")


def test_a_span_of_numbers_or_times_can_use_an_index(shop):
    names = ["smallint", "bigint", "double precision", "numeric(12,2)", "numeric", "price", "date", "timestamptz"]
    shop.run(*(f'CREATE INDEX ON single ("{name}")' for name in names))
    with shop.opened("single") as relation:
        for field in map(relation.schema.field, names):
            start = rows_in(relation)[field.name].cast(pa.string())[0].as_py()
            query = f"SELECT * FROM {relation.from_clause} WHERE {Cursor(relation, field).within([Span(start)])}"
            assert "Index Cond" in str(shop.run("SET enable_seqscan = off", f"EXPLAIN {query}")), field
