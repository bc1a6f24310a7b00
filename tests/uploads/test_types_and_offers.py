"""A column becomes numbers or dates only if nothing is lost. If not, a note says why and offers the type."""

import json
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pytest

from common.errors import Refused
from file_readers import cells
from file_readers.options import Question


def column(*values):
    return "x;n\n" + "".join(f"{value};1\n" for value in values)


@pytest.mark.parametrize(
    "texts",
    [
        ["3.1", "3.10"],
        ["1,5", "2,25", "1,50"],
        ["1", "1.0"],
        ["1e5", "100000"],
        ["+1", "1"],
        ["-0", "0"],
        [".5", "0.5"],
        ["1 000", "1000"],
        ["0.12345678901234567891", "0.123456789012345678910"],
    ],
    ids=" ".join,
)
def test_codes_that_differ_do_not_become_one_number(read, texts):
    result = read(column(*texts))
    assert result.columns["x"] == texts
    assert "would become the same as" in " ".join(result.notes)
    first, *_, last = read(column(*texts), **result.offers[0]).columns["x"]
    assert first == last


def test_codes_stay_text_beside_amounts(read):
    assert read("Pos;Preis\n1.1;1,50\n1.10;3,50").columns == {"Pos": ["1.1", "1.10"], "Preis": [1.5, 3.5]}
    assert read(column("1.50", " 1.50", "2.25", "3", "NA", "")).columns["x"] == [1.5, 1.5, 2.25, 3, None, None]
    assert read('[{"x": 1}, {"x": 1.0}]', "a.json").columns == {"x": [1, 1]}


def test_a_last_zero_that_may_matter_is_pointed_out(read):
    assert read(column("3.9", "3.10")).offers == [{"types": {"x": "string"}}]
    assert not read(column("3.90", "3.10")).notes


def test_two_spellings_are_found_however_far_apart(read, monkeypatch):
    monkeypatch.setattr(cells, "GROUP_BYTES", 1)
    text = "a,b\n" + "".join(f"{n}.1,{n % 7}.10\n" for n in range(30_000)) + "5.10,NA\n"
    result = read(text)
    assert result.types == ["string", "double"]
    assert "line 30002 has '5.10', which would become the same as '5.1'" in " ".join(result.notes)


def test_appended_json_strings_do_not_become_one_number_unasked(read):
    with pytest.raises(Question, match="would become the same"):
        read(json.dumps([{"x": "3.1"}, {"x": "3.10"}]), "a.json", existing=pa.schema({"x": pa.float64()}))


def test_a_fraction_is_not_read_as_thousands_to_fit_a_whole_type(read):
    whole = pa.schema({"x": pa.int64(), "n": pa.int64()})
    for text in ("x,n\n1.234,1\n", "x;n\n1,234;1\n"):
        with pytest.raises(Refused, match="does not fit the type bigint"):
            read(text, existing=whole)
    assert read('x,n\n"1,234",1\n', existing=whole).columns["x"] == [1234]
    assert read("x,n\n1.234,1\n", existing=whole, decimal="comma").columns["x"] == [1234]


@pytest.mark.parametrize("append", [True, False])
def test_a_whole_type_does_not_overrule_what_other_columns_show(read, append):
    options = {"existing": pa.schema({"x": pa.int64(), "w": pa.float64()}), "append": append}
    with pytest.raises(Question, match=r"could be 2500 or 2\.5"):
        read("x;w\n2.500;1.5\n", **options)
    assert read("x;w\n2.500;1,5\n", **options).columns["x"] == [2500]
    assert read("x;w\n2.500;1.5\n", decimal="comma", **options).columns["x"] == [2500]


