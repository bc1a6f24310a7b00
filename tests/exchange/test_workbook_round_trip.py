import io
import json
import tempfile
import zipfile
from pathlib import Path

import pytest
import yaml
from django.contrib.auth.models import User
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog import resources, trash, uploads
from commands.export_workbook import write_folder
from common.errors import Refused
from exchange import archives, exporting, importing
from exchange.conversion import graph_of
from exchange.format import read_export
from exchange.sidecar import FILE as SIDECAR
from runtime.protocol import Write
from tests.support.nocode import select, step_list
from tests.workbook.local import LocalWorkbook
from workbook import editing
from workbook.branching import branches
from workbook.code import starter
from workbook.graph.edits.nodes import AddOutput, MoveNodes, UpdateNodes
from workbook.graph.model import ColorGroup, Edge, GlobalCode, Graph, Node

TABLE = {
    "columns": [{"name": 'say "hi"', "type": "string"}, {"name": "n", "type": "bigint"}],
    "rows": [["a\nb", "9007199254740993"], [None, None]],
}


def block(rid, code, **inputs):
    arguments = [f'Output(rid="{rid}")', *(f'{alias}=Input(rid="{source}")' for alias, source in inputs.items())]
    return "@transform_pandas(\n    " + ",\n    ".join(arguments) + f"\n)\n{code}\n\n"


@pytest.fixture
def ada(db):
    return User.objects.create_user("ada")


@pytest.fixture
def bring(ada):
    def bring_(files, path):
        with tempfile.TemporaryDirectory() as folder:
            write_folder(files, Path(folder), replace=False)
            return importing.import_workbook(ada, Path(folder), path, "master", {})

    return bring_


def by_name(graph):
    """What does not depend on where a workbook came from."""
    names = {node.id: node.name for node in graph.nodes.values()}
    return {
        node.name: node.model_dump(exclude={"id", "rid", "last_path", "inputs"})
        | {"inputs": [edge.model_dump() | {"source": names[edge.source]} for edge in node.inputs]}
        for node in graph.nodes.values()
    }


def test_export_then_import_loses_nothing_and_exports_the_same_bytes(ada, bring, tmp_path):
    (tmp_path / "raw.csv").write_text("n\n1\n")
    dataset = uploads.upload_file(ada, tmp_path / "raw.csv", "/Data/raw").dataset_id
    book = LocalWorkbook(ada)
    book.add("import", "raw", dataset=dataset)
    book.add("import", "unread", dataset=dataset)
    book.add("table", "codes", json.dumps(TABLE))
    book.add("python", "joined", parents=["raw", "codes"])
    book.add("sql", "leaf", "SELECT * FROM joined\r\n\r\n")
    book.save("joined")
    book.edit("set_input_type", id="joined", alias="raw", type="pandas")
    book.edit("put_group", group={"id": "g", "name": "yes", "color": "#123456"})
    book.edit("update", ids=["leaf"], group="g", chart={"kind": "line", "x": "n"})
    book.edit("set_text", id="leaf", field="description", text="# Notes\n\n  indented: true", base="")
    book.edit("set_text", id="global:python", text="import math", base="")

    files = exporting.export_files(book.opened())
    copy = bring(files, "/Elsewhere/Copy")
    assert by_name(copy.opened.graph) == by_name(book.opened().graph)
    assert (copy.opened.graph.settings.ansi, copy.opened.graph.global_code("python")) == (True, "import math")
    assert copy.opened.graph.groups == book.opened().graph.groups
    assert exporting.export_files(copy.opened) == files

    plain = bring({name: text for name, text in files.items() if name != "flintbook.yml"}, "/Plain/Copy").opened.graph
    assert json.loads(plain.named["codes"].code) == TABLE

    edited = files | {"pipeline.sql": files["pipeline.sql"].replace("SELECT *", "SELECT 1")}
    assert bring(edited, "/Elsewhere/Copy").opened.graph.named["leaf"].code == "SELECT 1 FROM joined\n"


def test_a_no_code_node_is_imported_as_it_was_and_exports_the_same_bytes(ada, bring):
    book = LocalWorkbook(ada)
    book.add("sql", "numbers", "SELECT 1 AS n")
    book.add("nocode", "picked", recipe=step_list("numbers", select("n")), parents=["numbers"])
    files = exporting.export_files(book.opened())
    copy = bring(files, "/Elsewhere/Copy").opened
    assert exporting.export_files(copy) == files
    assert by_name(copy.graph) == by_name(book.opened().graph)


