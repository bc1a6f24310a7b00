"""Whatever people do, in whatever order, the screens tell the truth.

MODEL_STEPS and MODEL_SEED choose a longer run, or another one.
"""

import os
import tempfile
from collections import Counter, defaultdict

import pytest
from django.utils import timezone
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import invariant, run_state_machine_as_test

from builds.models import Job, JobOutput, Schedule, ScheduleRun, Status
from catalog import compaction
from catalog.models import DatasetBranch, Transaction
from notifications.models import InboxItem
from tests.model import screens
from tests.model.company import START, Company
from tests.model.oracle import NoAnswer
from tests.model.warehouse import Warehouse
from tests.support.stepping import rows_of

STEPS, SEED = int(os.environ.get("MODEL_STEPS", 150)), int(os.environ.get("MODEL_SEED", 0))


class TruthfulCompany(Company):
    def __init__(self):
        super().__init__()
        self.claims, self.protected, self.held, self.inputs_seen = {}, {}, defaultdict(set), self._inputs()

    @invariant()
    def check(self):
        # The screens take most of the time, and say the same until something is written.
        if self.has_written:
            self.what_is_called_up_to_date_is_right_and_the_screens_agree()
            self.has_written = False
        self.check_records()

    def check_records(self):
        self.a_protected_branch_holds_only_reviewed_or_built_rows()
        self.a_canceled_node_writes_nothing()
        if self.last_step == "tick":
            self.a_schedule_that_is_due_has_run_or_said_why_not()

    def what_is_called_up_to_date_is_right_and_the_screens_agree(self):
        oracle, user = self.oracle, self.users["viewer"]
        chains = {oracle.chain(branch) for branch in oracle.open_branches()}
        graphs = {chain: screens.lineage(user, chain, oracle.producers) for chain in chains}
        for chain, claims in graphs.items():
            for dataset, claim in claims.items():
                self._judge(claim, ("Lineage", oracle.producers[dataset][1], chain), oracle.dataset, dataset, chain)
        pages = []
        for branch in oracle.open_branches():
            book, chain = branch.workbook_id, oracle.chain(branch)
            graph = oracle.graphs[book, branch.name]
            for key, claim in screens.workbook(user, branch, graph, self.stepper.results).items():
                node, where = graph.nodes[key], (str(branch.workbook), key, chain)
                self._judge(claim, where, oracle.node, book, graph, key, chain)
                dataset = oracle.outputs.get((book, key)) if node.saved else node.dataset
                if dataset in graphs[chain] and not node.branch:
                    assert claim == graphs[chain][dataset], where
                if node.saved and dataset and dataset not in oracle.trashed:
                    assert dataset in graphs[chain], where
                    pages.append((dataset, branch.name, claim, where))
        # A page is slow to ask. Each is asked when its node changes, and one more in turn.
        for position, (dataset, branch, claim, where) in enumerate(pages):
            if self.claims.setdefault(where, claim) != claim or position == self.tally.total() % len(pages):
                assert screens.dataset_page(user, dataset, branch) == claim, where
                self.claims[where] = claim

    def a_protected_branch_holds_only_reviewed_or_built_rows(self):
        before = self.protected
        lines = DatasetBranch.objects.filter(protected=True).select_related("head")
        self.protected = {(line.dataset_id, line.name): line.head for line in lines}
        for line, head in self.protected.items():
            is_new = head != before.get(line) and self.last_step not in ("begin", "protect", "roll back a result")
            if head and is_new:
                build = Job.objects.get(pk=head.job_id).build
                if self.reviewed:
                    assert build.isolated or not build.interactive
                    assert all(shown[line[0]] == rows_of(head) for _, shown in self.reviewed)
                    self.checked["rows merged into a protected branch"] += 1
                elif self.last_step == "revert":
                    assert head.job_id in self.held[line]
                else:
                    assert not build.interactive and build.branch == line[1]
            self.held[line].add(head and head.job_id)

    def a_canceled_node_writes_nothing(self):
        ended = Job.objects.filter(status__in=[Status.CANCELED, Status.ABORTED, Status.FAILED]).values("pk")
        assert not Transaction.objects.filter(job_id__in=ended).exists()
        assert not Transaction.objects.filter(job_id__in=self.canceled).exists()

    def a_schedule_that_is_due_has_run_or_said_why_not(self):
        hour, inputs = timezone.now().replace(minute=0, second=0), self._inputs()
        updated = [dataset for dataset, rows in inputs.items() if self.inputs_seen.get(dataset, rows) != rows]
        due = {
            self.hourly.pk: hour if hour > START else None,
            self.on_inputs.pk: max((self.uploaded_at[dataset] for dataset in updated), default=None),
        }
        for schedule in Schedule.objects.all():
            last = schedule.runs.exclude(status=ScheduleRun.Status.IGNORED).order_by("pk").last()
            if last and last.status in (ScheduleRun.Status.FAILED, ScheduleRun.Status.REFUSED):
                assert last.message and InboxItem.objects.filter(message__title__contains=schedule.name).exists()
                self.checked["schedules in trouble"] += 1
            if last and last.status in (ScheduleRun.Status.RUNNING, ScheduleRun.Status.REFUSED):
                continue
            if due[schedule.pk]:
                assert last and last.started_at >= due[schedule.pk], schedule.name
                self.checked["schedules that were due"] += 1
        self.inputs_seen = inputs

    def _inputs(self):
        feeding = self.oracle.sources(self.ids["total"]) & self.uploads.keys()
        return {dataset: self.uploads[dataset].get("master") for dataset in feeding}

    def _judge(self, claim, where, compute, *arguments):
        if claim.is_current:
            try:
                assert sorted(claim.rows) == sorted(compute(*arguments)), where
            except NoAnswer:
                raise AssertionError(f"{where} is called up to date, but can't be computed.") from None
        self.checked["results up to date" if claim.is_current else "results out of date"] += 1