@pytest.mark.parametrize(
    ("texts", "cause", "values"),
    [
        (["$1250.50", "-$3"], 2, [1250.5, -3]),
        (["3", "1.250,50 €"], 3, [3, 1250.5]),
        (["R$ 5", "₩7"], 2, [5, 7]),
        (["12%", "7.5 %"], 2, [0.12, 0.075]),
        (["１２５０", "－３"], 2, [1250, -3]),
        (["12", "007"], 3, [12, 7]),
        (["1", "<5", "3", "10²"], 3, [1, None, 3, None]),
        (["1.5", "2.5", "1.2.3"], 4, [1.5, 2.5, None]),
        (["true", "maybe", "false"], 3, [True, None, False]),
        (["2024-01-15", "2023-02-30"], 3, [date(2024, 1, 15), None]),
        (["15.3.24"], 2, [date(2024, 3, 15)]),
        (["15-03-24"], 2, [date(2024, 3, 15)]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) and isinstance(value[-1], str) else "",
)
def test_a_column_that_stays_text_says_why_and_offers_the_type(read, texts, cause, values):
    result = read(column(*texts))
    assert result.columns["x"] == texts
    assert list(result.notes) == [f"Column 'x' is text, because line {cause} has '{texts[cause - 2]}'."]
    assert read(column(*texts), **result.offers[0]).columns["x"] == values


def test_a_word_among_json_numbers_is_named(read):
    text = json.dumps([{"x": 1.5}, {"x": "unknown"}, {"x": 2}])
    result = read(text, "a.json")
    assert list(result.notes) == ["Column 'x' is text, because line 1 has 'unknown'."]
    assert read(text, "a.json", **result.offers[0]).columns == {"x": [1.5, None, 2]}


def test_errors_saved_from_a_sheet_are_reported(read):
    assert list(read(column("1", "#DIV/0!")).notes) == ["Column 'x' has error cells, read as null: #DIV/0!."]


def test_percentages_keep_their_digits_as_decimals(read):
    assert read(column("12.25%", "3%"), types={"x": "decimal"}).columns["x"] == [Decimal("0.1225"), Decimal("0.03")]


def test_words_and_times_need_no_note_and_units_get_no_offer(read):
    assert not read("name,at,plate\nAnn,10:30,N123\nBo,11:00,N4\n7,12:00,N5\n").notes
    assert read(column("12 kg", "5 kg")).notes == {"Column 'x' is text, because line 2 has '12 kg'.": {}}


def test_a_row_of_units_can_be_skipped(read):
    text = "name,weight,height\n,kg,m\nAnn,61,1.7\n"
    assert {"header_rows": 2} in read(text).offers
    result = read(text, header_rows=2)
    assert result.columns == {"name": ["Ann"], "weight": [61], "height": [1.7]}
    assert list(result.notes) == ["Skipped line 2, under the header: 'kg, m'."]


def test_a_value_is_null_only_in_the_column_that_it_was_named_for(read):
    assert read("a,b\n0,0\n1,1\n", nulls={"a": ["0"]}).columns == {"a": [None, 1], "b": [0, 1]}


@pytest.mark.parametrize("form", ["5/13/{}", "13.05.{}", "13-May-{}", "Sat 13 May {}, 00:00"])
def test_a_century_is_asked_for_unless_the_year_is_a_recent_one(read, form):
    def year(text, **options):
        return read(column(form.format(str(text)[2:])), **options).columns["x"][0].year

    coming, recent = date.today().year + 24, date.today().year - 30
    with pytest.raises(Question, match=f"{coming - 100}-05-13.* or {coming}-05-13") as asked:
        year(coming)
    assert {year(coming, century_start=int(start)) for start in asked.value.choices} == {coming - 100, coming}
    assert year(recent) == recent


def test_two_digit_years_are_shown_as_read_and_may_come_first(read):
    result = read(column("24/01/15"))
    assert list(result.notes) == ["Column 'x' has two-digit years: '24/01/15' is read as 2015-01-24."]
    days = [read(column("24/01/15"), **offer).columns["x"] for offer in result.offers]
    assert days == [[date(1915, 1, 24)], [date(2024, 1, 15)]]
