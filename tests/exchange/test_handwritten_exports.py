"""The ways in which a person may write modes, new rows and outputs in flintbook.yml."""

import pytest

from common.errors import Refused
from exchange.archives import read_sent
from exchange.conversion import graph_of
from runtime.protocol import Write
from tests.exchange.test_workbook_round_trip import block
from workbook.graph.model import Graph

UNSAVED = "ri.vector.main.execute.u"
SPLIT = "def good(table, n):\n    pass\ndef split(orders):\n    return orders.loc[0]"
OUTPUTS = "M: {outputs: [good, rejects]}"


def imported(nodes, *python, sql="", maker=None):
    code = (maker or block("M", SPLIT, orders="O")) + "".join(python)
    files = {"pipeline.py": code, "pipeline.sql": sql, "flintbook.yml": f"nodes: {{{nodes}}}"}
    export = read_sent({name: text.encode() for name, text in files.items()}, None)
    return graph_of(export, Graph()), " ".join(export.notes)


def reads(graph, name):
    return {edge.alias: graph.nodes[edge.source].name for edge in graph.named[name].inputs}


def child(alias, source=None):
    return block("C", f"def child({alias}):\n    pass", **({alias: source} if source else {}))


@pytest.mark.parametrize(
    "inputs",
    [
        "[{source: O, alias: orders, rows: new}]",
        "[{alias: orders, rows: new}]",
        "[{source: O, rows: new}]",
        "[{source: orders, rows: new}]",
        "[{rows: new}]",
        "{orders: new}",
        "{orders: {rows: new}}",
    ],
)
@pytest.mark.parametrize("start", ["M: {", "split: {", "M: {name: split, kind: python, "])
def test_new_rows_lose_nothing_that_the_code_says(start, inputs):
    graph, _ = imported(f"{start}inputs: {inputs}}}")
    assert [(edge.alias, edge.type, edge.rows) for edge in graph.named["split"].inputs] == [("orders", "pandas", "new")]
    assert graph.named["split"].x > graph.named["orders"].x


@pytest.mark.parametrize(
    ("text", "write"),
    [
        ("{mode: merge, key: [a, b]}", Write("merge", ("a", "b"))),
        ("{mode: merge, key: order_id}", Write("merge", ("order_id",))),
        ("{mode: append}", Write("append")),
        ("append", Write("append")),
        ("{mode: replace}", Write()),
        ("null", Write()),
    ],
)
def test_a_write_mode_saves_its_node(text, write):
    graph, notes = imported(f"{UNSAVED}: {{write: {text}}}", maker=block(UNSAVED, SPLIT, orders="O"))
    assert graph.named["split"].write == write
    assert graph.named["split"].saved == ("split is saved" in notes) == (write != Write())


@pytest.mark.parametrize("rid", ["ri.foundry.main.dataset.m", UNSAVED])
def test_outputs_are_saved_in_place_of_their_maker(rid):
    nodes = f"{rid}: {{outputs: [good, rejects]}}, good: {{description: Fine}}"
    graph, _ = imported(nodes, maker=block(rid, SPLIT, orders="O"))
    assert [node.name for node in graph.in_run_order if node.saved] == ["good", "rejects"]
    assert [node.description for node in graph.outputs_of(graph.named["split"])] == ["Fine", ""]


@pytest.mark.parametrize(
    ("alias", "header", "inputs"),
    [
        ("good", "M", ""),
        ("good", None, ""),
        ("good", "invented", ""),
        ("good", "M", "{source: M, alias: good}"),
        ("good", None, "{source: M, alias: good}"),
        ("good", None, "{source: M, output: good}"),
        ("good", None, "{alias: good}"),
        ("fine", "M", "{source: M, alias: fine, output: good}"),
        ("fine", None, "{source: split, alias: fine, output: good}"),
        ("fine", "invented", "{source: M, alias: fine, output: good}"),
        ("fine", "M", "{output: good}"),
        ("fine", "M", "{source: good, alias: fine}"),
        ("rejects", "M", "{alias: rejects, output: good}"),
    ],
)
def test_a_child_reads_an_output(alias, header, inputs):
    graph, _ = imported(f"{OUTPUTS}, C: {{inputs: [{inputs}]}}", child(alias, header))
    assert reads(graph, "child") == {alias: "good"}
    assert graph.named.keys() == {"orders", "split", "good", "rejects", "child"}


