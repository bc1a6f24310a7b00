"""A revision stores how it differs from its parent, and reads back whole."""

import json
import random

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.server import Home
from tests.workbook.local import EDITS, LocalWorkbook
from workbook import editing, revisions
from workbook.graph.model import Graph
from workbook.models import Branch, ItemVersion, Revision


def workbook_of(count):
    """Its ids are as long as the browser's."""
    book = LocalWorkbook(User.objects.create(username="ada"))
    nodes = [{"op": "add_node", "id": f"{at:036}", "kind": "sql", "name": f"n{at}"} for at in range(count)]
    editing.edit(book.user, book.id, book.branch, EDITS.validate_python(nodes), None)
    return book


def stored_bytes():
    maps = Revision.objects.values_list("stored_versions", flat=True)
    return sum(len(json.dumps(each)) for each in [*maps, *ItemVersion.objects.values_list("content", flat=True)])


def test_an_edit_of_a_large_workbook_stores_little(db):
    book, first, last = workbook_of(250), f"{0:036}", f"{249:036}"
    for edit in (
        lambda: book.type(first, "SELECT 2"),
        lambda: book.add("sql", "extra", "SELECT 1"),
        lambda: book.edit("delete", ids=[last]),
    ):
        before = stored_bytes()
        edit()
        assert 0 < stored_bytes() - before < 700


def check_a_random_history(seed):
    chance, book = random.Random(seed), workbook_of(30)
    master = book.opened().branch
    branches, graphs = [master], {master.head_id: revisions.load(master.head)}
    pattern = next(iter(graphs[master.head_id].nodes.values()))
    for step in range(120):
        branch = Branch.objects.get(pk=chance.choice(branches).pk)
        before = graphs[branch.head_id]
        some = chance.sample(list(before.nodes.values()), min(chance.choice([1, 1, 1, 4]), len(before.nodes)))
        match chance.choices(["change", "add", "delete", "shuffle", "restore", "fork"], [20, 6, 4, 1, 1, 1])[0]:
            case "change":
                after = before.put(*(node.but(x=step) for node in some))
            case "add":
                # The id may be that of a node that was deleted.
                after = before.put(pattern.but(id=f"{chance.randrange(50):036}", name=f"added{step}"))
            case "delete":
                after = before.without(node.id for node in some)
            case "shuffle":
                after = Graph(chance.sample(list(before.items.values()), len(before.items)))
            case "restore":
                after = chance.choice(list(graphs.values()))
            case "fork":
                branches.append(master.workbook.branches.create(name=f"fork{step}", head=branch.head))
                continue
        graphs[revisions.append(branch, before, after, book.user, chance.choice("aab")).pk] = after

    stored = Revision.objects.in_bulk(graphs)
    together = Revision.versions_of(chance.sample(list(stored.values()), 20))
    assert together == {pk: stored[pk].versions for pk in together}
    for pk, graph in graphs.items():
        fresh = Revision.objects.get(pk=pk)
        with CaptureQueriesContext(connection) as queries:
            assert list(revisions.load(fresh).items.items()) == list(graph.items.items())
        assert len(queries) <= 2 and fresh.replay_cost <= len(graph.items)
    assert sum(each.replay_cost > 0 for each in stored.values()) > len(stored) / 2

    for branch in Branch.objects.filter(workbook=book.id):
        way = [branch.head]
        while way[-1].before_burst:
            way.append(way[-1].before_burst)
        assert list(revisions.leading_to(branch, None, 5)) == way[:5]
        assert list(revisions.leading_to(branch, way[1].pk, 3)) == way[2:5]
        assert list(revisions.leading_to(branch, 2**70, 1000)) == way


@pytest.mark.parametrize("seed", range(3))
def test_every_revision_of_a_random_history_reads_back_in_order(db, seed):
    check_a_random_history(seed)


def test_a_random_history_reads_back_on_postgresql(services, tmp_path):
    script = f"from {__name__} import check_a_random_history as check, connection\ncheck(3)\nprint(connection.vendor)"
    assert Home(tmp_path, **services.settings()).shell(script) == "postgresql"
