"""Calls every API route as nobody, a stranger, a viewer, an editor and an owner. The calls are in routes_*.py."""

import importlib
import json
from pathlib import Path
from urllib.parse import urlencode

import pytest
from asgiref.sync import async_to_sync
from django.db import transaction

from flintbook.api import api
from flintbook.asgi import websocket_urlpatterns
from tests.access.world import RANKS, ROUTES, SECRET, World
from tests.support.open_pages import client_of

for table in Path(__file__).parent.glob("routes_*.py"):
    importlib.import_module(f"tests.access.{table.stem}")


def test_every_route_and_socket_is_known():
    paths = api.get_openapi_schema()["paths"]
    served = {f"{method.upper()} {path.removeprefix('/api')}" for path in paths for method in paths[path]}
    assert served == set(ROUTES)
    # test_live_socket.py walks this one.
    assert [str(route.pattern) for route in websocket_urlpatterns] == ["ws/live"]


@pytest.mark.parametrize("route", sorted(ROUTES))
def test_a_route_serves_only_those_with_its_role(route, db, tmp_path):
    world = World(tmp_path)
    call = ROUTES[route](world)
    assert send(route, call, client_of(None))[0] == 401
    for rank in RANKS if call.least == "admin" else RANKS[:-1]:
        world.caller = world.users[rank]
        call = ROUTES[route](world)
        with transaction.atomic():
            status, answer = send(route, call, client_of(world.caller))
            transaction.set_rollback(True)
        if RANKS.index(rank) >= RANKS.index(call.least):
            assert status < 300, (rank, answer)
        else:
            looks_absent = call.least != "admin" and (rank == "stranger" or call.personal)
            assert status == (404 if looks_absent else 403), (rank, answer)
        if rank == "stranger":
            assert SECRET.encode() not in answer


def address(route, call):
    return f"/api{route.split()[1].format(**call.path)}?{urlencode(call.query, doseq=True)}"


def send(route, call, client):
    body = (
        call.body if isinstance(call.body, bytes) else "" if call.body is None else json.dumps(call.body, default=str)
    )
    response = client.generic(route.split()[0], address(route, call), body, content_type="application/json")
    return response.status_code, async_to_sync(collect)(response) if response.streaming else response.content


async def collect(response):
    return b"".join([chunk async for chunk in response])
