from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field, StringConstraints, TypeAdapter

from builds.environments.choices import EnvironmentChoice
from builds.specs import Value
from common import dag
from common.errors import NotFound, Refused
from runtime.protocol import InputType, Rows, Write
from table_queries.charts import ChartSpec
from workbook.kinds import KINDS, NodeKind, Traits
from workbook.nocode.compiler import Compiled, compile_steps
from workbook.nocode.model import StepList
from workbook.templating.definition import MAX_OUTPUTS, Name, Settings, TemplatePin
from workbook.testing.model import NodeTests
from workbook.write_modes import WriteMode

MAX_ITEMS = 2000
MAX_TEXT_LENGTH = 500_000

ItemId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,40}$")]
Label = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Rid = Annotated[str, StringConstraints(pattern=r'^[^"\s]{1,200}$')]
Text = Annotated[str, StringConstraints(max_length=MAX_TEXT_LENGTH)]
Coordinate = Annotated[int, Field(ge=-(10**7), le=10**7)]


class Edge(Value):
    source: ItemId
    alias: Label
    type: InputType = "spark"
    # A typed edge came from naming a table in SQL, and goes when the name does. An edge that was drawn stays.
    typed: bool = False
    # Like a node's `write`, this counts only while the node that reads the edge is saved.
    rows: Rows = "all"


class Node(Value):
    item: Literal["node"] = "node"
    id: ItemId
    name: Label
    kind: NodeKind
    code: Text = ""
    inputs: tuple[Edge, ...] = ()
    saved: bool = False
    write: WriteMode = Write()
    # The switch is no part of the node's logic, so turning it discards no result and no history.
    reads_outside: bool = False
    # An import has a dataset, which is None while it is a placeholder, and a branch if one was picked by hand.
    dataset: UUID | None = None
    branch: Label | None = None
    # An export gives a node its rid, the path where an import's dataset was, and a nameless node's place in the file.
    rid: Rid | None = None
    last_path: Text | None = None
    sorts_as: Label | None = None
    # An instance's code is rendered from its template and its values, and is never edited.
    template: TemplatePin | None = None
    values: Settings = {}
    # A no-code node has these steps in place of code. Revisions and exports hold them under this name.
    recipe: StepList = StepList()
    # An output's maker returns it under this name, if that is not the output's own.
    returned_as: Name | None = None
    # An output that took over its maker's dataset has the maker's id here, which the dataset keeps on every branch.
    dataset_of: ItemId | None = None
    tests: NodeTests = ()
    description: Text = ""
    chart: ChartSpec | None = None
    shows_plot: bool = True
    group: ItemId | None = None
    x: Coordinate = 0
    y: Coordinate = 0

    def but(self, **changes: object) -> "Node":
        return self.model_copy(update=changes)

    @property
    def traits(self) -> Traits:
        return KINDS[self.kind]

    @property
    def aliases(self) -> list[str]:
        return [edge.alias for edge in self.inputs]

    @property
    def takes_new_rows(self) -> bool:
        return any(edge.rows == "new" for edge in self.inputs)

    def with_rows(self, rows: Mapping[str, Rows]) -> "Node":
        """Sets which rows the edges of these aliases give."""
        return self.but(inputs=tuple(e.model_copy(update={"rows": rows.get(e.alias, e.rows)}) for e in self.inputs))

    @property
    def key(self) -> str:
        """An output's table has this name in the dict or list that its maker returns."""
        return self.returned_as or self.name

    @property
    def producer_key(self) -> str:
        """The node's dataset names this as its producer."""
        return self.dataset_of or self.id

    def compiled(self) -> Compiled:
        return compile_steps(self.recipe, self.aliases)

    def as_code(self) -> "Node":
        """Returns a no-code node as the SQL node that does the same, and any other node unchanged."""
        return self.but(kind="sql", code=self.compiled().sql, recipe=StepList()) if self.traits.has_steps else self

    @property
    def is_stored(self) -> bool:
        """A stored node's children read it from a dataset, and do not compute it."""
        return self.saved or self.traits.is_import


