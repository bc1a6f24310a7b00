"""The homes and backups that released versions made. Every later version opens them whole.

Never make one again to get a test to pass: add a migration. A release adds its own with tests/homes/make.py.
"""

import json
import tarfile
from pathlib import Path

import pytest

from tests.operations.backups import rows_in
from tests.support.server import Home, Server
from tests.support.workbooks import Folder, Gate, Workbook, finished

VERSIONS = sorted(Path(__file__).parent.glob("[0-9]*"))
SAVED = {
    "doubled": [["1", "ada", "20"], ["2", "bob", "40"], ["3", "ada", "60"]],
    "totals": [["ada", "40"], ["bob", "20"]],
    "in_r": [["2"]],
    "regions": [["north"]],
    "large": [["3", "ada", "30"]],
    "top": [["1"]],
    "answer": [["42"]],
}
HOW_IT_ENDED = """
from builds.models import Job
job = Job.objects.get(pk={!r})
print(job.status + ":", job.read_outcome().failure.message)
"""
REPLACE_LONG_AGO = """
from datetime import timedelta
from django.utils import timezone
from accounts.users import first_admin
from catalog.models import Transaction
from catalog import history
from operations.collecting import collect
last = Transaction.objects.get(dataset__resource__name="orders", row_count=3)
history.roll_back(first_admin(), last.dataset_id, "master", last.previous_id)
Transaction.objects.filter(pk=last.pk).update(unused_since=timezone.now() - timedelta(days=400))
collect(first_admin())
print(all(path.exists() for path in last.paths()))
"""
CONTINUE_THE_CHAIN = """
from django.conf import settings
from accounts.users import first_admin
from catalog import growth, resources, uploads
from catalog.models import Transaction
from table_queries import ParquetSource
from table_queries.hashing import content_hash
last = Transaction.objects.get(dataset__resource__name="orders", kind="append")
(file := settings.HOME / "more.csv").write_text("id,customer,amount\\n4,cleo,5\\n")
new = uploads.upload_file(first_admin(), file, resources.path_of(last.dataset.resource), append=True)
tables = Transaction.objects.filter(expired_at=None, row_count__isnull=False)
print(
    {content_hash(ParquetSource(each.paths())) == each.content_hash for each in tables},
    growth.position(new, last.previous.content_hash),
    [file.ranges[0] for file in new.stored_files(with_ranges=True)],
    new.stored_files()[0] == last.previous.last_file,
)
"""


def unpack(archive, folder):
    with tarfile.open(archive) as packed:
        # Debian 12's Python is older than filters.
        packed.extraction_filter = getattr(tarfile, "data_filter", None)
        packed.extractall(folder)
    return folder


def files_in(folder, *patterns):
    return {path.relative_to(folder): path.read_bytes() for pattern in patterns for path in folder.glob(pattern)}


def contents(api):
    [folder] = api.get("/resources", search="main", kinds="folder")["items"]
    return {item["name"]: item["id"] for item in api.get("/resources", place=folder["id"], limit=100)["items"]} | {
        "main": folder["id"]
    }


def assert_whole(api):
    ids = contents(api)
    rights = {(right["name"], right["role"]) for right in api.get(f"/resources/{ids['main']}/rights")}
    assert rights == {("admin", "owner"), ("ada", "editor"), ("analysts", "viewer")}
    assert [token["name"] for token in api.get("/tokens")] == ["Nightly"]
    assert [item["name"] for item in api.get("/resources", place="trash")["items"]] == ["discarded"]
    assert_data(api, ids)
    assert_workbook(Workbook(api, ids["Sales"]))
    assert_objects(api, ids)
    assert [version["version"] for version in api.get(f"/templates/{ids['Top']}/versions")] == [2, 1]
    schedules = api.get("/schedules")["items"]
    assert {each["definition"]["name"]: each["paused"] for each in schedules} == {
        "Nightly": True,
        "On new logic": False,
    }
    assert api.get(f"/schedules/{schedules[1]['id']}/runs")["total"] == 1
    assert sorted(check["status"] for check in api.get("/health/checks")["checks"]) == ["failing", "passing", "passing"]
    assert api.get(f"/health/groups/{ids['Order checks']}")["counts"]["passing"] == 1
    assert api.get(f"/graphs/{ids['Overview']}")["snapshot"]["nodes"][ids["totals"]] == {"x": 300, "y": 0}
    assert "Create the repository" in json.dumps(api.get(f"/repositories/{ids['code']}/commits", at="master"))


