"""A node's tests under `tests` in flintbook.yml."""

import pytest
import yaml

from common.errors import Refused
from exchange.archives import read_sent
from exchange.conversion import graph_of
from exchange.exporting import files_of
from tests.exchange.test_handwritten_exports import imported
from tests.support.node_tests import case
from workbook.graph.model import Graph
from workbook.testing.model import TESTS

ODD = [
    None,
    "",
    "null",
    "~",
    "007",
    "1.50",
    "1e5",
    "-0",
    "true",
    "no",
    "2024-01-02",
    "a\nb",
    " a ",
    "é\u2028",
    '[1, "a"]',
]


def exported(graph):
    rids = {key: f"ri.foundry.main.dataset.{node.name}" for key, node in graph.nodes.items()}
    return files_of(graph, rids, {}, "ri.vector.main.workbook.w")


def read(files, present):
    return graph_of(read_sent({name: text.encode() for name, text in files.items()}, None), present)


def test_a_cell_is_read_as_it_is_written():
    rows = "[{id: 010, price: 12345678901234567890.10, no: no}, {tags: {a: [1.50, '2', null]}, id: ~, price: ''}]"
    graph, _ = imported(f"split: {{tests: [{{name: 12, inputs: {{orders: {rows}}}, expected: []}}]}}")
    [test] = graph.named["split"].tests
    assert (test.name, test.expected[""].rows) == ("12", ())
    assert test.inputs["orders"].model_dump() == {
        "columns": ("id", "price", "no", "tags"),
        "rows": (("010", "12345678901234567890.10", "no", None), (None, "", None, '{"a": [1.50, "2", null]}')),
    }


def test_tests_come_back_with_the_same_cells_and_give_the_same_bytes():
    listed = [{"name": "drops", "inputs": {"orders": [{"id": 1, "amount": -5.5}]}, "expected": {"good": [{"id": 1}]}}]
    graph, _ = imported(f"M: {{outputs: [good, rejects], tests: {listed}}}")
    entries = yaml.safe_load(exported(graph)["flintbook.yml"])["nodes"]
    assert entries["ri.foundry.main.dataset.split"]["tests"] == listed

    node = graph.named["split"]
    odd = TESTS.validate_python([case("odd", {"rejects": []}, orders=[{"1": cell} for cell in ODD])])
    graph = graph.put(node.but(tests=node.tests + odd))
    files = exported(graph)
    assert [test.tables for test in read(files, Graph()).named["split"].tests] == [node.tests[0].tables, odd[0].tables]
    assert exported(read(files, Graph())) == files
    assert read(files, graph).named["split"].tests == graph.named["split"].tests
    assert read(files | {"flintbook.yml": "nodes: {}"}, graph).named["split"].tests == graph.named["split"].tests


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("M: {tests: yes}", "must be a list of tests"),
        ("M: {tests: [{name: a, expect: []}]}", "unknown field expect"),
        ("M: {tests: [{name: a, inputs: [{id: 1}]}]}", "under each input's name"),
        ("M: {tests: [{name: a, expected: {id: 1}}]}", "must be a list of rows"),
        ("M: {tests: [{name: [a]}]}", "must be text"),
        ("gone: {tests: [{name: a}]}", "No node of the pipeline files"),
    ],
)
def test_a_malformed_test_is_refused(entry, cause):
    with pytest.raises(Refused, match=cause):
        imported(entry)
