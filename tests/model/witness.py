"""A witness watches each job of a node that keeps history. It knows no position, fingerprint or provenance."""

from dataclasses import dataclass

from builds.models import Job
from builds.planning.inputs import Heads
from catalog.fallback import heads_read
from catalog.models import Transaction
from runtime.protocol import Write
from tests.support.stepping import KEYS, Stepper, rows_of


@dataclass(frozen=True)
class Story:
    """What went into one version of a dataset."""

    logic: tuple
    code: str
    write: Write
    takes_new_rows: bool
    # By alias: all the new rows that the jobs were given, or else the last job's rows.
    taken: dict
    # By input: the version that the last job read, and its rows.
    read: dict
    rows_read: dict
    # What the last job returned, and whether that was added to an earlier version.
    batch: tuple
    continues: bool
    turn: int


@dataclass(frozen=True)
class Told:
    """What a plan or a workbook said of a job before it was queued, when its datasets had these heads."""

    heads: list
    drops_rows: bool
    repeats_rows: bool = False


def written(write, held, batch):
    if write.mode == "merge":
        held = [number for number in held if all((number - new) % KEYS for new in batch)]
    return sorted(batch if write.mode == "replace" else [*held, *batch])


def heads_of(job):
    own = [output.dataset for output in job.read_outputs()]
    found = heads_read(own, [job.build.branch, *job.build.fallbacks], trials=True)
    return list(map(found.get, own))


class Witness(Stepper):
    def __init__(self, folder, checked):
        super().__init__(folder)
        # Stories go by job and dataset, since an adopted version keeps its job.
        self.checked, self.stories, self.told = checked, {}, {}

    def story_of(self, version):
        return version and self.stories.get((version.job_id, version.dataset_id))

    def begin(self, job_id):
        order = super().begin(job_id)
        stories = map(self.story_of, heads_of(order.job)) if order and order.plan.keeps_history else ()
        if any(story and story.turn > order.job.turn for story in stories):
            refs, build = order.job.read_inputs(), order.job.build
            present = Heads(refs, build.branch, build.fallbacks).by_key(refs)
            assert order.read == present, "An old batch follows a newer one, which will then be taken again."
        return order

    def finish(self, order):
        job, before = order.job, heads_of(order.job)
        if not (ran := super().finish(order)):
            assert heads_of(job) == before, "A job that did not succeed has moved a head."
            return None
        assert all(head.job_id == job.pk for head in heads_of(job)), "A job's outputs did not commit together."
        continues = Job.objects.get(pk=job.pk).incremental
        if order.plan.keeps_history:
            self._note(order, ran, before, continues)
        else:
            self.checked["automatic increments"] += continues
        return ran

    def check_adoption(self, before, after):
        if not (story := self.story_of(after)):
            return
        earlier = self.story_of(before)
        goes_on = earlier and earlier.logic == story.logic and (story.continues or not story.takes_new_rows)
        held = rows_of(before) if goes_on else ()
        assert sorted(rows_of(after)) == written(story.write, held, story.batch), "A merge adopted another history."
        self.checked["adopted histories that went on" if goes_on else "adopted histories that began anew"] += 1

    def _note(self, order, ran, before, continues):
        job, plan = order.job, order.plan
        logic = plan.steps, plan.write, plan.outputs, {ref.key: (ref.dataset, ref.branch) for ref in job.read_inputs()}
        new = [argument.alias for argument in plan.steps[-1].arguments if argument.rows == "new"]
        rows_read = {key: rows_of(version) for key, version in order.read.items()}
        stories = list(map(self.story_of, before))
        if any(before) and not continues:
            self._check_rebuild(order, logic, new, before, stories)
        has_batch = [bool(continues and story and story.rows_read == rows_read) for story in stories]
        if all(has_batch):
            told = self._told(order, before)
            assert job.build.force and not new and (not told or told.repeats_rows), "A batch was taken twice."
            self.checked["batches that were forced again"] += 1
        for old, head, story, batch, has_it in zip(
            before, heads_of(job), stories, ran.returned, has_batch, strict=True
        ):
            goes_on, batch = continues and old, () if has_it and not all(has_batch) else batch
            assert not goes_on or (story and story.logic == logic), "The rows of other logic were kept."
            assert sorted(rows_of(head)) == written(plan.write, rows_of(old) if goes_on else (), batch), job.name
            taken = ran.given | {alias: story.taken[alias] + ran.given[alias] for alias in new if goes_on}
            assert taken == ran.whole, "A row was taken twice, or not at all."
            code = plan.steps[-1].code
            self.stories[job.pk, head.dataset_id] = Story(
                logic, code, plan.write, bool(new), taken, order.read, rows_read, batch, bool(goes_on), job.turn
            )
        self.checked["batches of new rows" if new else "whole batches"] += continues

    def _check_rebuild(self, order, logic, new, before, stories):
        """History is discarded only for a reason, which was given beforehand."""
        is_other = any(not story or story.logic != logic for head, story in zip(before, stories, strict=True) if head)
        if not (order.job.full or is_other):
            assert new, "Whole batches were lost."
            are_apart = not all(stories) or any(story.rows_read != stories[0].rows_read for story in stories)
            grown = (_grew(stories[0].read[key], version) for key, version in order.read.items())
            assert are_apart or not all(grown), "History was discarded, though the inputs only grew."
        if told := self._told(order, before):
            assert told.drops_rows, "History was discarded, and nothing had said so."
            self.checked["rebuilds that were announced"] += 1

    def _told(self, order, before):
        """What was said holds unless the datasets or the inputs have changed since."""
        told, read = self.told.get(order.job.pk), {key: str(version.pk) for key, version in order.read.items()}
        return told if told and told.heads == before and read == order.job.pins else None


def _grew(earlier, later):
    """Whether the later version came from the earlier by appends alone."""
    while later and later.pk != earlier.pk and later.kind == Transaction.APPEND:
        later = Transaction.objects.filter(pk=later.previous_id).first()
    return bool(later) and later.pk == earlier.pk
