"""Each edit that a user can make to a graph applies itself and says what it did."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field

from builds.environments.choices import EnvironmentChoice
from builds.specs import Value
from common.errors import Conflict, NotFound, Refused
from runtime.protocol import InputType, Rows, Write
from table_queries.charts import ChartSpec
from workbook import code, write_modes
from workbook.graph import clipboard, layout, several_outputs, wiring
from workbook.graph.model import (
    MAX_ITEMS,
    ColorGroup,
    Coordinate,
    GlobalCode,
    Graph,
    Item,
    ItemId,
    Label,
    Node,
    Text,
    free_name,
    title_of,
)
from workbook.graph.parts import texts
from workbook.graph.parts.rules import Unmergeable
from workbook.graph.past import Past
from workbook.kinds import NodeKind
from workbook.nocode.model import StepList
from workbook.templating import instances
from workbook.templating.definition import MAX_PARAMETERS, Name, Setting
from workbook.testing.model import tests_in

Ids = Annotated[list[ItemId], Field(max_length=MAX_ITEMS)]


@dataclass
class Draft:
    """A draft holds a graph while edits are applied to it."""

    graph: Graph
    # `seen` is the graph as its editor last saw it, and `found` is the graph as it was when their edits arrived.
    seen: Graph
    found: Graph
    past: Past = field(default_factory=Past)
    notices: list[str] = field(default_factory=list)

    def guard(self, node_id: str, *fields: str) -> None:
        """Refuses to overwrite a change that the editor has not seen."""
        seen, found = self.seen.nodes.get(node_id), self.found.nodes.get(node_id)
        for name in fields:
            if seen and found and getattr(seen, name) != getattr(found, name):
                what = "write mode" if name == "write" else name
                raise Conflict(f"The {what} of {found.name} was changed meanwhile. Look at it, and try again.")

    def describe(self, ids: list[str]) -> str:
        """An output that comes with its maker is not counted."""
        along = {each.id for key in ids for each in self.graph.outputs.get(key, ())}
        ids = [key for key in ids if key not in along]
        return self.graph.node(ids[0]).name if len(ids) == 1 else f"{len(ids)} nodes"


class Point(Value):
    x: Coordinate
    y: Coordinate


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


class SetText(Value):
    """`base` is the text that the editor started from. What others wrote since is merged, or is a conflict."""

    op: Literal["set_text"]
    id: str
    field: texts.TextField = "code"
    text: Text
    base: Text
    # `base` is from this revision. Knowing that keeps an edit that arrived before from being made again.
    since: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    # These texts were sent from the same base before, and may have been stored.
    unanswered: Annotated[list[Text], Field(max_length=5)] = []
    # `unchosen` is the editor's side of a conflict that this edit settles otherwise. History keeps it.
    unchosen: Text | None = None

    def apply(self, draft: Draft) -> str:
        item = self._item(draft.graph)
        current, base = texts.text_of(item, self.field), self._base(draft.past)
        try:
            text = texts.merge(item, self.field, base, current, self.text)
        except Unmergeable:
            outcomes = texts.outcomes(item, self.field, base, current, self.text)
            message = f"Someone else changed the same {texts.part_of(item, self.field)}."
            raise Conflict(message, current=current, outcomes=outcomes) from None
        if self.field == "recipe":
            draft.graph = wiring.set_steps(
                draft.graph, item.id, texts.steps_in(text), draft.notices, draft.past.inputs_of
            )
        elif self.field == "tests":
            draft.graph = draft.graph.put(item.model_copy(update={"tests": tests_in(text)}))
            return f"Edited the tests of {title_of(item)}"
        else:
            draft.graph = draft.graph.put(item.model_copy(update={self.field: text}))
        if isinstance(item, GlobalCode):
            return "Edited the global code"
        if self.field == "description":
            return f"Described {item.name}"
        if self.field == "code":
            draft.graph = wiring.follow_code(draft.graph, self.id, draft.notices, draft.past.inputs_of)
        return f"Edited {item.name}"

    def had_it_won(self, graph: Graph) -> Graph:
        """Returns the graph with the text that was not chosen."""
        draft, current = Draft(graph, graph, graph), texts.text_of(self._item(graph), self.field)
        if self.unchosen is not None:
            SetText(op=self.op, id=self.id, field=self.field, text=self.unchosen, base=current).apply(draft)
        return draft.graph

    def _item(self, graph: Graph) -> Node | GlobalCode:
        item = graph.items.get(self.id)
        if not isinstance(item, Node | GlobalCode) or not hasattr(item, self.field):
            raise NotFound("That node no longer exists.")
        if isinstance(item, Node) and item.template and self.field == "code":
            raise Refused(f"The code of {item.name} comes from a template. Use its form, or convert it to code.")
        if isinstance(item, Node) and item.traits.has_steps and self.field == "code":
            raise Refused(f"{item.name} is made of steps. Use their forms, or convert it to SQL.")
        if isinstance(item, Node) and self.field == "recipe":
            wiring.require_steps(item)
        if isinstance(item, Node) and self.field == "tests" and not item.traits.takes_inputs:
            raise Refused(f"{item.name} has no code or steps to test.")
        return item

    def _base(self, past: Past) -> str:
        """Returns the last of the editor's texts that was stored, even if no answer told the editor so."""
        base = self.base
        for before, after in past.own_changes(self.id, self.since) if self.since is not None else ():
            sent = (self.text, *self.unanswered)
            base = next((text for text in sent if self._made(before, after, base, text)), base)
        return base

    def _made(self, before: Item, after: Item, base: str, text: str) -> bool:
        old, new = texts.text_of(before, self.field), texts.text_of(after, self.field)
        with suppress(Unmergeable, Refused):
            return old != new and texts.merge(before, self.field, base, old, text) == new
        return False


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


