"""A test becomes a job spec here. The spec's logic records what the test's verdict depends on."""

from dataclasses import dataclass, replace
from functools import cached_property

from builds.planning.provenance import made_from
from builds.specs import InputRef, Logic, Part, Spec, digest
from catalog.models import Transaction
from common import dag
from runtime.protocol import Argument, Step, Write
from runtime.testing.cases import Case, Columns, Saving
from workbook.access import OpenBranch
from workbook.graph.model import Graph, Node
from workbook.testing.model import NodeTest

# These start the keys of a test's parts: the columns of a dataset, and the code of a saved node that stands in for one.
TYPES, CODE = "types:", "code:"
KEY_PREFIX = "test:"


@dataclass(frozen=True)
class Placed:
    """A placed test is a test together with its node."""

    node: Node
    test: NodeTest

    @property
    def key(self) -> str:
        """A test's key can't clash with a node's, because no node's id has a colon."""
        return f"{KEY_PREFIX}{self.node.id}:{self.test.id}"

    def __str__(self) -> str:
        return f"“{self.test.name}” of {self.node.name}"


def placed_in(graph: Graph) -> list[Placed]:
    return [Placed(node, test) for node in graph.in_run_order if node.traits.takes_inputs for test in node.tests]


def columns_digest(columns: Columns | None) -> str:
    return digest(columns)


class Planner:
    """An input has its dataset's types, unless the branch's code has yet to make that. Then the code gives them."""

    def __init__(self, opened: OpenBranch) -> None:
        self._opened, self._graph, self._compiler = opened, opened.graph, opened.compiler()
        self._origins: dict[str, tuple[list[Node], list[InputRef]]] = {}

    def logic(self, placed: Placed) -> Logic:
        node, prints = placed.node, self._compiler.fingerprints
        unbuilt, refs = self._origins_of(node)
        parts = {CODE + each.id: Part(label=each.name, hash=prints[each.id]) for each in unbuilt}
        parts |= {TYPES + ref.key: Part(label=ref.name, hash=columns_digest(self._columns(ref.key))) for ref in refs}
        return Logic(fingerprint=digest(prints[node.id], node.saved, placed.test.tables), parts=parts)

    def spec(self, placed: Placed) -> Spec:
        node, test, graph = placed.node, placed.test, self._graph
        unbuilt, refs = self._origins_of(node)
        steps: dict[str, Step] = {}
        savings = {}
        for each in (*unbuilt, node):
            maker, spec = graph.maker(each), self._compiler.spec(each.id)
            steps |= {step.key: _with_all_rows(step) for step in spec.plan.steps}
            if spec.plan.save:
                outputs = dict(zip(spec.plan.outputs, (output.id for output in graph.outputs_of(maker)), strict=True))
                savings[maker.id] = Saving(outputs, spec.plan.keeps_history)
            if each is not maker:
                # The job fills this step with one of the tables that its maker returned.
                steps[each.id] = Step(each.id, each.name, steps[maker.id].language, "", (Argument("", maker.id),))
        inputs = {alias: rows.as_cells() for alias, rows in test.inputs.items()}
        case = Case(test.name, inputs, {name: rows.as_cells() for name, rows in test.expected.items()}, savings)
        outside = self._compiler.outside(graph.nodes[key] for key in steps)
        # Running the node would not run these, and nobody expects a test to send what they send.
        own = {step.key for step in spec.plan.steps}
        offline = tuple(key for key in steps if key not in own)
        return replace(
            spec,
            key=placed.key,
            name=f"Test {placed}"[:255],
            outputs=(),
            plan=replace(
                spec.plan,
                steps=tuple(steps.values()),
                save=False,
                outputs=(),
                write=Write(),
                test=case,
                outside=outside,
                offline=offline,
            ),
            inputs=tuple(refs),
            logic=self.logic(placed),
        )

    def datasets_behind(self, node: Node) -> dict[str, Transaction]:
        """Returns the versions that give the node's inputs their types, by node id."""
        return {ref.key: self._heads[ref.key] for ref in self._origins_of(node)[1] if ref.key in self._heads}

    def _origins_of(self, node: Node) -> tuple[list[Node], list[InputRef]]:
        """Returns the saved ancestors whose code gives the node's types, in run order, and the datasets that do."""
        if node.id not in self._origins:
            nodes, unbuilt = self._graph.nodes, self._unbuilt
            above = dag.reachable(
                self._graph.parents, [node.id], lambda key: key in unbuilt or not nodes[key].is_stored
            )
            stored = [each for each in self._graph.in_run_order if each.id in above and each.is_stored]
            refs = [self._compiler.ref(each) for each in stored if each.id not in unbuilt]
            self._origins[node.id] = [each for each in stored if each.id in unbuilt], refs
        return self._origins[node.id]

    @cached_property
    def _heads(self) -> dict[str, Transaction]:
        return self._opened.heads(self._compiler)

    @cached_property
    def _unbuilt(self) -> set[str]:
        """Returns the saved nodes whose datasets other code made, or none did, and the saved nodes below them."""
        saved, prints = {key for key, node in self._graph.nodes.items() if node.saved}, self._compiler.fingerprints
        made = {key: made_from(self._heads.get(key)) for key in saved}
        behind = {key for key, by in made.items() if by is None or by.logic.fingerprint != prints[key]}
        return behind | saved & dag.reachable(self._graph.children, behind)

    def _columns(self, key: str) -> Columns | None:
        columns = self._heads[key].columns if key in self._heads else None
        return None if columns is None else tuple((column["name"], column["type"]) for column in columns)


def _with_all_rows(step: Step) -> Step:
    return replace(step, arguments=tuple(replace(argument, rows="all") for argument in step.arguments))
