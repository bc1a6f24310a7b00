"""These edits change a workbook's colour groups and settings."""

from typing import Literal

from builds.environments.choices import EnvironmentChoice
from builds.specs import Value
from common.errors import Conflict, NotFound
from workbook.graph.edits.draft import Draft
from workbook.graph.model import (
    ColorGroup,
    ItemId,
)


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