class PutGroup(Value):
    op: Literal["put_group"]
    group: ColorGroup

    def apply(self, draft: Draft) -> str:
        if self.group.id in draft.graph.nodes:
            raise Conflict("That id belongs to a node.")
        verb = "Changed" if self.group.id in draft.graph.groups else "Added"
        draft.graph = draft.graph.put(self.group)
        return f"{verb} the colour group {self.group.name}"


class DeleteGroup(Value):
    op: Literal["delete_group"]
    id: ItemId

    def apply(self, draft: Draft) -> str:
        graph = draft.graph
        if self.id not in graph.groups:
            raise NotFound("That colour group no longer exists.")
        members = (node.but(group=None) for node in graph.nodes.values() if node.group == self.id)
        draft.graph = graph.put(*members).without([self.id])
        return f"Deleted the colour group {graph.groups[self.id].name}"


class SetAnsi(Value):
    op: Literal["set_ansi"]
    ansi: bool

    def apply(self, draft: Draft) -> str:
        draft.graph = draft.graph.put(draft.graph.settings.model_copy(update={"ansi": self.ansi}))
        return f"Turned ANSI mode {'on' if self.ansi else 'off'}"


class SetAcceleration(Value):
    op: Literal["set_acceleration"]
    accelerate: bool

    def apply(self, draft: Draft) -> str:
        draft.graph = draft.graph.put(draft.graph.settings.model_copy(update={"accelerate": self.accelerate}))
        return f"Turned acceleration {'on' if self.accelerate else 'off'}"


class SetEnvironment(Value):
    """`base` is the choice that the editor started from."""

    op: Literal["set_environment"]
    choice: EnvironmentChoice
    base: EnvironmentChoice

    def require_base(self, present: EnvironmentChoice) -> None:
        if present not in (self.base, self.choice):
            raise Conflict("The environment was changed meanwhile. Look at it, and try again.")

    def apply(self, draft: Draft) -> str:
        settings = draft.graph.settings
        self.require_base(settings.choice)
        draft.graph = draft.graph.put(settings.model_copy(update=dict(self.choice)))
        is_only_code = self.choice.differs_only_in_shared_code(settings)
        return "Changed the shared code" if is_only_code else "Changed the environment"


Edit = Annotated[
    AddNode
    | SetText
    | ConvertToSql
    | RenameNode
    | SetEdge
    | SetInputType
    | SetInputRows
    | AddOutput
    | FillTemplate
    | DetachTemplate
    | MoveNodes
    | UpdateNodes
    | DeleteNodes
    | PasteNodes
    | PutGroup
    | DeleteGroup
    | SetEnvironment
    | SetAnsi
    | SetAcceleration,
    Field(discriminator="op"),
]
