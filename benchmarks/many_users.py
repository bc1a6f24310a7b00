"""Fifty users browse and edit while builds run: python -m benchmarks.many_users [single|team]... [--seconds N]"""

import argparse
import asyncio
import json
import random
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import Any

import httpx
from websockets.asyncio.client import ClientConnection, connect

from tests.support.server import CSRF, Server
from tests.support.team import Team
from tests.support.workbooks import ACTIVE, Folder

USERS, USERS_PER_WORKBOOK, ROWS = 50, 5, 100_000
PAUSE_SECONDS = (1, 3)
SETTLE_SECONDS = 3
SETUPS = {"single": Server, "team": Team}
HEARD = "From an edit to its event in a tab"
SIGN_IN = """
from django.contrib.auth.models import Group, User
from django.test import Client
group = Group.objects.create(name="analysts")
for number in range({count}):
    client = Client()
    client.force_login(group.user_set.create(username=f"user{{number}}"), "django.contrib.auth.backends.ModelBackend")
    print(client.cookies["sessionid"].value)
"""


@dataclass
class Scene:
    folder: str
    table: str
    workbooks: list[str]
    outputs: list[str]
    sessions: list[str]


@dataclass
class Record:
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    failures: list[str] = field(default_factory=list)
    # By revision: when its edit was sent, and when the tabs on its workbook heard of it.
    sent: dict[int, float] = field(default_factory=dict)
    heard: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))
    builds: list[str] = field(default_factory=list)