class TruthfulWarehouse(TruthfulCompany, Warehouse):
    def __init__(self):
        self.heads = {}
        super().__init__()

    def check_records(self):
        self.a_job_has_written_all_its_outputs_or_none()
        self.a_merge_adopts_only_what_a_run_would_have_made()
        super().check_records()

    def a_job_has_written_all_its_outputs_or_none(self):
        written = set(Transaction.objects.values_list("job_id", "dataset"))
        # A preview's transactions go with it, except those that a merge adopted.
        outputs = JobOutput.objects.exclude(job__build__branch__startswith="scratch:")
        for job, dataset, status in outputs.values_list("job", "dataset", "job__status"):
            assert ((job, dataset) in written) == (status == Status.SUCCEEDED)

    def a_merge_adopts_only_what_a_run_would_have_made(self):
        lines = DatasetBranch.objects.exclude(name__startswith="scratch:").select_related("head")
        before, self.heads = self.heads, {(line.dataset_id, line.name): line.head for line in lines}
        for line, head in self.heads.items() if self.last_step == "merge" else ():
            if before.get(line) not in (None, head):
                self.stepper.check_adoption(before[line], head)


def explore(machine, least_steps, rules_of_an_example, folder, monkeypatch):
    """Returns how often each thing was checked."""
    machine.folder, machine.clock, machine.tally, machine.checked = folder, [START], Counter(), Counter()
    monkeypatch.setattr(timezone, "now", lambda: machine.clock[0])
    # Shrinking would take hours. A failure prints the steps that led to it.
    options = {"phases": [Phase.generate], "suppress_health_check": list(HealthCheck), "derandomize": False}
    # One example to each seed: later ones would be small variations of the first.
    chosen = settings(max_examples=1, stateful_step_count=rules_of_an_example, **options)
    while (done := machine.tally.total()) < least_steps:
        run_state_machine_as_test(seed(f"{SEED}.{done}")(lambda: machine()), settings=chosen)
    steps = {" ".join(step): count for step, count in sorted(machine.tally.items())}
    print(f"{done} steps: {steps}\nChecked: {dict(machine.checked)}")
    assert machine.checked["results up to date"] and machine.checked["results out of date"]
    return machine.checked


@pytest.mark.timeout(max(420, STEPS))
def test_the_screens_tell_the_truth_after_every_step(db, tmp_path, monkeypatch):
    explore(TruthfulCompany, STEPS, 50, tmp_path, monkeypatch)


@pytest.mark.timeout(max(420, STEPS))
def test_each_row_is_taken_once_as_datasets_grow(db, tmp_path, monkeypatch):
    monkeypatch.setattr(compaction, "FILES_JOINED", 2)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    checked = explore(TruthfulWarehouse, STEPS // 2, 15, tmp_path, monkeypatch)
    assert checked["automatic increments"] and checked["batches of new rows"] and checked["whole batches"]