def test_an_export_of_the_original_keeps_its_bytes_and_the_order_of_nameless_nodes(bring):
    blocks = [block(f"ri.vector.main.execute.{n}", f"SELECT {n}") for n in range(12)]
    blocks.insert(5, block("ri.foundry.main.dataset.m", "SELECT 'middle'"))
    blocks.append(block("ri.vector.main.execute.z", "SELECT * FROM middle", middle="ri.foundry.main.dataset.m"))
    text = "\n\n" + "".join(blocks)
    files = exporting.export_files(bring({"pipeline.sql": text}, "/P/W").opened)
    assert (files["pipeline.sql"], files["pipeline.R"]) == (text, "\n\n")


def test_workbooks_are_linked_by_rid_within_their_project_first(ada, bring):
    upstream = {"pipeline.py": block("ri.foundry.main.dataset.u", "def made():\n    pass")}
    downstream = {
        "pipeline.sql": block("ri.vector.main.execute.d", "SELECT * FROM taken", taken="ri.foundry.main.dataset.u")
    }
    assert [node.name for node in bring(downstream, "/Early/Down").placeholders] == ["taken"]
    for project in "AB":
        bring(upstream, f"/{project}/Up")
    linked = bring(downstream, "/B/Down")
    assert linked.opened.graph.named["taken"].dataset == resources.resolve(ada, "/B/made").pk
    assert "taken was linked to /B/made." in linked.notes
    assert bring(downstream, "/Ambiguous/Down").placeholders
    moved = bring(exporting.export_files(linked.opened), "/A/Down")
    assert moved.opened.graph.named["taken"].dataset == resources.resolve(ada, "/A/made").pk


def test_an_input_that_was_bound_by_hand_stays_so_in_a_copy(ada, bring, tmp_path):
    (tmp_path / "other.csv").write_text("n\n1\n")
    other = uploads.upload_file(ada, tmp_path / "other.csv", "/P/other").dataset_id
    bring({"pipeline.py": block("ri.foundry.main.dataset.u", "def made():\n    pass")}, "/P/Up")
    reader = block("ri.vector.main.execute.d", "SELECT * FROM taken", taken="ri.foundry.main.dataset.u")
    down = bring({"pipeline.sql": reader}, "/P/Down").opened
    rebinding = UpdateNodes(op="update", ids=[down.graph.named["taken"].id], dataset=other)
    files = exporting.export_files(editing.edit(ada, down.workbook.pk, "master", [rebinding]).opened)
    assert bring(files, "/P/Copy").opened.graph.named["taken"].dataset == other


@pytest.mark.parametrize(("name", "rid_is_known"), [("made", True), ("other", False)])
def test_an_input_is_not_linked_to_a_dataset_that_it_no_longer_read(ada, bring, tmp_path, name, rid_is_known):
    upstream = {"pipeline.py": block("ri.foundry.main.dataset.u", "def made():\n    pass")}
    (tmp_path / "other.csv").write_text("n\n1\n")
    other = uploads.upload_file(ada, tmp_path / "other.csv", f"/P/{name}").dataset_id
    if rid_is_known:
        bring(upstream, "/Another/Up")
    reader = block("ri.vector.main.execute.d", "SELECT * FROM taken", taken="ri.foundry.main.dataset.u")
    down = bring({"pipeline.sql": reader}, "/P/Down").opened
    rebinding = UpdateNodes(op="update", ids=[down.graph.named["taken"].id], dataset=other)
    files = exporting.export_files(editing.edit(ada, down.workbook.pk, "master", [rebinding]).opened)
    bring(upstream, "/Another/Up")
    trash.trash(ada, [other])
    assert [node.name for node in bring(files, "/Q/Copy").placeholders] == ["taken"]


awkward = st.lists(
    st.sampled_from(
        ["@transform_pandas(", "\n", "\r\n", "\r", "def same():", " ", "\ufeff", "\0", "\x85", "é", "- a: b"]
    )
).map("".join)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(["python", "sql", "r"]), awkward, awkward), max_size=3), awkward)
def test_any_text_survives(texts, global_code):
    nodes = [
        Node(id=f"n{n}", name=f"n{n}", kind=kind, code=code, description=text, inputs=(Edge(source="in", alias="Raw"),))
        for n, (kind, code, text) in enumerate(texts)
    ]
    group = ColorGroup(id="g", name="null", color="#000000")
    graph = Graph(
        [*nodes, Node(id="in", name="raw", kind="import"), group, GlobalCode(id="global:r", code=global_code)]
    )
    files = exporting.files_of(graph, {key: f"ri.vector.main.execute.{key}" for key in graph.nodes}, {}, "ri.w")
    back = graph_of(archives.read_sent({"export.zip": archives.zipped(files)}, None), Graph())
    assert (by_name(back), back.global_code("r")) == (by_name(graph), global_code)


