import itertools
from datetime import timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from catalog import datasets, resources, sharing, uploads
from catalog.permissions import Role
from health import checks, digests, evaluation
from health.rules import CheckDefinition
from notifications import inbox


class Site:
    """A project in this process, with an owner, an editor and a viewer. `tick` does what the engine does."""

    def __init__(self, folder):
        self.owner, self.editor, self.viewer = (User.objects.create(username=role) for role in reversed(Role))
        self.project = resources.create_project(self.owner, "Travel")
        sharing.set_role(self.owner, self.project, self.editor, Role.EDITOR)
        sharing.set_role(self.owner, self.project, self.viewer, Role.VIEWER)
        self._files = (folder / f"{number}.parquet" for number in itertools.count())

    def file(self, table):
        pq.write_table(pa.table(table), path := next(self._files))
        return path

    def upload(self, table, path="/Travel/flights", **options):
        return uploads.upload_file(self.owner, self.file(table), path, **options)

    def head(self, dataset):
        return datasets.heads([dataset], ["master"])[dataset]

    def check(self, dataset, kind, *, user=None, group=None, blocking=False, critical=False, **rule):
        definition = CheckDefinition(rule={"kind": kind, **rule}, blocking=blocking, critical=critical)
        return checks.add_checks(user or self.owner, [dataset], definition, group_id=group)[0]

    def tick(self):
        evaluation.evaluate_content()
        evaluation.evaluate_activity()
        digests.send_due()

    def result(self, check):
        self.tick()
        check.refresh_from_db()
        return check.latest

    def heard(self, user=None):
        """Oldest first."""
        self.tick()
        return [item.message.title for item in inbox.inbox_of(user or self.owner).reverse()]


@pytest.fixture
def site(db, tmp_path):
    return Site(tmp_path)


@pytest.fixture
def later(monkeypatch):
    """later(hours=1) moves the clock on."""

    def move(**by):
        now = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(**by))

    return move
