import asyncio
from dataclasses import asdict

from django.contrib.auth.models import User

from builds.engine import job_lifecycle
from builds.engine.slots import Slots
from builds.jobs import sessions
from builds.models import SparkModule
from catalog import resources, sharing
from catalog.permissions import Role
from tests.workbook.local import LocalWorkbook
from workbook import running, session


def test_workbooks_share_a_module_only_with_one_user_one_project_and_the_same_editors(db):
    ada, bob, _ = (User.objects.create_user(name) for name in ("ada", "bob", "eve"))
    books = {path: LocalWorkbook(ada, path) for path in ("/A/one", "/A/deep/two", "/A/opened", "/B/one", "/~/one")}
    sharing.share(ada, resources.resolve(ada, "/A").pk, "bob", Role.EDITOR)
    sharing.share(ada, books["/A/opened"].id, "eve", Role.EDITOR)
    for book in books.values():
        book.add("sql", "node")

    def place(user, path):
        return sessions.place(running.run(user, books[path].id, "master", "all").jobs.get(), user)

    assert place(ada, "/A/one") == place(ada, "/A/deep/two")
    assert len({place(bob, "/A/one")[0], *(place(ada, path)[0] for path in books)}) == 5
    assert [path for path in books if place(ada, path)[1]] == ["/A/opened"]


def test_a_running_job_stays_in_the_queue_and_in_reach_of_a_restart_when_its_workbook_gets_an_editor(db):
    ada, _ = (User.objects.create_user(name) for name in ("ada", "bob"))
    book = LocalWorkbook(ada)
    book.add("sql", "node")
    order = job_lifecycle.prepare(running.run(ada, book.id, "master", "all").jobs.get())
    module = SparkModule.objects.create(state="ready", **asdict(order.key))
    job_lifecycle.begin(order, module.pk)
    sharing.share(ada, book.id, "bob", Role.EDITOR)
    modules, listed, _ = session.queue_of(book.opened())
    assert list(listed) == [order.job] and modules == [module]
    session.restart(ada, book.id, "master")
    assert SparkModule.objects.get().end_reason == "ada restarted the module."


def test_slots_go_by_turn_and_a_job_that_needs_two_kinds_is_not_starved():
    async def story():
        slots, started, leave = Slots(), [], {}

        async def job(turn, *kinds):
            leave[turn] = asyncio.Event()
            async with slots.hold(turn, frozenset(kinds), lambda: asyncio.sleep(0)):
                started.append(turn)
                await leave[turn].wait()

        async def settled():
            for _ in range(10):
                await asyncio.sleep(0)
            return sorted(started)

        wanted = [(7, "python", "r"), (8, "r"), (9, "sql"), *((turn, "python") for turn in range(6, 0, -1))]
        async with asyncio.TaskGroup() as group:
            tasks = {turn: group.create_task(job(turn, *kinds)) for turn, *kinds in wanted}
            assert await settled() == [1, 2, 3, 4, 5, 9]
            tasks[6].cancel()
            leave[1].set()
            assert await settled() == [1, 2, 3, 4, 5, 7, 9]
            for event in leave.values():
                event.set()
        assert sorted(started) == [1, 2, 3, 4, 5, 7, 8, 9]

    asyncio.run(story())