def assert_data(api, ids):
    entries = api.get(f"/datasets/{ids['orders']}/history")["entries"]
    history = [(entry["kind"], entry["row_count"], bool(entry["expired_at"])) for entry in entries]
    assert history == [("append", 3, False), ("snapshot", 2, False), ("snapshot", 1, True)]
    assert len(api.post(f"/transactions/{entries[1]['id']}/table/page", {})["rows"]) == 2
    model = api.get(f"/datasets/{ids['model']}")["head"]["id"]
    assert api.http.get(f"/transactions/{model}/files/0").content == b"\x00\x01weights"


def assert_workbook(book):
    api, nodes, states = book.api, book.nodes(), book.get("/states")
    assert {node["kind"] for node in nodes.values()} == {"import", "python", "sql", "r", "table", "nocode"}
    assert nodes["top"]["template"] and nodes["totals"]["group"] == "sums" and nodes["totals"]["chart"]["y"] == "total"
    assert {name: book.rows(nodes[name]["id"]) for name in SAVED} == SAVED
    assert [(state["has_result"], state["stale"]) for state in states.values()] == [(True, [])] * len(nodes)
    chart = f"/jobs/{states['chart']['job']['id']}"
    assert book.rows("chart") == SAVED["totals"] and api.get(f"{chart}/log")["text"] == "Drawn.\n"
    assert api.http.get(f"{chart}/plots/0").content.startswith(b"\x89PNG")
    assert [command["text"] for command in book.get("/console/sql")] == ["SELECT 42"]
    assert "Added totals" in json.dumps(book.get("/revisions"))

    branches = {branch["name"]: branch["protected"] for branch in book.get("/branches")}
    assert branches == {"master": True, "triple": False, "wide": False}
    assert Workbook(api, book.id, "triple").rows("doubled")[0] == ["1", "ada", "30"]
    assert "Wide" in json.dumps(Workbook(api, book.id, "wide").get("/environment"))
    merges = book.get("/merges")
    assert "FACTOR = 3" in json.dumps(api.get(f"/merges/{merges[0]['id']}"))
    assert [merge["status"] for merge in merges] == ["requested", "merged"]


def assert_objects(api, ids):
    found = api.post(f"/object-types/{ids['Task']}/search", {})["objects"]
    assert [each["values"]["status"] for each in found] == ["open", "new"]
    assert [action["form"]["name"] for action in api.get(f"/object-types/{ids['Task']}")["actions"]] == ["Finish"]
    linked = api.get(f"/link-types/{ids['Works on']}/objects", side="from", key="bob")["objects"]
    assert [each["key"] for each in linked] == ["1"]
    assert api.get(f"/datasets/{ids['task_writeback']}")["head"]["row_count"] == 2
    assert [each["source"] for each in api.get(f"/resources/{ids['task_writeback']}/restrictions")] == ["tasks"]
    dependents = api.post("/resources/dependents", {"ids": [ids["orders"]]})["listed"]
    assert "Sales" in [each["name"] for each in dependents]


