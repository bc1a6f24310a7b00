from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from file_readers.convert import convert
from file_readers.formats import read_cells
from file_readers.options import ReadOptions
from table_queries.source import columns_of


@dataclass
class Read:
    table: pa.Table
    types: list
    notes: dict

    @property
    def columns(self):
        return self.table.to_pydict()

    @property
    def offers(self):
        return [options for offers in self.notes.values() for options in offers.values()]


@pytest.fixture
def read(tmp_path):
    """read(content, name, **options): the table that an upload would store."""

    def read_(content, name="data.csv", limit=2**30, existing=None, append=True, **options):
        file = tmp_path / name
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        options = ReadOptions(**options)
        out = tmp_path / "out"
        notes = convert(read_cells(file, name, options, tmp_path, limit), options, out, existing, append)
        return Read(pq.read_table(out), [column["type"] for column in columns_of(out)], notes)

    return read_
