"""Folders, datasets and workbooks made and run through the API of a real server."""

import io
import secrets
import socket
from contextlib import suppress
from textwrap import dedent

import pyarrow as pa
import pyarrow.parquet as pq

from tests.support.server import eventually

ACTIVE = ("queued", "running")


class Folder:
    """A new folder. All of one user's folders in one project share a Spark module, which keeps tests quick."""

    def __init__(self, server, project="Shared", user="admin", name=None):
        self.server, self.user, self.api = server, user, server.api(user)
        known = self.api.get("/resources", kinds="project", search=project)["items"]
        root = next((item for item in known if item["name"] == project), None)
        self.project = (root or self.api.post("/projects", {"name": project}))["id"]
        name = name or f"folder_{secrets.token_hex(3)}"
        self.id = self.api.post("/folders", {"name": name, "folder_id": self.project})["id"]
        self.path = f"/{project}/{name}"

    def dataset(self, name, table, **options):
        """Uploads a pyarrow table, or a dict of columns, with `branch` or `append`. Returns the dataset's id."""
        file = io.BytesIO()
        pq.write_table(pa.table(table), file)
        return self.upload(name, "table.parquet", file.getvalue(), **options)

    def upload(self, name, file_name, content, **options):
        upload = self.api.post("/uploads", {"name": file_name, "size": len(content)})
        for offset in range(0, len(content), upload["chunk_bytes"]):
            chunk = content[offset : offset + upload["chunk_bytes"]]
            self.api.http.put(f"/uploads/{upload['id']}/content?offset={offset}", content=chunk).raise_for_status()
        known = self._children().get(name)
        target = {"dataset_id": known} if known else {"folder_id": self.id, "name": name}
        return self.api.post(f"/uploads/{upload['id']}/commit", target | options)["dataset_id"]

    def find(self, name):
        return self._children()[name]

    def _children(self):
        return {item["name"]: item["id"] for item in self.api.get("/resources", place=self.id, limit=1000)["items"]}

    def workbook(self, name="Workbook"):
        created = self.api.post("/workbooks", {"name": name, "folder_id": self.id})
        return Workbook(self.api, created["id"], path=f"{self.path}/{name}")

    def share(self, user, role, resource=None):
        self.server.cookies(user)
        self.api.call("PUT", f"/resources/{resource or self.id}/rights", {"name": user, "role": role})


class Workbook:
    """A node that is added here has its first name as its id."""

    def __init__(self, api, id, branch="master", path=None):
        self.api, self.id, self.branch, self.path = api, id, branch, path
        self.url = f"/workbooks/{id}"

    def seen_by(self, api):
        return Workbook(api, self.id, self.branch, self.path)

    def get(self, path="", **options):
        return self.api.get(self.url + path, branch=self.branch, **options)

    def post(self, path, body=None, **options):
        return self.api.post(self.url + path, body, branch=self.branch, **options)

    def edit(self, *edits, **options):
        return self.post("/edits", {"edits": edits, "based_on": self.get("/graph")["revision"]}, **options)

    def nodes(self):
        return {node["name"]: node for node in self.get("/graph")["nodes"]}

    def add(self, kind, name, code, saved=False):
        """Its edges follow from its code."""
        added = {"op": "add_node", "id": name, "kind": kind, "name": name, "code": dedent(code).lstrip("\n")}
        return self.edit(added, *[{"op": "update", "ids": [name], "saved": True}] * saved)

    def python(self, name, code, saved=False):
        return self.add("python", name, code, saved)

    def sql(self, name, code, saved=False):
        return self.add("sql", name, code, saved)

    def import_dataset(self, name, dataset, **options):
        return self.edit({"op": "add_node", "id": name, "kind": "import", "name": name, "dataset": dataset}, **options)

    def write(self, id, mode, *key, new=()):
        """Chooses how the node writes, and the inputs of which it takes only the new rows."""
        edges = ({"op": "set_input_rows", "id": id, "alias": alias, "rows": "new"} for alias in new)
        return self.edit({"op": "update", "ids": [id], "write": {"mode": mode, "key": key}}, *edges)

    def add_outputs(self, id, *names):
        return self.edit(*({"op": "add_output", "id": name, "node": id, "name": name} for name in names))

    def set_code(self, id, code):
        graph = self.get("/graph")
        known = {node["id"]: node["code"] for node in graph["nodes"]}
        known |= {f"global:{language}": text for language, text in graph["global_code"].items()}
        return self.edit({"op": "set_text", "id": id, "text": dedent(code).lstrip("\n"), "base": known[id]})

    def state(self, id):
        return self.get("/states")[id]

    def start(self, *ids, scope=None):
        """The jobs' ids."""
        return self.post("/runs", {"scope": scope or ("nodes" if ids else "all"), "ids": ids})["jobs"]

    def run(self, *ids, scope=None):
        """The finished jobs, by node name."""
        jobs = [finished(self.api, job) for job in self.start(*ids, scope=scope)]
        return {job["name"]: job for job in jobs}

    def succeed(self, *ids, scope=None):
        jobs = self.run(*ids, scope=scope)
        assert jobs and all(job["status"] == "succeeded" for job in jobs.values()), jobs
        return jobs

    def rows(self, id):
        """What the node shows, as text."""
        state = self.state(id)
        table = (
            f"/transactions/{state['dataset']['transaction']}" if state["dataset"] else f"/jobs/{state['job']['id']}"
        )
        return self.api.post(f"{table}/table/page", {"limit": 200})["rows"]


def finished(api, job_id):
    return eventually(lambda: (job := api.get(f"/jobs/{job_id}"))["status"] not in ACTIVE and job, timeout=240)


class Gate:
    """Holds jobs until the test lets them go. A sandboxed node can't watch a file, so it waits on a socket.

    It waits for a datagram, since a node that opened a connection would count as reading outside data.
    """

    def __init__(self):
        self._listener = socket.socket(type=socket.SOCK_DGRAM)
        self._listener.bind(("127.0.0.1", 0))
        self._listener.settimeout(240)
        self._held = []
        port = self._listener.getsockname()[1]
        calls = f"s.connect(('127.0.0.1', {port})), s.send(b'.'), s.recv(1)"
        self.wait = f"(lambda s: ({calls}))(__import__('socket').socket(type={socket.SOCK_DGRAM.value}))"

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._listener.setblocking(False)
        with suppress(BlockingIOError):
            while True:
                self.expect()
        self.release()
        self._listener.close()

    def node(self, name, parameters="", result="None"):
        return f"def {name}({parameters}):\n    {self.wait}\n    return {result}\n"

    def expect(self, count=1):
        """Returns once that many more jobs are waiting here."""
        self._held += [self._listener.recvfrom(1)[1] for _ in range(count)]

    def release(self):
        while self._held:
            self._listener.sendto(b"", self._held.pop())
