import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from live import sockets
from tests.support.sockets import Tab, open_socket
from tests.support.workbooks import Folder

pytestmark = pytest.mark.no_spark


def test_a_socket_needs_a_session_and_this_sites_origin(server):
    for user, origin in [(None, None), ("admin", "http://elsewhere.example")]:
        with pytest.raises(InvalidStatus):
            open_socket(server, user, origin)


def test_only_those_who_can_view_hear_events_and_a_right_ends_and_returns_at_once(server):
    folder = Folder(server, "Sockets")
    workbook = folder.workbook()
    folder.share("socket_viewer", "viewer")
    folder.share("socket_editor", "editor")
    with (
        Tab(server, "socket_stranger") as stranger,
        Tab(server, "socket_viewer") as viewer,
        Tab(server, "socket_editor") as editor,
    ):
        [graph] = {tab.watch(f"{workbook.url}/graph") for tab in (stranger, viewer, editor)}
        for tab in (stranger, viewer):
            tab.send("presence", graph, place={"node": None})
        workbook.sql("first", "SELECT 1")
        for tab in (viewer, editor):
            tab.until(lambda tab=tab: tab.shown[graph]["order"] == ["first"])

        server.cli("grant", folder.path, "socket_viewer", "none")
        viewer.until(lambda: viewer.shown[graph] == 404)
        workbook.sql("second", "SELECT 2")
        editor.until(lambda: len(editor.shown[graph]["order"]) == 2)
        others = [(event["user"], event["place"]) for event in editor.events if event["kind"] == "presence"]
        assert others == [("socket_viewer", {"node": None}), ("socket_viewer", None)]
        for tab in (stranger, viewer):
            # Had it been sent an event, that would come before this answer.
            tab.watch("/inbox")
            assert "second" not in str(tab.events)
        assert [event["kind"] for event in stranger.events if event["view"] == graph] == ["refusal"]

        folder.share("socket_viewer", "viewer")
        viewer.until(lambda: viewer.shown[graph] == editor.shown[graph])


def test_only_a_live_view_can_be_watched(server):
    with Tab(server, "admin") as tab:
        refused = [tab.watch("/projects", {"name": "Watched"}), tab.watch("/tokens"), tab.watch("/no/such/route")]
        assert [tab.shown[view] for view in [*refused, tab.watch("/inbox", {})]] == [400, 400, 404, 405]
    assert not server.api().get("/resources", search="Watched")["items"]


def test_a_socket_that_asks_for_something_outside_the_api_is_closed(server):
    with Tab(server, "admin") as tab, pytest.raises(ConnectionClosed) as closed:
        tab.send("watch", 0, url="/sign-out")
        tab.hear()
    assert closed.value.rcvd.code == sockets.BAD_MESSAGE


def test_a_view_past_the_limit_is_refused_and_the_others_stay(server):
    with Tab(server, "admin") as tab:
        *others, last = (tab.watch("/pause") for _ in range(sockets.MAX_WATCHED + 1))
        assert tab.shown[last] == 429
        tab.send("unwatch", others[0])
        assert tab.shown[tab.watch("/pause")] == {"paused": False}


def test_a_socket_ends_with_its_session(server):
    with Tab(server, "socket_leaver") as tab:
        tab.watch("/inbox")
        server.api("socket_leaver").http.post(f"{server.url}/sign-out")
        with pytest.raises(ConnectionClosed) as closed:
            tab.hear()
    assert closed.value.rcvd.code == sockets.SIGNED_OUT
