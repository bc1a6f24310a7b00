"""What an export commits, and when it refuses. test_exported_projects.py runs the results."""

import json

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError

from builds.environments.models import Environment, Profile
from catalog import resources, sharing, uploads
from catalog.permissions import Role
from common.errors import Conflict, Refused
from exchange.to_code import committing, java_text
from repositories import hosting, targets
from tests.support.commands import call_command
from tests.support.git import GitFolder
from tests.support.nocode import select, step_list
from tests.workbook.local import LocalWorkbook

REPOSITORY = "/Code/pipelines"
LOGIC = "transforms-java/src/main/java/com/PipelineLogic.java"


@pytest.fixture
def book(db):
    book = LocalWorkbook(User.objects.create(username="ada"), "/Project/Late flights")
    book.add("import", "flights")
    book.add("sql", "late", "SELECT * FROM flights")
    book.add("python", "scored", "import duckdb\ndef scored(late):\n    return late\n")
    book.add("sql", "other", "SELECT 1")
    book.save("scored")
    return book


@pytest.fixture
def target(book):
    hosting.create_repository(book.user, "pipelines", resources.create_project(book.user, "Code").pk)
    made = targets.from_command(book.user, REPOSITORY)
    add_file(made, "notes.txt")
    return made


def add_file(target, name):
    return target.commit(
        {name: "kept"}, "Add", branch="master", base="master", tip=target.branches()["master"], replace=False
    )


def git(target, *arguments):
    return GitFolder(hosting.folder_of(target.resource.pk))(*arguments)


def export(language, *options, user="ada", to=REPOSITORY):
    arguments = ["/Project/Late flights", "--as", language, "--to", to, "--user", user, *options]
    return call_command("export_workbook", *arguments)


def refusal(*arguments, **options):
    with pytest.raises(CommandError) as raised:
        export(*arguments, **options)
    assert raised.value.returncode == 2
    return str(raised.value)


def test_nodes_that_cannot_go_say_why(book, target, tmp_path):
    (tmp_path / "model.bin").write_bytes(b"\0")
    raw = uploads.upload_file(book.user, tmp_path / "model.bin", "/Project/model", raw=True).dataset_id
    book.add("import", "model", dataset=raw)
    book.add("r", "in_r", "in_r <- function(late) late")
    book.add("sql", "below", "SELECT * FROM in_r")
    book.add("sql", "from_raw", "SELECT * FROM model")
    book.add("python", "fit", "def fit():\n    Transforms.get_output().filesystem().open('m', 'w')\n")
    book.add("python", "broken", "def broken():\n    return (\n")
    book.add("python", "loose", "x = 1")
    book.add("sql", "blank", "-- later")
    book.add("nocode", "unfinished", recipe=step_list("late", select()), parents=["late"])
    for name, type, cell in (("typo", "int", "1O"), ("ancient", "date", "0000-01-01")):
        book.add("table", name, json.dumps({"columns": [{"name": "n", "type": type}], "rows": [[cell]]}))
    book.add("r", "split", "split <- function(late) list(from_r = late)")
    book.edit("add_output", id="from_r", node="split", name="from_r")
    book.add("sql", "newest", "SELECT * FROM late")
    book.save("newest")
    book.edit("set_input_rows", id="newest", alias="late", rows="new")
    reasons = {
        "from_r": "It is an output of split",
        "split": "written in R",
        "newest": "late, which is not saved",
        "model": "raw files",
        "in_r": "written in R",
        "below": "It reads in_r",
        "from_raw": "It reads model",
        "fit": "raw files",
        "broken": "broken at line 2",
        "loose": "no function",
        "blank": "no query",
        "unfinished": "Step 1 (Select): Choose a column",
        "typo": "“1O” in row 1",
        "ancient": "before the year 1",
    }
    found = committing.python_obstacles(book.opened())
    assert found.keys() == reasons.keys() and all(reasons[name] in found[name] for name in found), found
    assert "Left out: in_r. It is written in R.\n" in export("python")
    with pytest.raises(Refused, match="below can't be exported"):
        committing.export_python(book.opened(), target, ["below"], None)
    todos = {"scored", "in_r", "from_raw", "fit", "broken", "loose", "unfinished", "typo", "ancient"}
    assert committing.java_todos(book.opened()).keys() == todos | {"split", "from_r", "newest"}

    book.edit("set_text", id="global:python", text="import", base="")
    assert "The global code is broken" in committing.python_obstacles(book.opened())["scored"]


def test_an_output_takes_its_maker_and_the_other_outputs_along(book, target):
    for name in ("good", "rejects"):
        book.edit("add_output", id=name, node="scored", name=name)
    book.add("sql", "total", "SELECT count(*) FROM good")
    book.edit("update", ids=["scored"], write={"mode": "append"})
    made = committing.export_python(book.opened(), target, ["total"], None)
    assert "- `good.parquet`\n- `rejects.parquet`\n" in git(target, "show", f"{made.commit}:README.md")
    assert {path for path in made.files if path.startswith("pipeline/nodes/")} == {
        f"pipeline/nodes/{name}.py" for name in ("__init__", "late", "scored", "total")
    }
    assert "Note: scored. It appends without reading new rows" in export("python")


