import importlib

import pyarrow.parquet as pq
import pytest
from django.apps import apps
from django.contrib.auth.models import Group, User

from catalog import datasets, moving, permissions, resources, sharing, trash
from catalog.permissions import Role
from common.errors import NotFound
from ontology import defining, writeback
from tests.support.calling import call
from tests.workbook.local import LocalWorkbook

STAFF = {"id": [1], "name": ["ann"], "salary": [9]}
SHAPE = {"title": "id", "properties": [{"column": "id"}, {"column": "name", "editable": True}]}


def build(office, store):
    pq.write_table(office.written_back(store.pk), path := next(office.paths))
    logic = {"fingerprint": "", "parts": {"edits": {"label": "", "hash": "0"}}}
    made = {"logic": logic, "reads": {"source": {"transaction": str(store.source_id), "content_hash": ""}}}
    writer = {"producer_id": store.pk, "producer_key": writeback.KEY, "provenance": made}
    return datasets.commit(office.owner, store.writeback, "master", datasets.stage([path]), **writer)


def define(office, backing, name):
    new = defining.NewObjectType(name=name, folder_id=office.project.pk, backing=backing, key="id", **SHAPE)
    store = defining.define_object_type(office.owner, new)
    store.written = build(office, store)
    return store


@pytest.fixture
def staff(office):
    """A type in the shared project, on a dataset in a project that only the owner can view."""
    office.closed = resources.create_project(office.owner, "Closed")
    return define(office, office.dataset(STAFF, office.closed).pk, "Staff")


def readers(office, store):
    users = {office.owner, office.editor, office.viewer}
    page = f"/transactions/{store.written.pk}/table/page"
    reading = {user for user in users if call(user, "post", page, {}).status_code == 200}
    assert reading == users & set(permissions.holders(Role.VIEWER, store.writeback_id))
    return {user.username for user in reading}


def delete(office, *ids):
    trash.trash(office.owner, ids)
    trash.delete_for_good(office.owner, ids)


def test_no_way_of_reading_a_writeback_serves_those_who_cant_view_its_source(office, staff):
    output, written = staff.writeback_id, staff.written.pk
    reads = [f"/datasets/{output}{part}" for part in ("", "/history", "/ontology", "/build", "/suggested-checks")]
    reads += [f"/transactions/{written}/{part}" for part in ("download", "files", "files/0", "table")]
    for user in (office.viewer, office.editor):
        assert {call(user, "get", path).status_code for path in reads} == {404}
        for listing in ("search=writeback", f"place={office.project.pk}&kinds=dataset"):
            assert call(user, "get", f"/resources?{listing}").json() == {"items": [], "total": 0}
        assert call(user, "post", "/lineage/graph", {"ids": [output]}).json()["nodes"] == []
        with pytest.raises(NotFound):
            LocalWorkbook(user, "/~/Mine").add("import", "staff", dataset=output)
    assert readers(office, staff) == {"owner"}


def test_it_follows_later_changes_of_rights_on_its_source(office, staff):
    office.viewer.groups.add(Group.objects.create(name="payroll"))
    sharing.share(office.owner, office.closed.pk, "payroll", Role.VIEWER, is_group=True)
    assert readers(office, staff) == {"owner", "viewer"}
    office.viewer.groups.clear()
    assert readers(office, staff) == {"owner"}
    moving.move(office.owner, [staff.backing_id], office.project.pk)
    assert readers(office, staff) == {"owner", "editor", "viewer"}


def test_removing_its_source_or_its_type_lets_nobody_in_and_keeps_nobody_out(office, staff):
    sharing.share(office.owner, staff.backing_id, "editor", Role.VIEWER)
    trash.trash(office.owner, [office.closed.pk])
    assert readers(office, staff) == {"owner", "editor"}
    trash.delete_for_good(office.owner, [office.closed.pk])
    assert readers(office, staff) == {"owner", "editor"}
    assert call(office.viewer, "get", f"/ontology/{staff.pk}/history").status_code == 404
    delete(office, staff.pk)
    assert readers(office, staff) == {"owner", "editor"}


def test_neither_another_source_nor_a_type_on_top_of_it_opens_the_rows(office, staff):
    second = define(office, staff.writeback_id, "Second")
    assert readers(office, second) == {"owner"}
    change = SHAPE | {"version": 1, "backing": office.dataset(STAFF).pk}
    assert call(office.owner, "put", f"/object-types/{staff.pk}", change).status_code == 204
    assert readers(office, staff) == readers(office, second) == {"owner"}


def test_a_former_source_that_kept_nobody_out_keeps_no_newcomer_out(office):
    store = define(office, office.dataset(STAFF).pk, "Open")
    delete(office, store.backing_id)
    change = SHAPE | {"version": 1, "backing": office.dataset(STAFF).pk}
    assert call(office.owner, "put", f"/object-types/{store.pk}", change).status_code == 204
    sharing.set_role(office.owner, office.project, newcomer := User.objects.create(username="new"), Role.VIEWER)
    assert permissions.allowed_among(newcomer, [store.pk, store.writeback_id]) == {
        str(store.pk),
        str(store.writeback_id),
    }


def test_only_an_owner_of_both_datasets_lifts_the_restriction(office, staff):
    sharing.share(office.owner, staff.writeback_id, "editor", Role.OWNER)
    sharing.share(office.owner, staff.backing_id, "editor", Role.VIEWER)
    url = f"/resources/{staff.writeback_id}/restrictions"
    [restriction] = call(office.owner, "get", url).json()
    url += f"/{restriction['id']}"
    assert call(office.editor, "put", url, {"lifted": True}).status_code == 403
    call(office.owner, "put", url, {"lifted": True})
    assert readers(office, staff) == {"owner", "editor", "viewer"}
    call(office.owner, "put", url, {"lifted": False})
    assert readers(office, staff) == {"owner", "editor"}


def test_the_upgrade_restricts_every_writeback_that_was_stored_without(office, staff):
    second = define(office, staff.writeback_id, "Second")
    typeless, sourceless = (define(office, office.dataset(STAFF, office.closed).pk, name) for name in "ab")
    delete(office, typeless.pk, sourceless.backing_id)
    apps.get_model("catalog", "Restriction").objects.all().delete()
    importlib.import_module("ontology.migrations.0002_restrict_writebacks").restrict_writebacks(apps, None)
    assert [readers(office, store) for store in (staff, second, typeless, sourceless)] == [{"owner"}] * 4
    assert call(office.viewer, "get", f"/object-types/{sourceless.pk}").status_code == 404
