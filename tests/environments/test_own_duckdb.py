import duckdb
import pytest

from runtime.accelerator.database import Database
from runtime.accelerator.translation import KeptOnSpark, Translation
from runtime.protocol import AcceleratorLimits


@pytest.mark.parametrize("version", ["1.1.3", "2.0.0", "2.0.2.dev4", "2.1.0"])
def test_a_duckdb_whose_answers_are_not_proven_runs_nothing(monkeypatch, version):
    database, one = Database({}, AcceleratorLimits()), Translation([], [], "SELECT 1", ['{"name": "one"}'], [])
    assert database.fetch(one).to_pylist() == [{"one": 1}]
    monkeypatch.setattr(duckdb, "__version__", version)
    with pytest.raises(KeptOnSpark, match=f"The environment has DuckDB {version}"):
        database.fetch(one)
