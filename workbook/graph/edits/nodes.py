"""These edits add, change, connect and delete nodes."""

import re
from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field

from builds.specs import Value
from common.errors import Conflict, NotFound, Refused
from runtime.protocol import InputType, Rows, Write
from table_queries.charts import ChartSpec
from workbook import code, write_modes
from workbook.graph import clipboard, layout, several_outputs, wiring
from workbook.graph.edits.draft import Draft, Ids, Point
from workbook.graph.model import (
    MAX_ITEMS,
    ItemId,
    Label,
    Node,
    Text,
    free_name,
)
from workbook.kinds import NodeKind
from workbook.nocode.model import StepList
from workbook.templating import instances
from workbook.templating.definition import MAX_PARAMETERS, Name, Setting


class AddNode(Value):
    op: Literal["add_node"]
    id: ItemId
    kind: NodeKind
    # The name is only a wish, and is made into a valid and free name.
    name: Annotated[str, Field(max_length=255)] = "unnamed"
    parents: Ids = []
    code: Text | None = None
    recipe: StepList = StepList()
    dataset: UUID | None = None
    at: Point | None = None

    def apply(self, draft: Draft) -> str:
        graph = draft.graph
        if self.id in graph.items:
            raise Conflict("That node exists already.")
        name = re.sub(r"\W+", "_", self.name[:100], flags=re.ASCII).strip("_") or "unnamed"
        name = free_name(f"_{name}" if code.check_name(name) else name, graph.named)
        node = Node(id=self.id, name=name, kind=self.kind)
        if node.traits.is_output:
            raise Refused("An output is added to the Python or R node that returns it, with add_output.")
        if node.traits.has_code:
            starter = code.starter(self.kind, name, [graph.node(parent).name for parent in dict.fromkeys(self.parents)])
            node = node.but(code=starter if self.code is None else self.code)
        elif node.traits.has_cells:
            node = node.but(code=self.code or node.traits.blank)
        elif node.traits.has_steps:
            node = node.but(recipe=self.recipe)
        else:
            node = node.but(dataset=self.dataset)
        graph = graph.put(node.but(**self.at.model_dump()) if self.at else node)
        for parent in self.parents:
            graph = wiring.connect(graph, parent, self.id)
        graph = wiring.adopt_readers(wiring.follow_code(graph, self.id, draft.notices), name, draft.past.inputs_of)
        draft.graph = graph if self.at else layout.place(graph, {self.id})
        return f"{'Imported' if node.traits.is_import else 'Added'} {name}"


class ConvertToSql(Value):
    op: Literal["convert_to_sql"]
    id: ItemId

    def apply(self, draft: Draft) -> str:
        draft.guard(self.id, "recipe")
        node = draft.graph.node(self.id)
        if not node.traits.has_steps:
            raise Refused(f"{node.name} is not a no-code node.")
        if problem := node.compiled().problem:
            raise Refused(f"{node.name} has no SQL yet. {problem}")
        draft.graph = draft.graph.put(node.as_code())
        return f"Converted {node.name} to SQL"


class RenameNode(Value):
    op: Literal["rename"]
    id: ItemId
    name: str

    def apply(self, draft: Draft) -> str:
        draft.guard(self.id, "name")
        old = draft.graph.node(self.id).name
        draft.graph = wiring.rename(draft.graph, self.id, self.name, draft.notices, draft.past.inputs_of)
        draft.graph = several_outputs.rename_key(draft.graph, self.id, draft.notices)
        return f"Renamed {old} to {self.name}"


class SetEdge(Value):
    op: Literal["connect", "disconnect"]
    source: ItemId
    target: ItemId

    def apply(self, draft: Draft) -> str:
        source, target = draft.graph.node(self.source).name, draft.graph.node(self.target).name
        change = wiring.connect if self.op == "connect" else wiring.disconnect
        draft.graph = change(draft.graph, self.source, self.target)
        return f"Connected {source} to {target}" if self.op == "connect" else f"Disconnected {source} from {target}"


class SetInputType(Value):
    op: Literal["set_input_type"]
    id: ItemId
    alias: Label
    type: InputType

    def apply(self, draft: Draft) -> str:
        draft.graph = wiring.set_input_type(draft.graph, self.id, self.alias, self.type)
        return f"Set the input {self.alias} of {draft.describe([self.id])} to {self.type}"


class SetInputRows(Value):
    op: Literal["set_input_rows"]
    id: ItemId
    alias: Label
    rows: Rows

    def apply(self, draft: Draft) -> str:
        node = draft.graph.node(self.id)
        if self.alias not in node.aliases:
            raise NotFound(f"{node.name} has no input named {self.alias}.")
        draft.graph = draft.graph.put(node.with_rows({self.alias: self.rows}))
        return f"Set the input {self.alias} of {node.name} to {self.rows} rows"


