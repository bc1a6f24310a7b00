"""An Idempotency-Key between processes."""

import json
import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.workbooks import Folder

# A web process that dies just before the first statement that starts so.
DYING = """
import os
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client

def die(execute, sql, *arguments):
    return os._exit(9) if sql.startswith({statement!r}) else execute(sql, *arguments)

client = Client(headers={{"host": "localhost", "Idempotency-Key": {key!r}}})
client.force_login(User.objects.get(username="admin"), backend="django.contrib.auth.backends.ModelBackend")
connection.ensure_connection()
with connection.execute_wrapper(die):
    client.post("/api/folders", {body!r}, "application/json")
"""


@pytest.mark.no_spark
def test_twins_that_arrive_together_append_once_and_get_one_answer(server):
    folder = Folder(server)
    dataset, api = folder.upload("rows", "rows.csv", b"n\n1\n"), folder.api
    upload = api.post("/uploads", {"name": "more.csv", "size": 4})["id"]
    api.http.put(f"/uploads/{upload}/content?offset=0", content=b"n\n2\n").raise_for_status()
    request = {"json": {"dataset_id": dataset, "append": True}, "headers": {"Idempotency-Key": upload}}
    with ThreadPoolExecutor(6) as threads:
        answers = list(threads.map(lambda _: api.http.post(f"/uploads/{upload}/commit", **request), range(6)))
    assert [answer.status_code for answer in answers] == [200] * 6
    assert len({answer.text for answer in answers}) == 1 and answers[0].json()["row_count"] == 2


@pytest.mark.no_spark
def test_a_crash_leaves_a_write_either_undone_and_repeatable_or_done_and_not(server):
    folder = Folder(server)

    def repeat_after_dying_at(statement):
        key = secrets.token_hex(8)
        body = json.dumps({"name": key, "folder_id": folder.id})
        server.cli("shell", "--no-imports", "-c", DYING.format(statement=statement, key=key, body=body), exit_code=9)
        answer = folder.api.http.post("/folders", content=body, headers={"Idempotency-Key": key})
        assert folder.find(key)
        return answer

    assert repeat_after_dying_at('INSERT INTO "catalog_ancestry"').status_code == 200
    late = repeat_after_dying_at('UPDATE "accounts_receipt"')
    assert late.status_code == 409 and "may have done it" in late.json()["detail"]