def test_a_query_names_outputs_in_any_case_and_takes_new_rows_of_one():
    nodes = f"{OUTPUTS}, Q: {{name: both, inputs: [{{alias: rejects, rows: new}}]}}"
    graph, _ = imported(nodes, sql=block("Q", "SELECT * FROM GOOD, Rejects"))
    assert reads(graph, "both") == {"good": "good", "rejects": "rejects"}
    assert [edge.alias for edge in graph.named["both"].inputs if edge.rows == "new"] == ["rejects"]


def test_an_only_output_needs_no_naming():
    assert reads(imported("M: {outputs: good}", child("any", "M"))[0], "child") == {"any": "good"}


def test_an_output_takes_the_name_of_its_makers_function_or_input():
    graph, notes = imported("M: {outputs: [split, orders]}")
    assert [node.name for node in graph.outputs_of(graph.named["split_1"])] == ["orders", "split"]
    assert reads(graph, "split_1") == {"orders": "orders_1"} and "is now called split_1" in notes


def test_what_is_ignored_is_reported():
    _, notes = imported("M: {wirte: append, inputs: [{alias: orders, row: new}]}, gone: {x: 1}")
    assert all(words in notes for words in ("wirte is not", "row is not", "entry for gone"))


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ("M: {write: {mode: upsert}}", "at nodes.M.write.mode: Mode must be 'replace', 'append' or 'merge'"),
        ("M: {write: {mode: merge}}", "A merge needs a key"),
        ("M: {write: {mode: merge, key: []}}", "A merge needs a key"),
        ("M: {write: {mode: merge, keys: [a]}}", "Keys is not a known field"),
        ("M: {write: {mode: append, key: [a]}}", "Only a merge has a key"),
        ("M: {write: {key: [a]}}", "Mode is required"),
        ("M: {rows: new}", "Rows are chosen for an input"),
        ("M: {inputs: [{alias: orders, rows: latest}]}", "Rows must be 'all' or 'new'"),
        ("M: {inputs: [{alias: order, rows: new}]}", "no input order. Its inputs are: orders"),
        ("M: {inputs: [orders, orders]}", "listed twice"),
        ("M: {}, split: {}", "two entries"),
        ("typo: {write: append}", "No node of the pipeline files"),
        ("O: {outputs: [a]}", "No node of the pipeline files"),
        ("Q: {inputs: [{rows: new}]}", "give an alias. Its inputs are: loose, orders"),
        ("Q: {inputs: {loose: new}}", "loose is not saved"),
        ("Q: {outputs: [a]}", "Only a Python or R node"),
        ("M: {outputs: [a, a]}", "Two outputs are named a"),
        ("M: {outputs: [a]}, C: {outputs: [a]}", "Two outputs are named a"),
        ("M: {outputs: [a b]}", "can't be named a b"),
        ("M: {outputs: [child]}", "The output child has the name of the node C"),
        (OUTPUTS, "the input fine could be any of the outputs good, rejects"),
        (OUTPUTS + ", C: {inputs: [{alias: fine, output: bad}]}", "no output bad. Its outputs are: good, rejects"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(nodes, cause):
    query = block("Q", "SELECT * FROM loose, orders", loose=UNSAVED, orders="O")
    with pytest.raises(Refused, match=cause):
        imported(nodes, block(UNSAVED, "def loose():\n    pass"), child("fine", "M"), sql=query)


def test_a_cycle_through_an_output_is_refused():
    with pytest.raises(Refused, match="form a cycle"):
        imported(OUTPUTS, child("good"), maker=block("M", SPLIT, orders="C"))
