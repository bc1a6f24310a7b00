import gzip
import json

import pytest
from django.core.management import CommandError
from django.test import Client

from catalog import uploads
from common.errors import Refused
from file_readers import formats
from tests.support.commands import call_command


def client_of(user, **options):
    client = Client(headers={"host": "localhost"}, **options)
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    return client


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (json.dumps({"revision": 2**63}), "Revision "),
        (json.dumps({"revision": -(10**30)}), "Revision "),
        (json.dumps({"revision": 2**63 - 1}), "no revision 9223372036854775807"),
        ('{"revision": 1, "note": "\\ud800"}', "not valid Unicode"),
        (b'{"note": "\xff"}', "not valid Unicode"),
        ('{"revision": NaN}', "not valid JSON"),
        ('{"revision": ', "not valid JSON"),
        pytest.param('{"revision": ' + "9" * 5000 + "}", "not valid JSON", id="digits"),
        pytest.param("[" * 1_000_000, "nested too deeply", id="depth"),
    ],
)
def test_a_body_that_nothing_could_store_is_refused_with_its_cause(world, body, cause):
    answer = client_of(world.owner).post(f"/api/workbooks/{world.workbook.id}/undo", body, "application/json")
    assert 400 <= answer.status_code < 500
    assert cause in answer.json()["detail"]


def test_a_sign_in_link_with_a_huge_number_is_just_expired(db):
    assert Client(headers={"host": "localhost"}).get(f"/sign-in/{10**30}-abc").status_code == 410


def test_no_answer_may_be_cached(world):
    paths = ["me", f"jobs/{world.job.pk}/plots/0", f"transactions/{world.transaction.pk}/download", "merges/1"]
    assert {client_of(world.owner).get(f"/api/{path}")["Cache-Control"] for path in paths} == {"no-store"}


def test_a_cookie_alone_writes_nothing(world):
    client = client_of(world.owner, enforce_csrf_checks=True)
    assert client.post("/api/projects", {"name": "New"}, "application/json").status_code == 403
    client.cookies["csrftoken"] = token = "a" * 32
    answer = client.post("/api/projects", {"name": "New"}, "application/json", headers={"x-csrftoken": token})
    assert answer.status_code == 200


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "/classified", "--user", "\udcff"], "user holds bytes"),
        (["run", "/classified/classified workbook", "\udcff"], "nodes holds bytes"),
        (["upload", "\udcff.csv", "/classified/new"], "file holds bytes"),
        (["import_workbook", "x" * 300, "/classified/new"], "too long|not a folder"),
        (["export_workbook", "/classified/classified workbook", "--as", "workbook", "--to", "x" * 300], "too long"),
        (["build", "/classified/classified dataset", *["--fallback", "a"] * 101], "at most 100 fallbacks"),
    ],
)
def test_a_command_refuses_bad_arguments(world, arguments, cause):
    assert world.workbook
    with pytest.raises(CommandError, match=cause) as refusal:
        call_command(*arguments)
    assert refusal.value.returncode == 2


def test_a_gzip_that_unpacks_without_end_is_refused_by_its_ratio(world, monkeypatch):
    monkeypatch.setattr(formats, "ANY_RATIO_BYTES", 2**20)
    file = world.disk / "rows.csv.gz"
    file.write_bytes(gzip.compress(b"1\n" * 2**20) * 500)
    with pytest.raises(Refused, match="more than 250 times"):
        uploads.upload_file(world.owner, file, "/classified/rows")
    file.write_bytes(gzip.compress(b"a\n" + b"".join(b"%030d\n" % row for row in range(70_000))))
    assert uploads.upload_file(world.owner, file, "/classified/rows").row_count == 70_000
