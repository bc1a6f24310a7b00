"""The command line's contract, with no server."""

import re

import pytest

from tests.support.server import Home

PYTHON = """from pyspark.sql import functions as F

@transform_pandas(
    Output(rid="ri.foundry.main.dataset.doubled"),
    numbers=Input(rid="ri.foundry.main.dataset.numbers")
)
def doubled(numbers):
    return numbers.select((F.col("n") * 2).alias("n"))

@transform_pandas(
    Output(rid="ri.vector.main.execute.lost"),
    missing=Input(rid="ri.foundry.main.dataset.missing")
)
def lost(missing):
    return missing

@transform_pandas(
    Output(rid="ri.vector.main.execute.wrong")
)
def wrong():
    return 1 / 0
"""
SQL = """

@transform_pandas(
    Output(rid="ri.foundry.main.dataset.total"),
    doubled=Input(rid="ri.foundry.main.dataset.doubled")
)
SELECT count(1), sum(n) AS total, CAST('x' AS INT) AS lenient FROM doubled;
"""


@pytest.fixture
def home_settings():
    return {}


@pytest.fixture
def home(tmp_path, home_settings):
    home = Home(tmp_path, **home_settings)
    (tmp_path / "export").mkdir()
    (tmp_path / "export" / "pipeline.py").write_text(PYTHON)
    (tmp_path / "export" / "pipeline.sql").write_text(SQL)
    (tmp_path / "numbers.csv").write_text("n\n1\n4503599627370497\n")
    home.cli("upload", "numbers.csv", "/P/numbers")
    return home


@pytest.mark.spark
def test_a_workbook_is_imported_run_shown_and_downloaded(home, tmp_path):
    home.cli("import_workbook", "export", "/P/books/W", "--bind", "numbers=/P/numbers")
    nodes = {node.pop("name"): node for node in home.json("show", "/P/books/W")["nodes"]}
    assert nodes["unnamed"] == {"kind": "sql", "saved": True, "parents": ["doubled"], "reads_outside": False}
    assert nodes["numbers"] == {"kind": "import", "saved": False, "parents": [], "reads_outside": False}
    assert home.json("show", "/P/books/unnamed")["stale"] is True

    run = home.json("run", "/P/books/W", "unnamed", "lost", "wrong", exit_code=1)
    jobs = {job["name"]: job for job in run["jobs"]}
    assert (run["status"], list(jobs)) == ("failed", ["lost", "doubled", "unnamed", "wrong"])
    assert (jobs["lost"]["error"], jobs["lost"]["module"]) == ("The input missing is not bound to a dataset.", None)
    assert jobs["wrong"]["error"].endswith("in wrong, line 2: return 1 / 0")
    assert jobs["doubled"]["module"] == jobs["unnamed"]["module"] and jobs["doubled"]["isInteractive"]
    assert jobs["doubled"]["finishedAt"] <= jobs["unnamed"]["startedAt"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", jobs["doubled"]["startedAt"])

    home.cli("download", "/P/books/unnamed", "--output", "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines() == ["count(1),total,lenient", "2,9007199254740996,"]
    shown = home.json("show", "/P/books/unnamed")
    assert (shown["rows"], shown["columns"][0], shown["stale"]) == (1, {"name": "count(1)", "type": "bigint"}, False)

    home.cli("import_workbook", "export", "/P/books/W")
    assert home.json("show", "/P/books/unnamed")["stale"] is False
    home.cli("upload", "numbers.csv", "/P/numbers", "--append")
    assert home.json("show", "/P/books/unnamed")["stale"] is True


def test_a_refusal_exits_with_2_and_changes_nothing(home):
    for arguments, cause in [
        (["import_workbook", "export", "/New/W", "--bind", "typo=/P/numbers"], "no input named typo"),
        (["import_workbook", "export", "/P/numbers"], "is a dataset, not a workbook"),
        (["show", "/New"], "nothing at /New"),
        (["run", "/P/numbers", "--user", "nobody"], "no active user named nobody"),
        (["flush", "--no-input"], "would lose data"),
    ]:
        refused = home.cli(*arguments, "--json", exit_code=2)
        assert cause in refused.stderr and not refused.stdout


def test_the_other_commands_need_no_server_either(home, tmp_path):
    home.cli("import_workbook", "export", "/P/W", "--bind", "numbers=/P/numbers")
    assert [job["name"] for job in home.json("build", "/P/W", "--dry-run")["jobs"]] == ["doubled", "unnamed"]
    assert home.json("branch", "/P/W", "create", "dev") == {"branch": "dev", "parent": "master"}
    assert home.json("grant", "/P/W", "admin", "viewer")["inherited"] == ["owner"]
    home.cli("export_workbook", "/P/W", "--as", "python", "--to", (tmp_path / "code.git").as_uri())
    assert (tmp_path / "code.git" / "HEAD").exists()


def test_help_lists_flintbooks_commands_and_none_of_djangos(tmp_path, home_settings):
    listed = re.findall(r"^  (\w+)  +[A-Z]", Home(tmp_path, **home_settings).cli("help").stdout, flags=re.MULTILINE)
    assert listed[0] == "start" and {"import_workbook", "backup"} < set(listed) and "flush" not in listed
