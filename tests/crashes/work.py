"""What a user does while things break, and what each dataset and edit may be afterwards."""

import csv
import io
import itertools
import threading
import time
from contextlib import contextmanager, suppress

import httpx

from tests.support.workbooks import ACTIVE, Folder, Workbook

OPERATIONS = ("run", "build", "merge", "upload", "writeback")
ROWS = 300
STAMP = "def {name}(source):\n    return source.assign(stamp={stamp})\n"


class Possible:
    """The values that something may have. A change that was sent may have happened; an acknowledged one has."""

    def __init__(self, name, value):
        self.name, self.values = name, [value]

    @property
    def value(self):
        [known] = self.values
        return known

    @contextmanager
    def becoming(self, new):
        self.values.append(new)
        yield
        self.values = [new]

    def check(self, found):
        assert found in self.values, f"{self.name} is {str(found)[:200]}, not {[str(v)[:200] for v in self.values]}"
        self.values = [found]


class JobFailed(Exception):
    pass


def raising(api):
    """Makes a refusal an error of its own kind, so that it can't be taken for a broken promise."""

    def raise_refusal(response):
        response.read()
        response.raise_for_status()

    api.http.event_hooks["response"].append(raise_refusal)
    return api


def rows_of(api, dataset):
    if head := api.get(f"/datasets/{dataset}")["head"]:
        text = api.http.get(f"/transactions/{head['id']}/download").text
        return sorted(map(tuple, list(csv.reader(io.StringIO(text)))[1:]))


class Pipeline:
    """Two saved nodes: one stamps the source's rows with a number from its code, and the next doubles the stamp."""

    def __init__(self, folder, name, source, *, spark):
        self.book, self.first, self.second = folder.workbook(name), f"{name}_stamped", f"{name}_doubled"
        self.book.import_dataset("source", source)
        self.stamp = Possible(f"The code of {name}", self.code(0))
        self._add_pandas(self.first, self.code(0), "source")
        if spark:
            self.book.edit({"op": "set_acceleration", "accelerate": False})
            self.book.sql(self.second, f"SELECT id, version, 2 * stamp AS stamp FROM {self.first}", saved=True)
        else:
            code = f"def {self.second}({self.first}):\n    return {self.first}.eval('stamp = 2 * stamp')\n"
            self._add_pandas(self.second, code, self.first)
        self.ids = {node: folder.find(node) for node in (self.first, self.second)}
        self.data = {node: Possible(node, None) for node in self.ids}

    def code(self, stamp):
        return STAMP.format(name=self.first, stamp=stamp)

    def results(self, source, stamp):
        factors = {self.first: 1, self.second: 2}
        return {node: [(*row, str(factor * stamp)) for row in source] for node, factor in factors.items()}

    def _add_pandas(self, name, code, parent):
        self.book.python(name, code, saved=True)
        self.book.edit({"op": "set_input_type", "id": name, "alias": parent, "type": "pandas"})


