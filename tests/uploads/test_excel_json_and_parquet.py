import io
import json
from datetime import UTC, date, datetime, time

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from catalog.errors import Refused
from catalog.readers.options import Question


def workbook(edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(sheet)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def parquet(table, **options):
    buffer = io.BytesIO()
    pq.write_table(table, buffer, **options)
    return buffer.getvalue()


def test_a_sheet_keeps_dates_codes_and_merged_labels(read):
    def edit(sheet):
        sheet.merge_cells("A1:F1")
        sheet.merge_cells("A3:A4")
        sheet["B3"].number_format = "00000"

    rows = [
        ["Sales"],
        ["region", "zip", "rate", "day", "at", "mixed"],
        ["North", 501, 1.234, date(2024, 1, 2), datetime(2024, 1, 2, 3, 4, 5), 7],
        [None, 90210, "#DIV/0!", date(2024, 3, 4), datetime(2024, 1, 3), "seven"],
    ]
    result = read(workbook(edit, Empty=[], Data=rows), "a.XLSX")
    assert result.columns == {
        "region": ["North", "North"],
        "zip": ["00501", "90210"],
        "rate": [1.234, None],
        "day": [date(2024, 1, 2), date(2024, 3, 4)],
        "at": [datetime(2024, 1, 2, 3, 4, 5, tzinfo=UTC), datetime(2024, 1, 3, tzinfo=UTC)],
        "mixed": ["7", "seven"],
    }
    assert "Column 'rate' has error cells, read as null: #DIV/0!." in result.notes


def test_a_note_beside_a_single_column_is_not_taken_for_the_header(read):
    with pytest.raises(Question, match="rows 1 and 3"):
        read(workbook(People=[["name"], ["Ann"], ["Bo", "left"], ["Cy"], ["Di"]]), "people.xlsx")


def test_the_user_chooses_among_sheets(read):
    content = workbook(One=[["a"], [1]], Two=[["b"], [2]])
    with pytest.raises(Question) as asked:
        read(content, "a.xlsx")
    assert list(asked.value.choices) == ["One", "Two"]
    assert read(content, "a.xlsx", sheet="Two").columns == {"b": [2]}


def test_a_real_number_is_not_misread_beside_decimal_commas(read):
    content = workbook(One=[["a"], [1.234], ["2,5"]])
    with pytest.raises(Question):
        read(content, "a.xlsx")
    assert read(content, "a.xlsx", decimal="comma").columns == {"a": [1.234, 2.5]}
    assert read('[{"a": 1.234}]', "a.json", decimal="comma").columns == {"a": [1.234]}


def written_by_a_program(*rows):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return buffer.getvalue()


def test_text_cells_keep_their_line_breaks_and_stay_distinct(read):
    content = written_by_a_program(["code", "address"], ["1.10", "a\r\nb"], ["1.1", "c"])
    assert read(content, "a.xlsx").columns == {"code": ["1.10", "1.1"], "address": ["a\r\nb", "c"]}


def test_placeholders_for_values_are_refused(read):
    with pytest.raises(Refused, match="formula in cell B2 has no saved result"):
        read(written_by_a_program(["a", "b"], [2, "=A2*2"]), "a.xlsx")
    with pytest.raises(Refused, match="'month' holds pandas periods"):
        read(pd.DataFrame({"month": pd.period_range("2024-01", periods=2, freq="M")}).to_parquet(), "a.parquet")


def test_bad_workbooks_are_refused(read):
    with pytest.raises(Refused, match="formula in cell A2 has no saved result"):
        read(workbook(One=[["a"], ["=1+1"]]), "a.xlsx")
    with pytest.raises(Refused, match="Unpacked"):
        read(workbook(One=[["a" * 1000]] * 100 + [[1] * 100] * 400), "a.xlsx", limit=2**19)
    with pytest.raises(Refused, match="not a readable Excel file"):
        read("a,b", "a.xlsx")
    with pytest.raises(Refused, match="damaged"):
        read(b"\xd0\xcf\x11\xe0" + bytes(600), "a.xls")


RECORDS = [
    {"id": 2**64, "code": "12", "user": {"id": 2**53 + 1, "tags": ["a"]}, "any": 1, "note": ""},
    {"id": 1, "code": "NA", "user": {"ID": 2**70}, "any": {"b": [1.5, None]}, "day": "2024-01-02"},
]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps(RECORDS, indent=2)),
        ("a.json", json.dumps({"data": RECORDS})),
        ("a.jsonl", "\r\n\r\n".join(map(json.dumps, RECORDS))),
    ],
    ids=["array", "wrapped", "lines"],
)
def test_json_keeps_structure_and_digits(read, name, text):
    assert read(text, name).columns == {
        "id": [2**64, 1],
        "code": ["12", "NA"],
        "user": [{"id": 2**53 + 1, "tags": ["a"], "ID_2": None}, {"id": None, "tags": None, "ID_2": str(2**70)}],
        "any": ["1", '{"b": [1.5, null]}'],
        "note": ["", None],
        "day": [None, date(2024, 1, 2)],
    }


