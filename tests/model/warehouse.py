"""The same people, on workbooks whose inputs grow and whose nodes append, merge by key and have several outputs."""

from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from builds.engine import job_lifecycle
from builds.models import Job
from builds.planning import batch
from catalog import compaction, history
from tests.model.company import FORMULAS, Company, needs, one, picks, simplest
from tests.model.witness import Told, heads_of
from tests.support.stepping import KEYS, function
from workbook import running
from workbook.branching import branches, protection
from workbook.states import states_of

SPLIT = "{{'{0}': [n for n in ROWS if n % 3], '{1}': [n for n in ROWS if not n % 3], '{2}': ROWS}}"
# Each node's parameters, and what it returns. ROWS stands for its rows with the formula applied.
FORMS = {
    "clean": (["src: list"], "src", "ROWS"),
    "split": (["clean: list"], "clean", SPLIT.format("good", "rejects", "split_all")),
    "latest": (["good: tuple"], "good", f"list({{n % {KEYS}: n for n in sorted(ROWS)}}.values())"),
    "days": (["rates: list"], "rates", SPLIT.format("high", "low", "days_all")),
    "both": (["clean: list", "rates: list"], "clean + rates", "ROWS"),
    "priced": (["both: list", "latest"], "[n + latest for n in both]", "ROWS"),
}
OUTPUTS = {"split": ["good", "rejects"], "days": ["high", "low"]}
# How a node writes at first, and whether it takes new rows.
WRITES = {"split": ("append", True), "latest": ("merge", True), "days": ("append", False), "priced": ("append", True)}
MODES = ["append", "append", "merge", "replace"]

batches = st.lists(st.integers(1, 8), max_size=3)
seldom = st.sampled_from([False, False, False, True])
sources = st.sampled_from(["src", "rates"])


