"""Adds this version's home, and a backup of it, to tests/homes: python -m tests.homes.make VERSION

Run it once for a release. The archives of a version that was released are never made again: they stand for the homes
and backups that its users have.
"""

import json
import shutil
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.server import ROOT, Server, eventually
from tests.support.workbooks import Folder, Workbook, finished

ORDERS = {"id": [1, 2, 3], "customer": ["ada", "bob", "ada"], "amount": [10, 20, 30]}
TEMPLATE = {
    "parameters": [{"name": "rows", "type": "dataset"}, {"name": "count", "type": "number", "default": "1"}],
    "steps": [
        {
            "name": "top",
            "language": "sql",
            "code": "SELECT id FROM rows ORDER BY id LIMIT {{{count}}}",
            "inputs": [{"alias": "rows", "source": "rows"}],
        }
    ],
}
CHART = """
def chart(totals):
    import matplotlib.pyplot as plt
    print("Drawn.")
    plt.figure(figsize=(1, 1)).add_subplot().plot([1, 2])
    plt.show()
    return totals
"""

BY_ADMIN = """
from django.contrib.auth.models import Group, User
from builds.environments.models import Profile
from catalog import resources
from notifications.models import Webhook
from repositories import hosting
admin = User.objects.get(username="admin")
Group.objects.create(name="analysts").user_set.add(User.objects.create_user("cleo"))
Webhook.objects.create(name="Chat", url="http://localhost/unused", user=admin, active=False)
hosting.create_repository(admin, "code", resources.resolve(admin, "/Shop/main").pk)
print(Profile.objects.create(name="Wide", spark_settings="spark.sql.shuffle.partitions=16").version_id)
"""

WITHOUT_SECRETS = """
from pathlib import Path
from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import connection
from accounts.models import SignInLink
from builds.models import SparkModule
from operations.backing_up import back_up
User.objects.update(password="!")
Session.objects.all().delete()
SignInLink.objects.all().delete()
SparkModule.objects.update(startup_log="")
(settings.HOME / "secret-key").unlink()
connection.cursor().execute("VACUUM")
assert not back_up(User.objects.get(username="admin"), Path("backup")).damage
connection.close()
"""


def fill(server):
    folder = Folder(server, "Shop", name="main")
    api, profile = folder.api, server.shell(BY_ADMIN)
    # Its secret is dropped here, and only a hash is stored.
    api.post("/tokens", {"name": "Nightly"})
    folder.share("ada", "editor")
    api.call("PUT", f"/resources/{folder.id}/rights", {"name": "analysts", "is_group": True, "role": "viewer"})
    orders = add_datasets(folder)
    book = add_workbook(folder, orders)
    add_branches(book, profile)
    add_objects(folder)
    add_watchers(folder, orders)


def add_datasets(folder):
    folder.dataset("orders", {"id": [0]})
    folder.dataset("orders", {name: values[:2] for name, values in ORDERS.items()})
    folder.server.cli("collect", "--older-than", 0, "--uploads-older-than", 0)
    orders = folder.dataset("orders", {name: values[2:] for name, values in ORDERS.items()}, append=True)
    (model := folder.server.home.parent / "model.bin").write_bytes(b"\x00\x01weights")
    folder.server.cli("upload", model, f"{folder.path}/model")
    folder.api.post("/resources/trash", {"ids": [folder.dataset("discarded", {"id": [1]})]})
    return orders


def add_workbook(folder, orders):
    book = folder.workbook("Sales")
    book.import_dataset("orders", orders)
    book.set_code("global:python", "FACTOR = 2\n")
    book.python("doubled", "def doubled(orders):\n    return orders.assign(amount=orders.amount * FACTOR)\n", True)
    book.edit({"op": "set_input_type", "id": "doubled", "alias": "orders", "type": "pandas"})
    book.sql("totals", "SELECT customer, sum(amount) AS total FROM orders GROUP BY 1 ORDER BY 1", saved=True)
    book.add("r", "in_r", "in_r <- function(totals) {\n  data.frame(customers = nrow(totals))\n}\n", saved=True)
    book.python("chart", CHART)
    entered = {"columns": [{"name": "region", "type": "string"}], "rows": [["north"]]}
    book.add("table", "regions", json.dumps(entered), saved=True)
    large = {"id": "large", "kind": "filter"}
    large["conditions"] = [{"column": "amount", "operator": ">", "type": "number", "values": ["25"]}]
    recipe = {"source": "orders", "steps": [large]}
    book.edit({"op": "add_node", "id": "large", "kind": "nocode", "name": "large", "recipe": recipe})
    template = folder.api.post("/templates", {"title": "Top", "folder_id": folder.id, "content": TEMPLATE})["id"]
    book.post("/template-nodes", {"template": template, "parents": ["orders"], "since": book.get("/graph")["revision"]})
    folder.api.post(f"/templates/{template}/versions", {"content": TEMPLATE | {"description": "Two"}, "based_on": 1})
    book.edit(
        {"op": "update", "ids": ["large", book.nodes()["top"]["id"]], "saved": True},
        {"op": "put_group", "group": {"id": "sums", "name": "Sums", "color": "#238551"}},
        {"op": "update", "ids": ["totals"], "group": "sums", "chart": {"kind": "bar", "x": "customer", "y": "total"}},
    )
    book.succeed()
    finished(book.api, book.post("/console/sql", {"text": "SELECT 42"})["job"]["id"])
    return book


