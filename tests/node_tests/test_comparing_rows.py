import pyarrow as pa
import pytest

from runtime.nodes.sources import NodeError
from runtime.testing.cases import Cells
from runtime.testing.comparing import compare, compare_all
from runtime.testing.wording import row_lines
from tests.support.node_tests import rows


def differences(expected, **columns):
    return row_lines([compare("", Cells(**rows(*expected)), pa.table(columns))])


def test_rows_compare_in_any_order_and_copies_count():
    assert differences([{"a": 2}, {"a": 1}, {"a": "+01"}], a=[1, 1, 2]) == []
    assert differences([{"a": 1}, {"a": 2}, {"a": 2}], a=[1, 1, 1, 2]) == ["- a=2", "+ a=1 (2 times)"]


def test_null_equals_only_null():
    assert differences([{"a": None}, {"a": ""}], a=["", None]) == []
    assert differences([{"a": None}], a=[""]) == ["- a=null", '+ a=""']


@pytest.mark.parametrize(
    ("text", "value", "kind", "is_equal"),
    [
        ("0.3", 0.1 + 0.2, pa.float64(), True),
        ("0", 0.1 + 0.2 - 0.3, pa.float64(), True),
        ("0", -0.0, pa.float64(), True),
        ("NaN", float("nan"), pa.float64(), True),
        ("0.1", 0.10000001, pa.float32(), True),
        ("1e-15", 2e-15, pa.float64(), False),
        ("1000000000.01", 1000000000.02, pa.float64(), False),
        ("Infinity", 1e308, pa.float64(), False),
        (None, 0.0, pa.float64(), False),
        ("9007199254740993", 9007199254740992, pa.int64(), False),
        ("[0.3, null]", [0.1 + 0.2, None], pa.list_(pa.float64()), True),
        ("[0.3]", [0.3, 0.3], pa.list_(pa.float64()), False),
        ('{"b": 1, "a": 0.3}', [("a", 0.1 + 0.2), ("b", 1.0)], pa.map_(pa.string(), pa.float64()), True),
        ('{"x": 0.3, "y": "a"}', {"x": 0.3, "y": "b"}, pa.struct({"x": pa.float64(), "y": pa.string()}), False),
        ("1970-01-01T02:00+02:00", 0, pa.timestamp("us", "UTC"), True),
    ],
)
def test_values_compare_at_the_results_type_and_without_noise(text, value, kind, is_equal):
    assert (differences([{"a": text}], a=pa.array([value], kind)) == []) is is_equal


def test_only_named_columns_are_compared_and_no_test_passes_by_saying_nothing():
    result = pa.table({"id": [1], "at": ["now"]})
    assert compare("", Cells(**rows({"id": 1})), result).ignored == ("at",)
    assert differences([], id=[1], at=["now"]) == ['+ id=1, at="now"']
    assert differences([], id=pa.array([], pa.int64())) == []
    for expected, cause in [
        ({}, "does not say which rows"),
        ({"": Cells(**rows({}))}, "name no column"),
        ({"": Cells(**rows({"ID": 1}))}, "“ID”, but the result has only id, at"),
        ({"": Cells(**rows({"id": 1}, {"id": 1.5}))}, "Row 2 .* id is of type bigint, and '1.5' is not"),
        ({"good": Cells()}, "no such output"),
    ]:
        with pytest.raises(NodeError, match=cause):
            compare_all(expected, {"": result})
