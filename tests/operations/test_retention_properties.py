"""Whatever users do, and whenever the collector runs: what is needed stays, and the rest goes in the end."""

import random
from contextlib import suppress
from datetime import timedelta

import pytest
from django.utils import timezone

from builds.engine import job_lifecycle
from builds.models import Job
from catalog import datasets, downloads, history
from catalog.models import DatasetBranch, Transaction
from common.errors import Refused
from ontology import access, defining, reading, sources
from ontology.models import Store
from operations.collecting import collect
from operations.verifying import verify_home
from tests.operations import jobs
from tests.workbook.local import LocalWorkbook
from workbook import running
from workbook.branching import branches, merging, previews
from workbook.models import Branch, Merge, NodeRun
from workbook.states import states_of

DAYS = 30


class Story:
    def __init__(self, seed, admin, upload, wait):
        self.chance, self.admin, self._upload, self._wait = random.Random(seed), admin, upload, wait
        self.source = upload().dataset
        self.book = LocalWorkbook(admin)
        self.book.add("import", "source", dataset=self.source.pk)
        self.book.add("sql", "first", "SELECT id FROM source")
        self.book.add("sql", "second", "SELECT id FROM first")
        self.book.save("first", "second")
        new = {"name": "Thing", "folder_id": self.source.resource.parent_id, "backing": self.source.pk}
        shape = {"key": "id", "title": "id", "properties": [{"column": "id"}]}
        self.type = defining.define_object_type(admin, defining.NewObjectType(**new, **shape)).pk
        self.running, self.downloads, self.last_a_head, self.number = [], [], {}, 10

    def step(self):
        actions = [self.upload, self.work, self.work, self.collect] * 3 + [self.run, self.edit, self.wait] * 2
        actions += [self.roll_back, self.fork, self.delete_branch, self.preview, self.merge, self.revert, self.download]
        self.number += 1
        self.book.branch = self._any(Branch.objects.exclude(name__startswith="scratch:")).name
        self._note_heads()
        with suppress(Refused):
            self.chance.choice(actions)()

    def upload(self):
        repeated_key = self.chance.random() < 0.3
        self._upload([self.number] * (1 + repeated_key), append=self.chance.random() < 0.4)

    def run(self):
        running.run(self.admin, self.book.id, self.book.branch, "all")

    def work(self):
        if self.running:
            jobs.finish(self.running.pop(0))
        elif job := job_lifecycle.ready(Job.objects.all()).first():
            try:
                self.running.append(jobs.begin(job))
            except Refused as refusal:
                raise AssertionError(f"A queued job lost its input: {refusal}") from None

    def edit(self):
        self.book.type("first", f"SELECT id FROM source -- {self.number}")

    def wait(self):
        self._wait(self.chance.choice([2, DAYS - 1, DAYS + 1]))

    def roll_back(self):
        history.roll_back(self.admin, self.source.pk, "master", self._any(self.source.transactions, "created_at").pk)

    def fork(self):
        branches.create(self.admin, self.book.id, self.book.branch, f"branch-{self.number}")

    def delete_branch(self):
        branches.delete(self.admin, self.book.id, self.book.branch)

    def preview(self):
        previews.run_affected(self.admin, previews.preview(self.admin, self.book.id, self.book.branch).pk)

    def merge(self):
        merging.merge_now(self.admin, self.book.id, self.book.branch)

    def revert(self):
        if merge := Merge.objects.filter(status="merged").last():
            merging.revert(self.admin, merge.pk)

    def download(self):
        chosen = self._any(self.source.transactions, "created_at")
        self.downloads.append((downloads.download_table(self.admin, chosen.pk, "csv").chunks, chosen.row_count))

    def collect(self):
        days = self.chance.choice([DAYS, DAYS, 0])
        if self.chance.random() < 0.7:
            sources.follow_all()
        before, expired = self._staleness(), self._expired()
        foreseen = collect(self.admin, older_than_days=days, uploads_older_than_days=days, dry_run=True)
        assert self._expired() == expired
        assert collect(self.admin, older_than_days=days, uploads_older_than_days=days) == foreseen
        for pk in self._expired() - expired:
            assert timezone.now() - self.last_a_head[pk] >= timedelta(days=days)
        assert self._staleness() == before
        assert verify_home(self.admin).damage == []
        assert not DatasetBranch.objects.filter(head__expired_at__isnull=False)
        assert not Store.objects.filter(source__expired_at__isnull=False)
        assert all((run.job.folder / "log.txt").exists() for run in NodeRun.objects.filter(job__status="succeeded"))

    def end(self):
        while self.running or job_lifecycle.ready(Job.objects.all()):
            self.work()
        for chunks, row_count in self.downloads:
            assert len(b"".join(chunks).splitlines()) == 1 + row_count
        assert reading.search(access.open_type(self.admin, self.type), reading.ObjectQuery()).objects

    def _note_heads(self):
        heads = DatasetBranch.objects.exclude(head=None).values_list("head", flat=True)
        self.last_a_head |= dict.fromkeys(heads, timezone.now())

    def _any(self, rows, order="pk"):
        return self.chance.choice(list(rows.order_by(order)))

    def _staleness(self):
        return {key: state.causes for key, state in states_of(self.book.opened()).items()}

    def _expired(self):
        return set(Transaction.objects.exclude(expired_at=None).values_list("pk", flat=True))


@pytest.mark.parametrize("seed", range(4))
def test_nothing_needed_is_collected_and_nothing_else_stays(seed, admin, home, upload, wait, settings):
    settings.UPLOAD_RETENTION_DAYS = DAYS
    story = Story(seed, admin, upload, wait)
    for _ in range(70):
        story.step()
    story.end()
    (stray := home / "stray").write_text("staged, and then the server died")
    datasets.stage([stray], table=False)

    sources.follow_all()
    collect(admin)
    wait(DAYS + 1)
    collect(admin)
    held = [*(line.head for line in DatasetBranch.objects.exclude(head=None)), Store.objects.get().source]
    assert set(home.glob("data/*/*")) == {path for each in held for path in each.paths()}
    assert Transaction.objects.exclude(expired_at=None)
