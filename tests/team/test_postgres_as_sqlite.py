"""What the code counts on in SQLite holds on PostgreSQL. This process's database is SQLite, so a shell asks."""

import json

import pytest

from tests.support.names import FOUND_BY
from tests.support.server import eventually

pytestmark = pytest.mark.no_spark

VALUES = r"""
import json, secrets
from builds.models import BackgroundTask, Build
from common.errors import Refused

text = "a\0b\ufdd00\ufdd0\0" * 50
nested = {"zz": 1e22, "a": [-0.0, 2**70, "\0", "\ud800"], "m": 1.0}
fields = {"interactive": True, "status": "failed", "branch": text, "fallbacks": nested, "retries": 2**62}
Build.objects.create(**fields)
Build.objects.bulk_create([Build(**fields), Build(**fields)])
found = Build.objects.filter(branch=text, branch__icontains="A\0B", retries=2**62)
same = [repr(row) == repr(fields) for row in found.values(*fields)]
found.delete()
try:
    BackgroundTask.objects.filter(name="scheduler").update(name=secrets.token_hex(9000))
except Refused as refusal:
    print(json.dumps([same, str(refusal)]))
"""

SEARCH = """
import json
from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models.functions import Collate
from database.searching import MAX_LENGTH

with transaction.atomic():
    made = Group.objects.bulk_create(Group(name=name) for names in FOUND_BY.values() for name in names)
    # As on a server whose locale knows only ASCII.
    groups = Group.objects.filter(pk__in=[group.pk for group in made]).annotate(plain=Collate("name", "C"))
    print(json.dumps({text: [*map(str, groups.filter(plain__icontains=text).order_by("pk"))] for text in FOUND_BY}))
    assert groups.get(name__iexact="üBERSICHT").name == "Übersicht"
    assert not groups.filter(name__icontains="Üß" * (MAX_LENGTH // 2))
    transaction.set_rollback(True)
"""

FENCED = """
from concurrent.futures import ThreadPoolExecutor
from django.contrib.auth.models import Group
from django.db import transaction
from database.postgres import locks

def write():
    Group.objects.create(name="fenced")

locks.fence = locks.Fence(f"{locks.ENGINE}, 1")
for way in (write, transaction.atomic(write)):
    print(type(ThreadPoolExecutor().submit(way).exception()).__name__)
print(Group.objects.filter(name="fenced").count(), locks.fence.closed.is_set())
"""


def test_no_thread_of_a_process_can_write_once_its_leases_session_is_gone(server):
    assert server.shell(FENCED).split() == ["LeaseLost", "LeaseLost", "0", "True"]


def test_columns_give_back_exactly_what_they_were_given(server):
    same, refusal = json.loads(server.shell(VALUES))
    assert same == [True] * 3
    assert "too long" in refusal


def test_a_search_ignores_case_in_any_script(server):
    assert json.loads(server.shell(f"FOUND_BY = {FOUND_BY!r}{SEARCH}")) == FOUND_BY


def test_a_write_outside_any_transaction_waits_for_the_write_lock(server, tmp_path, monkeypatch):
    monkeypatch.setitem(server.env, "PGAPPNAME", "lone")
    code = "from django.contrib.auth.models import User; User.objects.filter(pk=0).update(email='')"
    with server.holding_the_write_lock() as waiting:
        shell = server.launch(tmp_path / "log", "shell", "--no-imports", "-c", code)
        eventually(lambda: shell.poll() is not None or "lone" in waiting())
        assert shell.poll() is None
    assert shell.wait(60) == 0
