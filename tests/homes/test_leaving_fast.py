"""The home of release 0.1.0 has no workbook on `fast`, so a copy of it gets the rows that such a workbook had."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from uuid import uuid4

import pytest

from builds.specs import digest
from tests.homes.test_earlier_homes import contents, unpack
from tests.support.server import DATABASE, Server
from tests.support.workbooks import Workbook, finished

FAST = {"name": "fast", "version": digest("fast")}
PACKAGES = {"python_packages": {"tiny": ">=1"}, "r_packages": {}}
WITH_PACKAGES = digest(FAST["version"], *PACKAGES.values())
LOCK = {"python": {"pysail": "0.7.2", "pyspark-client": "4.2.0", "tiny": "1.0"}, "r": {}, "modules": ["pysail", "tiny"]}
WIDE_ENVIRONMENT = "69ff5b04d5c82a4da102f6659417dd79"
SETTINGS = "workbook:settings"


class Rows:
    def __init__(self, database):
        self.run = database.execute
        database.row_factory = sqlite3.Row

    def one(self, table, condition, *values):
        [row] = self.run(f"SELECT * FROM {table} WHERE {condition}", values)
        return dict(row)

    def put(self, table, row, **changes):
        row = {name: json.dumps(it) if isinstance(it, dict) else it for name, it in (row | changes).items()}
        columns, marks = ", ".join(f'"{name}"' for name in row), ", ".join("?" * len(row))
        return self.run(f"REPLACE INTO {table} ({columns}) VALUES ({marks})", [*row.values()]).lastrowid

    def with_settings(self, revision, **settings):
        versions = json.loads(revision["versions"])
        item = self.one("workbook_itemversion", "id = ?", versions[SETTINGS])
        added = self.put("workbook_itemversion", item, id=None, content=json.loads(item["content"]) | settings)
        return revision | {"versions": versions | {SETTINGS: added}}


def as_on_sail(text):
    """Returns a logic, or a provenance, with the hashes that the environment changes."""
    whole = json.loads(text)
    logic = whole.get("logic", whole)
    logic["fingerprint"] = digest(logic["fingerprint"], "fast")
    logic["parts"][SETTINGS]["hash"] = digest({"spark.sql.ansi.enabled": "true"}, "fast")
    return whole


def put_on_fast(rows):
    """`triple` and its open merge are on fast, with a result and a queued job. So is `wide`, with a package."""
    for id, packages, lock in (("fast", {}, None), (WITH_PACKAGES, PACKAGES, LOCK)):
        wide = rows.one("builds_environment", "id = ?", WIDE_ENVIRONMENT)
        definition = json.loads(wide["definition"]) | {"backend": "sail", "spark_settings": {}} | packages
        rows.put("builds_environment", wide, id=id, definition=definition, lock=lock, state="installing")
    merge = rows.one("workbook_merge", "source_name = 'triple'")
    for id in (merge["source_revision_id"], merge["result_id"]):
        rows.put("workbook_revision", rows.with_settings(rows.one("workbook_revision", "id = ?", id), profile=FAST))
    wide = rows.one("workbook_branch", "name = 'wide'")
    later = rows.with_settings(rows.one("workbook_revision", "id = ?", wide["head_id"]), profile=FAST, **PACKAGES)
    later |= {"id": None, "parent_id": wide["head_id"], "before_burst_id": wide["head_id"]}
    rows.put("workbook_branch", wide, head_id=rows.put("workbook_revision", later))

    def on_sail(spec):
        logic = as_on_sail(spec["logic"])
        return spec | {"environment": "fast", "logic": logic, "fingerprint": logic["fingerprint"]}

    for spec in rows.run("SELECT * FROM builds_jobspec WHERE branch = 'triple'").fetchall():
        rows.put("builds_jobspec", on_sail(dict(spec)))
    build = rows.one("builds_build", "branch = 'triple'")
    job = on_sail(rows.one("builds_job", "build_id = ?", build["id"]))
    rows.put("builds_job", job, provenance=as_on_sail(job["provenance"]))
    made = rows.one("catalog_transaction", "id = ?", job["transaction_id"])
    rows.put("catalog_transaction", made, provenance=as_on_sail(made["provenance"]))
    waiting = {"status": "queued", "finished_at": None}
    build_id = rows.put("builds_build", build | waiting, id=None, interactive=False, force=True)
    never_ran = dict.fromkeys(["started_at", "outcome", "provenance", "transaction_id", "module_id"])
    queued = uuid4().hex
    rows.put("builds_job", job | waiting | never_ran, id=queued, build_id=build_id, turn=build_id * 100_000, starts=0)
    return job["id"], queued


@pytest.mark.spark
def test_all_that_was_on_fast_goes_on_with_the_default_and_only_sails_results_are_out_of_date(tmp_path):
    server = Server(tmp_path, DATABASE_URL="")
    unpack(Path(__file__).parent / "0.1.0" / "home.tar.xz", server.home)
    with closing(sqlite3.connect(server.home / DATABASE)) as database, database:
        by_sail, queued = put_on_fast(Rows(database))
    with server:
        api = server.api()
        ids = contents(api)
        master, triple, wide = (Workbook(api, ids["Sales"], name) for name in ("master", "triple", "wide"))
        tripled = [["1", "ada", "30"], ["2", "bob", "60"], ["3", "ada", "90"]]

        def stale(book):
            return {id: state["stale"] for id, state in book.get("/states").items() if state["stale"]}

        assert stale(master) == {}
        as_before = {"chart": ["The global code changed."]}
        assert stale(triple) == as_before | {"doubled": ["The workbook's environment or ANSI mode changed."]}
        old = api.get(f"/jobs/{by_sail}")
        assert (old["environment"], old["engine"]) == ("fast", None) and "It ran on Sail" in old["module_note"]
        assert api.post(f"/transactions/{old['transaction']}/table/page", {})["rows"] == tripled

        job = finished(api, queued)
        assert (job["status"], job["environment"]) == ("succeeded", "default")
        [job] = api.post("/builds", {"datasets": [ids["doubled"]], "branch": "triple", "fallbacks": ["master"]})["jobs"]
        assert finished(api, job["id"])["status"] == "succeeded"
        assert (stale(triple), triple.rows("doubled")) == (as_before, tripled)

        moved = wide.get("/environment")
        assert moved["choice"] == {"profile": None, "shared_code": {}, **PACKAGES}
        assert moved["environment"]["state"] == "new"
        locked = moved["environment"]["resolved"]["python"]
        assert locked["tiny"] == "1.0" and not {"pysail", "pyspark-client"} & locked.keys()
        undone = wide.post("/undo", {"revision": wide.get("/graph")["revision"]})
        assert undone["graph"]["environment"] == WIDE_ENVIRONMENT
        redone = wide.post("/undo", {"revision": undone["made"]})
        assert redone["graph"]["environment"] == moved["environment"]["id"]

        merge = api.get(f"/merges/{master.get('/merges')[0]['id']}")
        assert [change["id"] for change in merge["changes"]] == ["global:python"]
    with closing(sqlite3.connect(server.home / DATABASE)) as database:
        assert not database.execute("SELECT * FROM workbook_itemversion WHERE content LIKE '%\"fast\"%'").fetchall()
        assert not database.execute("SELECT * FROM builds_environment WHERE state != 'new'").fetchall()