class AddOutput(Value):
    """`name` is what the node's code returns the table as. The output gets a number if that name is taken."""

    op: Literal["add_output"]
    id: ItemId | None = None
    node: ItemId
    name: str

    def apply(self, draft: Draft) -> str:
        node = draft.graph.node(self.node)
        if node.saved and not draft.seen.nodes.get(node.id, node).saved and draft.found.nodes.get(node.id, node).saved:
            raise Conflict(f"{node.name} was saved as a dataset meanwhile. Look at it, and try again.")
        draft.graph = several_outputs.add(
            draft.graph, node.id, self.name, draft.notices, id=self.id, former=draft.past.inputs_of
        )
        return f"Added the output {self.name} to {node.name}{', and gave it the dataset' * node.saved}"


class FillTemplate(Value):
    """Sets parameters, in every node that shares them. A dataset's value is a node's id, and null clears one."""

    op: Literal["fill_template"]
    id: ItemId
    values: Annotated[dict[Name, Setting | None], Field(min_length=1, max_length=MAX_PARAMETERS)]

    def apply(self, draft: Draft) -> str:
        for node in instances.members(draft.graph, draft.graph.node(self.id)):
            draft.guard(node.id, "template")
            seen, found = (graph.nodes.get(node.id) for graph in (draft.seen, draft.found))
            for name in self.values:
                if seen and found and instances.settings_of(seen).get(name) != instances.settings_of(found).get(name):
                    raise Conflict(f"{name} was changed meanwhile. Look at it, and try again.")
        draft.graph = instances.fill(draft.graph, self.id, self.values, draft.past.inputs_of)
        return f"Set {', '.join(self.values)} of {draft.describe([self.id])}"


class DetachTemplate(Value):
    op: Literal["detach_template"]
    id: ItemId

    def apply(self, draft: Draft) -> str:
        draft.graph = instances.detach(draft.graph, self.id)
        return f"Converted {draft.describe([self.id])} to code"


class MoveNodes(Value):
    op: Literal["move"]
    positions: dict[ItemId, Point]

    def apply(self, draft: Draft) -> str:
        nodes = draft.graph.nodes
        moved = [nodes[key].but(**point.model_dump()) for key, point in self.positions.items() if key in nodes]
        draft.graph = draft.graph.put(*layout.cards(moved))
        return "Moved nodes"


class UpdateNodes(Value):
    """Sets the fields that are given, on each of the nodes."""

    op: Literal["update"]
    ids: Ids
    saved: bool = False
    write: write_modes.WriteMode = Write()
    reads_outside: bool = False
    group: ItemId | None = None
    chart: ChartSpec | None = None
    shows_plot: bool = True
    dataset: UUID | None = None
    branch: Label | None = None

    def apply(self, draft: Draft) -> str:
        changes = {name: getattr(self, name) for name in sorted(self.model_fields_set - {"op", "ids"})}
        if self.group and self.group not in draft.graph.groups:
            raise NotFound("That colour group no longer exists.")
        nodes = [draft.graph.node(node_id) for node_id in self.ids]
        for node in nodes:
            draft.guard(node.id, *changes.keys() & {"chart", "dataset", "branch", "write"})
            if node.traits.is_import and self.saved:
                raise Refused(f"{node.name} is a dataset already.")
            if not node.traits.is_import and (self.dataset or self.branch):
                raise Refused(f"{node.name} is not an import.")
        draft.graph = draft.graph.put(*(node.but(**changes) for node in nodes))
        which = draft.describe(self.ids)
        if "saved" in changes:
            return f"Saved {which} as a dataset" if self.saved else f"Stopped saving {which}"
        if "reads_outside" in changes:
            return f"Turned “Reads outside data” {'on' if self.reads_outside else 'off'} for {which}"
        if "write" in changes:
            return f"Set {which} to {write_modes.in_words(self.write)}"
        return f"Changed the {' and '.join(changes).replace('shows_plot', 'view') or 'settings'} of {which}"


class DeleteNodes(Value):
    op: Literal["delete"]
    ids: Ids

    def apply(self, draft: Draft) -> str:
        ids = [node_id for node_id in self.ids if node_id in draft.graph.nodes]
        for node_id in draft.graph.with_outputs(ids):
            draft.guard(node_id, "code", "recipe", "description", "tests")
        which = draft.describe(ids)
        draft.graph = wiring.delete(draft.graph, ids)
        return f"Deleted {which}"


class PasteNodes(Value):
    op: Literal["paste"]
    nodes: Annotated[list[Node], Field(max_length=MAX_ITEMS)]
    at: Point | None = None

    def apply(self, draft: Draft) -> str:
        before = draft.graph
        draft.graph = clipboard.paste(before, self.nodes, (self.at.x, self.at.y) if self.at else None, draft.past)
        return f"Pasted {draft.describe([key for key in draft.graph.nodes if key not in before.nodes])}"