def test_json_records_may_straddle_what_is_read_at_once(read):
    records = [{"n": n, "text": "é" * (n % 90), "ok": n % 2 == 0} for n in range(5000)]
    assert read(json.dumps(records, indent=1), "a.json").table.to_pylist() == records


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"a": 1},\n{"a": }]', "Line 2 is not valid JSON"),
        ('[{"a": 1}', "not valid JSON"),
        ('{"a": 1, "a": 2}', "'a' appears twice"),
        ("[" * 50 + "]" * 50, "nests more than 32"),
        ("[" * 50_000, "nests more than 32"),
        ('{"a": "\\ud800"}', "surrogate"),
        ("[]", "empty"),
    ],
    ids=range(7),
)
def test_bad_json_is_refused(read, text, cause):
    with pytest.raises(Refused, match=cause):
        read(text, "a.json")


def test_parquet_gets_types_that_spark_reads(read):
    cases = [
        (pa.array([2**64 - 1, None], pa.uint64()), "decimal(20,0)", 2**64 - 1),
        (pa.array([1.5, None]).cast(pa.float16()), "float", 1.5),
        (pa.array(["a", None]).dictionary_encode(), "string", "a"),
        (pa.nulls(2), "string", None),
        (pa.array([time(1, 2), None], pa.time32("ms")), "string", "01:02:00.000"),
        (pa.array([90, None], pa.duration("s")), "string", "90 s"),
        (pa.array([1000, None], pa.timestamp("ns", "Asia/Tokyo")), "timestamp", datetime(1970, 1, 1, 0, 0, 0, 1, UTC)),
        (pa.array([[255], None], pa.large_list(pa.uint8())), "array<smallint>", [255]),
        (pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.uint32())), "map<string,bigint>", [("k", 1)]),
        (pa.array([{"a": 1, "A": None}, None]), "struct<a:bigint,A_2:string>", {"a": 1, "A_2": None}),
    ]
    arrays, types, values = zip(*cases, strict=True)
    result = read(parquet(pa.table(list(arrays), [f"c{n}" for n in range(len(cases))])), "a.parquet")
    assert result.types == list(types)
    assert list(result.columns.values()) == [[value, None] for value in values]


def test_sparks_own_timestamps_stay_instants(read):
    table = pa.table({"at": [datetime(9999, 1, 1, tzinfo=UTC)]})
    content = parquet(table, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read(content, "a.parquet").columns == table.to_pydict()


def test_nanoseconds_are_not_dropped_unasked(read):
    content = parquet(pa.table({"at": pa.array([1001], pa.timestamp("ns"))}))
    with pytest.raises(Question, match="000001001"):
        read(content, "a.parquet")
    assert read(content, "a.parquet", nanoseconds="truncate").columns == {"at": [datetime(1970, 1, 1, 0, 0, 0, 1)]}
    assert read(content, "a.parquet", nanoseconds="text").columns == {"at": ["1970-01-01 00:00:00.000001001"]}


def test_a_pandas_index_is_data(read):
    frame = pd.DataFrame({"n": [5, 6]})
    assert read(frame.to_parquet(), "a.parquet").columns == {"n": [5, 6]}
    assert read(frame.set_axis(["x", "y"]).to_parquet(), "a.parquet").columns["index"] == ["x", "y"]
    years = frame.set_axis(pd.RangeIndex(2020, 2022, name="year"))
    assert read(years.to_parquet(), "a.parquet").columns["year"] == [2020, 2021]


def test_a_parquet_column_changes_type_only_where_it_fits(read):
    content = parquet(pa.table({"a": [1.0, 2.0], "b": [1.0, 2.5]}))
    assert read(content, "a.parquet", types={"a": "int"}).types == ["int", "double"]
    with pytest.raises(Refused, match=r"row 2: '2\.5'"):
        read(content, "a.parquet", types={"b": "bigint"})
    with pytest.raises(Refused, match="not a readable Parquet file"):
        read(content[:-20], "a.parquet")


def test_appended_structs_may_lack_fields_but_not_add_them(read):
    existing = pa.schema({"u": pa.struct({"a": pa.float64(), "b": pa.string()})})
    assert read('{"u": {"a": 1}}', "a.jsonl", existing=existing).columns == {"u": [{"a": 1.0, "b": None}]}
    with pytest.raises(Refused, match="does not fit"):
        read('{"u": {"a": 1, "c": 2}}', "a.jsonl", existing=existing)
