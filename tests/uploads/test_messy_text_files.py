import csv
import gzip
import io
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from common.errors import Refused
from file_readers import cells
from file_readers.options import MAX_COLUMNS, MAX_ROW_CHARACTERS, Question

CLEAN = "zip,country,amount,day\n01234,NA,1234.5,2024-01-15\n90210,DE,,2024-02-03\n"
TABLE = {
    "zip": ["01234", "90210"],
    "country": ["NA", "DE"],
    "amount": [1234.5, None],
    "day": [date(2024, 1, 15), date(2024, 2, 3)],
}
SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "ctrl-z": CLEAN + "\x1a",
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";").replace("1234.5", "1.234,5"),
    "declared": "sep=~\n" + CLEAN.replace(",", "~"),
    "spaced": CLEAN.replace(",", ", "),
    "padded names": CLEAN.replace("country", " country "),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "title": "Sales, by zip\n\n" + CLEAN,
    "padded title": "Sales,,,\nExported:,2024-03-01,,\n" + CLEAN,
    "labels": "Konto,DE123,,\nZeitraum,Mai,,\n\n" + CLEAN,
    "two-digit years": CLEAN.replace("2024-01-15", "15.01.24").replace("2024-02-03", "03.02.24"),
    "footer": CLEAN + "\nSource: the ledger\n",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "repeated header": CLEAN.replace("90210", "zip,country,amount,day\n90210"),
    "NA": CLEAN.replace(",,", ",NA,"),
    "thousands": CLEAN.replace("1234.5", '"1,234.50"'),
    "month names": CLEAN.replace("2024-01-15", '"January 15, 2024"').replace("2024-02-03", "3-Feb-24"),
    "day first": CLEAN.replace("2024-01-15", "15.01.2024").replace("2024-02-03", "03.02.2024"),
    "month first": CLEAN.replace("2024-01-15", "1/15/2024").replace("2024-02-03", "2/3/2024"),
}


def column(*values):
    text = io.StringIO()
    csv.writer(text).writerows([["x", "n"], *([value, 1] for value in values)])
    return text.getvalue()


