"""An edit of a text is merged with what others wrote meanwhile."""

from contextlib import suppress
from typing import Annotated, Literal

from pydantic import Field

from builds.specs import Value
from common.errors import Conflict, NotFound, Refused
from workbook.graph import wiring
from workbook.graph.edits.draft import Draft
from workbook.graph.model import (
    GlobalCode,
    Graph,
    Item,
    Node,
    Text,
    title_of,
)
from workbook.graph.parts import texts
from workbook.graph.parts.rules import Unmergeable
from workbook.graph.past import Past
from workbook.testing.model import tests_in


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