def add_branches(book, profile):
    def fork(name):
        book.post("/branches", {"name": name})
        return Workbook(book.api, book.id, name)

    merged = fork("merged")
    merged.sql("answer", "SELECT 42 AS answer", saved=True)
    merged.succeed("answer")
    merge = merged.post("/merges", {})
    book.api.post(f"/merges/{merge['id']}/complete", {"version": merge["version"], "delete_source": True})
    proposed = fork("triple")
    proposed.set_code("global:python", "FACTOR = 3\n")
    proposed.succeed("doubled")
    book.api.post(f"/merges/{proposed.post('/merges', {})['id']}/request", {"title": "Triple it"})
    fork("wide").edit(
        {"op": "set_environment", "base": {}, "choice": {"profile": {"name": "Wide", "version": profile}}}
    )
    book.api.call("PUT", f"{book.url}/protection", {"protected": True})


def add_objects(folder):
    def define(name, backing, key, editable):
        properties = [{"column": key}, {"column": editable, "editable": True}]
        new = {"name": name, "folder_id": folder.id, "backing": backing, "key": key, "title": key}
        return folder.api.post("/object-types", new | {"properties": properties})["id"]

    api = folder.api
    person = define("Person", folder.dataset("people", {"name": ["ada", "bob"], "tier": ["a", "b"]}), "name", "tier")
    task = define("Task", folder.dataset("tasks", {"id": [1], "status": ["open"]}), "id", "status")
    join = {
        "dataset": folder.dataset("pairs", {"who": ["ada"], "what": [1]}),
        "from_column": "who",
        "to_column": "what",
    }
    ends = {"name": "Works on", "folder_id": folder.id, "from_type": person, "to_type": task, "join": join}
    api.post(f"/link-types/{api.post('/link-types', ends)['id']}/edits", {"link": [["bob", "1"]]})
    rule = {"kind": "modify", "parameter": "Task", "values": {"status": {"source": "static", "value": "done"}}}
    form = {"name": "Finish", "parameters": [{"name": "Task", "type": "object", "object_type": task}], "rules": [rule]}
    api.post(f"/object-types/{task}/actions", {"form": form})
    api.post(
        f"/object-types/{task}/edits", {"edits": [{"operation": "create", "key": "2", "values": {"status": "new"}}]}
    )
    folder.server.cli("build", f"{folder.path}/task_writeback")


def add_watchers(folder, orders):
    api, totals = folder.api, folder.find("totals")
    group = api.post("/health/groups", {"name": "Order checks", "folder_id": folder.id})["id"]
    rules = [{"kind": "primary_key", "columns": ["id"]}, {"kind": "row_count", "minimum": 5}]
    api.post("/health/checks", {"datasets": [orders], "definitions": [{"rule": rule} for rule in rules]})
    api.post(
        "/health/checks", {"datasets": [totals], "definitions": [{"rule": {"kind": "job_status"}}], "group_id": group}
    )
    eventually(lambda: "row" in json.dumps(api.get("/inbox")).lower())
    build = {"datasets": [totals]}
    # Paused, or opening the home later would make up for the times that were missed.
    nightly = {"name": "Nightly", "build": build, "trigger": {"conditions": [{"kind": "time", "cron": "0 3 * * *"}]}}
    api.call("PUT", f"/schedules/{api.post('/schedules', nightly)['id']}/paused", {"paused": True})
    on_logic = {"name": "On new logic", "build": build, "trigger": {"conditions": [{"kind": "logic"}]}}
    schedule = api.post("/schedules", on_logic)["id"]
    api.post(f"/schedules/{schedule}/runs")
    eventually(lambda: api.get(f"/schedules/{schedule}/runs")["total"])
    nodes = {orders: {"x": 0, "y": 0}, totals: {"x": 300, "y": 0}}
    api.post("/graphs", {"name": "Overview", "folder_id": folder.id, "snapshot": {"nodes": nodes}})


def pack(folder, archive, machine_paths):
    def without_owner(entry):
        return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(archive, "x:xz") as packed:
        for path in sorted(folder.rglob("*")):
            place = path.relative_to(folder)
            if place.parts[0] not in ("run", "tmp", "modules"):
                assert path.is_dir() or not [text for text in machine_paths if text in path.read_bytes()], place
                packed.add(path, place, recursive=False, filter=without_owner)


def main(version):
    target = Path(__file__).parent / version
    if target.exists():
        sys.exit(f"{target} exists. A later version adds a folder of its own.")
    with TemporaryDirectory() as temporary:
        with Server(temporary, DATABASE_URL="") as server:
            fill(server)
        server.shell(WITHOUT_SECRETS)
        machine_paths = [str(path).encode() for path in (temporary, ROOT, sys.prefix, sys.base_prefix)]
        (packed := Path(temporary, "packed")).mkdir()
        for name in ("home", "backup"):
            pack(Path(temporary, name), packed / f"{name}.tar.xz", machine_paths)
        shutil.copytree(packed, target)


if __name__ == "__main__":
    main(sys.argv[1])