def set_scene(server: Server) -> Scene:
    folder = Folder(server)
    sessions = server.shell(SIGN_IN.format(count=USERS)).split()
    server.cli("grant", "/Shared", "analysts", "editor", "--group")
    source = folder.dataset("orders", {"id": list(range(ROWS)), "shop": [n % 97 for n in range(ROWS)]})
    books = [folder.workbook(f"Workbook {number}") for number in range(USERS // USERS_PER_WORKBOOK)]
    for number, book in enumerate(books):
        book.import_dataset("orders", source)
        book.sql(f"totals{number}", "SELECT shop, sum(id) AS total FROM orders GROUP BY shop", saved=True)
        for step in range(5):
            book.python(f"step{step}", f"def step{step}(totals{number}):\n    return totals{number}.limit({step})\n")
        # All of a workbook's users type into this one node, each on a line of their own.
        book.sql("notes", "".join(f"-- seat{seat}:\n\n" for seat in range(USERS_PER_WORKBOOK)) + "SELECT * FROM orders")
    table = folder.api.get(f"/datasets/{source}")["head"]["id"]
    outputs = [folder.find(f"totals{number}") for number in range(len(books))]
    return Scene(folder.id, table, [book.id for book in books], outputs, sessions)


class Tab:
    """Asks for what the browser asks for, when it would."""

    def __init__(self, number: int, url: str, scene: Scene, record: Record) -> None:
        self.scene, self.record, self.random = scene, record, random.Random(number)
        self.workbook, self.seat = scene.workbooks[number // USERS_PER_WORKBOOK], number % USERS_PER_WORKBOOK
        self.url, self.book = url, f"/workbooks/{self.workbook}"
        self.headers = {"Cookie": f"sessionid={scene.sessions[number]}; csrftoken={CSRF}", "X-CSRFToken": CSRF}
        # Plain HTTP needs no certificates, and loading them for each user takes seconds.
        self.http = httpx.AsyncClient(base_url=f"{url}/api", headers=self.headers, timeout=120, verify=False)
        self.revision, self.text = 0, ""
        self.typed: list[str] = []
        self.graph_due, self.states_due = asyncio.Event(), asyncio.Event()

    async def ask(self, kind: str, method: str, path: str, body: object = None) -> Any:
        started = time.monotonic()
        try:
            response = (await self.http.request(method, path, json=body)).raise_for_status()
        except httpx.HTTPError as error:
            self.record.failures.append(f"{kind}: {error!r}")
            return None
        self.record.seconds[kind].append(time.monotonic() - started)
        return response.json() if response.content else {}

    async def open(self) -> list[asyncio.Task[None]]:
        address = f"{self.url.replace('http', 'ws')}/ws/live"
        self.socket = await connect(address, origin=self.url, additional_headers=self.headers, open_timeout=120)
        await self.socket.send(json.dumps({"action": "watch", "resource": self.workbook}))
        await self.socket.recv()
        self._take((await self.http.get(f"{self.book}/graph")).json())
        refetching = [_whenever(self.graph_due, self._fetch_graph), _whenever(self.states_due, self._fetch_states)]
        return [asyncio.create_task(work) for work in (self._listen(self.socket), *refetching)]

    async def work(self, until: float) -> None:
        while time.monotonic() < until:
            await asyncio.sleep(self.random.uniform(*PAUSE_SECONDS))
            await (self._edit() if self.random.random() < 0.3 else self._browse())

    async def _edit(self) -> None:
        word, started = f"w{self.seat}x{len(self.typed)};", time.monotonic()
        text = self.text.replace(f"seat{self.seat}:", f"seat{self.seat}: {word}")
        edit = {"op": "set_text", "id": "notes", "text": text, "base": self.text}
        if answer := await self.ask("Edit", "POST", f"{self.book}/edits", {"edits": [edit], "based_on": self.revision}):
            self.typed.append(word)
            self.record.sent[answer["made"]] = started
            self._take(answer["graph"])

    async def _browse(self) -> None:
        page = {"offset": self.random.randrange(ROWS - 200), "limit": 200}
        place = {"branch": "master", "node": f"step{self.random.randrange(5)}"}
        await self.socket.send(json.dumps({"action": "presence", "resource": self.workbook, "place": place}))
        choices = [
            ("List a folder", "GET", f"/resources?place={self.scene.folder}"),
            ("Search", "GET", f"/resources?search=totals{self.random.randrange(10)}"),
            ("Read 200 rows", "POST", f"/transactions/{self.scene.table}/table/page", page),
            ("Open a workbook's graph", "GET", f"/workbooks/{self.random.choice(self.scene.workbooks)}/graph"),
            ("List builds", "GET", "/builds"),
        ]
        await self.ask(*self.random.choice(choices))

    async def _listen(self, socket: ClientConnection) -> None:
        async for message in socket:
            event = json.loads(message)
            if event["kind"] == "graph":
                self.record.heard[event["revision"]].append(time.monotonic())
                if event["revision"] > self.revision:
                    self.graph_due.set()
            elif event["kind"] == "jobs":
                self.states_due.set()
        self.record.failures.append("A socket was closed.")

    async def _fetch_graph(self) -> None:
        if graph := await self.ask("Fetch what changed", "GET", f"{self.book}/graph?since={self.revision}"):
            self._take(graph)

    async def _fetch_states(self) -> None:
        await self.ask("Fetch the nodes' states", "GET", f"{self.book}/states")

    def _take(self, graph: dict[str, Any]) -> None:
        if graph["revision"] > self.revision:
            self.revision = graph["revision"]
            self.text = next((node["code"] for node in graph["nodes"] if node["id"] == "notes"), self.text)
            self.states_due.set()


async def _whenever(due: asyncio.Event, fetch: Callable[[], Awaitable[None]]) -> None:
    while await due.wait():
        due.clear()
        await fetch()


async def keep_building(tab: Tab, until: float) -> None:
    while time.monotonic() < until:
        build = await tab.ask("Start a build", "POST", "/builds", {"datasets": tab.scene.outputs, "force": True})
        while build and build["status"] in ACTIVE:
            await asyncio.sleep(1)
            build = await tab.ask("Follow a build", "GET", f"/builds/{build['id']}")
        tab.record.builds.append(build["status"] if build else "lost")


async def play(urls: list[str], scene: Scene, seconds: int) -> Record:
    record = Record()
    tabs = [Tab(number, urls[number % len(urls)], scene, record) for number in range(USERS)]
    background = [task for tasks in await asyncio.gather(*(tab.open() for tab in tabs)) for task in tasks]
    until = time.monotonic() + seconds
    await asyncio.gather(keep_building(tabs[0], until), *(tab.work(until) for tab in tabs))
    await asyncio.sleep(SETTLE_SECONDS)
    for tab in tabs:
        graph = (await tab.http.get(f"{tab.book}/graph")).json()
        [text] = (node["code"] for node in graph["nodes"] if node["id"] == "notes")
        record.failures += [f"The edit {word} was lost." for word in tab.typed if text.count(word) != 1]
        record.failures += ["A tab shows old text."] * (tab.text != text)
    record.failures += [repr(task.exception()) for task in background if task.done()]
    for task in background:
        task.cancel()
    await asyncio.gather(*(tab.socket.close() for tab in tabs), *(tab.http.aclose() for tab in tabs))
    return record


def report(name: str, record: Record, seconds: int) -> list[str]:
    """Returns what went wrong."""
    requests = sum(map(len, record.seconds.values()))
    print(f"\n{name}: {requests} requests in {seconds} s, {len(record.sent)} edits, builds: {record.builds}")
    delays = [at - started for revision, started in record.sent.items() for at in record.heard[revision]]
    print("| Request | Count | Median | 95% | Slowest |\n|---|---|---|---|---|")
    for kind, times in [*sorted(record.seconds.items()), (HEARD, delays)]:
        figures = statistics.median(times), sorted(times)[int(0.95 * len(times))], max(times)
        print(f"| {kind} | {len(times)} | " + " | ".join(f"{1000 * figure:,.0f} ms" for figure in figures) + " |")
    missed = len(record.sent) * USERS_PER_WORKBOOK - len(delays)
    failed = [f"A build {status}." for status in record.builds if status != "succeeded"]
    return record.failures + failed + ["A tab missed an edit's event."] * missed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("setups", nargs="*", default=list(SETUPS))
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    faults = []
    for name in options.setups:
        with TemporaryDirectory() as folder, SETUPS[name](folder) as server:
            urls = server.urls if isinstance(server, Team) else [server.url]
            record = asyncio.run(play(urls, set_scene(server), options.seconds))
            log = server.log.read_text()
        faults += report(name, record, options.seconds) + [log] * ("Traceback" in log)
    assert not faults, Counter(faults)


if __name__ == "__main__":
    main()
