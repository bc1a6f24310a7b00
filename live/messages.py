"""These are the messages of a tab's socket. frontend/src/api/live.ts is the other end."""

from typing import Annotated, Any, Literal, TypedDict

from pydantic import BaseModel, Field, StringConstraints, TypeAdapter

from live.patches import Step

Name = Annotated[str, StringConstraints(max_length=255)]
# A place is where in a view a tab is, such as on a node.
Place = Annotated[dict[Name, Name | None], Field(max_length=8)]


class StartWatching(BaseModel):
    """The tab numbers its views. Repeating the message for a view with another turn asks for a fresh answer."""

    action: Literal["watch"]
    view: int
    turn: Annotated[int, Field(ge=0)] = 0
    url: Annotated[str, StringConstraints(pattern="^/api/")]
    body: str | None = None


class StopWatching(BaseModel):
    action: Literal["unwatch"]
    view: int


class SharePlace(BaseModel):
    action: Literal["presence"]
    view: int
    place: Place


FROM_TAB: TypeAdapter[StartWatching | StopWatching | SharePlace] = TypeAdapter(
    Annotated[StartWatching | StopWatching | SharePlace, Field(discriminator="action")]
)


class Patched(TypedDict):
    """The first patch, and the first after a refusal, starts from null."""

    kind: Literal["patched"]
    view: int
    turn: int
    patch: list[Step]


class Refusal(TypedDict):
    """A request would have got this status and body. The view stays watched, since a right can come back."""

    kind: Literal["refusal"]
    view: int
    turn: int
    status: int
    body: Any


class Presence(TypedDict):
    """Another tab watches the same view. Its place is null once it has left."""

    kind: Literal["presence"]
    view: int
    tab: str
    user: str
    place: dict[str, str | None] | None


Event = Patched | Refusal | Presence
