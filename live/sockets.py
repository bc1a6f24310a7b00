"""The one socket of a browser tab: events of the resources it watches, and who else is on them."""

import json
import math
import secrets
import time
from typing import Any, Literal
from urllib.parse import urlsplit
from uuid import UUID

from channels.consumer import get_handler_name
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.contrib.auth import get_user
from django.http import HttpRequest
from pydantic import BaseModel, Field, ValidationError

from catalog import permissions
from live import events

MAX_WATCHED = 200
MAX_PLACE_BYTES = 4096
# A change of rights is announced, and checked at once. This is for a session that expires, or news that is late.
RECHECK_SECONDS = 10
SIGNED_OUT = 4401
BAD_MESSAGE = 4400


class Message(BaseModel):
    action: Literal["watch", "unwatch", "presence"]
    resource: UUID
    # Where on the resource this tab is, such as a branch and a node.
    place: dict[str, str | None] = Field(default_factory=dict)


class LiveConsumer(AsyncJsonWebsocketConsumer):
    async def dispatch(self, message: dict[str, Any]) -> None:
        # Channels would first queue for the one database thread of all sockets, which most messages don't need.
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        self.checked_at = time.monotonic()
        self.watched: set[str] = set()
        self.tab = secrets.token_hex(6)
        headers = dict(self.scope["headers"])
        # A browser sends its cookies with a socket that any other site opens.
        same_origin = urlsplit(headers.get(b"origin", b"")).netloc == headers.get(b"host")
        if not same_origin or not self.scope["user"].is_authenticated:
            await self.close()
            return
        self.groups = [events.ACCESS, events.user_topic(self.scope["user"].pk)]
        for topic in self.groups:
            await self.channel_layer.group_add(topic, self.channel_name)
        await self.accept()

    async def disconnect(self, code: int) -> None:
        for resource in tuple(self.watched):
            await self._unwatch(resource)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None, **kwargs: Any) -> None:
        try:
            message = Message.model_validate_json(text_data or "")
        except ValidationError:
            await self.close(BAD_MESSAGE)
            return
        resource = str(message.resource)
        if len(self.watched) > MAX_WATCHED or len(json.dumps(message.place)) > MAX_PLACE_BYTES:
            await self.close(BAD_MESSAGE)
        elif message.action == "unwatch":
            await self._unwatch(resource)
        elif message.action == "watch":
            await self._watch(resource)
        elif resource in self.watched:
            self._tell_others(resource, "presence", user=self.scope["user"].username, place=message.place)

    async def deliver(self, message: dict[str, Any]) -> None:
        topic, event = message["topic"], message["event"]
        in_doubt = topic == events.ACCESS or self._check_is_old()
        if event.get("tab") == self.tab or (in_doubt and not await self._drop_revoked()):
            return
        scope, _, name = topic.partition(".")
        if scope != "resource":
            await self.send_json(event)
        elif name in self.watched:
            await self.send_json({**event, "resource": name})

    async def _watch(self, resource: str) -> None:
        is_known = resource in self.watched and not self._check_is_old()
        await self.channel_layer.group_add(events.resource_topic(resource), self.channel_name)
        self.watched.add(resource)
        if (is_known or await self._drop_revoked()) and resource in self.watched:
            await self.send_json({"kind": "watching", "resource": resource})

    async def _unwatch(self, resource: str) -> None:
        if resource in self.watched:
            self.watched.remove(resource)
            await self.channel_layer.group_discard(events.resource_topic(resource), self.channel_name)
            self._tell_others(resource, "left")

    def _tell_others(self, resource: str, kind: str, **fields: Any) -> None:
        events.publish(events.resource_topic(resource), kind, tab=self.tab, **fields)

    def _check_is_old(self) -> bool:
        return time.monotonic() - self.checked_at > RECHECK_SECONDS

    async def _drop_revoked(self) -> bool:
        """Stops watching what the user may no longer view. False if their session has ended."""
        asked_at, allowed = time.monotonic(), await self._still_allowed(set(self.watched))
        if allowed is None:
            await self.close(SIGNED_OUT)
            self.checked_at = -math.inf
            return False
        self.checked_at = asked_at
        for resource in self.watched - allowed:
            await self._unwatch(resource)
            await self.send_json({"kind": "denied", "resource": resource})
        return True

    @database_sync_to_async
    def _still_allowed(self, resources: set[str]) -> set[str] | None:
        request = HttpRequest()
        session = self.scope["session"]
        request.session = session.__class__(session.session_key)
        user = get_user(request)
        if not user.is_authenticated:
            return None
        return {str(pk) for pk in permissions.allowed(user).filter(pk__in=resources).values_list("pk", flat=True)}
