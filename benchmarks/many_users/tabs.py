"""Users browse and edit while builds run. Each tab watches and asks for what a workbook's page does."""

import asyncio
import json
import random
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import httpx
from websockets.asyncio.client import connect

from benchmarks.many_users.scene import ROWS, USERS_PER_WORKBOOK, Scene
from tests.support.server import CSRF
from tests.support.sockets import patched
from tests.support.workbooks import ACTIVE

PAUSE_SECONDS = (1, 3)
SETTLE_SECONDS = 60
WORKBOOK_VIEWS = ("/graph", "/states", "", "/branches", "/merges", "/queue", "/environment")
GRAPH = 0


@dataclass
class Record:
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    failures: list[str] = field(default_factory=list)
    # By workbook and typed word: when its edit was sent, and how much later each tab showed it.
    sent: dict[tuple[str, str], float] = field(default_factory=dict)
    delays: list[float] = field(default_factory=list)
    builds: list[str] = field(default_factory=list)


class Tab:
    def __init__(self, number: int, url: str, scene: Scene, record: Record) -> None:
        self.scene, self.record, self.random = scene, record, random.Random(number)
        self.workbook, self.seat = scene.workbooks[number // USERS_PER_WORKBOOK], number % USERS_PER_WORKBOOK
        self.url, self.book = url, f"/workbooks/{self.workbook}"
        self.headers = {"Cookie": f"sessionid={scene.sessions[number]}; csrftoken={CSRF}", "X-CSRFToken": CSRF}
        # Plain HTTP needs no certificates, and loading them for each user takes seconds.
        self.http = httpx.AsyncClient(base_url=f"{url}/api", headers=self.headers, timeout=120, verify=False)
        self.revision, self.text = 0, ""
        self.typed: list[str] = []
        self.seen: set[str] = set()
        self.watched = [*(self.book + view for view in WORKBOOK_VIEWS), f"/resources/{self.workbook}", "/inbox"]
        self.shown: dict[int, Any] = {}

    async def ask(self, kind: str, method: str, path: str, body: object = None) -> Any:
        started = time.monotonic()
        try:
            response = (await self.http.request(method, path, json=body)).raise_for_status()
        except httpx.HTTPError as error:
            self.record.failures.append(f"{kind}: {error!r}")
            return None
        self.record.seconds[kind].append(time.monotonic() - started)
        return response.json() if response.content else {}

    async def open(self) -> asyncio.Task[None]:
        address = f"{self.url.replace('http', 'ws')}/ws/live"
        self.socket = await connect(address, origin=self.url, additional_headers=self.headers, open_timeout=120)
        for view, path in enumerate(self.watched):
            await self.socket.send(json.dumps({"action": "watch", "view": view, "url": f"/api{path}"}))
        while len(self.shown) < len(self.watched):
            self._hear(await self.socket.recv())
        return asyncio.create_task(self._listen())

    async def is_current(self) -> bool:
        return all([self.shown[view] == (await self.http.get(path)).json() for view, path in enumerate(self.watched)])

    async def work(self, until: float) -> None:
        while time.monotonic() < until:
            await asyncio.sleep(self.random.uniform(*PAUSE_SECONDS))
            await (self._edit() if self.random.random() < 0.3 else self._browse())

    async def _edit(self) -> None:
        word = f"w{self.seat}x{len(self.typed)};"
        text = self.text.replace(f"seat{self.seat}:", f"seat{self.seat}: {word}")
        edit = {"op": "set_text", "id": "notes", "text": text, "base": self.text}
        self.record.sent[self.workbook, word] = time.monotonic()
        if answer := await self.ask("Edit", "POST", f"{self.book}/edits", {"edits": [edit], "based_on": self.revision}):
            self.typed.append(word)
            self._take(answer["graph"])

    async def _browse(self) -> None:
        page = {"offset": self.random.randrange(ROWS - 200), "limit": 200}
        place = {"node": f"step{self.random.randrange(5)}"}
        await self.socket.send(json.dumps({"action": "presence", "view": GRAPH, "place": place}))
        choices = [
            ("List a folder", "GET", f"/resources?place={self.scene.folder}"),
            ("Search", "GET", f"/resources?search=totals{self.random.randrange(10)}"),
            ("Read 200 rows", "POST", f"/transactions/{self.scene.table}/table/page", page),
            ("Open a workbook's graph", "GET", f"/workbooks/{self.random.choice(self.scene.workbooks)}/graph"),
            ("List builds", "GET", "/builds"),
        ]
        await self.ask(*self.random.choice(choices))

    async def _listen(self) -> None:
        async for message in self.socket:
            self._hear(message)
        self.record.failures.append("A socket was closed.")

    def _hear(self, message: str | bytes) -> None:
        event = json.loads(message)
        if event["kind"] == "refusal":
            self.record.failures.append(f"{self.watched[event['view']]}: {event['status']}")
        elif event["kind"] == "patched":
            self.shown[event["view"]] = patched(self.shown.get(event["view"]), event["patch"])
            if event["view"] == GRAPH:
                self._take(self.shown[GRAPH])
                words = {word for word in _notes(self.shown[GRAPH]).split() if word.endswith(";")} - self.seen
                self.record.delays += [time.monotonic() - self.record.sent[self.workbook, word] for word in words]
                self.seen |= words

    def _take(self, graph: dict[str, Any]) -> None:
        if graph["revision"] > self.revision:
            self.revision, self.text = graph["revision"], _notes(graph)


def _notes(graph: dict[str, Any]) -> str:
    [text] = (node["code"] for node in graph["nodes"] if node["id"] == "notes")
    return text


async def keep_building(tab: Tab, until: float) -> None:
    while time.monotonic() < until:
        build = await tab.ask("Start a build", "POST", "/builds", {"datasets": tab.scene.outputs, "force": True})
        while build and build["status"] in ACTIVE:
            await asyncio.sleep(1)
            build = await tab.ask("Follow a build", "GET", f"/builds/{build['id']}")
        tab.record.builds.append(build["status"] if build else "lost")


async def play(urls: list[str], scene: Scene, seconds: int) -> Record:
    record = Record()
    tabs = [Tab(number, urls[number % len(urls)], scene, record) for number in range(len(scene.sessions))]
    listening = await asyncio.gather(*(tab.open() for tab in tabs))
    until = time.monotonic() + seconds
    await asyncio.gather(keep_building(tabs[0], until), *(tab.work(until) for tab in tabs))
    until = time.monotonic() + SETTLE_SECONDS
    for tab in tabs:
        while not (is_current := await tab.is_current()) and time.monotonic() < until:
            await asyncio.sleep(1)
        text = _notes((await tab.http.get(f"{tab.book}/graph")).json())
        record.failures += [f"The edit {word} was lost." for word in tab.typed if text.count(word) != 1]
        record.failures += ["A tab shows something old."] * (not is_current)
    record.failures += [repr(task.exception()) for task in listening if task.done()]
    for task in listening:
        task.cancel()
    await asyncio.gather(*(tab.socket.close() for tab in tabs), *(tab.http.aclose() for tab in tabs))
    return record
