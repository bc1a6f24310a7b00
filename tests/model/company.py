"""Three people at work on three workbooks, as the steps of a state machine. What must hold is in the test beside it."""

from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from django.contrib.auth.models import User
from django.db import connection, transaction
from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from accounts.receipts import WRITES
from builds.jobs import job_access
from builds.models import UNFINISHED, Build, Job, Status
from builds.planning import batch
from builds.scheduling import firing, managing
from catalog import history, resources, sharing, trash
from catalog.models import Resource, Transaction
from catalog.permissions import Role
from common.errors import Refused
from tests.model.oracle import Oracle
from tests.model.witness import Witness
from tests.support.stepping import function, rows_of
from tests.workbook.local import LocalWorkbook
from workbook import retrying, running
from workbook.api.merge_review import review
from workbook.branching import branches, merging, previews, protection
from workbook.models import Merge, NodeRun

# Some give the same number for other inputs, and one fails on some.
FORMULAS = ["{} + 1", "({}) * 100", "({}) % 2", "({}) * 7 + 3", "({}) // 3", "600 // (({}) % 5)"]
START = datetime(2030, 1, 1, 8, 0, tzinfo=UTC)

# Hypothesis draws plain numbers, and each stands for one of the things that there are by then.
picks = st.integers(0, 59)
# Hypothesis starts with an example that repeats one step.
simplest = picks.map(lambda pick: pick == 0)
people = st.sampled_from(["owner", "editor"] * 5 + ["viewer"])


def one(choices, pick):
    if not (choices := list(choices)):
        raise Refused("There is none.")
    return choices[pick % len(choices)]


def needs(thing):
    return precondition(lambda self: self.there_is[thing])


