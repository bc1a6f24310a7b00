from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from catalog.readers.convert import convert
from catalog.readers.formats import read_cells
from catalog.readers.options import ReadOptions
from catalog.tables.source import columns_of


@dataclass
class Read:
    table: pa.Table
    types: list
    notes: list

    @property
    def columns(self):
        return self.table.to_pydict()


@pytest.fixture
def read(tmp_path):
    """read(content, name, **options): the table that an upload would store."""

    def read_(content, name="data.csv", limit=2**30, existing=None, **options):
        file = tmp_path / name
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        options = ReadOptions(**options)
        made = convert(read_cells(file, name, options, tmp_path, limit), options, tmp_path / "out", existing)
        return Read(pq.read_table(made.path), [column["type"] for column in columns_of(made.path)], made.notes)

    return read_
