import json
import subprocess
import sys

import pytest

from tests.crashes.faults import FAULTS
from tests.crashes.fuse import POINTS
from tests.support.server import ROOT


@pytest.mark.spark
def test_a_round_of_each_fault_breaks_no_promise(tmp_path):
    """In a process of its own, which adopts orphans and may have a disk of its own."""
    output = tmp_path / "rounds.json"
    command = [sys.executable, "-m", "benchmarks.faults", "--rounds", "4", "--seed", "11", "--commits", "3"]
    done = subprocess.run([*command, "--output", output], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

    rounds = json.loads(output.read_text())
    assert {played["fault"] for played in rounds[:4]} == set(FAULTS)
    # A single fault can fall between two requests.
    assert any(played["inside"] for played in rounds[:4]), done.stdout
    assert tuple(played["step"] for played in rounds[4:]) == POINTS
