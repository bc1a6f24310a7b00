"""Exports to tables, as jobs on real connectors."""

import subprocess

import numpy as np

from builds.models import Status
from connections import connector


def test_an_export_asks_first_and_survives_the_end_of_its_connector(desk, source, monkeypatch):
    source.run("CREATE TABLE totals (id bigint)", "INSERT INTO totals VALUES (-1)")
    connection, sent = desk.connect(source), desk.dataset({"id": [0]})
    export = desk.export(connection, sent, table="totals")
    assert "--take-over" in desk.failure(export)

    desk.export(connection, sent, export, takes_over=True, table="totals")
    started, start = [], subprocess.Popen
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1])
        patch.setattr(connector.Connector, "_show_progress", lambda *_: started[-1].kill())
        desk.dataset({"id": np.arange(2_000_000)}, sent)
        assert "ended unexpectedly" in desk.failure(export)
    assert source.run("SELECT * FROM totals") == [(-1,)]

    desk.dataset({"id": [1, 2]}, sent)
    assert desk.built(export).select(["destination", "rows"]).to_pylist() == [{"destination": "totals", "rows": 2}]
    assert source.run("SELECT * FROM totals ORDER BY id") == [(1,), (2,)]


def test_an_upsert_needs_each_key_once(desk, tmp_path):
    (tmp_path / "out").mkdir()
    sent = desk.dataset({"Id": [1, 1]})
    export = desk.export(desk.connect(f"sqlite://{tmp_path}/out/new.sqlite3"), sent, table="totals", key=["id"])
    assert "The key (Id) is repeated" in desk.failure(export)
    desk.dataset({"Id": [1, 2]}, sent)
    job = desk.build(export)
    assert job.status == Status.SUCCEEDED and "It creates the table totals." in job.log
    # So many rows make SQLite keep its temporary table in a file.
    desk.dataset({"Id": np.arange(5000), "text": ["x" * 1000] * 5000}, sent)
    assert "add the column text" in (job := desk.build(export)).log and job.status == Status.SUCCEEDED
