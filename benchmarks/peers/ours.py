"""Timing Flintbook's builds."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from benchmarks.peers import processes
from benchmarks.peers.pipeline import INPUTS, NODES, Failed, Node, Workload
from tests.support.server import Server, eventually
from tests.support.workbooks import Folder, Workbook

# Looking more often would take the processor from a build. Its time is read from its record.
LOOK_SECONDS = 0.25


@dataclass(frozen=True)
class Style:
    """A style is one way to write the pipeline, with the engine that must then run every job."""

    kind: str
    code: Callable[[str, Node], str]
    engine: str
    accelerate: bool = True


def _function(name: str, node: Node) -> str:
    imports = "from pyspark.sql import Window\nfrom pyspark.sql import functions as F"
    return f"{imports}\n\ndef {name}({', '.join(node.parents)}):\n    return {node.frame}\n"


def _kept_on_spark(name: str, node: Node) -> str:
    # The filter passes every row and costs next to nothing, but only Spark has partitions.
    return f"SELECT * FROM ({node.query}) whole WHERE spark_partition_id() >= 0"


SQL = Style("sql", lambda name, node: node.query, "duckdb")
DATAFRAMES = Style("python", _function, "duckdb")
KEPT_ON_SPARK = Style("sql", _kept_on_spark, "spark")
ACCELERATION_OFF = Style("sql", _kept_on_spark, "spark", accelerate=False)


class Inputs:
    """A workload's inputs are uploaded once, and every workbook imports them."""

    def __init__(self, server: Server, workload: Workload) -> None:
        self.server, self._folder = server, Folder(server)
        self.workload = workload
        self._datasets = {name: self._upload(name) for name in INPUTS}

    def replace_flights(self, workload: Workload) -> None:
        self.workload = workload
        self._upload("flights")

    def new_workbook(self) -> Workbook:
        workbook = Folder(self.server).workbook()
        for name, dataset in self._datasets.items():
            workbook.import_dataset(name, dataset)
        return workbook

    def _upload(self, name: str) -> str:
        return self.server.json("upload", self.workload.input(name), f"{self._folder.path}/{name}")["dataset"]


class Pipeline:
    """A new workbook of the pipeline, so that nothing that an earlier build stored can help it."""

    def __init__(self, inputs: Inputs, style: Style) -> None:
        self._inputs, self._server, self._style = inputs, inputs.server, style
        self._workbook = inputs.new_workbook()
        if not style.accelerate:
            self._workbook.edit({"op": "set_acceleration", "accelerate": False})
        added = (
            {"op": "add_node", "id": name, "kind": style.kind, "name": name, "code": style.code(name, node)}
            for name, node in NODES.items()
        )
        self._workbook.edit(*added, {"op": "update", "ids": list(NODES), "saved": True})

    def build(self) -> float:
        """Times `flintbook build` from its start to its end."""
        seconds, build = self._command()
        self._require(build, "succeeded", self._style.engine)
        return seconds

    def build_up_to_date(self) -> float:
        seconds, build = self._command()
        self._require(build, "skipped", None)
        return seconds

    def schedule_on_new_data(self) -> str:
        build = {"datasets": [self._workbook.state("report")["dataset"]["id"]]}
        definition = {"name": "On new flights", "build": build, "trigger": {"conditions": [{"kind": "data"}]}}
        return self._workbook.api.post("/schedules", definition)["id"]

    def rebuild_on(self, schedule: str, workload: Workload) -> float:
        """Uploads other flights once no module is left, and times from the upload's commit to the build's end."""
        api, server = self._workbook.api, self._server
        eventually(lambda: not processes.in_modules(server))
        processes.wait_until_idle(server)
        earlier = run = api.get(f"/schedules/{schedule}")["last_run"]
        with processes.sampling(lambda: processes.has_jvm(server), LOOK_SECONDS) as jvms:
            self._inputs.replace_flights(workload)
            deadline = time.monotonic() + processes.PATIENCE_SECONDS
            while run == earlier or run["status"] == "running":
                if time.monotonic() > deadline:
                    raise Failed(f"The schedule has not built the new flights: {run}")
                time.sleep(2 * LOOK_SECONDS)
                run = api.get(f"/schedules/{schedule}")["last_run"]
        if any(jvms):
            raise Failed("A JVM started for the scheduled build.")
        if run["status"] != "succeeded":
            raise Failed(f"The scheduled build did not succeed: {run}")
        build = api.get(f"/builds/{run['build_id']}")
        self._require(build, "succeeded", self._style.engine)
        uploaded = self._workbook.state("flights")["dataset"]["updated_at"]
        return (datetime.fromisoformat(build["finished_at"]) - datetime.fromisoformat(uploaded)).total_seconds()

    def check(self) -> None:
        states, data = self._workbook.get("/states"), self._server.home / "data"
        files = {name: sorted((data / states[name]["dataset"]["transaction"]).iterdir()) for name in NODES}
        self._inputs.workload.check("Flintbook", files)

    def _command(self) -> tuple[float, dict]:
        start = time.perf_counter()
        build = self._server.json("build", self._workbook.path)
        return time.perf_counter() - start, build

    def _require(self, build: dict, status: str, engine: str | None) -> None:
        ends = {job["name"]: (job["status"], job["engine"]) for job in build["jobs"]}
        if odd := {name: ends.get(name) for name in NODES if ends.get(name) != (status, engine)}:
            raise Failed(f"Every job was to have {status}, with the engine {engine}, but these did not: {odd}")
