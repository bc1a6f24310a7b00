"""A column that starts like ids is stored as differences, whatever it holds further down."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from runtime.tables.parquet import SAMPLE_ROWS, write_with_arrow
from tests.support.workbooks import Folder

LEAST, MOST = -(2**63), 2**63 - 1


def numbers():
    pick = random.Random(0)
    wild = [pick.choice([None, LEAST, MOST, pick.randint(LEAST, MOST)]) for _ in range(60_000)]
    values = [*range(SAMPLE_ROWS), *wild]
    return pa.table({"a.b": values, "turn": [at % 997 for at in range(len(values))]})


def test_only_the_rising_column_is_stored_as_differences(tmp_path):
    write_with_arrow(numbers(), tmp_path / "t.parquet")

    group = pq.read_metadata(tmp_path / "t.parquet").row_group(0)
    assert "DELTA_BINARY_PACKED" in group.column(0).encodings
    assert "RLE_DICTIONARY" in group.column(1).encodings


@pytest.mark.parametrize("accelerate", [True, False])
def test_either_engine_and_the_table_viewer_read_it_back(server, accelerate):
    folder, table = Folder(server), numbers()
    book, values = folder.workbook(), table["a.b"].to_pylist()
    book.edit({"op": "set_acceleration", "accelerate": accelerate})
    book.import_dataset("uploaded", folder.dataset("uploaded", table))
    book.python("stored", "def stored(uploaded):\n    return uploaded.toArrow()\n", saved=True)
    book.sql("total", "SELECT sum(CAST(`a.b` AS DECIMAL(38, 0))), count(`a.b`) FROM stored")
    # A reader may skip over the values between these.
    book.sql("some", "SELECT `a.b` FROM stored WHERE turn = 5", saved=True)
    book.succeed()
    present, stored = [value for value in values if value is not None], folder.find("stored")
    assert book.rows("total") == [[str(sum(present)), str(len(present))]]
    assert book.rows("some") == [[None if value is None else str(value)] for value in values[5::997]]

    head = folder.api.get(f"/datasets/{stored}/history")["entries"][0]["id"]
    view = {"sort": [{"column": 1, "descending": True}, {"column": 0, "descending": False}], "limit": 20}
    rows = folder.api.post(f"/transactions/{head}/table/page", view)["rows"]
    assert [row[0] for row in rows] == [*map(str, sorted(v for v in values[996::997] if v is not None)[:20])]
