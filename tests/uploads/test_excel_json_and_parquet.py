import io
import json
import re
import zipfile
from datetime import UTC, date, datetime, time

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import xlwt

from common.errors import Refused
from file_readers import json_values
from file_readers.options import Question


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


def formatted(*cells):
    """A column of values, each with its number format or the number of a built-in one."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "x")
        for row, (value, form) in enumerate(cells, 1):
            sheet.write(row, 0, value, book.add_format({"num_format": form}))
    return buffer.getvalue()


def rewritten(content, *changes):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(buffer, "w") as target:
        for name in source.namelist():
            text = source.read(name).decode()
            for pattern, replacement in changes:
                text = re.sub(pattern, replacement, text)
            target.writestr(name, text)
    return buffer.getvalue()


@pytest.mark.parametrize("number", [27, 30, 31, 36, 50, 57, 58, 71])
def test_the_built_in_dates_of_asia_are_dates(read, number):
    content = rewritten(formatted((45306, 14)), ('numFmtId="14"', f'numFmtId="{number}"'))
    assert read(content, "a.xlsx").columns == {"x": [date(2024, 1, 15)]}


@pytest.mark.parametrize(
    ("value", "form", "expected"),
    [
        (12345678, r"000\-00\-0000", "012-34-5678"),
        (12345678, "000-00-0000", "012-34-5678"),
        (5011234, r"00000\-0000", "00501-1234"),
        (501, r"[<=99999]00000;00000\-0000", "00501"),
        (5011234, r"[<=99999]00000;00000\-0000", "00501-1234"),
        (7, '"K0-"000', "K0-007"),
        (12345, r"00\-00", "123-45"),
        (501, "[$-409]00000;@", "00501"),
        (12345, r"00\.000", 12345),
        (5, '0" kg"', 5),
        (1200, "#,##0.00", 1200),
    ],
)
def test_a_format_that_pads_a_code_is_believed(read, value, form, expected):
    assert read(formatted((value, form)), "a.xlsx").columns == {"x": [expected]}


def test_a_strict_workbook_is_read_with_its_formats(read):
    content = rewritten(
        formatted((501, "00000"), (45306, 14)),
        (r"schemas.openxmlformats.org/(spreadsheetml|officeDocument|drawingml)/2006", r"purl.oclc.org/ooxml/\1"),
        ("<workbook ", '<workbook conformance="strict" '),
        ("><v>45306", ' t="d"><v>2024-01-15'),
    )
    assert read(content, "a.xlsx").columns == {"x": ["00501", "2024-01-15"]}


def test_an_old_workbook_is_read_with_its_formats(read):
    book, buffer = xlwt.Workbook(), io.BytesIO()
    book.add_sheet("Empty")
    sheet = book.add_sheet("Data")
    for column, name in enumerate(["region", "zip", "day", "paid", "rate"]):
        sheet.write(0, column, name)
    sheet.write_merge(1, 2, 0, 0, "North")
    for row, (code, rate) in enumerate([(501, 1.5), (90210, None)], 1):
        sheet.write(row, 1, code, xlwt.easyxf(num_format_str="00000"))
        sheet.write(row, 2, 45305 + row, xlwt.easyxf(num_format_str="d.m.yy"))
        sheet.write(row, 3, bool(rate))
        sheet.write(row, 4, rate) if rate else sheet.row(row).set_cell_error(4, "#DIV/0!")
    book.save(buffer)
    result = read(buffer.getvalue(), "a.xls")
    assert result.columns == {
        "region": ["North", "North"],
        "zip": ["00501", "90210"],
        "day": [date(2024, 1, 15), date(2024, 1, 16)],
        "paid": [True, False],
        "rate": [1.5, None],
    }
    assert "Column 'rate' has error cells, read as null: #DIV/0!." in result.notes


def test_a_text_cell_stays_distinct_from_a_number(read):
    assert read(workbook(One=[["code"], [1], ["1.0"], [2]]), "a.xlsx").columns == {"code": ["1", "1.0", "2"]}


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
        ("a.jsonl", json.dumps(RECORDS)),
    ],
    ids=["array", "wrapped", "lines", "array on a line"],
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


def test_records_are_found_at_any_depth_or_asked_for(read):
    rows = [{"a": 1}, {"a": 2}]
    assert read(json.dumps({"ok": True, "result": {"records": rows}}), "a.json").columns == {"a": [1, 2]}
    text = json.dumps({"result": {"fields": [{"id": "a"}], "records": rows}})
    with pytest.raises(Question) as asked:
        read(text, "a.json")
    assert list(asked.value.choices) == ["result.fields", "result.records", "one"]
    assert read(text, "a.json", records="result.records").columns == {"a": [1, 2]}
    assert read(text, "a.json", records="one").table.to_pylist() == [json.loads(text)]


def test_each_layout_of_pandas_gives_the_rows(read):
    columns = {"n": [2**53 + 1, 2], "code": ["1.10", None]}
    counted, named = pd.DataFrame(columns), pd.DataFrame(columns, ["p", "q"])
    for orient in ("columns", "index"):
        with pytest.raises(Question) as asked:
            read(counted.to_json(orient=orient), "a.json")
        assert orient in asked.value.choices
        assert read(counted.to_json(orient=orient), "a.json", records=orient).columns == columns
        assert read(named.to_json(orient=orient), "a.json", records=orient).columns == {"index": ["p", "q"], **columns}
    for orient in ("split", "table"):
        assert read(named.to_json(orient=orient), "a.json").columns == {"index": ["p", "q"], **columns}
    assert read(counted.to_json(orient="split"), "a.json").columns == columns
    assert list(read(counted.to_json(orient="values"), "a.json").columns.values()) == list(columns.values())
    assert read(json.dumps(columns), "a.json", records="columns").columns == columns


def test_json_records_may_straddle_what_is_read_at_once(read, monkeypatch):
    monkeypatch.setattr(json_values, "MAX_ROW_CHARACTERS", 1000)
    records = [{"n": n, "text": "é" * (n % 90), "ok": n % 2 == 0} for n in range(5000)]
    assert read(json.dumps(records, indent=1), "a.json").table.to_pylist() == records
    with pytest.raises(Refused, match="value at line 2 is longer than"):
        read(json.dumps([{"n": list(range(5000))}], indent=1), "a.json")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"a": 1},\n{"a": }]', "Line 2 is not valid JSON"),
        ('[{"a": 1}', "not valid JSON"),
        ('[{"a": 1}] {"a": 2}', "not valid JSON"),
        ('[{"a": 1},]', "not valid JSON"),
        ('{"a": 1, "a": 2}', "'a' appears twice"),
        ("[" * 50 + "]" * 50, "nests more than 32"),
        ("[" * 50_000, "nests more than 32"),
        ('{"a": "\\ud800"}', "surrogate"),
        ("[]", "empty"),
    ],
    ids=range(9),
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


def test_nanoseconds_in_int96_are_not_dropped_unasked(read):
    def int96(**columns):
        return parquet(pa.table(columns), use_deprecated_int96_timestamps=True, store_schema=False)

    fine = pa.array([[-999]], pa.list_(pa.timestamp("ns")))
    for content in (int96(at=fine), int96(at=fine, far=[datetime(9999, 1, 1)])):
        with pytest.raises(Question, match="nanoseconds"):
            read(content, "a.parquet")
    assert read(int96(at=fine), "a.parquet", nanoseconds="text").columns == {"at": [["1969-12-31 23:59:59.999999001"]]}
    assert read(content, "a.parquet", nanoseconds="truncate").columns == {
        "at": [[datetime(1969, 12, 31, 23, 59, 59, 999999, UTC)]],
        "far": [datetime(9999, 1, 1, tzinfo=UTC)],
    }


def test_an_enum_is_a_string(read):
    # PyArrow writes no ENUM, so the footer's two marks of a string are changed to that.
    content = parquet(pa.table({"suit": ["clubs", None]}), store_schema=False)
    content = content.replace(b"suit\x25\x00\x4c\x1c", b"suit\x25\x08\x4c\x4c")
    assert pq.ParquetFile(io.BytesIO(content)).schema.column(0).logical_type.type == "ENUM"
    assert read(content, "a.parquet").columns == {"suit": ["clubs", None]}


def test_files_of_spark_2_count_old_days_in_the_julian_calendar(read):
    table = pa.table({"day": [date(1500, 1, 10), None, date(1582, 10, 15)]})
    for version, first in {"2.4.8": date(1500, 1, 1), "3.0.0": date(1500, 1, 10)}.items():
        content = parquet(table.replace_schema_metadata({"org.apache.spark.version": version}))
        assert read(content, "a.parquet").columns == {"day": [first, None, date(1582, 10, 15)]}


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
