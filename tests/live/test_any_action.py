"""After any action, what a page showed before and the events since then together equal a fresh fetch."""

import copy
import random
from contextlib import suppress

from django.db import transaction

from builds.jobs import job_access, queue
from builds.models import UNFINISHED, Job
from builds.planning import batch
from catalog import sharing
from catalog.permissions import Role
from common.errors import Refused
from flintbook.api import api
from tests.access.routes_branches import previewed, requested
from tests.access.test_every_route import ROUTES, address, send
from tests.access.world import World
from tests.support.open_pages import OpenPages, client_of, committing
from tests.support.stepping import Stepper, function
from tests.workbook.local import LocalWorkbook
from workbook import running

OPERATIONS = {
    api.get_openapi_operation_id(operation): operation.view_func
    for router in api._get_bound_routers()
    for path in router.path_operations.values()
    for operation in path.operations
}
FUNCTIONS = {
    f"{method.upper()} {path.removeprefix('/api')}": OPERATIONS.get(described["operationId"])
    for path, methods in api.get_openapi_schema()["paths"].items()
    for method, described in methods.items()
}
LIVE = sorted(route for route, function in FUNCTIONS.items() if hasattr(function, "is_live_view"))
WRITES = sorted(
    r for r, function in FUNCTIONS.items() if not r.startswith("GET") and not hasattr(function, "reads_only")
)


def test_every_route_that_writes_against_every_live_view(db, tmp_path):
    world = World(tmp_path)
    with committing():
        # Signing in wakes every view, so it is done first.
        pages, owner, admin = OpenPages(world.owner), client_of(world.owner), client_of(world.users["admin"])
        calls = {route: ROUTES[route](world) for route in LIVE if "merges" not in route}
        # The merge comes after all edits, and is not requested yet, since that is one of the writes.
        world._made[requested] = world.once(previewed)
        calls |= {route: ROUTES[route](world) for route in LIVE if "merges" in route}
        del world._made[requested]
    for route, call in calls.items():
        pages.watch(address(route, call), call.body)
    assert {answer.status for answer in pages.answers.values()} == {200}
    # Only these reuse anything. Any other view that is woken is computed just as a fetch is.
    reusing = {question for question in pages.answers if question.url.endswith(("/graph?", "/states?"))}
    from_git = {question for question in pages.answers if "/repositories/" in question.url or "/pins/" in question.url}
    left_alone = 0
    for route in WRITES:
        with transaction.atomic():
            own = copy.copy(world)
            own._made = dict(world._made)
            with committing():
                call = ROUTES[route](own)
                status, answer = send(route, call, admin if call.least == "admin" else owner)
            assert status < 300, (route, answer)
            woken = pages.woken()
            pages.catch_up(reusing)
            pages.assert_current(reusing.union(pages.answers.keys() - woken), route)
            left_alone += len(pages.answers) - len(woken)
            transaction.set_rollback(True)
        # The rollback brought back what the other pages show, but git is not rolled back.
        pages.fetch_again(question for question in woken if question in reusing | from_git)
        pages.forget_changes()
    assert left_alone > len(WRITES) * len(LIVE) / 4, "most of these comparisons could not have failed"


def test_edits_runs_and_rights_in_any_order(db, tmp_path):
    world, stepper, draw = World(tmp_path), Stepper(tmp_path), random.Random(0)
    owner, editor = world.owner, world.users["editor"]
    with committing():
        source = stepper.upload(owner, "/Elsewhere/source", 1)
        sharing.share(owner, source, "editor", Role.VIEWER)
        up, down = (LocalWorkbook(owner, f"/{world.project.name}/{name}") for name in ("up", "down"))
        for book, name in ((up, "made"), (down, "read")):
            book.add("import", "given", dataset=source if book is up else up.opened().outputs()["made"])
            book.add("python", name, function(name, "given", "given"))
            book.save(name)
        everyone = [OpenPages(user) for user in (editor, world.users["viewer"])]
    for pages in everyone:
        for view in ("/graph", "/states", "", "/queue"):
            pages.watch(f"/api/workbooks/{down.id}{view}")
    begun = []

    def retype():
        book, name = draw.choice([(up, "made"), (down, "read")])
        book.type(name, function(name, f"6 // (given + {draw.randrange(3)} - 2)", "given"))

    def work():
        if begun:
            stepper.finish(begun.pop())
        else:
            begun.extend(filter(None, map(stepper.begin, stepper.ready()[:1])))

    actions = [
        retype,
        lambda: down.edit("rename", id="given", name=draw.choice(["given", "taken"])),
        lambda: stepper.upload(owner, "/Elsewhere/source", draw.randrange(3)),
        lambda: running.run(editor, draw.choice([up, down, down]).id, "master", "all"),
        lambda: batch.start(owner, batch.BuildRequest(datasets=down.opened().outputs().values())),
        lambda: [queue.update(prepared.job, tasks_done=draw.randrange(9)) for prepared in begun],
        lambda: job_access.cancel(owner, Job.objects.filter(status__in=UNFINISHED).values_list("pk", flat=True)[:1]),
        lambda: sharing.share(owner, world.project.pk, "viewer", draw.choice([None, Role.VIEWER])),
        *[work] * 5,
    ]
    seen = set()
    for step in range(40):
        with committing(), suppress(Refused):
            draw.choice(actions)()
        for pages in everyone:
            pages.catch_up()
            pages.assert_current(label=step)
            seen |= {answer.status for answer in pages.answers.values()}
    assert seen == {200, 404}
    assert {"succeeded", "canceled"} <= set(Job.objects.values_list("status", flat=True))