@st.composite
def graphs_with_outputs(draw):
    nodes = [Node(id="raw", name="raw", kind="import")]
    for number in range(draw(st.integers(1, 4))):
        name, kind = f"n{number}", draw(st.sampled_from(["python", "sql", "r"]))
        # An alias may be the name of another output than the one that it reads.
        aliases = draw(st.lists(st.sampled_from(["other", *(node.name for node in nodes)]), unique=True, max_size=3))
        readable = [node for node in nodes if not Graph(nodes).outputs_of(node)]
        inputs = tuple(
            Edge(source=draw(st.sampled_from(readable)).id, alias=alias, rows=draw(st.sampled_from(["all", "new"])))
            for alias in aliases
        )
        write = draw(st.sampled_from([Write(), Write("append"), Write("merge", ("no", "a b"))]))
        outputs = [f"{name}_{each}" for each in range(0 if kind == "sql" else draw(st.integers(0, 2)))]
        saved, code = not outputs and draw(st.booleans()), starter(kind, name, [nodes[-1].name])
        nodes.append(Node(id=name, name=name, kind=kind, code=code, inputs=inputs, write=write, saved=saved))
        for each in outputs:
            shown = {"description": draw(awkward), "x": draw(st.integers(0, 1)), "chart": {"kind": "line", "x": "n"}}
            shown["returned_as"] = draw(st.sampled_from([None, f"key_{each}"]))
            edge = Edge(source=name, alias=name)
            nodes.append(Node(id=each, name=each, kind="output", inputs=(edge,), saved=True, **shown))
    return Graph(nodes)


@settings(max_examples=60, deadline=None)
@given(graphs_with_outputs())
def test_any_write_modes_new_rows_and_outputs_survive(graph):
    def exported(graph):
        prefixes = {True: "ri.foundry.main.dataset.", False: "ri.vector.main.execute."}
        rids = {key: prefixes[node.is_stored] + node.name for key, node in graph.nodes.items()}
        return exporting.files_of(graph, rids, {}, "ri.w")

    files = exported(graph)
    export = archives.read_sent({"export.zip": archives.zipped(files)}, None)
    back = graph_of(export, Graph())
    assert (by_name(back), exported(back)) == (by_name(graph), files)
    assert graph_of(export, graph).nodes.keys() == graph.nodes.keys()


def test_outputs_keep_their_datasets_and_logic_and_other_exports_can_read_them(ada, bring):
    book = LocalWorkbook(ada, "/P/W")
    book.add("import", "orders")
    book.add("python", "split", parents=["orders"])
    for name in ("rejects", "good"):
        book.edit("add_output", id=name, node="split", name=name)
    book.add("sql", "total", "SELECT count(*) FROM good")
    book.save("total")
    book.edit("update", ids=["split"], write={"mode": "merge", "key": ["order_id"]})
    book.edit("set_input_rows", id="split", alias="orders", rows="new")
    before = book.opened()
    stored, files = (before.outputs(), before.compiler().fingerprints), exporting.export_files(before)
    entries = {entry["name"]: entry | {"rid": rid} for rid, entry in yaml.safe_load(files[SIDECAR])["nodes"].items()}
    assert entries["split"]["write"] == {"mode": "merge", "key": ["order_id"]}
    assert entries["split"]["outputs"] == ["good", "rejects"]
    assert entries["split"]["inputs"] == [{"source": entries["orders"]["rid"], "alias": "orders", "rows": "new"}]
    assert f'good=Input(rid="{entries["split"]["rid"]}")' in files["pipeline.sql"]
    assert not entries["total"].keys() & {"write", "outputs"}

    again = bring(files, "/P/W").opened
    assert (again.outputs(), again.compiler().fingerprints) == stored
    copy = bring(files, "/Q/Copy").opened
    assert (by_name(copy.graph), exporting.export_files(copy)) == (by_name(before.graph), files)
    reader = {"pipeline.sql": block("r", "SELECT * FROM taken", taken=entries["good"]["rid"])}
    assert bring(reader, "/Q/Reader").opened.graph.named["taken"].dataset == resources.resolve(ada, "/Q/good").pk

    edited = files | {"pipeline.py": files["pipeline.py"].replace("orders=", "sales=").replace("(orders", "(sales")}
    assert [(edge.alias, edge.rows) for edge in bring(edited, "/Q/Copy").opened.graph.named["split"].inputs] == [
        ("sales", "new")
    ]


