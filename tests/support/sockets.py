"""The socket of a browser tab."""

import json
from itertools import count

from websockets.sync.client import connect


def patched(value, patch):
    """What frontend/src/api/patches.ts does, but in place."""
    root = [value]
    for step in patch:
        *way, last = [0, *step["path"]]
        holder = root
        for key in way:
            holder = holder[key]
        if step["op"] == "put":
            holder[last] = step["value"]
        elif step["op"] == "remove":
            del holder[last]
        else:
            holder[last][step["start"] : step["start"] + step["count"]] = step["values"]
    return root[0]


def open_socket(server, user, origin=None, url=None):
    url = url or server.url
    cookie = {"Cookie": f"sessionid={server.cookies(user)['sessionid']}"} if user else {}
    address = f"{url.replace('http', 'ws')}/ws/live"
    return connect(address, origin=origin or url, additional_headers=cookie, max_queue=None, max_size=None)


class Tab:
    """Knows only what its socket has told it. `shown[view]` is an answer, or the status of a refusal."""

    def __init__(self, server, user, url=None):
        self._opening = open_socket(server, user, url=url)
        self.shown, self.events, self._numbers = {}, [], count()

    def __enter__(self):
        self.socket = self._opening.__enter__()
        return self

    def __exit__(self, *exception):
        self._opening.__exit__(*exception)

    def send(self, action, view, **fields):
        self.socket.send(json.dumps({"action": action, "view": view, **fields}))

    def watch(self, path, body=None):
        view = next(self._numbers)
        self.send("watch", view, url=f"/api{path}", body=None if body is None else json.dumps(body))
        self.until(lambda: view in self.shown)
        return view

    def hear(self, timeout=60):
        event = json.loads(self.socket.recv(timeout))
        self.events.append(event)
        view = event["view"]
        if event["kind"] == "refusal":
            self.shown[view] = event["status"]
        elif event["kind"] == "patched":
            before = None if isinstance(self.shown.get(view), int) else self.shown.get(view)
            self.shown[view] = patched(before, json.loads(json.dumps(event["patch"])))
        return event

    def until(self, probe):
        while not (value := probe()):
            self.hear()
        return value
