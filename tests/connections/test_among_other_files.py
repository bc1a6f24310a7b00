"""How Files, Data Lineage, Data Health and schedules take syncs and exports."""

import pytest
from django.contrib.auth.models import User

from builds.scheduling import managing, runs
from catalog import dependents, moving, resources, sharing
from catalog.models import MASTER, Resource
from catalog.permissions import Role
from health import suggestions
from lineage.network import Network
from lineage.nodes import show_graph


@pytest.fixture
def linked(desk):
    """A connection, a sync from it and an export of that."""
    connection = desk.connect("postgresql://ann@127.0.0.1:1/shop")
    sync = desk.sync(connection, table="orders")
    return connection, sync, desk.export(connection, sync, table="copy")


def colleague(desk, *files):
    user = User.objects.create(username="bo")
    for file in files:
        sharing.share(desk.admin, file, "bo", Role.EDITOR)
    return user


def test_a_connection_moves_without_its_datasets(desk, linked):
    private = resources.create(desk.admin, Resource.FOLDER, "private", desk.project.pk)
    assert not moving.left_behind(desk.admin, linked[:1], private.pk)


def test_syncs_and_exports_depend_on_their_connection_and_not_the_reverse(desk, linked):
    connection, sync, export = linked
    found = dependents.find(desk.admin, [connection]).listed
    assert [(each.kind, each.url, each.how) for each in found] == [
        ("dataset", f"/datasets/{sync}", "Is synced from file 0."),
        ("export", f"/datasets/{export}", "Sends through file 0. Sends file 1."),
    ]
    assert not dependents.find(desk.admin, [export]).listed


def test_lineage_hides_a_connection_and_the_destinations_in_it(desk, linked):
    _, sync, export = linked
    network = Network(colleague(desk, sync, export), MASTER, [])
    hidden, synced, sending = show_graph(network, network.keys(linked)).nodes
    assert (hidden.kind, synced.parents, synced.reads_outside) == ("hidden", [hidden.id], True)
    assert (sending.is_export, sending.parents, sending.destination) == (True, [synced.id], None)


def test_no_check_on_an_exports_list_of_sends_is_suggested(desk, tmp_path):
    export = desk.export(desk.connect(f"file://{tmp_path}"), desk.dataset({"id": [1]}), file="out.csv")
    desk.built(export)
    assert [check.rule.kind for check in suggestions.suggest(desk.admin, export, MASTER)] == ["job_status"]


def test_a_schedule_says_why_it_left_a_sync_out(desk, linked):
    _, sync, _ = linked
    own = desk.connect("postgresql://bo@127.0.0.1:1/reports")
    export = desk.export(own, sync, table="copy")
    daily = {"conditions": [{"kind": "time", "cron": "0 9 * * *"}]}
    definition = managing.ScheduleDefinition(name="nightly", build={"datasets": [export]}, trigger=daily)
    schedule = managing.create_schedule(colleague(desk, own, sync, export), definition)
    runs.start(schedule, definition.trigger, "It is nine.", [])
    assert schedule.runs.get().message == "Syncs and exports whose connection bo may not use were left out: 1."
