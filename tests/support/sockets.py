"""The socket of a browser tab."""

import json

from websockets.sync.client import connect


def open_socket(server, user, origin=None, url=None):
    url = url or server.url
    cookie = {"Cookie": f"sessionid={server.cookies(user)['sessionid']}"} if user else {}
    return connect(
        f"{url.replace('http', 'ws')}/ws/live", origin=origin or url, additional_headers=cookie, max_queue=None
    )


def next_event(socket):
    while (event := json.loads(socket.recv(60)))["kind"] == "access":
        pass
    return event


def watch(socket, resource):
    socket.send(json.dumps({"action": "watch", "resource": resource}))
    return next_event(socket)["kind"]