def zipped(**files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(f"{name}.csv", text)
        archive.writestr("__MACOSX/._a.csv", "\0")
    return buffer.getvalue()


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_table(read, way):
    assert read(SAVED_AS[way]).columns == TABLE


def test_packed_files_and_upper_case_extensions(read):
    assert read(gzip.compress(CLEAN.encode()), "DATA.CSV.GZ").columns == TABLE
    assert read(zipped(a=CLEAN), "data.zip").columns == TABLE


@pytest.mark.parametrize(
    ("texts", "type_name", "values"),
    [
        (["9223372036854775807", "", "-1"], "bigint", [2**63 - 1, None, -1]),
        (["9223372036854775808", "1"], "decimal(38,0)", [2**63, 1]),
        (["1" * 39], "string", ["1" * 39]),
        (["9007199254740993", "0.5"], "decimal(38,1)", [2**53 + 1, 0.5]),
        (["0.12345678901234567891"], "decimal(38,20)", [Decimal("0.12345678901234567891")]),
        (["0.10000000000000001", "1e-3", "-inf"], "double", [0.1, 0.001, float("-inf")]),
        (["1e999"], "string", ["1e999"]),
        (["1.234"], "double", [1.234]),
        (["(20.25)", "3.5-", "−1"], "double", [-20.25, -3.5, -1]),
        (["(1)", "(2)"], "string", ["(1)", "(2)"]),
        (["1,234,567", "12"], "bigint", [1234567, 12]),
        (["+4930123456"], "string", ["+4930123456"]),
        (["192.168.100.200"], "string", ["192.168.100.200"]),
        (["12E3", "40"], "string", ["12E3", "40"]),
        (["Infinity", "Nan"], "string", ["Infinity", "Nan"]),
        (["0x10"], "string", ["0x10"]),
        (["TRUE", "false", "NA"], "boolean", [True, False, None]),
        (["NA", "NA"], "string", ["NA", "NA"]),
        (['a\r\n"b"', " c "], "string", ['a\r\n"b"', " c "]),
        (["2023-02-29"], "string", ["2023-02-29"]),
        (["1.2.10"], "string", ["1.2.10"]),
        (["2024-01-01T01:00:00+02:00"], "timestamp", [datetime(2023, 12, 31, 23, tzinfo=UTC)]),
        (["1/13/2024 12:05 AM"], "timestamp", [datetime(2024, 1, 13, 0, 5, tzinfo=UTC)]),
        (["2024-01-01 00:00:00.123456789"], "string", ["2024-01-01 00:00:00.123456789"]),
    ],
)
def test_values_keep_every_digit(read, texts, type_name, values):
    result = read(column(*texts))
    assert (result.types[0], result.columns["x"]) == (type_name, values)


def test_a_type_is_judged_on_the_whole_column(read, monkeypatch):
    monkeypatch.setattr(cells, "GROUP_BYTES", 1)
    text = "a,b,c\n" + "1,2,01/02/2024\n" * 30_000 + "1.5,007,13/02/2024\n"
    result = read(text)
    assert result.types == ["double", "string", "date"]
    assert result.table.slice(0, 1).to_pylist() == [{"a": 1.0, "b": "2", "c": date(2024, 2, 1)}]
    with pytest.raises(Refused, match=r"'a', line 30002: '1\.5' does not fit the type bigint"):
        read(text, types={"a": "bigint"})


@pytest.mark.parametrize(
    ("content", "cause", "answer", "values"),
    [
        (
            column("01/01/2024", "01/02/2024"),
            "'x', line 3: '01/02/2024'",
            {"date_order": "mdy"},
            [date(2024, 1, 1), date(2024, 1, 2)],
        ),
        (column("5", "1,234"), "'x', line 3: '1,234'", {"decimal": "point"}, [5, 1234]),
        ("x;n\n1.234;1\n", "'x', line 2: '1.234'", {"decimal": "comma"}, [1234]),
        ("v;x\n1.1;1,250\n", "'x', line 2: '1,250'", {"decimal": "comma"}, [1.25]),
        ("at;x\n10.30;1.234\n", "'x', line 2: '1.234'", {"decimal": "comma"}, [1234]),
        ('x,aisles\n"1,234","3,10"\n', "'x', line 2: '1,234'", {"decimal": "point"}, [1234]),
        ("x,n\na,-1.5\nTotal sales,(1.5)\n", "Line 3, 'Total sales, (1.5)'", {"footer_rows": 1}, ["a"]),
        (column("1,234", "(2,500)"), "'x', line 2: '1,234'", {"decimal": "point"}, [1234, -2500]),
        ('v,ids,x\n1.5,"3,10","1,250"\n', "'x', line 2: '1,250'", {"decimal": "point"}, [1250]),
        (column("a", "é").encode("cp1252"), "not UTF-8: line 3", {"encoding": "cp1252"}, ["a", "é"]),
        (column("é").encode("utf-16"), "not UTF-8", {"encoding": "utf-16"}, ["é"]),
        ("x,n\na,1\nb,2\nTotal,3\n", "Line 4, 'Total, 3'", {"footer_rows": 1}, ["a", "b"]),
        ("Who,,Sums,\nx,y,n,m\na,b,1,2\n", "lines 1 and 2", {"header_line": 2}, ["a"]),
        ("Konto;DE1;;\nZeit;Mai;;\nx;b;c;d\na;1;2;3\n", "lines 1 and 3", {"header_line": 3}, ["a"]),
        ("Konto;DE1;;\nZeit;Mai;;\n\nx;b;c;d\na;e;f;g\n", "lines 1 and 4", {"header_line": 4}, ["a"]),
        ("Konto;DE1\nZeit;Mai\n\nx;n\na;1\nb;2\n", "lines 1 and 4", {"header_line": 4}, ["a", "b"]),
        ('id,x\n1,"24\\" monitor"', "text after a closing quote", {"quote": "backslash"}, ['24" monitor']),
        ("x,\na,1\nb,2\n", "line 2, 'a, 1'", {"header_line": 1}, ["a", "b"]),
        ("x,n\n\na,b\nc,5\n", "lines 1 and 3", {"header_line": 1}, ["a", "c"]),
        ("x\nAnn\nAcme, Inc.\nBo\nCy\n", "commas below 'x'", {"delimiter": "tab"}, ["Ann", "Acme, Inc.", "Bo", "Cy"]),
        ("x\nLee, Ann\nRay, Bo\n", "commas below 'x'", {"delimiter": "tab"}, ["Lee, Ann", "Ray, Bo"]),
        ("Our customers\n\nx\nAnn\nBo\n", "lines 1 and 3", {"header_line": 3}, ["Ann", "Bo"]),
        ("# Exported today\n# by us\nx\nAnn\n", "lines 1 and 3", {"header_line": 3}, ["Ann"]),
        ("x\na|b\nc|d\n", "comma or pipe", {"delimiter": "comma"}, ["a|b", "c|d"]),
        ('x,n\n"a,1\nb,2\n', "line 2 has a quote that is never closed", {"quote": "none"}, ['"a', "b"]),
        (zipped(a="x\n1\n", b="x\n2\n"), "Which file", {"member": "b.csv"}, [2]),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_what_is_ambiguous_is_asked(read, content, cause, answer, values):
    with pytest.raises(Question) as asked:
        read(content)
    assert cause in str(asked.value)
    assert str(answer[asked.value.option]) in asked.value.choices
    assert read(content, **answer).columns["x"] == values


@pytest.mark.parametrize(
    ("texts", "option", "type_name"),
    [
        (["01/02/2024", "03/04/2024", "02/13/2024"], {"date_order": "dmy"}, "date"),
        (["1,234", "12,500", "1,23"], {"decimal": "point"}, "double"),
        (["1.234", "12.500", "1.23"], {"decimal": "comma"}, "double"),
    ],
)
def test_one_odd_row_does_not_overrule_an_option(read, texts, option, type_name):
    cause = f"line 4 has '{texts[2]}', which does not fit"
    result = read(column(*texts), **option)
    assert result.columns["x"] == texts and cause in " ".join(result.notes)
    with pytest.raises(Refused, match=cause):
        read(column(*texts), types={"x": type_name}, **option)


def test_a_column_that_plainly_has_the_other_convention_keeps_it(read):
    text = "a;b\n1,250;52.125\n2,500;8.5\n"
    assert read(text, decimal="comma").columns == {"a": [1.25, 2.5], "b": [52.125, 8.5]}


def test_lists_are_not_taken_for_decimal_commas_beside_decimal_points(read):
    text = 'price,ids\n1.5,"3,10"\n2.5,"3,1"\n'
    assert read(text).columns == {"price": [1.5, 2.5], "ids": ["3,10", "3,1"]}
    assert read(text, types={"ids": "double"}).columns["ids"] == [3.1, 3.1]


@pytest.mark.parametrize("record", ["1001,Ann,34.5", "Ann,2024-01-15", "5.1,3.5,setosa"])
def test_a_first_record_is_not_taken_for_the_header(read, record):
    with pytest.raises(Question, match="looks like data"):
        read(f"{record}\n" * 3)
    assert read(f"{record}\n" * 3, header_line=0).table.num_rows == 3


@pytest.mark.parametrize("names", ["2023,2024", "1,2", "0,1", "1/22/20,1/23/20", "2024-01,2024-02"])
def test_years_days_and_counts_name_columns_of_numbers(read, names):
    assert read(f"town,{names}\nEly,5,6\nRye,7,8\n").table.column_names == ["town", *names.split(",")]


def test_other_columns_show_the_files_convention(read):
    assert read("a;b\n1.234;0,5\n").columns == {"a": [1234], "b": [0.5]}


def test_names_are_unique_without_regard_to_case(read):
    assert read("id,ID,,id_2,a.b\n1,2,3,4,5\n").columns == {
        "id": [1],
        "ID_3": [2],
        "column_3": [3],
        "id_2": [4],
        "a.b": [5],
    }


@pytest.mark.parametrize("below", [0, 1, 200])
def test_a_stray_wide_row_is_not_taken_for_the_header_of_a_single_column(read, below):
    text = "name\n" + "Ann\n" * 40 + "Lee,Bo\n" + "Cy\n" * below
    with pytest.raises(Question, match="lines 1 and 42"):
        read(text)
    with pytest.raises(Refused, match="Line 42 has 2 values"):
        read(text, header_line=1)


def test_a_title_above_a_mostly_empty_column_is_still_a_title(read):
    assert read("People\nname,note\nAnn,\nBo,\n").columns == {"name": ["Ann", "Bo"], "note": [None, None]}


def test_backslashes_escape_only_inside_quotes(read):
    text = 'x,n\nC:\\dir\\,1\n"a,\\\\b\\\\",2\n"\\"",3\n"a\\"\n\\",""b",4\n'
    assert read(text, quote="backslash").columns["x"] == ["C:\\dir\\", "a,\\b\\", '"', 'a"\n","b']


def test_small_shapes(read):
    assert read("a,b\n\nx,NA\ny,1\n").columns == {"a": ["x", "y"], "b": [None, 1]}
    assert read("# of items\n1\n2\n").columns == {"# of items": [1, 2]}
    assert read("full name\n\nAnn\n\nBo\n").columns == {"full name": ["Ann", "Bo"]}
    assert read("a,b\n").columns == {"a": [], "b": []}
    assert read('a\n1\n""\n2\n').columns == {"a": [1, None, 2]}
    assert read("price\n1,5\n2\n3,25\n").columns == {"price": [1.5, 2, 3.25]}
    assert read(",a\n0,x\n1,y\n").columns == {"column_1": [0, 1], "a": ["x", "y"]}
    assert read("5,6\n7,8\n", header_line=0).columns == {"column_1": [5, 7], "column_2": [6, 8]}


def test_all_that_is_skipped_or_filled_is_reported(read):
    assert list(read("Report\na,b,c\n1,2,3\n\n4,5\n6,7,8\nsix,9,9\n\nSource: us\n").notes) == [
        "Skipped line 1, above the header: 'Report'.",
        "Skipped line 9, below the table: 'Source: us'.",
        "Skipped blank rows: 2, first at line 4.",
        "Short rows, filled up with nulls: 1, at line 5.",
        "Column 'a' is text, because line 7 has 'six'.",
    ]


def test_a_chosen_type_reads_more_but_loses_nothing(read):
    assert read(column("007", "$1,200.00", "(3)"), types={"x": "bigint"}).columns["x"] == [7, 1200, -3]
    assert read(column("yes", "N"), types={"x": "boolean"}).columns["x"] == [True, False]
    assert read(column("1.50"), types={"x": "decimal"}).types[0] == "decimal(38,2)"
    misfits = {"double": "9007199254740993", "int": "3000000000", "date": "2024-01-01 10:00", "decimal(4,1)": "1.25"}
    for type_name, value in misfits.items():
        with pytest.raises(Refused, match=f"line 2: '{value}' does not fit"):
            read(column(value), types={"x": type_name})


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: "", "empty"),
        (lambda: "\n \n", "empty"),
        (lambda: 'a,b\n"x\ny",2\n3,4,5\n', "Line 4 has 3 values, but the header has 2, so '5' would be lost"),
        (lambda: "a,b\n1,2,3\n4,5,6\n", "Line 2 has 3 values"),
        (lambda: "a," * MAX_COLUMNS + "b\n", "at most 10,000 columns"),
        (lambda: "a\n" + "x" * (MAX_ROW_CHARACTERS + 1), "line 2 is longer than 16 MB"),
        (lambda: gzip.compress(CLEAN.encode())[:-12], "cut short"),
        (lambda: gzip.compress(b"1\n" * 2**24, 1), "Unpacked, the file is larger than the limit of 20 MB"),
        (lambda: zipped(a="1\n" * 2**24), "Unpacked, the file is larger than the limit of 20 MB"),
    ],
)
def test_refusals_name_the_cause(read, make, cause):
    with pytest.raises(Refused, match=cause):
        read(make(), limit=20 * 2**20)
