from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from builds.engine import job_lifecycle
from builds.jobs import queue
from builds.models import Job, SparkModule, Status
from builds.scheduling import firing, managing
from catalog import datasets, uploads
from runtime.protocol import Outcome
from tests.workbook.local import LocalWorkbook


class Plant:
    """raw → a → b and raw → c on an injected clock. The test says how each job comes out, in place of a module."""

    def __init__(self, folder, monkeypatch):
        self.now = datetime(2030, 1, 1, 8, 0, tzinfo=UTC)
        monkeypatch.setattr(timezone, "now", lambda: self.now)
        self.folder, self.ada = folder, User.objects.create_user("ada")
        self.module = SparkModule.objects.create()
        raw = self.upload(1)
        self.book = LocalWorkbook(self.ada, "/P/book")
        self.book.add("import", "raw", dataset=raw)
        for name, parent in (("a", "raw"), ("b", "a"), ("c", "raw")):
            self.book.add("sql", name, f"SELECT * FROM {parent}", parents=[parent])
        self.book.save("a", "b", "c")
        self.ids = self.book.opened().outputs() | {"raw": raw}
        self._serial = 0

    def upload(self, value, name="raw"):
        (self.folder / "table.csv").write_text(f"n\n{value}\n")
        return uploads.upload_file(self.ada, self.folder / "table.csv", f"/P/{name}").dataset_id

    def definition(self, targets, *conditions, mode="any", **options):
        build = {"datasets": [self.ids[name] for name in targets], **options}
        trigger = {"mode": mode, "conditions": conditions}
        return managing.ScheduleDefinition(name=f"Of {targets}", build=build, trigger=trigger)

    def schedule(self, *arguments, user=None, **options):
        return managing.create_schedule(user or self.ada, self.definition(*arguments, **options))

    def tick(self, **by):
        self.now += timedelta(**by)
        firing.fire_due()

    def ready(self):
        return {job.name: job for job in job_lifecycle.ready(Job.objects.all())}

    def begin(self, job):
        """None if it was skipped."""
        order = job_lifecycle.prepare(job_lifecycle.load(job.pk))
        return (
            order
            if not job_lifecycle.skip_if_up_to_date(order) and job_lifecycle.begin(order, self.module.pk)
            else None
        )

    def succeed(self, order, value=None):
        """Unless a value is given, it writes one that was never written before."""
        self._serial += 1
        pq.write_table(pa.table({"n": [value or -self._serial]}), self.folder / "out.parquet")
        assert job_lifecycle.succeed(order, Outcome(returned="table"), [datasets.stage([self.folder / "out.parquet"])])

    def fail(self, order):
        job_lifecycle.end(order.job, Status.FAILED, queue.failure("Boom"))

    def work(self, failing="", **values):
        while ready := self.ready():
            for name, job in ready.items():
                if order := self.begin(job):
                    self.fail(order) if name in failing else self.succeed(order, values.get(name))

    def settle(self, **options):
        """Fires and works until nothing more happens."""
        for _ in range(20):
            self.tick()
            if not self.ready():
                return
            self.work(**options)
        raise AssertionError("The schedules keep firing.")

    @staticmethod
    def history(schedule):
        return list(schedule.runs.order_by("pk").values_list("status", flat=True))


@pytest.fixture
def plant(db, tmp_path, monkeypatch):
    return Plant(tmp_path, monkeypatch)
