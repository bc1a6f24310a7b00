import json
from dataclasses import asdict

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from builds.models import JobSpec
from builds.planning.provenance import Provenance, Read
from catalog import datasets, resources, sharing, trash, uploads
from catalog.blocking import moves_heads
from catalog.models import DatasetBranch, Transaction
from catalog.permissions import Role
from common.errors import Conflict, Forbidden, Refused
from lineage import exploring, network, nodes, reasons, snapshots
from lineage.network import Network, placeholder
from lineage.snapshots import GraphSnapshot
from tests.workbook.local import LocalWorkbook


class Pipeline:
    """raw → secret → report → summary. Bob can view /Open, which holds all but `secret` and its workbook."""

    def __init__(self, folder):
        self.file = folder / "table.csv"
        self.ada, self.bob = User.objects.create(username="ada"), User.objects.create(username="bob")
        self.raw = self.upload("id\n1\n")
        self.closed = LocalWorkbook(self.ada, "/Closed/Vault")
        self.closed.add("import", "raw", dataset=self.raw)
        self.secret = self.saved(self.closed, "secret", "raw")
        self.open = LocalWorkbook(self.ada, "/Open/Reports")
        self.open.add("import", "secret", dataset=self.secret)
        self.report = self.saved(self.open, "report", "secret")
        self.summary = self.saved(self.open, "summary", "report")
        self.all = [self.raw, self.secret, self.report, self.summary]
        self.project = resources.resolve(self.ada, "/Open").pk
        sharing.share(self.ada, self.project, "bob", Role.VIEWER)

    def upload(self, text, **options):
        self.file.write_text(text)
        return uploads.upload_file(self.ada, self.file, "/Open/raw", **options).dataset_id

    def saved(self, book, name, parent):
        book.add("sql", name, f"SELECT * FROM {parent}")
        book.save(name)
        return book.opened().outputs()[name]

    def record_as_built(self):
        """What a build leaves in the database. The walkthrough runs real ones."""
        for output in self.all[1:]:
            spec = JobSpec.objects.get(output=output)
            heads = datasets.heads(self.all, ["master"])
            reads = {
                ref.key: Read(transaction=heads[ref.dataset].pk, content_hash=heads[ref.dataset].content_hash)
                for ref in spec.read_inputs()
            }
            made = Provenance(logic=spec.read_logic(), reads=reads).model_dump(mode="json")
            head = Transaction.objects.create(dataset_id=output, branch="master", content_hash="1", provenance=made)
            moves_heads(datasets.move_head)(
                DatasetBranch.objects.get_or_create(dataset_id=output, name="master")[0], head
            )

    def graph(self, user, keys=None, branch="master", fallbacks=()):
        return nodes.show_graph(Network(user, branch, fallbacks), map(str, self.all if keys is None else keys))

    def expand(self, user, keys, reach):
        return set(exploring.expand(Network(user, "master", []), map(str, keys), reach))

    def why(self, user, dataset):
        trail = reasons.why_out_of_date(Network(user, "master", []), dataset)
        return {step.name: [(reason.message, reason.is_root) for reason in step.reasons] for step in trail}


@pytest.fixture
def p(db, tmp_path):
    return Pipeline(tmp_path)


def test_expanding_crosses_workbooks_and_projects(p):
    assert p.expand(p.ada, [p.report], "parents") == {str(p.secret)}
    assert p.expand(p.ada, [p.raw], "children") == {str(p.secret)}
    assert p.expand(p.ada, [p.report], "ancestors") == {str(p.raw), str(p.secret)}
    assert p.expand(p.ada, [p.secret], "descendants") == {str(p.report), str(p.summary)}
    assert p.expand(p.ada, [p.raw, p.report], "between") == {str(p.secret)}
    report, summary = p.graph(p.ada, [p.report, p.summary]).nodes
    assert (report.parents, report.more_parents, report.more_children) == ([], 1, 0)
    assert summary.parents == [report.id]


def test_an_unsaved_node_is_no_input_or_output_of_its_workbook(p):
    p.open.save("summary", saved=False)
    assert set(exploring.around_workbook(p.ada, p.open.id, "master")[0]) == {str(p.secret), str(p.report)}


