"""Each browser tab has one socket, on which it watches live views and sees who else is on them."""

import asyncio
import secrets
from collections import defaultdict
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from channels.consumer import get_handler_name
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from pydantic import ValidationError

from live import events
from live.messages import FROM_TAB, Event, Presence, Refusal, SharePlace, StartWatching
from live.views import Question
from live.watching import Watch

MAX_WATCHED = 200
# A message can be large, since a lineage graph's question lists its nodes.
MAX_MESSAGE_BYTES = 2**18
SIGNED_OUT = 4401
BAD_MESSAGE = 4400

_rooms: dict[str, set["LiveSocket"]] = defaultdict(set)


class LiveSocket(AsyncJsonWebsocketConsumer):
    _is_closed = False

    async def dispatch(self, message: dict[str, Any]) -> None:
        # Channels would first queue for the one database thread of all sockets, which no message needs.
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        self._watches: dict[int, Watch] = {}
        self._present_in: set[int] = set()
        self._relays: set[asyncio.Task[None]] = set()
        self._tab, self._loop = secrets.token_hex(6), asyncio.get_running_loop()
        headers = dict(self.scope["headers"])
        # A browser sends its cookies with a socket that any other site opens.
        same_origin = urlsplit(headers.get(b"origin", b"")).netloc == headers.get(b"host")
        if not same_origin or not self.scope["user"].is_authenticated:
            await self.close()
            return
        await asyncio.to_thread(events.hear_the_team)
        await self.accept()

    async def disconnect(self, code: int) -> None:
        self._is_closed = True
        for view in tuple(self._watches):
            self._unwatch(view)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None, **kwargs: Any) -> None:
        try:
            message = FROM_TAB.validate_json(text_data if text_data and len(text_data) <= MAX_MESSAGE_BYTES else "")
        except ValidationError:
            await self.close(BAD_MESSAGE)
            return
        if isinstance(message, StartWatching):
            await self._watch(message)
        elif not isinstance(message, SharePlace):
            self._unwatch(message.view)
        elif message.view in self._watches and self._watches[message.view].is_allowed:
            self._present_in.add(message.view)
            self._tell_others(message.view, message.place)

    async def send_json(self, content: Any, close: bool = False) -> None:
        # The tab may have left already, and then `disconnect` is about to be called.
        if not self._is_closed:
            with suppress(OSError):
                await super().send_json(content)

    async def close(self, code: int | None = None, reason: str | None = None) -> None:
        if not self._is_closed:
            self._is_closed = True
            with suppress(OSError):
                await super().close(code, reason)

    async def _watch(self, message: StartWatching) -> None:
        if message.view not in self._watches:
            if len(self._watches) >= MAX_WATCHED:
                body = {"detail": f"A tab can keep at most {MAX_WATCHED} things current. Close a panel, or reload."}
                await self._push(Refusal(kind="refusal", view=message.view, turn=message.turn, status=429, body=body))
                return
            question = Question(message.url, message.body)
            self._watches[message.view] = Watch(message.view, question, self.scope["session"].session_key, self._push)
            _rooms[message.url].add(self)
        self._watches[message.view].ask(message.turn)

    def _unwatch(self, view: int) -> None:
        if view not in self._watches:
            return
        self._leave(view)
        watch = self._watches.pop(view)
        watch.task.cancel()
        if not self._on(url := watch.question.url):
            _rooms[url].discard(self)
            if not _rooms[url]:
                del _rooms[url]

    async def _push(self, event: Event) -> None:
        if event["kind"] == "refusal":
            self._leave(event["view"])
            if event["status"] == 401:
                return await self.close(SIGNED_OUT)
        await self.send_json(event)

    def _on(self, url: str) -> list[Watch]:
        return [watch for watch in self._watches.values() if watch.question.url == url]

    def _leave(self, view: int) -> None:
        if view in self._present_in:
            self._present_in.remove(view)
            self._tell_others(view, None)

    def _tell_others(self, view: int, place: dict[str, str | None] | None) -> None:
        url, user = self._watches[view].question.url, self.scope["user"].username
        events.publish(events.PRESENCE, "presence", url=url, tab=self._tab, user=user, place=place)

    def _relay(self, heard: events.Event) -> None:
        for watch in self._on(heard["url"]):
            if watch.is_allowed and heard["tab"] != self._tab:
                event = Presence(
                    kind="presence", view=watch.id, tab=heard["tab"], user=heard["user"], place=heard["place"]
                )
                self._relays.add(relay := asyncio.create_task(self.send_json(event)))
                relay.add_done_callback(self._relays.discard)


def _hear_presence(topic: str, event: events.Event) -> None:
    for socket in tuple(_rooms.get(event["url"], ())) if topic == events.PRESENCE else ():
        socket._loop.call_soon_threadsafe(socket._relay, event)


events.listen(_hear_presence)
