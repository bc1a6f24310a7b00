from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.access.world import World
from tests.support.open_pages import OpenPages, committing
from tests.workbook.local import LocalWorkbook

PAGE = ("/graph", "/states", "", "/branches", "/merges", "/queue", "/environment")


def test_an_edit_is_computed_once_and_wakes_only_its_own_graph_and_states(db, tmp_path):
    world = World(tmp_path)
    with committing():
        book, other = world.workbook, LocalWorkbook(world.owner, f"/{world.project.name}/other")
        first, second = (OpenPages(world.users[rank]) for rank in ("editor", "viewer"))
    for pages in (first, second):
        for path in (
            *(f"workbooks/{it.id}{view}" for it in (book, other) for view in PAGE),
            f"resources/{book.id}",
            "inbox",
        ):
            pages.watch(f"/api/{path}")
    with committing():
        book.type("node", "def node(source):\n    return 2\n")
    assert [question.url for question in second.woken()] == [f"/api/workbooks/{book.id}{view}" for view in PAGE[:2]]
    first.catch_up()
    with CaptureQueriesContext(connection) as queries:
        second.catch_up()
    assert not queries.captured_queries
    second.assert_current()