class Company(RuleBasedStateMachine):
    # The nodes of each workbook, with their parents. `inner` starts unsaved.
    BOOKS = {
        "Up": {"first": ["src"], "inner": ["first"], "second": ["inner", "src"]},
        "Middle": {"mixed": ["second", "rates"]},
        "Down": {"total": ["mixed", "first"]},
    }
    HOURLY = "second"
    # The test sets these: a folder for files, and a list whose one item is the time.
    folder = clock = None
    # It also sets these counters over all examples: of steps that were taken and refused, and of what was checked.
    tally = checked = None

    def __init__(self):
        super().__init__()
        self.atomic = transaction.atomic()
        self.atomic.__enter__()
        self.clock[0], self.has_written = START, True
        self.stepper, self.graphs, self.uploads, self.uploaded_at, self.reviewed = (
            Witness(self.folder, self.checked),
            {},
            {},
            {},
            None,
        )
        self.running, self.canceled, self.plans, self.looks, self.approvals = [], set(), [], {}, {}
        self.users = {role: User.objects.create(username=role) for role in ("owner", "editor", "viewer")}
        self.owner = self.users["owner"]
        self.project = resources.create_project(self.owner, "P")
        for role in (Role.EDITOR, Role.VIEWER):
            sharing.set_role(self.owner, self.project, self.users[role], role)
        self.ids = {name: self._upload(self.owner, name, [1], "master") for name in ("src", "rates")}
        self.books = {name: self._workbook(name, nodes) for name, nodes in self.BOOKS.items()}
        batch.start(self.owner, batch.BuildRequest(datasets=[self.ids["total"]]))
        self.stepper.work()
        self.hourly = self._schedule(self.owner, self.HOURLY, {"kind": "time", "cron": "0 * * * *"})
        self.on_inputs = self._schedule(self.users["editor"], "total", {"kind": "data"})
        self._after("start")

    def code(self, name, parents, formula):
        return function(name, formula.format(" + 2 * ".join(parents)), *parents)

    def check(self):
        raise NotImplementedError

    def teardown(self):
        transaction.set_rollback(True)
        self.atomic.__exit__(None, None, None)

    @initialize(
        protected=st.booleans(),
        forked=st.sets(picks, min_size=1, max_size=3),
        is_simplest=simplest,
    )
    def begin(self, protected, forked, is_simplest):
        assume(not is_simplest)
        with self.step("begin"):
            for name in sorted({one(self.BOOKS, pick) for pick in forked}):
                branches.create(self.owner, self.books[name].id, "master", "dev")
                protection.protect(self.owner, self.books[name].id, "master", protected=protected)

    @contextmanager
    def step(self, name):
        """A refusal is an answer like any other."""
        self.clock[0] += timedelta(seconds=1)
        self.reviewed = None
        try:
            with connection.execute_wrapper(self._note_write):
                yield
        except Refused:
            self.tally[name, "refused"] += 1
        else:
            self.tally[name, "done"] += 1
        self._after(name)

    # Data

    @rule(who=people, name=st.sampled_from(["src", "rates"]), number=st.integers(1, 6), on=picks)
    def upload(self, who, name, number, on):
        with self.step("upload"):
            self._upload(self.users[who], name, [number], one(["master", "master", "master", "dev", "rel"], on))

    @rule(who=people, which=picks, to=picks)
    def roll_back(self, who, which, to):
        with self.step("roll back"):
            dataset = one(self.uploads, which)
            earlier = one(Transaction.objects.filter(dataset=dataset, branch="master").order_by("created_at"), to)
            history.roll_back(self.users[who], dataset, "master", earlier.pk)
            self._note_upload(dataset, "master", rows_of(earlier))

    # Code

    @rule(who=people, where=picks, which=picks, formula=st.sampled_from(FORMULAS))
    def edit(self, who, where, which, formula):
        with self.step("edit"):
            self._edit(self.users[who], self._book(where, unprotected=True), which, formula)

    @rule(who=people, where=picks, which=picks, how=st.sampled_from(["save", "save", "pin", "add", "delete"]))
    def reshape(self, who, where, which, how):
        with self.step(how):
            book = self._book(where, unprotected=True)
            book.user, graph = self.users[who], self._graph(book)
            nodes = [node for node in graph.nodes.values() if not graph.outputs_of(node)]
            if how == "pin":
                node = one((node for node in nodes if node.kind == "import"), which)
                book.edit("update", ids=[node.id], branch=None if node.branch else "master")
            elif how == "save":
                node = one((node for node in nodes if node.kind == "python"), which)
                book.save(node.id, saved=not node.saved)
            elif how == "add":
                name, parent = f"extra_{book.name}", one((n for n in nodes if "extra" not in n.id), which)
                book.add("python", name, self.code(name, [parent.id], FORMULAS[0]))
                book.save(name)
            else:
                book.edit("delete", ids=[one((node.id for node in nodes if "extra" in node.id), which)])

    @rule(who=people, where=picks, name=st.sampled_from(["dev", "rel"]))
    def fork(self, who, where, name):
        with self.step("fork"):
            book = self._book(where)
            branches.create(self.users[who], book.id, book.branch, name)

    @needs("fork")
    @rule(who=people, where=picks)
    def delete_branch(self, who, where):
        with self.step("delete branch"):
            book = self._book(where, forks=True)
            branches.delete(self.users[who], book.id, book.branch)

    @rule(where=picks, protected=st.booleans())
    def protect(self, where, protected):
        with self.step("protect"):
            book = self._book(where)
            protection.protect(self.owner, book.id, book.branch, protected=protected)

    # Jobs

    @rule(who=people, where=picks, which=picks, scope=st.sampled_from(["all", "nodes", "stale"]), twice=st.booleans())
    def run(self, who, where, which, scope, twice):
        with self.step("run"):
            book = self._book(where, unprotected=True)
            for _ in range(1 + twice):
                self._run(self.users[who], book, scope, [one(self._graph(book).nodes, which)])
            self.running += filter(None, map(self.stepper.begin, self.stepper.ready()[:1]))

    @rule(
        who=people, where=picks, which=picks, strategy=st.sampled_from(["ancestors", "selected"]), force=st.booleans()
    )
    def plan(self, who, where, which, strategy, force):
        with self.step("plan"):
            request = self._request(where, which, strategy=strategy, force=force)
            entries = batch.preview(self.users[who], request)
            self.plans.append((self.users[who], request, batch.plan_id(entries), self._outlook(request, entries)))

    @needs("plan")
    @rule()
    def confirm_plan(self):
        with self.step("confirm plan"):
            user, request, plan, seen = self.plans.pop()
            now = self._outlook(request, batch.preview(user, request))
            self._build(user, request, plan)
            assert now == seen, "A build started that is not the one that was shown."

    @rule(where=picks, which=picks)
    def build_to_the_end(self, where, which):
        with self.step("build"):
            self._work()
            request = self._request(where, which)
            build = self._build(self.owner, request)
            self._work()
            build.refresh_from_db()
            if build.status == Status.SUCCEEDED and not Resource.objects.exclude(trashed_at=None).exists():
                assert {entry.status for entry in batch.preview(self.owner, request)} == {"skipped"}

    @needs("failure")
    @rule(who=people, which=picks)
    def retry(self, who, which):
        with self.step("retry"):
            ended_badly = Build.objects.filter(status__in=[Status.FAILED, Status.CANCELED]).order_by("-pk")
            retrying.retry(self.users[who], one(ended_badly[:3], which).pk)

    @needs("ready job")
    @rule(which=picks)
    def start_job(self, which):
        with self.step("start job"):
            self.running += filter(None, [self.stepper.begin(one(self.stepper.ready(), which))])

    @needs("running job")
    @rule(which=picks)
    def finish_job(self, which):
        with self.step("finish job"):
            self.running.remove(order := one(self.running, which))
            self.stepper.finish(order)

    @needs("job")
    @rule()
    def work(self):
        with self.step("work"):
            self._work()

    @needs("shown job")
    @rule(who=people, which=picks)
    def cancel_node(self, who, which):
        with self.step("cancel node"):
            shown = one(NodeRun.objects.filter(job__status__in=UNFINISHED).order_by("job__turn"), which).job
            same = Job.objects.filter(source=shown.source_id, key=shown.key, build__branch=shown.build.branch)
            under_way = set(same.filter(status__in=UNFINISHED).values_list("pk", flat=True))
            job_access.cancel(self.users[who], [shown.pk])
            self.canceled |= under_way if who != "viewer" else set()

    @needs("job")
    @rule(who=people, which=picks)
    def cancel_build(self, who, which):
        with self.step("cancel build"):
            build = one(Build.objects.filter(status__in=UNFINISHED).order_by("pk"), which)
            under_way = set(build.jobs.filter(status__in=UNFINISHED).values_list("pk", flat=True))
            job_access.cancel_build(self.users[who], build.pk)
            self.canceled |= under_way

    @rule(minutes=st.sampled_from([1, 1, 61]))
    def tick(self, minutes):
        with self.step("tick"):
            self.clock[0] += timedelta(minutes=minutes)
            firing.fire_due()

    # Merges

    @needs("fork")
    @rule(where=picks, which=picks, formula=st.sampled_from(FORMULAS), runs=st.booleans(), asks=st.booleans())
    def propose(self, where, which, formula, runs, asks):
        with self.step("propose"):
            editor, book = self.users["editor"], self._book(where, unprotected=True, forks=True)
            self._edit(editor, book, which, formula)
            if runs:
                running.run(editor, book.id, book.branch, "all")
                self._work()
            merge = previews.preview(editor, book.id, book.branch)
            previews.run_affected(editor, merge.pk)
            self._work()
            if asks and merge.status == Merge.Status.PREVIEW:
                merging.request(editor, merge.pk, "Please")
            self._look(self.owner, merge.pk)
            if asks:
                self._approve(self.owner, merge.pk)

    @needs("fork")
    @rule(data=st.data(), where=picks, which=picks, formula=st.sampled_from(FORMULAS), number=st.integers(1, 6))
    def merge_after_a_while(self, data, where, which, formula, number):
        """Steps that are drawn one by one seldom reach a merge with a change after its review."""
        meanwhile = {
            "upload": lambda: self.upload("editor", one(["src", "rates"], number), number, which),
            "edit": lambda: self.edit("editor", which, where, formula),
            "run": lambda: self.run("editor", which, where, "all", False),
            "preview": lambda: self.preview("editor", where, True, True),
            "build": lambda: self.build_to_the_end(which, where),
        }
        steps = [
            lambda: self.propose(where, which, formula, data.draw(st.booleans()), data.draw(st.booleans())),
            *(meanwhile[name] for name in data.draw(st.lists(st.sampled_from(list(meanwhile)), max_size=2))),
            self.work,
        ]
        for step in steps:
            step()
            self.check()
        self.merge(-1, data.draw(st.booleans()), False)

    @needs("fork")
    @rule(who=people, where=picks, into_parent=st.booleans(), runs=st.booleans())
    def preview(self, who, where, into_parent, runs):
        with self.step("preview"):
            book = self._book(where, forks=True)
            merge = previews.preview(self.users[who], book.id, book.branch, into_parent=into_parent)
            for clash in previews.outcome(merge)[1]:
                previews.resolve(self.users[who], merge.pk, clash.key, previews.Resolution(side="theirs"))
            if runs:
                previews.run_affected(self.users[who], merge.pk)
            self._look(self.users[who], merge.pk)

    @needs("merge")
    @rule(who=people, which=picks)
    def look(self, who, which):
        with self.step("look"):
            self._look(self.users[who], one(Merge.objects.filter(status__in=Merge.LIVE).order_by("pk"), which).pk)

    @needs("open page")
    @rule(which=picks)
    def approve(self, which):
        with self.step("approve"):
            self._approve(*one(self.open_pages, which))

    @needs("open page")
    @rule(which=picks, anyway=st.booleans(), looks_again=st.booleans())
    def merge(self, which, anyway, looks_again):
        with self.step("merge"):
            user, merge = one(self.open_pages, which)
            if looks_again:
                previews.update(user, merge)
                self._look(user, merge)
            version, seen = self.looks[user, merge]
            merged = merging.complete(user, merge, version, anyway=anyway)
            self.reviewed = [seen, *([self.approvals[merge]] if merged.title and merged.target.protected else [])]
            changes = review(user, merged).changes
            assert all(seen == changes for seen, _ in self.reviewed), "Other code was merged than was reviewed."

    @needs("merged")
    @rule(who=people, which=picks)
    def revert(self, who, which):
        with self.step("revert"):
            merging.revert(self.users[who], one(Merge.objects.filter(status="merged").order_by("-pk"), which).pk)

    # The trash, and rights

    @needs("room in the trash")
    @rule(where=picks, which=picks, for_good=st.sampled_from([False, False, True]))
    def throw_away(self, where, which, for_good):
        with self.step("delete for good" if for_good else "trash"):
            files = Resource.objects.filter(parent=self.project, trashed_at=None).order_by("name")
            chosen = one(files.filter(dataset__producer__isnull=False) if for_good else files, which)
            producer = for_good and chosen.dataset.producer_id
            trash.trash(self.owner, [chosen.pk])
            if for_good:
                trash.delete_for_good(self.owner, [chosen.pk])
                if branch := one([None, *(b for b in self.oracle.open_branches() if b.workbook_id == producer)], where):
                    running.run(self.owner, producer, branch.name, "all")

    @needs("trash")
    @rule(which=picks)
    def restore(self, which):
        with self.step("restore"):
            trash.restore(self.owner, [one(trash.trashed(self.owner).order_by("name"), which).pk])

    @rule(role=st.sampled_from([Role.EDITOR, Role.EDITOR, Role.EDITOR, Role.VIEWER]))
    def change_role(self, role):
        with self.step("change role"):
            sharing.set_role(self.owner, self.project, self.users["editor"], role)

    def _note_write(self, execute, sql, *arguments):
        self.has_written |= sql.startswith(WRITES)
        return execute(sql, *arguments)

    def _after(self, name):
        self.last_step, self.oracle = name, Oracle(self.uploads, self.graphs, self.stepper.stories)
        merges = dict(Merge.objects.values_list("pk", "status"))
        live = {pk for pk, status in merges.items() if status in Merge.LIVE}
        self.open_pages = [(user, merge) for user, merge in self.looks if merge in live and user.username != "viewer"]
        builds = set(Build.objects.values_list("status", flat=True))
        busy = not builds.isdisjoint(UNFINISHED)
        self.there_is = {
            "plan": self.plans,
            "failure": Status.FAILED in builds or Status.CANCELED in builds,
            "job": busy,
            "ready job": busy and self.stepper.ready(),
            "running job": self.running,
            "shown job": busy and NodeRun.objects.filter(job__status__in=UNFINISHED).exists(),
            "fork": any(branch.parent_id for branch in self.oracle.open_branches()),
            "merge": live,
            "open page": self.open_pages,
            "merged": Merge.Status.MERGED in merges.values(),
            "trash": self.oracle.trashed,
            "room in the trash": not self.oracle.trashed,
        }

    def _upload(self, user, name, rows, branch, append=False):
        dataset = self.stepper.upload_rows(user, f"/P/{name}", rows, branch, append).dataset_id
        earlier = self.oracle.given(dataset, [branch, "master"]) if append else ()
        self._note_upload(dataset, branch, (*earlier, *rows))
        return dataset

    def _note_upload(self, dataset, branch, rows):
        held = self.uploads.setdefault(dataset, {})
        if branch == "master" and held.get(branch) != rows:
            self.uploaded_at[dataset] = self.clock[0]
        held[branch] = rows

    def _run(self, user, book, scope, keys, **options):
        running.run(user, book.id, book.branch, scope, keys, **options)

    def _build(self, user, request, plan=None):
        return batch.start(user, request, plan)

    def _workbook(self, name, nodes):
        book = LocalWorkbook(self.owner, f"/P/{name}")
        book.name = name
        for parent in sorted(set().union(*nodes.values()) & self.ids.keys()):
            book.add("import", parent, dataset=self.ids[parent])
        for node, parents in nodes.items():
            book.add("python", node, self.code(node, parents, FORMULAS[0]))
            self._save(book, node)
        self.ids |= book.opened().outputs()
        return book

    def _save(self, book, node):
        if node != "inner":
            book.save(node)

    def _schedule(self, user, target, condition):
        build, trigger = {"datasets": [self.ids[target]]}, {"conditions": [condition]}
        return managing.create_schedule(user, managing.ScheduleDefinition(name=target, build=build, trigger=trigger))

    def _book(self, pick, *, unprotected=False, forks=False):
        fitting = (
            b for b in self.oracle.open_branches() if not (unprotected and b.protected) and (b.parent_id or not forks)
        )
        branch = one(fitting, pick)
        book = next(book for book in self.books.values() if book.id == branch.workbook_id)
        book.branch, book.user, book.chain = branch.name, self.owner, self.oracle.chain(branch)
        return book

    def _graph(self, book):
        return self.oracle.graphs[book.id, book.branch]

    def _edit(self, user, book, which, formula):
        node = one((node for node in self._graph(book).nodes.values() if node.kind == "python"), which)
        book.type(node.id, self.code(node.name, [edge.alias for edge in node.inputs], formula), user=user)

    def _saved(self, book):
        made = (self.oracle.outputs.get((book.id, node.id)) for node in self._graph(book).nodes.values() if node.saved)
        return list(filter(None, made))

    def _request(self, where, which, **options):
        book = self._book(where)
        target = one(self._saved(book), which)
        return batch.BuildRequest(datasets=[target], branch=book.branch, fallbacks=book.chain[1:], **options)

    def _outlook(self, request, entries):
        """What a plan would run, on which rows."""
        chain = [request.branch, *request.fallbacks]
        return [
            (
                entry.spec.read_plan(),
                [
                    self.oracle.held(ref.dataset, [ref.branch] if ref.branch else chain)
                    for ref in entry.spec.read_inputs()
                ],
            )
            for entry in entries
            if entry.status == "planned"
        ]

    def _work(self):
        while self.running:
            self.stepper.finish(self.running.pop(0))
        self.stepper.work()

    def _look(self, user, merge):
        page = review(user, previews.find(user, merge))
        rows = Transaction.objects.in_bulk([node.after for node in page.affected if node.after])
        shown = {each.dataset_id: rows_of(each) for each in rows.values()}
        self.looks.pop((user, merge), None)
        self.looks[user, merge] = page.version, (page.changes, shown)

    def _approve(self, user, merge):
        version, seen = self.looks[user, merge]
        merging.approve(user, merge, version)
        self.approvals[merge] = seen