class Warehouse(Company):
    BOOKS = {
        "Loads": {"clean": ["src"], "split": ["clean"], "latest": ["good"], "days": ["rates"]},
        "Reports": {"both": ["clean", "rates"], "priced": ["both", "latest"], "total": ["priced", "high"]},
    }
    HOURLY = "latest"
    # These steps do nothing here that they don't do there.
    change_role = look = approve = protect = plan = confirm_plan = None

    def code(self, name, parents, formula):
        if name not in FORMS:
            return super().code(name, parents, formula)
        parameters, rows, result = FORMS[name]
        return function(name, result.replace("ROWS", f"[{formula.format('n')} for n in {rows}]"), *parameters)

    def check_records(self):
        raise NotImplementedError

    @initialize(data=st.data(), forked=picks, protected=seldom, is_simplest=simplest)
    def begin(self, data, forked, protected, is_simplest):
        """Each example starts with the two long stories, since Hypothesis leaves some rules out of an example."""
        assume(not is_simplest)
        with self.step("begin"):
            for book in list(self.books.values())[forked % 4 == 3 :]:
                branches.create(self.owner, book.id, "master", "dev")
        where, which, number = data.draw(st.tuples(picks, picks, st.integers(1, 6)))
        self.check()
        self.merge_a_day(data, 0, which, number)
        self.check()
        with self.step("protect"):
            protection.protect(self.owner, self.books["Loads"].id, "master", protected=protected)
        self.check()
        self.load_a_day(data, where, which, data.draw(batches), number, data.draw(st.booleans()))

    @rule(name=sources, rows=batches, on=picks)
    def append(self, name, rows, on):
        with self.step("append"):
            self._upload(self.owner, name, rows, one(["master", "master", "master", "dev"], on), append=True)

    @rule(data=st.data(), where=picks, which=picks, rows=batches, rate=st.integers(1, 6), builds=st.booleans())
    def load_a_day(self, data, where, which, rows, rate, builds):
        """Steps that are drawn one by one seldom disturb a job that continues a dataset."""
        meanwhile = {
            "next job": lambda: self._advance(which),
            "roll back": lambda: self.roll_back_result(where, which, rate),
            "restart": self.restart,
            "compact": self.compact,
            "kill": lambda: self.kill_job(which),
            "cancel": lambda: self.cancel_build("owner", which),
            "again": lambda: self.run("owner", where, which, "all", False),
            "append": lambda: self.append("src", [rate], 0),
        }
        start = (lambda: self.build(where, -1, False, False)) if builds else meanwhile["again"]
        steps = [
            lambda: self.append("src", rows, which),
            lambda: self.upload("owner", "rates", rate, which) if rate % 2 else self.append("rates", [rate], which),
            start,
            meanwhile["next job"],
            *(meanwhile[name] for name in data.draw(st.lists(st.sampled_from(list(meanwhile)), max_size=3))),
        ]
        afterwards = [meanwhile["roll back"], start, self.work] * data.draw(st.booleans())
        self._in_turn(*steps, self.work, *afterwards)

    @needs("fork")
    @rule(data=st.data(), where=picks, which=picks, number=st.integers(1, 6))
    def merge_a_day(self, data, where, which, number):
        """Both sides of a merge take batches, in any order, and a job may be waiting as it completes."""

        book = self._book(where, forks=True)
        lines = [(each.workbook_id, each.name) for each in self.oracle.open_branches()]
        child, parent = (lines.index((book.id, name)) for name in book.chain[:2])

        def build(side):
            self.build(side, -1, False, False)

        def load():
            self.append("src", [number], 0)
            self.upload("owner", "rates", (sum(self.uploads[self.ids["rates"]]["master"]) + number) % 7, 0)

        days = {
            "load": [load],
            "child": [load, lambda: build(child), self.work],
            "parent": [load, lambda: build(parent), self.work],
            "edit": [lambda: self.edit("owner", where, which, FORMULAS[number % 3])],
        }
        earlier = data.draw(st.sampled_from([[], ["parent"], ["child"], ["parent", "load"], ["edit", "child"]]))
        steps = [step for day in earlier for step in days[day]]
        steps += [load, lambda: build(child), self.work]
        if data.draw(seldom):
            steps += [lambda: build(parent)]
        steps += [lambda: self.preview("owner", where, not data.draw(seldom), False)]
        self._in_turn(*steps, lambda: self.merge(-1, True, False))

    @rule(where=picks, which=picks, mode=st.sampled_from(MODES), new=st.booleans())
    def choose_how_to_write(self, where, which, mode, new):
        with self.step("choose how to write"):
            book = self._book(where, unprotected=True)
            self._choose(book, one((key for key in self._graph(book).nodes if key in FORMS), which), mode, new)

    @rule(where=picks, which=picks)
    def add_or_delete_an_output(self, where, which):
        with self.step("change outputs"):
            book = self._book(where, unprotected=True)
            nodes = self._graph(book).nodes
            if (name := f"{(maker := one((key for key in nodes if key in OUTPUTS), which))}_all") in nodes:
                book.edit("delete", ids=[name])
            else:
                book.edit("add_output", id=name, node=maker, name=name)

    @rule(where=picks, which=picks, full=st.booleans(), force=st.booleans())
    def build(self, where, which, full, force):
        """With -1, it builds all that the workbook saves."""
        with self.step("build in full" if full else "start a build"):
            request = self._request(where, which, full=full, force=force, retries=1, retry_wait_seconds=0)
            if which < 0:
                request = request.model_copy(update={"datasets": self._saved(self._book(where))})
            self._build(self.owner, request)

    @rule(where=picks, which=picks, twice=st.booleans())
    def rebuild_from_all_rows(self, where, which, twice):
        with self.step("run in full"):
            book = self._book(where, unprotected=True)
            for key in [one(self._graph(book).nodes, which)] * (1 + twice):
                self._run(self.owner, book, "downstream", [key], full=[key])

    @rule(where=picks, which=picks, to=picks)
    def roll_back_result(self, where, which, to):
        with self.step("roll back a result"):
            book = self._book(where)
            dataset = one(self._saved(book), which)
            entries, _ = history.history(self.owner, dataset, book.branch, 0, 4)
            history.roll_back(self.owner, dataset, book.branch, one(entries[1:], to).transaction.pk)

    @needs("running job")
    @rule(which=picks)
    def kill_job(self, which):
        with self.step("kill job"):
            self.running.remove(order := one(self.running, which))
            self.stepper.fail(order.job, "Its kernel died.")

    @needs("job")
    @rule()
    def restart(self):
        with self.step("restart"):
            self.running.clear()
            job_lifecycle.recover("The server was restarted.")

    @rule()
    def compact(self):
        with self.step("compact"):
            compaction.Compactor()()

    def _in_turn(self, *steps):
        """The screens are slow to ask, so they are checked after the last step alone."""
        for step in steps:
            step()
            self.check_records()

    def _advance(self, which):
        with self.step("next job"):
            while self.running:
                self.stepper.finish(self.running.pop())
            self.running += filter(None, [self.stepper.begin(one(self.stepper.ready(), which))])

    def _save(self, book, node):
        for name in OUTPUTS.get(node, ()):
            book.edit("add_output", id=name, node=node, name=name)
        if node not in OUTPUTS:
            book.save(node)
        if node in WRITES:
            self._choose(book, node, *WRITES[node])

    def _choose(self, book, node, mode, new):
        book.edit("update", ids=[node], write={"mode": mode, "key": ["key"] * (mode == "merge")})
        book.edit("set_input_rows", id=node, alias=FORMS[node][0][0].partition(":")[0], rows="new" if new else "all")

    def _run(self, user, book, scope, keys, **options):
        states, known = states_of(book.opened()), set(Job.objects.values_list("pk", flat=True))
        for job in running.run(user, book.id, book.branch, scope, keys, **options).jobs.exclude(pk__in=known):
            self.stepper.told[job.pk] = Told(heads_of(job), job.full or bool(states[job.key].why_rebuilt))

    def _build(self, user, request, plan=None):
        entries = {entry.dataset: entry for entry in batch.preview(user, request)}
        build = batch.start(user, request, plan)
        for job in build.jobs.all():
            entry = entries[job.read_outputs()[0].dataset]
            self.stepper.told[job.pk] = Told(heads_of(job), entry.drops_rows, "second time" in entry.reason)
        return build
