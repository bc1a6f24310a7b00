"""What an Idempotency-Key does, in this process."""

import base64
import json
from datetime import timedelta
from urllib.parse import urlencode

import pytest
from django.apps import apps
from django.utils import timezone

from catalog.models import Resource
from repositories import targets
from tests.access import routes_exchange
from tests.access.test_bad_input import client_of
from tests.access.test_every_route import ROUTES
from tests.access.world import World


@pytest.fixture
def world(db, tmp_path):
    return World(tmp_path)


def post(user, path, body, key="one"):
    headers = {} if key is None else {"Idempotency-Key": key}
    return client_of(user).post(f"/api{path}", json.dumps(body, default=str), "application/json", headers=headers)


def receipts():
    return apps.get_model("accounts", "Receipt").objects


def row_counts():
    return {model: model._base_manager.count() for model in apps.get_models() if model.__name__ != "Session"}


@pytest.mark.parametrize(
    "route",
    [
        "/builds/{id}/retry",
        "/merges/{id}/comments",
        "/schedules",
        "/workbooks/{id}/python-export",
        "/merges/{id}/complete",
        "/workbooks/{id}/runs",
        "/uploads/{upload_id}/commit",
    ],
)
def test_a_repeat_gets_the_first_answer_and_does_nothing(world, route):
    call = ROUTES[f"POST {route}"](world)
    path = f"{route.format(**call.path)}?{urlencode(call.query)}"
    first = post(world.owner, path, call.body)
    assert first.status_code < 300, first.text
    before = row_counts()
    second = post(world.owner, path, call.body)
    assert (second.status_code, second.content, row_counts()) == (first.status_code, first.content, before)
    assert [answer["Idempotency-Outcome"] for answer in (first, second)] == ["written", "replayed"]
    assert second["Cache-Control"] == "no-store"
    if route.endswith("export"):
        assert len(targets.by_id(world.owner, world.once(routes_exchange.repository)).branches()) == 2


def test_a_key_is_one_users_for_one_request_and_one_day(world):
    def create(user, key, name="script"):
        return post(user, "/tokens", {"name": name}, key)

    first = create(world.owner, "one").json()
    assert create(world.owner, "one").json() == first
    assert create(world.users["viewer"], "one").json()["secret"] != first["secret"]
    reused = create(world.owner, "one", "another")
    assert reused.status_code == 422 and "another request" in reused.json()["detail"]
    assert [create(world.owner, key).status_code for key in ("", "k" * 256)] == [400, 400]
    for key in ("two", None, None):
        create(world.owner, key)
    assert world.owner.api_tokens.count() == 4

    receipts().update(created_at=timezone.now() - timedelta(hours=25))
    assert create(world.owner, "one").json() != first
    assert receipts().count() == 1


def test_neither_a_new_token_nor_the_key_is_stored_readable(world):
    secret = post(world.owner, "/tokens", {"name": "script"}, "a key of mine").json()["secret"]
    [stored] = receipts().values()
    text = f"{stored} {base64.urlsafe_b64decode(stored['sealed_answer'])}"
    assert secret not in text and "a key of mine" not in text


def test_a_read_and_a_refusal_are_not_remembered(world):
    assert post(world.owner, f"/transactions/{world.transaction.pk}/table/page", {}).status_code == 200
    folder = {"name": world.folder.name, "folder_id": world.project.pk}
    assert post(world.owner, "/folders", folder).status_code == 409
    assert not receipts().exists()
    Resource.objects.filter(pk=world.folder.pk).update(name="out of the way")
    assert post(world.owner, "/folders", folder).status_code == 200


def test_a_write_after_one_that_was_rolled_back_is_remembered(world):
    # An upload tries out its new dataset, and takes that back, before it makes it.
    call = ROUTES["POST /uploads/{upload_id}/commit"](world)
    path, body = f"/uploads/{call.path['upload_id']}/commit", {"folder_id": world.project.pk, "name": "new"}
    first, second = (post(world.owner, path, body) for _ in range(2))
    assert (second.status_code, second.content) == (200, first.content)