@pytest.mark.parametrize("version", VERSIONS, ids=lambda folder: folder.name)
@pytest.mark.spark
def test_a_home_opens_whole_builds_only_what_changes_and_is_backed_up_while_a_job_runs(version, tmp_path):
    server, backup = Server(tmp_path, DATABASE_URL=""), tmp_path / "live backup"
    unpack(version / "home.tar.xz", server.home)
    with server, Gate() as gate:
        api = server.api()
        assert_whole(api)
        assert api.get("/pause") == {"paused": False}
        ids = contents(api)
        everything = api.post("/builds", {"datasets": [ids[name] for name in SAVED]})
        assert [job["status"] for job in everything["jobs"]] == ["skipped"] * len(SAVED)

        busy = Workbook(api, api.post("/workbooks", {"name": "Busy", "folder_id": ids["main"]})["id"])
        busy.python("held", gate.node("held"))
        [running] = busy.start()
        more = {"id": [4], "customer": ["cleo"], "amount": [5]}
        Folder(server).dataset("orders", more, dataset_id=ids["orders"], append=True)
        [job] = api.post("/builds", {"datasets": [ids["doubled"]]})["jobs"]
        assert finished(api, job["id"])["status"] == "succeeded"
        assert Workbook(api, ids["Sales"]).rows("doubled") == [*SAVED["doubled"], ["4", "cleo", "10"]]
        gate.expect()
        assert server.json("backup", backup)["damage"] == []

    (elsewhere := tmp_path / "another place").mkdir()
    restored = Home(elsewhere)
    restored.cli("restore", backup)
    assert restored.shell(HOW_IT_ENDED.format(running)) == "failed: It was still under way when the backup was made."
    assert files_in(restored.home, "secret-key", "data/*/*") == files_in(server.home, "secret-key", "data/*/*")


@pytest.mark.parametrize("version", VERSIONS, ids=lambda folder: folder.name)
def test_a_chain_of_appends_goes_on_and_an_upload_whose_retention_was_running_out_stays(version, tmp_path):
    home = Home(tmp_path, DATABASE_URL="")
    unpack(version / "home.tar.xz", home.home)
    assert home.shell(CONTINUE_THE_CHAIN) == "{True} 2 [[1, 2], [3, 3], [4, 4]] True"
    assert home.shell(REPLACE_LONG_AGO) == "True"


@pytest.mark.parametrize("version", VERSIONS, ids=lambda folder: folder.name)
def test_a_backup_restores_whole_into_postgresql(version, tmp_path, services):
    team = services.settings()
    server, backup = Server(tmp_path, **team), unpack(version / "backup.tar.xz", tmp_path / "backup")
    server.cli("restore", backup)
    with server:
        api = server.api()
        assert_whole(api)
        [job] = api.post("/builds", {"datasets": [contents(api)["task_writeback"]], "force": True})["jobs"]
        assert finished(api, job["id"])["status"] == "succeeded"
        assert server.json("backup", tmp_path / "again")["damage"] == []
    # To the microsecond, in each column that both versions have.
    for table in ("workbook_revision", "ontology_submission", "catalog_auditentry"):
        for then, now in zip(rows_in(backup, table), rows_in(tmp_path / "again", table), strict=True):
            assert {name: now.get(name, value) for name, value in then.items()} == then

    # Neither a home nor a database is opened without the other.
    assert "another database" in Home(tmp_path, DATABASE_URL="").cli("collect", exit_code=2).stderr
    assert "another home" in Home(backup, **team).cli("collect", exit_code=2).stderr


def test_restore_refuses_what_is_unsound_and_leaves_the_home_empty(tmp_path):
    home, backup = Home(tmp_path, DATABASE_URL=""), unpack(VERSIONS[0] / "backup.tar.xz", tmp_path / "backup")
    listed = json.loads((backup / "manifest.json").read_text())

    def restore(*options, exit_code=2, **changes):
        (backup / "manifest.json").write_text(json.dumps(listed | changes))
        return home.cli("restore", backup, *options, exit_code=exit_code)

    assert "later version" in restore(migrations=[*listed["migrations"], ["catalog", "9999_future"]]).stderr
    damaged = next(path for path in listed["files"] if path.startswith("data/"))
    (backup / damaged).write_text("overwritten")
    assert f"{damaged} does not match its hash" in restore().stderr
    assert [each["file"] for each in home.json("verify", backup, exit_code=1)["damage"]] == [damaged]

    # As if it were from before these tables were added, so that migrations follow the loading.
    earlier = [migration for migration in listed["migrations"] if migration[0] not in ("axes", "sessions")]
    restore("--accept-damage", exit_code=1, migrations=earlier)
    [damage] = home.json("verify", exit_code=1)["damage"]
    assert (damage["file"], damage["problem"]) == (damaged, "is missing") and damage["resource"].startswith("/Shop/")
    assert "not empty" in restore().stderr
