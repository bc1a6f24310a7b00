"""An export replaces its file whole or not at all, and leaves nothing else behind."""

import itertools
import os
import stat
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from common.errors import Refused
from connections import connector, sending_files
from tests.support.stores import SECRET

TYPED = {
    "n": pa.array([1, None], pa.int16()),
    "amount": pa.array([Decimal("1.10"), None], pa.decimal128(9, 2)),
    "day": [date(2027, 1, 2), None],
    "at": pa.array([datetime(2027, 1, 2, 3, tzinfo=UTC), None], pa.timestamp("us", "UTC")),
    "local": pa.array([datetime(2027, 1, 2, 3), None], pa.timestamp("us")),
    "tags": [["a"], []],
}


def mode(file):
    return stat.S_IMODE(file.stat().st_mode)


@pytest.fixture
def out(tmp_path):
    (folder := tmp_path / "out").mkdir()
    return folder


def test_a_parquet_file_keeps_its_types_and_its_mode(desk, out):
    sent, file = desk.dataset(TYPED), out / "daily" / "orders.parquet"
    export = desk.export(desk.connect(f"file://{out}"), sent, file="daily/orders.parquet")
    former = os.umask(0o077)
    try:
        desk.built(export)
    finally:
        os.umask(former)
    assert pq.read_table(file).equals(pa.table(TYPED))
    types = ["SMALLINT", "DECIMAL(9,2)", "DATE", "TIMESTAMP WITH TIME ZONE", "TIMESTAMP", "VARCHAR[]"]
    assert list(map(str, duckdb.read_parquet(str(file)).types)) == types
    assert (mode(file), mode(file.parent)) == (0o644, 0o755)

    file.chmod(0o640)
    # A server that was killed has left this.
    (file.parent / f".flintbook-{export}-0.tmp").write_text("half")
    desk.dataset(pa.table(TYPED)[:0], sent)
    with file.open("rb") as reader:
        desk.built(export)
        assert pq.read_table(reader).num_rows == 2
    assert (pq.read_table(file).num_rows, mode(file), list(file.parent.iterdir())) == (0, 0o640, [file])


def test_a_csv_file_is_exact_unless_it_is_for_spreadsheets(desk, s3):
    bucket, sent = s3.bucket(), desk.dataset({"text": ["=1+1", "", None], "n": [-1, 2, 3]})
    connection = desk.connect(s3.url(bucket, "out"), SECRET, s3.pem)
    desk.built(desk.export(connection, sent, file="exact.csv"))
    assert s3.get(bucket, "out/exact.csv") == b'text,n\n=1+1,-1\n"",2\n,3\n'
    desk.built(desk.export(connection, sent, file="sheet.csv", for_spreadsheets=True))
    assert s3.get(bucket, "out/sheet.csv").decode() == '\ufefftext,n\n\'=1+1,-1\n"",2\n,3\n'
    with pytest.raises(Refused, match="within the connection"):
        desk.export(connection, sent, file="../outside.csv")


def kill_connector():
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if "runtime.connectors" in child.cmdline():
                child.kill()


def test_a_connector_that_is_killed_in_a_folder_leaves_the_old_file_alone(desk, out, monkeypatch):
    (file := out / "orders.csv").write_text("old")
    export, seen = desk.export(desk.connect(f"file://{out}"), desk.dataset({"n": [1]}), file=file.name), []

    def endless(work, table, definition, sent):
        """The reports of this much progress fill the socket, so the connector can't finish unheard."""
        with sent.open("wb") as sparse:
            sparse.truncate(2**34)

    def kill(*_):
        kill_connector()
        seen.extend(path.name for path in out.iterdir())

    monkeypatch.setattr(sending_files, "_write", endless)
    monkeypatch.setattr(connector.Connector, "_show_progress", kill)
    assert "ended unexpectedly" in desk.failure(export)
    assert any(name.startswith(".flintbook-") for name in seen)
    assert (file.read_text(), list(out.iterdir())) == ("old", [file])


def test_a_connector_that_is_killed_in_a_bucket_leaves_the_old_file_alone(desk, s3, monkeypatch):
    s3.put(bucket := s3.bucket(), "orders.csv", "old")
    sent, begun = desk.dataset({"text": ["x" * 1000] * 17_000}), []
    export = desk.export(desk.connect(s3.url(bucket), SECRET, s3.pem), sent, file="orders.csv")

    turns = itertools.count()

    def kill(method, target):
        if "partNumber" in target:
            begun.append(s3.unfinished_uploads(bucket))
            if next(turns) == 0:
                kill_connector()
            return 500, "InternalError"

    monkeypatch.setattr(s3, "before", kill)
    assert "ended unexpectedly" in desk.failure(export)
    assert (begun[0], s3.unfinished_uploads(bucket), s3.get(bucket, "orders.csv")) == (1, 0, b"old")