def test_python_lands_on_a_new_branch_and_keeps_the_other_files(book, target):
    before = target.branches()
    first = json.loads(export("python", "--json"))
    assert target.branches() == before | {"export-late-flights": first["commit"]}
    assert target.files(first["branch"]) == sorted([*first["files"], "notes.txt"])
    assert git(target, "rev-parse", f"{first['commit']}^") == before["master"]
    pins = git(target, "show", f"{first['commit']}:requirements.txt").split()
    assert {"duckdb", "pandas", "py4j", "pyspark"} <= {pin.split("==")[0] for pin in pins if "==" in pin}
    assert "already has a branch named master" in refusal("python", "--to-branch", "master")

    export("python", "--to-branch", "master", "--yes")
    second = committing.export_python(book.opened(), target, ["scored"], None)
    assert "*.parquet" in git(target, "show", "master:.gitignore").split() and ".gitignore" not in second.files
    assert second.branch == "export-late-flights-2"
    assert set(target.files("master")) - set(target.files(second.branch)) == {"pipeline/nodes/other.py"}


def test_the_environments_versions_and_settings_go_along(book, target):
    profile = Profile.objects.create(name="Wide", python_packages="polars", spark_settings="spark.sql.x=\\u*/")
    book.edit("set_environment", choice={"profile": {"name": "Wide", "version": profile.version_id}}, base={})
    assert "has not been installed" in refusal("python")
    Environment.objects.update(lock={"python": {"polars": "1.2.3", "pandas": "2.2.0"}})
    export("python", "--to-branch", "python")
    assert {"polars==1.2.3", "pandas==2.2.0"} <= set(git(target, "show", "python:requirements.txt").split())
    export("java", "--to-branch", "java")
    for branch in ("python", "java"):
        assert '"\\\\u*/"' in git(target, "grep", "spark.sql.x", branch)


def test_java_replaces_one_branch_in_one_commit_and_only_when_told_to(book, target):
    before = target.branches()
    assert "notes.txt, README.md. Pass --yes" in refusal("java")
    assert "can't name a git branch" in refusal("java", "--to-branch", "a..b")
    assert target.branches() == before
    assert "TODO: scored. It is written in Python.\n" in export("java", "--to-branch", "java")
    assert target.branches()["master"] == before["master"]

    side = target.branches()["java"]
    made = json.loads(export("java", "--yes", "--json"))
    assert target.branches() == {"master": made["commit"], "java": side}
    assert target.files("master") == made["files"] and LOGIC in made["files"]
    assert git(target, "rev-parse", "master^", "java^").split() == [before["master"]] * 2


def test_java_deletes_nothing_that_the_plan_did_not_list(book, target):
    plan = committing.plan_java(target, None)
    assert (plan.deleted, plan.replaced) == (["notes.txt"], ["README.md"])
    moved = add_file(target, "new.txt")
    with pytest.raises(Conflict):
        committing.export_java(book.opened(), target, plan.landing)
    assert target.branches() == {"master": moved}


@pytest.mark.parametrize("language", ["python", "java"])
def test_an_export_needs_to_view_the_workbook_and_to_edit_the_repository(book, target, language, tmp_path):
    User.objects.create(username="bob")
    sharing.share(book.user, target.resource.pk, "bob", Role.EDITOR)
    for to in (REPOSITORY, (tmp_path / "new").as_uri()):
        assert "Late flights" in refusal(language, "--to-branch", "bob", user="bob", to=to)
    sharing.share(book.user, book.id, "bob", Role.VIEWER)
    sharing.share(book.user, target.resource.pk, "bob", Role.VIEWER)
    assert "editor" in refusal(language, "--to-branch", "bob", user="bob")
    assert list(target.branches()) == ["master"] and not (tmp_path / "new").exists()
    sharing.share(book.user, target.resource.pk, "bob", Role.EDITOR)
    export(language, "--to-branch", "bob", user="bob")
    assert "bob" in target.branches()


def test_java_comments_read_as_they_were_typed(book, target):
    book.edit("set_text", id="late", field="description", text="Tromsø → 東京 \\u000a", base="")
    export("java", "--to-branch", "java")
    assert "// Tromsø → 東京 \\\\u000a\n" in git(target, "show", f"java:{LOGIC}")


def test_a_java_comment_marks_each_step_by_its_number(book, target):
    steps = step_list("late", select("a", "b"), select("b") | {"enabled": False}, select("a"))
    book.add("nocode", "picked", recipe=steps, parents=["late"])
    export("java", "--to-branch", "java")
    lines = [line.strip() for line in git(target, "show", f"java:{LOGIC}").splitlines()]
    chain = ["// Step 1: Select", '.select(col("a"), col("b"))', "// Step 3: Select", '.select(col("a"));']
    assert lines[lines.index("return late") + 1 :][:4] == chain


@pytest.mark.parametrize("language", ["python", "java"])
def test_the_readme_names_each_inputs_dataset_to_whoever_can_view_it(book, target, language, tmp_path):
    (tmp_path / "table.csv").write_text("n\n1\n")
    book.add(
        "import", "planes", dataset=uploads.upload_file(book.user, tmp_path / "table.csv", "/Data/fleet").dataset_id
    )
    User.objects.create(username="bob")
    sharing.share(book.user, book.id, "bob", Role.VIEWER)
    sharing.share(book.user, target.resource.pk, "bob", Role.EDITOR)
    for user in ("ada", "bob"):
        export(language, "--to-branch", user, user=user)
    readme = git(target, "show", "ada:README.md")
    assert "`planes.parquet`: the dataset /Data/fleet" in readme and "`flights.parquet`: not bound" in readme
    assert "fleet" not in git(target, "show", "bob:README.md")


def test_names_that_java_forbids_get_others_that_clash_with_none():
    names = java_text.identifiers(["int", "int_", "Int", "sum", "a b", "a_b", "1"])
    assert names == {
        "int": "int__",
        "int_": "int_",
        "Int": "Int",
        "sum": "sum_",
        "a b": "a_b_",
        "a_b": "a_b",
        "1": "_1",
    }