class Work:
    """`on_step` hears the name of each part of an operation as it begins."""

    def __init__(self, server):
        folder = Folder(server, "Faults")
        self.api, self._typist, self._folder = raising(folder.api), raising(server.api()), folder
        self.on_step = lambda name: None
        # From the sending of a request other than a GET until its answer.
        self.is_writing = False
        hooks = self.api.http.event_hooks
        hooks["request"].append(lambda request: setattr(self, "is_writing", request.method != "GET"))
        hooks["response"].insert(0, lambda response: setattr(self, "is_writing", False))
        self._numbers = itertools.count(1)
        self._source_id = folder.dataset("source", {"id": [0], "version": [0]})
        self._source = Possible("source", [("0", "0")])
        self.pandas = Pipeline(folder, "pandas", self._source_id, spark=False)
        self.spark = Pipeline(folder, "spark", self._source_id, spark=True)
        self._merging = None
        self.aside = folder.workbook("Aside")
        self.aside.import_dataset("source", self._source_id)
        self.aside.edit({"op": "set_acceleration", "accelerate": False})
        self.aside.sql("on_spark", "SELECT count(*) AS n FROM source")
        self.aside.python("in_python", "def in_python():\n    __import__('time').sleep(0.5)\n")
        self._notes = folder.workbook("Notes").seen_by(self._typist)
        self._notes.sql("notes", "SELECT 0")
        self._typed = Possible("The typed text", "SELECT 0")
        self._define_objects()
        self.upload(None, append=False)

    def run(self, pipeline):
        self._compute(pipeline, lambda: pipeline.book.post("/runs", {"scope": "all"})["build"])

    def build(self, pipeline):
        self._compute(pipeline, lambda: self.api.post("/builds", {"datasets": list(pipeline.ids.values())})["id"])

    def merge(self, pipeline):
        stamp = next(self._numbers)
        code, results = pipeline.code(stamp), pipeline.results(self._source.value, stamp)
        branch = Workbook(self.api, pipeline.book.id, f"change-{stamp}")
        self.on_step("edit")
        pipeline.book.post("/branches", {"name": branch.branch})
        branch.set_code(pipeline.first, code)
        merge = branch.post("/merges", {})
        self.on_step("queued")
        self._follow(self.api.post(f"/merges/{merge['id']}/run")["build"], {})
        self.on_step("complete")
        self._merging = pipeline, code, results
        first, second = (pipeline.data[node].becoming(rows) for node, rows in results.items())
        with pipeline.stamp.becoming(code), first, second:
            self.api.post(f"/merges/{merge['id']}/complete", {"version": merge["version"], "delete_source": True})

    def upload(self, pipeline, append=None):
        version = next(self._numbers)
        append = version % 2 == 0 and len(self._source.value) < 3 * ROWS if append is None else append
        kept = self._source.value * append
        rows = [(str(len(kept) + number), str(version)) for number in range(ROWS)]
        content = "".join(f"{a},{b}\n" for a, b in [("id", "version"), *rows]).encode()
        self.on_step("send")
        upload = self.api.post("/uploads", {"name": "rows.csv", "size": len(content)})["id"]
        self.api.http.put(f"/uploads/{upload}/content?offset=0", content=content)
        self.on_step("commit")
        with self._source.becoming(sorted(kept + rows)):
            self.api.post(f"/uploads/{upload}/commit", {"dataset_id": self._source_id, "append": append})

    def writeback(self, pipeline):
        mark = str(next(self._numbers))
        rows = [(key, mark) for key, _ in self._objects.value]
        versions = {found["key"]: found["version"] for found in self._search()}
        edits = [{"operation": "modify", "key": k, "version": v, "values": {"mark": mark}} for k, v in versions.items()]
        self.on_step("edit")
        with self._objects.becoming(rows):
            self.api.post(f"/object-types/{self._type}/edits", {"edits": edits})
        self.on_step("job")
        self._write_back("task_writeback", rows)

    def next_build(self, operation, pipeline):
        """Builds what the operation was about, from something new."""
        if operation == "upload":
            self.upload(None)
            self._write_back("row_writeback", self._source.value)
        elif operation == "writeback":
            self.writeback(None)
        else:
            self.build(pipeline)

    @contextmanager
    def typing(self):
        """Someone edits another workbook meanwhile, until an edit fails. Gives the list that its error is put in."""
        stop, errors = threading.Event(), []

        def type_on():
            try:
                while not stop.wait(0.15):
                    base, text = self._typed.value, f"SELECT {next(self._numbers)}"
                    edit = {"op": "set_text", "id": "notes", "text": text, "base": base}
                    with self._typed.becoming(text):
                        self._notes.edit(edit)
            except httpx.HTTPError as error:
                errors.append(error)

        thread = threading.Thread(target=type_on)
        thread.start()
        try:
            yield errors
        finally:
            stop.set()
            thread.join()

    def check(self):
        """Every dataset is wholly old or wholly new, and every acknowledged edit is there."""
        self._source.check(rows_of(self.api, self._source_id))
        self._typed.check(self._notes.nodes()["notes"]["code"])
        self._objects.check([(found["key"], found["values"]["mark"]) for found in self._search()])
        for name, dataset in self._writebacks.items():
            self._written[name].check(rows_of(self.api, dataset))
        for pipeline in (self.pandas, self.spark):
            pipeline.stamp.check(pipeline.book.nodes()[pipeline.first]["code"])
            for node, dataset in pipeline.ids.items():
                pipeline.data[node].check(rows_of(self.api, dataset))
        if self._merging:
            (pipeline, code, results), self._merging = self._merging, None
            arrived = {pipeline.stamp.value == code, *(pipeline.data[n].value == rows for n, rows in results.items())}
            assert len(arrived) == 1, "Only a part of the merge arrived."

    def _compute(self, pipeline, start):
        stamp = next(self._numbers)
        self.on_step("edit")
        with pipeline.stamp.becoming(pipeline.code(stamp)):
            pipeline.book.set_code(pipeline.first, pipeline.code(stamp))
        for node, rows in pipeline.results(self._source.value, stamp).items():
            pipeline.data[node].values.append(rows)
        self.on_step("queued")
        self._follow(start(), pipeline.data)

    def _write_back(self, name, rows):
        self._written[name].values.append(rows)
        build = self.api.post("/builds", {"datasets": [self._writebacks[name]]})["id"]
        self._follow(build, self._written, pause=0.005, steps=False)

    def _follow(self, build, outputs, pause=0.04, steps=True):
        """A job that succeeded has written its dataset, and any other has left it alone."""
        while (found := self.api.get(f"/builds/{build}/timeline"))["status"] in ACTIVE:
            if steps and any(job["started_at"] for job in found["jobs"]):
                steps = False
                self.on_step("running")
            time.sleep(pause)
        jobs = self.api.get(f"/builds/{build}")["jobs"]
        for job in jobs:
            with suppress(KeyError):
                old, new = outputs[job["name"]].values
                outputs[job["name"]].values = [new if job["status"] == "succeeded" else old]
        if found["status"] != "succeeded":
            raise JobFailed(next(job["failure"]["message"] for job in jobs if job["status"] == "failed"))

    def _define_objects(self):
        backing = self._folder.dataset("tasks", {"id": [1, 2, 3], "mark": [0, 0, 0]})
        properties = [{"column": "id"}, {"column": "mark", "editable": True}]
        new = {"name": "Task", "folder_id": self._folder.id, "backing": backing, "key": "id", "title": "id"}
        self._type = self.api.post("/object-types", new | {"properties": properties})["id"]
        self._objects = Possible("The objects", [(key, "0") for key in "123"])
        properties = [{"column": "id"}, {"column": "version", "editable": True}]
        self.api.post("/object-types", new | {"name": "Row", "backing": self._source_id, "properties": properties})
        self._writebacks = {name: self._folder.find(name) for name in ("task_writeback", "row_writeback")}
        self._written = {name: Possible(name, None) for name in self._writebacks}

    def _search(self):
        return self.api.post(f"/object-types/{self._type}/search", {})["objects"]
