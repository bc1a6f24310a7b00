import json

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.sockets import next_event, open_socket, watch
from tests.support.workbooks import Folder


def test_a_socket_needs_a_session_and_this_sites_origin(server):
    for user, origin in [(None, None), ("admin", "http://elsewhere.example")]:
        with pytest.raises(InvalidStatus):
            open_socket(server, user, origin)


def test_only_those_who_can_view_hear_events_and_a_revoked_right_ends_at_once(server):
    folder = Folder(server, "Sockets")
    workbook = folder.workbook()
    folder.share("socket_viewer", "viewer")
    folder.share("socket_editor", "editor")
    with (
        open_socket(server, "socket_stranger") as stranger,
        open_socket(server, "socket_viewer") as viewer,
        open_socket(server, "socket_editor") as editor,
    ):
        assert [watch(socket, workbook.id) for socket in (stranger, viewer, editor)] == [
            "denied",
            "watching",
            "watching",
        ]
        stranger.send(json.dumps({"action": "presence", "resource": workbook.id}))
        workbook.sql("first", "SELECT 1")
        assert next_event(viewer)["kind"] == next_event(editor)["kind"] == "graph"

        # A command is another process, which has to reach the server.
        server.cli("grant", folder.path, "socket_viewer", "none")
        assert next_event(viewer) == {"kind": "denied", "resource": workbook.id}
        workbook.sql("second", "SELECT 2")
        assert [next_event(editor)["kind"] for _ in range(2)] == ["left", "graph"]
        # Had either been sent an event, it would come before this answer.
        assert watch(viewer, workbook.id) == watch(stranger, workbook.id) == "denied"


def test_a_socket_ends_with_its_session(server):
    with open_socket(server, "socket_leaver") as socket:
        server.api("socket_leaver").http.post(f"{server.url}/sign-out")
        with pytest.raises(ConnectionClosed) as closed:
            next_event(socket)
    assert closed.value.rcvd.code == 4401