@pytest.mark.parametrize("by_hand", [True, False])
def test_an_output_that_took_over_its_makers_dataset_keeps_it(ada, bring, by_hand):
    files = {"pipeline.py": block("ri.foundry.main.dataset.c", "def clean():\n    pass")}
    first = bring(files, "/P/W").opened
    if by_hand:
        before = bring(files := files | {SIDECAR: "nodes: {clean: {outputs: [clean]}}"}, "/P/W").opened
    else:
        adding = AddOutput(op="add_output", node=first.graph.named["clean"].id, name="clean")
        files = exporting.export_files(before := editing.edit(ada, first.workbook.pk, "master", [adding]).opened)
        assert yaml.safe_load(files[SIDECAR])["nodes"]["ri.foundry.main.dataset.c"]["kind"] == "output"
    logic, again = before.compiler().fingerprints, bring(files, "/P/W").opened
    assert again.outputs() == {before.graph.named["clean"].id: resources.resolve(ada, "/P/clean").pk}
    assert again.compiler().fingerprints == logic


def test_a_handwritten_export_keeps_datasets_logic_and_layout_when_imported_again(ada, bring):
    files = {
        "pipeline.py": block("ri.foundry.main.dataset.s", "def split(orders):\n    pass", orders="o"),
        SIDECAR: "nodes: {split: {outputs: [good, rejects], write: append, inputs: [{rows: new}]}}",
    }
    first = bring(files, "/P/W").opened
    assert set(first.outputs().values()) == {resources.resolve(ada, f"/P/{name}").pk for name in ("good", "rejects")}
    move = MoveNodes(op="move", positions={first.graph.named[name].id: {"x": 7, "y": 9} for name in ("split", "good")})
    moved = editing.edit(ada, first.workbook.pk, "master", [move]).opened
    again = bring(files, "/P/W").opened
    assert (again.graph, again.outputs()) == (moved.graph, moved.outputs())
    assert "ri.foundry.main.dataset.s" in exporting.export_files(again)["pipeline.py"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format: 2", "Format must be 1"),
        ("a: &a [1]\nb: *a", "no YAML aliases"),
        ("[" * 50 + "]" * 50, "nest at most"),
        ("nodes: {r: {name: a, kind: sql, x: far}}", "X must be a whole number"),
    ],
)
def test_a_bad_sidecar_is_refused_with_its_cause(text, cause, tmp_path):
    write_folder({"pipeline.sql": block("r", "SELECT 1"), "flintbook.yml": text}, tmp_path, replace=False)
    with pytest.raises(Refused, match=cause):
        graph_of(read_export(tmp_path), Graph())


def test_a_zip_of_several_exports_asks_which_and_an_enormous_one_is_refused():
    files = {f"repo/{name}/pipeline.sql": block("r", f"SELECT '{name}'") for name in ("one", "two")}
    sent = {"repo.zip": archives.zipped(files | {"repo/tools/pipeline.py": "print('unrelated')"})}
    with pytest.raises(Refused) as refusal:
        archives.read_sent(sent, None)
    assert refusal.value.extra["choices"] == ["repo/one", "repo/two"]
    assert archives.read_sent(sent, "repo/two").nodes[0].code == "SELECT 'two'\n"

    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("pipeline.py", bytes(archives.MAX_UNPACKED_BYTES + 1))
    with pytest.raises(Refused, match="A zip may hold"):
        archives.read_sent({"bomb.zip": bomb.getvalue()}, None)


def test_two_branches_that_import_one_new_saved_node_share_its_dataset(ada, tmp_path):
    book = LocalWorkbook(ada, "/P/W")
    branches.create(ada, book.id, "master", "other")
    write_folder({"pipeline.py": block("ri.foundry.main.dataset.n", "def new():\n    pass")}, tmp_path, replace=False)
    first, second = (importing.import_workbook(ada, tmp_path, "/P/W", name, {}).opened for name in ("other", "master"))
    assert first.graph.named["new"] == second.graph.named["new"]