class ColorGroup(Value):
    item: Literal["group"] = "group"
    id: ItemId
    name: Label
    color: Annotated[str, StringConstraints(pattern=r"^#[0-9a-fA-F]{6}$")]


class GlobalCode(Value):
    item: Literal["global"] = "global"
    id: Literal["global:python", "global:r"]
    code: Text = ""


class WorkbookSettings(EnvironmentChoice):
    item: Literal["settings"] = "settings"
    id: Literal["workbook:settings"] = "workbook:settings"
    ansi: bool = True
    accelerate: bool = True
    # The workbook had this rid in the export that it came from.
    rid: Label | None = None


Item = Node | ColorGroup | GlobalCode | WorkbookSettings
ITEM: TypeAdapter[Item] = TypeAdapter(Annotated[Item, Field(discriminator="item")])
DEFAULTS: tuple[Item, ...] = (GlobalCode(id="global:python"), GlobalCode(id="global:r"), WorkbookSettings())


class Graph:
    """A graph holds items by id. Each item is versioned, merged and restored by itself."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self.items: Mapping[str, Item] = {item.id: item for item in (*DEFAULTS, *items)}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self.items == other.items

    def __repr__(self) -> str:
        return f"Graph({list(self.items.values())})"

    def put(self, *items: Item) -> "Graph":
        return Graph((*self.items.values(), *items))

    def without(self, ids: Iterable[str]) -> "Graph":
        gone = set(ids)
        return Graph(item for item in self.items.values() if item.id not in gone)

    @cached_property
    def nodes(self) -> dict[str, Node]:
        return {item.id: item for item in self.items.values() if isinstance(item, Node)}

    @cached_property
    def named(self) -> dict[str, Node]:
        return {node.name: node for node in self.nodes.values()}

    @cached_property
    def groups(self) -> dict[str, ColorGroup]:
        return {item.id: item for item in self.items.values() if isinstance(item, ColorGroup)}

    @cached_property
    def settings(self) -> WorkbookSettings:
        return next(item for item in self.items.values() if isinstance(item, WorkbookSettings))

    @cached_property
    def parents(self) -> dict[str, list[str]]:
        return {node.id: list(dict.fromkeys(edge.source for edge in node.inputs)) for node in self.nodes.values()}

    @cached_property
    def children(self) -> dict[str, list[str]]:
        return dag.inverted(self.parents)

    @cached_property
    def in_run_order(self) -> list[Node]:
        return [self.nodes[node_id] for node_id in dag.ordered(self.parents, lambda key: self.nodes[key].name)]

    def maker(self, node: Node) -> Node:
        """Returns the node whose job computes this one."""
        return self.nodes[node.inputs[0].source] if node.traits.is_output else node

    @cached_property
    def outputs(self) -> dict[str, list[Node]]:
        """Holds the outputs of each node that has some, by its id, in the order of their keys."""
        found: dict[str, list[Node]] = {}
        for node in sorted((n for n in self.nodes.values() if n.traits.is_output), key=lambda node: node.key):
            for edge in node.inputs:
                found.setdefault(edge.source, []).append(node)
        return found

    def outputs_of(self, node: Node) -> list[Node]:
        return self.outputs.get(node.id, [])

    def with_outputs(self, ids: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(each for key in ids for each in (key, *(o.id for o in self.outputs.get(key, ())))))

    def readers_of(self, node_id: str) -> list[Node]:
        children = (self.nodes[key] for key in self.children.get(node_id, ()))
        return [child for child in children if not child.traits.is_output]

    def why_unreadable(self, node: Node) -> str | None:
        names = ", ".join(each.name for each in self.outputs_of(node))
        return f"{node.name} has outputs, so read one of those: {names}." if names else None

    def saved_by(self, node: Node) -> list[Node]:
        """Returns the nodes whose datasets this node's job writes: its outputs, or else itself if it is saved."""
        return self.outputs_of(node) or [node] * node.saved

    def write_of(self, node: Node) -> Write:
        """A write mode counts only while the node's job saves something, and so do its new-rows edges."""
        return node.write if node.write.mode != "replace" and self.saved_by(node) else Write()

    def new_edges(self, node: Node) -> list[Edge]:
        edges = [edge for edge in node.inputs if edge.rows == "new"]
        return edges if edges and self.saved_by(node) else []

    def keeps_history(self, node: Node) -> bool:
        return self.write_of(node) != Write() or bool(self.new_edges(node))

    def node(self, node_id: str) -> Node:
        if node_id not in self.nodes:
            raise NotFound("That node no longer exists.")
        return self.nodes[node_id]

    def global_code(self, language: str) -> str:
        item = self.items.get(f"global:{language}")
        return item.code if isinstance(item, GlobalCode) else ""

    def all_code(self, language: str, nodes: Iterable[Node] | None = None) -> list[str]:
        """Lists the language's global code, and the code of the nodes that are written in it."""
        written = (node.code for node in (self.nodes.values() if nodes is None else nodes) if node.kind == language)
        return [self.global_code(language), *written]

    def cycle(self) -> str | None:
        cycle = dag.find_cycle(self.parents)
        return " → ".join(self.nodes[node_id].name for node_id in cycle) if cycle else None

    def check(self) -> None:
        """Checks the rules that hold for every stored graph, however it was made."""
        if len(self.items) > MAX_ITEMS + len(DEFAULTS):
            raise Refused(f"A workbook can have at most {MAX_ITEMS:,} nodes and colour groups.")
        for node in self.nodes.values():
            if self.named[node.name] is not node:
                raise Refused(f"Two nodes would be named {node.name}.")
            if len({edge.alias for edge in node.inputs}) < len(node.inputs):
                raise Refused(f"Two inputs of {node.name} would have one name.")
            for edge in node.inputs:
                if edge.source not in self.nodes:
                    raise Refused(f"{node.name} would read {edge.alias}, which no longer exists.")
            if not node.traits.runs_as and (node.write != Write() or node.takes_new_rows):
                raise Refused(f"{node.name} does not run by itself, so it has no write mode and takes no new rows.")
            if not node.traits.runs_as and node.reads_outside:
                raise Refused(f"{node.name} does not run by itself, so it reads no outside data.")
            if problem := _problem_as_output(node) or self.problem_as_maker(node):
                raise Refused(problem)
        if cycle := self.cycle():
            raise Refused(f"That would make a cycle: {cycle}.")

    def problem_as_maker(self, node: Node) -> str | None:
        outputs = self.outputs_of(node)
        if not outputs:
            return None
        if not node.traits.is_function:
            return "Only a Python or R node can have several outputs."
        if node.saved:
            return f"A node with outputs has no dataset of its own, so {node.name} can't also be saved."
        if len(outputs) > MAX_OUTPUTS:
            return f"A node can have at most {MAX_OUTPUTS} outputs."
        if len({each.key for each in outputs}) < len(outputs):
            return f"{node.name} would return two outputs under one name."
        if len({each.producer_key for each in outputs}) < len(outputs):
            return f"Two outputs of {node.name} would write one dataset."
        return self.why_unreadable(node) if self.readers_of(node.id) else None


def _problem_as_output(node: Node) -> str | None:
    if not node.traits.is_output:
        return f"{node.name} is not an output." if node.returned_as or node.dataset_of else None
    if len(node.inputs) != 1 or node.dataset_of not in (None, node.inputs[0].source):
        return f"The output {node.name} must come from one Python or R node."
    if not node.saved:
        return f"An output is always saved. To stop making {node.name}, delete it."
    if node.code or node.template or node.dataset or node.recipe != StepList():
        return f"{node.name} is an output, which has no code. Edit the node that returns it."
    return None


def title_of(item: Item) -> str:
    if isinstance(item, GlobalCode):
        return f"Global code ({item.id.removeprefix('global:').title()})"
    return getattr(item, "name", "Workbook settings")


def free_name(wanted: str, taken: Iterable[str]) -> str:
    """Returns a name that is free in any letter case, since SQL ignores case."""
    lowered = {name.lower() for name in taken}
    candidates = (f"{wanted}_{number}" if number else wanted for number in range(len(lowered) + 1))
    return next(name for name in candidates if name.lower() not in lowered)
