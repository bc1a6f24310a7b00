"""Runs a workbook, its Python export and its Java export, and compares every output.

TEST_RANDOM_PIPELINES=100 widens the search, and makes it with ANSI mode on as well as off.
"""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from runtime.values.types import describe
from tests.exchange import proof_workbook
from tests.exchange.proof_workbook import FAILING, FLOATS, INPUTS, ODD, ONLY_IN_PYTHON, OUTPUTS, SALES
from tests.support import exports
from tests.support.git import GitFolder
from tests.support.workbooks import Folder
from workbook.code.imports import python_imports

WIDER = int(os.environ.get("TEST_RANDOM_PIPELINES", "0"))
SEEDS = range(WIDER or 5)
IN_ORDER = ("columns", "table")
EARLIER = pa.table({"from": ["an earlier run"]})


def write_inputs(folder):
    """A folder of two files, one of partitions, a file whose name Spark takes for a hidden one, and plain files."""
    (folder / "sales.parquet").mkdir(parents=True)
    pq.write_table(SALES.slice(0, 2), folder / "sales.parquet/a.parquet")
    pq.write_table(SALES.slice(2), folder / "sales.parquet/b.parquet")
    (folder / "sales.parquet/_SUCCESS").touch()
    (folder / "parted.parquet/part=1").mkdir(parents=True)
    pq.write_table(FLOATS, folder / "parted.parquet/part=1/a.parquet")
    for name in INPUTS.keys() - {"sales", "parted"}:
        pq.write_table(INPUTS[name], folder / f"{name}.parquet")
    return folder


@pytest.fixture(scope="module", params=[False, True] if WIDER else [False], ids=lambda ansi: f"ansi={ansi}")
def proof(request, server, tmp_path_factory):
    disk = tmp_path_factory.mktemp("exports")
    workbook, saved = proof_workbook.build(Folder(server), SEEDS, ansi=request.param)
    inputs = write_inputs(disk / "in [1] *")

    def export(language, run):
        url = (disk / f"{language}.git").as_uri()
        report = server.json("export_workbook", workbook.path, "--as", language, "--to", url)
        project, outputs = GitFolder.clone(url, disk / language).folder, disk / f"{language} [out]"
        outputs.mkdir()
        for name in ("columns", "halfway"):
            pq.write_table(EARLIER, outputs / f"{name}.parquet")
        return SimpleNamespace(
            report=report, project=project, outputs=outputs, ran=run(project, inputs, outputs, exit_code=1)
        )

    with ThreadPoolExecutor() as pool:
        python = pool.submit(export, "python", exports.run_python)
        java = pool.submit(export, "java", exports.run_java)
        workbook.succeed(*saved.values())
    expected = {name: exports.saved_table(workbook, key) for name, key in saved.items() if name != "nothing"}
    return SimpleNamespace(expected=expected, python=python.result(), java=java.result(), ansi=request.param)


def content(name, table):
    """As text, in which NaN equals NaN. The last digits of a sum of floats depend on the order of its terms."""
    rows = [re.sub(r"(\.\d{11})\d+", r"\1", repr(row)) for row in table.to_pylist()]
    return describe(table.schema)[1], rows if name in IN_ORDER else sorted(rows)


def assert_same(expected, export):
    assert expected.keys() <= {file.stem for file in export.outputs.iterdir()}, export.ran.stderr
    made = {name: content(name, pq.read_table(export.outputs / f"{name}.parquet")) for name in expected}
    assert made == {name: content(name, table) for name, table in expected.items()}


def test_the_workbook_exercises_what_it_claims(proof):
    expected = proof.expected
    assert expected["col"].to_pylist()[0]["odd"] == ODD == expected["table"][ODD][0].as_py()
    assert expected["col"]["ansi"][0].as_py() == str(proof.ansi).lower()
    assert expected["json"]["twice"][0].as_py() == 2**54 + 2 and expected["new"].num_rows == 1
    assert expected["Json"]["facts"][0].as_py().startswith("[1, ") and not expected["noted"]["sees"][0].as_py()
    assert [expected[name].num_rows for name in ("footers", "good", "refused")] == [4, 5, 2]
    for group, members in proof_workbook.GROUPS.items():
        assert len(expected[group]["node"].unique()) == len(members)
    assert sum(expected[f"random_{seed}"].num_rows > 0 for seed in SEEDS) > len(SEEDS) / 2


def test_python_gives_the_workbooks_rows_and_types(proof):
    assert_same(proof.expected, proof.python)
    assert pq.read_table(proof.python.outputs / "nothing.parquet").shape == (0, 0)
    assert proof.python.report["missing"].keys() == {"in_r", "no_query"}


def test_java_gives_the_workbooks_rows_and_types(proof):
    assert_same({name: table for name, table in proof.expected.items() if name not in ONLY_IN_PYTHON}, proof.java)
    logic = (proof.java.project / "transforms-java/src/main/java/com/PipelineLogic.java").read_text("utf-8")
    # Every no-code node but the one with 3,000 values is calls of the Dataset API.
    assert logic.count("WITH filtered AS") == logic.count("Too many calls") == 1


@pytest.mark.parametrize("language", ["python", "java"])
def test_a_failure_stops_only_what_depends_on_it_and_leaves_the_last_output(proof, language):
    export = getattr(proof, language)
    unwritten = {*FAILING, *ONLY_IN_PYTHON, "in_r"} if language == "java" else FAILING.keys() - {"no_query"}
    unwritten |= {*OUTPUTS["clash"]}
    assert set(re.search(r"Not written: (.*)", export.ran.stderr)[1].split(", ")) == unwritten
    for cause in ("Too far", "It needs halfway", "There is no table at", "is null or repeated", "(null) in 1"):
        assert cause in export.ran.stderr
    assert {file.stem for file in export.outputs.iterdir()} == {*proof.expected, "nothing"} - unwritten | {"halfway"}
    assert pq.read_table(export.outputs / "halfway.parquet") == EARLIER
    assert not (export.project / "stray").exists()


@pytest.mark.parametrize("language", ["python", "java"])
def test_a_node_that_needs_earlier_runs_is_named(proof, language):
    export = getattr(proof, language)
    assert export.report["notes"].keys() == proof_workbook.KEYS.keys() - {"split"}
    assert "`new`: It merges without reading new rows" in (export.project / "README.md").read_text("utf-8")


def test_python_and_r_are_todo_methods_that_carry_their_source_and_throw(proof):
    java = proof.java
    assert set(java.report["missing"]) == {*ONLY_IN_PYTHON, "in_r", "__init__", *OUTPUTS, *OUTPUTS["clash"]} - {
        "below_python"
    }
    assert "json failed: java.lang.UnsupportedOperationException: TODO" in java.ran.stderr
    logic = next(java.project.rglob("PipelineLogic.java")).read_text()
    assert "//     exact['twice'] = exact['long'] * 2\n" in logic and "// def counted():\n" in logic
    assert "Dataset<Row> good(Dataset<Row> sales)" in logic


def test_the_python_project_passes_its_own_test_and_imports_only_what_it_pins(proof):
    project = proof.python.project
    assert "Ran 2 tests" in exports.run(sys.executable, "-m", "unittest", cwd=project).stderr
    pins = dict(line.split("==") for line in (project / "requirements.txt").read_text().split())
    imported = {name for file in project.rglob("*.py") for name in python_imports(file.read_text())}
    assert imported - sys.stdlib_module_names - pins.keys() == {"pipeline"}
    for file in project.rglob("*.py"):
        compile(file.read_bytes(), file, "exec")
