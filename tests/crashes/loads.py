"""A daily load, whose server is killed at each point of a commit that continues one dataset or several."""

import signal
from contextlib import suppress

import httpx

from tests.crashes.faults import query
from tests.crashes.fuse import COMMITTED, POINTS
from tests.crashes.work import rows_of
from tests.support.server import eventually
from tests.support.workbooks import Folder, finished

SPLIT = "def split(orders):\n    return {'good': orders[orders.amount > 0], 'rejects': orders[orders.amount <= 0]}\n"
LATEST = "def latest(good):\n    return good.drop_duplicates('id', keep='last')\n"
# The first node appends to two outputs, the second merges by key, and the third appends with no setting.
OUTPUTS = {"split": ["good", "rejects"], "latest": ["latest"], "copied": ["copied"]}
KILLS = [(how, node, point) for how in ("build", "run") for node in OUTPUTS for point in POINTS]
HEAD = "SELECT head_id FROM catalog_datasetbranch WHERE dataset_id = ? AND name = 'master'"
CONTINUED = "SELECT incremental FROM builds_job WHERE key = ? AND status = 'succeeded' ORDER BY turn"


class Loads:
    def __init__(self, server):
        self._server, self._folder, self._orders, self._built = server, Folder(server, "Faults"), [], set()
        self._book = book = self._folder.workbook("Loads")
        book.import_dataset("orders", self._load())
        book.python("split", SPLIT)
        book.add_outputs("split", *OUTPUTS["split"])
        book.python("latest", LATEST, saved=True)
        book.sql("copied", "SELECT * FROM orders", saved=True)
        for node, parent, *write in (("split", "orders", "append"), ("latest", "good", "merge", "id")):
            book.edit({"op": "set_input_type", "id": node, "alias": parent, "type": "pandas"})
            book.write(node, *write, new=[parent])
        self._ids = {name: self._folder.find(name) for names in OUTPUTS.values() for name in names}

    def kill(self, how, node, point):
        """Loads a day, and returns once the server has died. The node's datasets must all be old, or all be new."""
        if node not in self._built:
            self._finish(self._start("build", node))
            self._built.add(node)
        self._load()
        before, self._successes = self._heads(node), query(self._server, CONTINUED, node)
        self._server.arm(node, point)
        with suppress(httpx.TransportError):
            self._start(how, node)
        eventually(self._server.process.poll)
        assert self._server.process.returncode == -signal.SIGKILL
        moved = {old != new for old, new in zip(before, self._heads(node), strict=True)}
        assert moved == {point == COMMITTED}, f"Whether the datasets are new {point}: {moved}"

    def check(self, how, node):
        """A build has resumed by itself, and a run is started again. Either way, one job has added the day's rows."""
        if how == "run":
            self._finish(self._start("build", node))
        assert query(self._server, CONTINUED, node) == [*self._successes, (True,)], "Not one job took the new rows."
        good = [row for row in self._orders if row[1] > 0]
        rejects = [row for row in self._orders if row[1] <= 0]
        expected = {"good": good, "rejects": rejects, "latest": dict(good).items(), "copied": self._orders}
        for name in OUTPUTS[node]:
            wanted = sorted(tuple(map(str, row)) for row in expected[name])
            assert rows_of(self._book.api, self._ids[name]) == wanted, f"{name} does not have each row once."

    def _load(self):
        """Each day has a new order, a reject, and a correction of the first order."""
        start = len(self._orders) + 1
        self._orders += (rows := [(start, 5), (start + 1, -5), (0, start)])
        columns = dict(zip(("id", "amount"), zip(*rows, strict=True), strict=True))
        return self._folder.dataset("orders", columns, append=start > 1)

    def _start(self, how, node):
        if how == "run":
            return self._book.start(node, scope="ancestors")
        return [
            job["id"] for job in self._book.api.post("/builds", {"datasets": [self._ids[OUTPUTS[node][0]]]})["jobs"]
        ]

    def _finish(self, jobs):
        for job in (finished(self._book.api, each) for each in jobs):
            assert job["status"] in ("succeeded", "skipped"), job["failure"]

    def _heads(self, node):
        return [query(self._server, HEAD, self._ids[name].replace("-", "")) for name in OUTPUTS[node]]
