"""One tab watches one live view: its answer is computed again after each change that it read, and sent as a patch.

A change that names the view's own file is answered at once. All others together get a share of the server's time.
"""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import lru_cache, partial

from django.utils import timezone

from database.lanes import Lane
from live import changes, patches, views
from live.messages import Event, Patched, Refusal

# After work that was not urgent, the server rests this many times as long, once it has used up the burst.
REST = 3
BURST_SECONDS = 5
# Past this time, a slow view rests by itself, and holds up no other.
MAX_SHARED_SECONDS = 0.1
MIN_INTERVAL_SECONDS = 0.04
RETRY_SECONDS = 5

_urgent_lane, _other_lane = Lane("urgent view", at_once=1), Lane("view", at_once=1)
_next_share = 0.0


class Watch:
    def __init__(self, id: int, question: views.Question, session_key: str, send: Callable[[Event], Awaitable[None]]):
        self.id, self.question = id, question
        self._session_key, self._send = session_key, send
        self._sent: views.Answer | None = None
        self._turn = self._answered_turn = -1
        self._due, self._urgent = asyncio.Event(), asyncio.Event()
        self.task = asyncio.create_task(self._keep_current())

    @property
    def is_allowed(self) -> bool:
        return self._sent is not None and self._sent.status == 200

    def ask(self, turn: int) -> None:
        """The tab gets an event with this turn even if nothing has changed, and so knows which events are current."""
        self._turn = turn
        self._wake(urgent=True)

    async def _keep_current(self) -> None:
        loop = asyncio.get_running_loop()

        def wake(urgent: bool) -> None:
            if not (self._urgent if urgent else self._due).is_set():
                loop.call_soon_threadsafe(self._wake, urgent)

        while True:
            lane = _urgent_lane if self._urgent.is_set() else _other_lane
            answer, event, seconds, processor_seconds = await lane.run(partial(_timed, self._compute))
            self._sent, finished = answer, time.monotonic()
            if event:
                await self._send(event)
            self._due.clear()
            self._urgent.clear()
            if self._turn != self._answered_turn:
                self._wake(urgent=True)
            with changes.waking(answer.reads, wake):
                await _until(self._due, _lifetime(answer))
                await asyncio.sleep(finished + max(seconds, MIN_INTERVAL_SECONDS) - time.monotonic())
                await _until(self._urgent, finished + REST * seconds - time.monotonic())
                if not self._urgent.is_set():
                    await _until(self._urgent, _reserve(min(processor_seconds, MAX_SHARED_SECONDS)))

    def _wake(self, urgent: bool) -> None:
        self._due.set()
        if urgent:
            self._urgent.set()

    def _compute(self) -> tuple[views.Answer, Event | None]:
        sent, turn = self._sent, self._turn
        was_asked, self._answered_turn = turn != self._answered_turn, turn
        answer = views.answer(self.question, self._session_key, reuse=not was_asked)
        event: Event | None
        if sent and not was_asked and (sent.status, sent.content) == (answer.status, answer.content):
            event = None
        elif answer.status != 200:
            event = Refusal(
                kind="refusal", view=self.id, turn=turn, status=answer.status, body=json.loads(answer.content)
            )
        else:
            patch = _patch(sent.content if sent and sent.status == 200 else b"null", answer.content)
            event = Patched(kind="patched", view=self.id, turn=turn, patch=patch)
        return answer, event


def _timed(compute: Callable[[], tuple[views.Answer, Event | None]]) -> tuple[views.Answer, Event | None, float, float]:
    """The share counts processor time, or a machine that is busy with Spark would make every page lag."""
    started, started_on_processor = time.monotonic(), time.thread_time()
    return *compute(), time.monotonic() - started, time.thread_time() - started_on_processor


@lru_cache(maxsize=8)
def _patch(old: bytes, new: bytes) -> list[patches.Step]:
    return list(patches.between(json.loads(old), json.loads(new), []))


def _lifetime(answer: views.Answer) -> float | None:
    if answer.status >= 500:
        return RETRY_SECONDS
    return (answer.reads.until - timezone.now()).total_seconds() if answer.reads.until else None


def _reserve(seconds: float) -> float:
    """Books the work in the share of what is not urgent, and says how long it has to wait."""
    global _next_share
    now = time.monotonic()
    start = max(_next_share, now - BURST_SECONDS)
    _next_share = start + (1 + REST) * seconds
    return start - now


async def _until(event: asyncio.Event, seconds: float | None) -> None:
    if seconds is None or seconds > 0:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await event.wait()
