import itertools
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.contrib.auth.models import User

from builds.engine import in_server, job_lifecycle
from builds.jobs import executors, queue
from builds.models import Job, Status
from builds.planning import batch
from catalog import datasets, resources
from catalog.models import MASTER
from common.errors import Refused
from connections import defining, managing
from connections.definitions import ExportDefinition, SyncDefinition
from tests.support.certificates import Authority
from tests.support.sources import KINDS, Source
from tests.support.stores import S3Server, WebServer


@dataclass
class Built:
    status: str
    # The job's summary, or else its error.
    said: str
    incremental: bool
    log: str


class Desk:
    """An admin's project in this process. Jobs go through the engine's records, on real connectors."""

    def __init__(self, folder):
        self.admin = User.objects.create(username="admin", is_superuser=True)
        self.project = resources.create_project(self.admin, "Shop")
        self.folder, self._numbers = folder, itertools.count()

    def connect(self, url, secret=None, certificate=None):
        """Takes a Source, or a URL."""
        url, secret = (url, secret) if isinstance(url, str) else (url.url, url.secret)
        draft = managing.ConnectionDraft(url=url, secret=secret, certificate=certificate)
        return managing.create(self.admin, self.project.pk, self._name(), draft).pk

    def sync(self, connection, dataset=None, **definition):
        return defining.define_sync(self.admin, self._placed(dataset), connection, SyncDefinition(**definition)).pk

    def export(self, connection, sent, export=None, takes_over=False, **definition):
        placed, definition = self._placed(export), ExportDefinition(**definition)
        return defining.define_export(self.admin, placed, connection, sent, definition, takes_over).pk

    def dataset(self, table, dataset=None):
        """Makes a dataset of the table, or replaces the rows of one."""
        dataset = dataset or datasets.create_dataset(self.admin, self._name(), self.project.pk).pk
        pq.write_table(pa.table(table), file := self.folder / self._name())
        datasets.commit(self.admin, datasets.open_dataset(self.admin, dataset), MASTER, datasets.stage([file]))
        return dataset

    def build(self, dataset, **options):
        """The job of the dataset, after those of its ancestors."""
        build = batch.start(self.admin, batch.BuildRequest(datasets=[dataset], **options))
        while ready := job_lifecycle.ready(build.jobs.all()).first():
            self.run(ready)
        job = Job.objects.filter(build=build).last()
        outcome, log = job.read_outcome(), job.folder / "log.txt"
        said = outcome.failure.message if outcome.failure else outcome.summary
        return Built(job.status, said, job.incremental, log.read_text() if log.exists() else "")

    def built(self, dataset, **options):
        """The dataset's table, after a build that must succeed."""
        job = self.build(dataset, **options)
        assert job.status == Status.SUCCEEDED, job
        return self.table(dataset, options.get("branch", MASTER))

    def failure(self, dataset, **options):
        job = self.build(dataset, **options)
        assert job.status == Status.FAILED, job
        return job.said

    def head(self, dataset, branch=MASTER):
        return datasets.heads([dataset], [branch, MASTER]).get(dataset)

    def table(self, dataset, branch=MASTER):
        return pa.concat_tables(map(pq.read_table, self.head(dataset, branch).paths()))

    def run(self, job):
        job = job_lifecycle.load(job.pk)
        try:
            prepared = job_lifecycle.prepare(job)
            if job_lifecycle.skip_if_up_to_date(prepared) or not job_lifecycle.begin(prepared, None):
                return
            job.folder.mkdir(parents=True)
            outcome, staged = in_server.execute(executors.find(job.source.kind), in_server.work_of(prepared))
            if not job_lifecycle.keep_version(prepared, outcome, staged):
                job_lifecycle.succeed(prepared, outcome, [staged])
        except Refused as refusal:
            job_lifecycle.end(job, Status.FAILED, queue.failure(str(refusal)))

    def _name(self):
        return f"file {next(self._numbers)}"

    def _placed(self, dataset):
        return defining.Placement(dataset_id=dataset, folder_id=self.project.pk, name=self._name())


@pytest.fixture
def desk(db, tmp_path):
    return Desk(tmp_path)


@pytest.fixture(params=KINDS)
def source(request, tmp_path):
    """An empty database of each kind."""
    return Source(request.param, tmp_path)


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="session")
def s3(authority):
    with S3Server(authority) as server:
        yield server


@pytest.fixture
def web(authority):
    with WebServer(authority) as server:
        yield server
