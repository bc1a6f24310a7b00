"""A project with one of everything, and the table that says who may call each route on it."""

from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa
from django.contrib.auth.models import User

from builds.engine import job_lifecycle
from builds.jobs import queue
from builds.models import SparkModule, Status
from catalog import resources, sharing, uploads
from catalog.permissions import Role
from runtime.protocol import Outcome, Plot
from tests.workbook.local import LocalWorkbook
from workbook import running

# Every name and value in the project holds this, so no answer to a stranger may.
SECRET = "classified"
RANKS = ["stranger", "viewer", "editor", "owner", "admin"]
ROUTES = {}


@dataclass
class Call:
    """One valid request. `least` is the lowest rank that it succeeds for."""

    least: str
    path: dict = field(default_factory=dict)
    body: object = None
    query: dict = field(default_factory=dict)
    # It is about something of the owner's own, which looks absent to everyone else.
    personal: bool = False


def routes(table):
    """Maps "METHOD /path" to a function from a World to a Call."""
    ROUTES.update(table)


class World:
    def __init__(self, folder):
        self.disk = folder
        self.users = {rank: User.objects.create(username=rank, is_superuser=rank == "admin") for rank in RANKS}
        self.owner = self.caller = self.users["owner"]
        self.project = resources.create_project(self.owner, SECRET)
        for role in (Role.VIEWER, Role.EDITOR):
            sharing.share(self.owner, self.project.pk, role.value, role)
        self._made = {}

    def once(self, make):
        """Makes a thing once, so that every caller is tried on the same one."""
        if make not in self._made:
            self._made[make] = make(self)
        return self._made[make]

    @cached_property
    def folder(self):
        return resources.create(self.owner, "folder", f"{SECRET} folder", self.project.pk)

    @cached_property
    def transaction(self):
        file = self.disk / "table.csv"
        file.write_text(f"id,{SECRET}\n1,{SECRET}\n")
        return uploads.upload_file(self.owner, file, f"/{SECRET}/{SECRET} dataset")

    @property
    def dataset(self):
        return self.transaction.dataset_id

    @cached_property
    def workbook(self):
        workbook = LocalWorkbook(self.owner, f"/{SECRET}/{SECRET} workbook")
        workbook.add("import", "source", dataset=self.dataset)
        workbook.add("python", "node", f"def node(source):\n    return '{SECRET}'\n")
        return workbook

    @cached_property
    def job(self):
        """With the files that a module leaves, since the routes are what is tested."""
        job = running.run(self.owner, self.workbook.id, "master", "all").jobs.get()
        job.folder.mkdir(parents=True)
        (job.folder / "log.txt").write_text(SECRET)
        (job.folder / "plot-0.svg").write_text(f"<svg>{SECRET}</svg>")
        table = pa.table({"id": [1], SECRET: [SECRET]})
        with pa.ipc.new_file(job.folder / "preview.arrow", table.schema) as preview:
            preview.write(table)
        outcome = Outcome(returned="table", text=SECRET, plots=(Plot("plot-0.svg", "svg"),))
        made_from = job_lifecycle.prepare(job).provenance.model_dump(mode="json")
        queue.finish(job, Status.SUCCEEDED, outcome, provenance=made_from)
        return job

    @cached_property
    def module(self):
        return SparkModule.objects.create(
            user=self.owner, project=self.project, environment="default", startup_log=SECRET
        )
