"""Backups of a home in this process. tests/homes has those of a live server."""

import errno
import json
import threading

import pytest
from django.contrib.auth.models import User
from django.db import connection

from catalog import trash
from common.errors import Forbidden, Refused
from operations import database
from operations.backing_up import back_up
from operations.verifying import verify_backup, verify_home
from repositories import hosting
from tests.operations.backups import rows_in

pytestmark = pytest.mark.django_db(transaction=True)


def spoil(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.chmod(0o600)
    path.write_bytes(content)


def test_a_backup_is_one_state_though_others_write_and_delete_meanwhile(admin, home, upload, tmp_path, monkeypatch):
    doomed = upload()
    repository = hosting.create_repository(admin, "code", doomed.dataset.resource.parent_id)
    dump = database.dump

    def others():
        upload(path="/Project/later")
        trash.trash(admin, [doomed.dataset_id, repository.pk])
        trash.delete_for_good(admin, [doomed.dataset_id, repository.pk])
        connection.close()

    def dump_after_others():
        (thread := threading.Thread(target=others)).start()
        thread.join()
        return dump()

    monkeypatch.setattr(database, "dump", dump_after_others)
    backup = tmp_path / "backup"
    assert back_up(admin, backup).damage == verify_backup(backup).damage == []
    assert not type(doomed).objects.filter(pk=doomed.pk)
    assert [row["id"] for row in rows_in(backup, "catalog_transaction")] == [str(doomed.pk)]
    assert [path.name for path in backup.glob("data/*")] == [str(doomed.pk)]
    assert {path.stat().st_mode & 0o077 for path in [backup, *backup.rglob("*")]} == {0}


def test_a_backup_that_fails_leaves_nothing_and_replaces_nothing(admin, home, upload, tmp_path, monkeypatch):
    upload()
    ada = User.objects.create(username="ada")
    (shelf := tmp_path / "shelf").mkdir()
    (shelf / "earlier").write_text("kept")
    for target, cause in [(shelf, "exists already"), (shelf / "earlier", "exists already"), (home / "b", "inside")]:
        with pytest.raises(Refused, match=cause):
            back_up(admin, target)
    with pytest.raises(Forbidden):
        back_up(ada, shelf / "new")
    with pytest.raises(Forbidden):
        verify_home(ada)

    def no_room(file):
        file.close()
        [draft] = shelf.glob("new*")
        with pytest.raises(Refused, match="never finished"):
            verify_backup(draft)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("common.storage.chunks_of", no_room)
    with pytest.raises(Refused, match=r"No backup was made.*No space left"):
        back_up(admin, shelf / "new")
    assert [path.name for path in shelf.iterdir()] == ["earlier"]


def test_damage_is_named_in_the_home_and_in_its_backup(admin, home, upload, tmp_path):
    first, _, lost = upload(), upload(append=True), upload(path="/Project/other")
    folder = first.dataset.resource.parent_id
    altered, lacking = (hosting.folder_of(hosting.create_repository(admin, name, folder).pk) for name in "ab")
    assert verify_home(admin).damage == []
    spoil(first.paths()[0])
    lost.paths()[0].unlink()
    one, another, _ = altered.glob("objects/??/*")
    one.unlink()
    one.write_bytes(another.read_bytes())
    next(lacking.glob("objects/??/*")).unlink()

    found = {each.resource: each for each in verify_home(admin).damage}
    assert found.keys() == {"/Project/source", "/Project/other", "/Project/a", "/Project/b"}
    assert (
        str(found["/Project/source"])
        == f"data/{first.pk}/part-00000.parquet (of /Project/source) does not match its hash"
    )
    assert found["/Project/other"].problem == "is missing"
    files = {each.file for each in found.values()}
    backup = tmp_path / "backup"
    assert {each.file for each in back_up(admin, backup).damage} == files
    spoil(backup / "database/auth_user.jsonl")
    assert {each.file for each in verify_backup(backup).damage} == files | {"database/auth_user.jsonl"}

    listed = json.loads((backup / "manifest.json").read_text())
    for text in (json.dumps(listed)[:-9], json.dumps(listed | {"files": {"../outside": ""}})):
        (backup / "manifest.json").write_text(text)
        assert [each.file for each in verify_backup(backup).damage] == ["manifest.json"]