def test_what_cannot_be_viewed_is_a_placeholder_that_tells_nothing(p):
    p.record_as_built()
    p.upload("id\n2\n")
    keys = p.expand(p.bob, [p.summary], "ancestors")
    assert keys == {str(p.raw), placeholder(p.secret), str(p.report)}
    graph = p.graph(p.bob, keys)
    assert graph.nodes[0] == nodes.LineageNode(placeholder(p.secret), [str(p.raw)], 0, 0)
    trail = reasons.why_out_of_date(Network(p.bob, "master", []), p.summary)
    told = json.dumps(
        [asdict(graph), *map(asdict, trail), exploring.around_workbook(p.bob, p.open.id, "master")], default=str
    )
    for word in ("secret", "Vault", "Closed", str(p.secret), p.secret.hex, str(p.closed.id)):
        assert word not in told
    assert p.why(p.bob, p.report) == {
        "report": [("It reads a dataset that you can't view, which is out of date.", True)]
    }


def test_the_id_of_a_hidden_dataset_finds_nothing(p):
    for key in (str(p.secret), "absent"):
        assert p.graph(p.bob, [key]) == nodes.LineageGraph([], [key], [])
    assert p.expand(p.bob, [p.secret], "children") == set()
    home = resources.home_of(p.bob).pk
    saved = snapshots.create_graph(p.bob, "Probe", home, GraphSnapshot(nodes={str(p.secret): None}))
    assert snapshots.open_graph(p.bob, saved.pk)[0].nodes == {}


def test_a_trail_leads_to_every_root_cause(p):
    p.record_as_built()
    assert p.why(p.ada, p.summary) == {}
    p.upload("id\n2\n")
    p.open.type("report", "SELECT id FROM secret")
    assert p.why(p.ada, p.summary) == {
        "summary": [("It reads report, which is out of date.", False)],
        "report": [("Its code changed.", True), ("It reads secret, which is out of date.", False)],
        "secret": [("The data of raw changed.", True)],
    }
    assert [node.stale for node in p.graph(p.ada).nodes] == [[], ["ancestor", "logic"], ["data"], ["ancestor"]]


def test_a_viewer_of_the_dataset_alone_learns_nothing_of_its_workbook(p):
    p.record_as_built()
    sharing.share(p.ada, p.secret, "bob", Role.VIEWER)
    p.closed.type("secret", "SELECT id FROM raw")
    assert p.why(p.bob, p.secret) == {"secret": [("Its logic changed.", True)]}
    [node] = p.graph(p.bob, [p.secret]).nodes
    assert (node.producer, node.project, node.path) == (None, None, "…/secret")
    with pytest.raises(Forbidden, match="workbook, type or connection that you can't view"):
        exploring.read_code(p.bob, p.secret, ["master"])
    assert exploring.read_code(p.ada, p.secret, ["trial", "master"]).read_plan().steps[0].code == "SELECT id FROM raw"


def test_data_and_links_follow_the_fallbacks_in_order(p):
    p.upload("id\n1\n2\n", branch="trial")

    def seen(*branches):
        [raw] = p.graph(p.ada, [p.raw], branches[0], branches[1:]).nodes
        return raw.data and (raw.data.branch, raw.data.rows), raw.more_children

    assert seen("new", "trial", "master") == (("trial", 2), 1)
    assert seen("new", "master", "trial") == (("master", 1), 1)
    assert seen("new") == (None, 0)


def test_a_larger_graph_takes_no_more_queries(p):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert len(p.graph(p.ada).nodes) == len(p.all)
        return len(captured)

    few = queries()
    p.all += [p.saved(p.open, f"copy_{number}", "report") for number in range(8)]
    assert queries() == few


def test_an_expansion_past_the_limit_is_refused(p, monkeypatch):
    monkeypatch.setattr(network, "MAX_NODES", 2)
    with pytest.raises(Refused, match="at most 2 nodes, and this one would have 3"):
        p.expand(p.ada, [p.raw], "descendants")


def test_saving_keeps_the_nodes_that_the_saver_cannot_view(p):
    placed = {str(node): {"x": at, "y": 0} for at, node in enumerate(p.all)}
    saved = snapshots.create_graph(p.ada, "Graph", p.project, GraphSnapshot(nodes=placed, branch="trial"))
    sharing.share(p.ada, saved.pk, "bob", Role.EDITOR)
    trash.trash(p.ada, [p.summary])
    seen, version = snapshots.open_graph(p.bob, saved.pk)
    assert set(seen.nodes) == {str(p.raw), placeholder(p.secret), str(p.report), placeholder(p.summary)}
    snapshots.save_graph(p.bob, saved.pk, seen.model_copy(update={"fallbacks": ["master"]}), version)
    trash.restore(p.ada, [p.summary])
    expected = GraphSnapshot(nodes=placed, branch="trial", fallbacks=["master"])
    assert snapshots.open_graph(p.ada, saved.pk) == (expected, 2)
    with pytest.raises(Conflict, match="saved again"):
        snapshots.save_graph(p.ada, saved.pk, GraphSnapshot(nodes={}), version)
