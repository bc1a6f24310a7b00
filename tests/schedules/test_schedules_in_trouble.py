import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.db.migrations.loader import MigrationLoader
from django.test import Client

from builds.models import Schedule
from builds.scheduling import managing
from catalog import resources, sharing, trash
from catalog.permissions import Role
from health import checks, evaluation
from health.rules import CheckDefinition
from notifications import inbox
from tests.workbook.local import LocalWorkbook

DAILY = {"kind": "time", "cron": "0 9 * * *"}
INPUTS = {"kind": "data"}


def heard(user):
    return [item.message for item in inbox.inbox_of(user).reverse()]


def titles(user):
    return [message.title.partition("” ")[2] for message in heard(user)]


def get(user, path):
    client = Client(headers={"host": "localhost"})
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client.get(f"/api{path}").json()


def last_run(user, schedule):
    return get(user, f"/schedules/{schedule.pk}")["last_run"]


def status_check(plant, name):
    return checks.add_checks(plant.ada, [plant.ids[name]], CheckDefinition(rule={"kind": "schedule_status"}))[0]


def verdict(user, check):
    evaluation.evaluate_activity()
    return get(user, f"/health/checks/{check.pk}/results")[0]


def give(plant, role, resource=None):
    resource = resources.resolve(plant.ada, resource or "/P")
    sharing.set_role(plant.ada, resource, plant.bob, role)


@pytest.fixture
def plant(plant):
    plant.bob = User.objects.create_user("bob")
    return plant


@pytest.fixture
def downstream(plant):
    """Bob's z reads b, and he may build all that is above it."""
    give(plant, Role.EDITOR)
    give(plant, Role.VIEWER, "/P/b")
    book = LocalWorkbook(plant.bob, "/Bob/book")
    book.add("import", "b", dataset=plant.ids["b"])
    book.add("sql", "z", "SELECT * FROM b", parents=["b"])
    book.save("z")
    plant.ids |= book.opened().outputs()
    schedule = plant.schedule("z", INPUTS, user=plant.bob)
    plant.upload(2)
    plant.settle()
    return schedule


def test_its_owner_hears_once_of_a_failure_again_of_another_and_once_of_the_recovery(plant):
    schedule = plant.schedule("b", DAILY, force=True)
    for failing in ("", "a", "a", "b", "", ""):
        plant.tick(days=1)
        plant.settle(failing=failing)
    assert titles(plant.ada) == ["failed", "failed", "has recovered"]
    first, build = heard(plant.ada)[0], schedule.runs.order_by("pk")[1].build_id
    assert (first.title, first.url) == ("The schedule “Of b” failed", f"/builds/{build}")
    assert "a failed." in first.body
    assert "Boom" not in first.body


def test_the_history_and_the_check_name_dataset_and_cause_to_those_who_may_read_them(plant):
    schedule, check = plant.schedule("b", DAILY), status_check(plant, "b")
    plant.tick(hours=1)
    plant.settle(failing="a")

    def read_by(user):
        return get(user, f"/schedules/{schedule.pk}/runs")["items"][0]["message"], verdict(user, check)["message"]

    history, checked = read_by(plant.ada)
    assert history.endswith("a failed: Boom")
    assert checked == f"The last scheduled run failed. “Of b”: {history}"
    alert = heard(plant.ada)[-1]
    assert (alert.title, alert.body.splitlines()[-1]) == ("Failing: Schedule status on b", "a failed.")
    give(plant, Role.VIEWER, "/P/b")
    assert all(text.endswith("1 failed, 1 aborted.") for text in read_by(plant.bob))
    give(plant, Role.VIEWER, "/P/a")
    assert all(text.endswith("a failed.") for text in read_by(plant.bob))


def test_a_check_does_not_name_a_schedule_that_its_reader_cannot_see(plant):
    plant.schedule("bc", DAILY)
    check = status_check(plant, "b")
    give(plant, Role.VIEWER, "/P/b")
    plant.tick(hours=1)
    plant.settle(failing="bc")
    assert verdict(plant.bob, check)["message"] == "The last scheduled run failed."


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/P/book", "The workbook, type or connection that makes b is in the trash."),
        ("/P/b", "A target is in the trash: b."),
        ("/P/a", "An input of b is in the trash."),
    ],
)
def test_an_update_that_meets_the_trash_is_refused_and_run_once_it_can_be(plant, path, reason):
    schedule, check = plant.schedule("b", INPUTS), status_check(plant, "b")
    plant.upload(2)
    plant.settle()
    trashed = resources.resolve(plant.ada, path).pk
    trash.trash(plant.ada, [trashed])
    plant.upload(3)
    for _ in range(3):
        plant.tick(minutes=1)
    assert plant.history(schedule) == ["succeeded", "refused"]
    assert last_run(plant.ada, schedule)["message"] == reason
    assert reason in heard(plant.ada)[0].body
    trash.restore(plant.ada, [trashed])
    assert verdict(plant.ada, check)["status"] == "failing"
    plant.tick(minutes=1)
    plant.settle()
    plant.upload(4)
    plant.settle()
    assert plant.history(schedule) == ["succeeded", "refused", "succeeded", "succeeded"]
    assert [title for title in titles(plant.ada) if title] == ["can't run", "has recovered"]


@pytest.mark.parametrize("left", [Role.VIEWER, None])
def test_an_update_that_its_owner_has_no_right_to_build_is_refused_and_run_once_they_have(plant, left):
    give(plant, Role.EDITOR)
    schedule = plant.schedule("b", INPUTS, user=plant.bob)
    give(plant, left)
    plant.upload(2)
    plant.tick()
    assert "bob no longer has the editor role on b" in last_run(plant.ada, schedule)["message"]
    assert ("It builds b" in heard(plant.bob)[0].body) == bool(left)
    give(plant, Role.EDITOR)
    plant.tick(minutes=1)
    plant.settle()
    assert plant.history(schedule) == ["refused", "succeeded"]
    # Bob could not have mended it, so the owner of the target heard too.
    assert titles(plant.bob) == titles(plant.ada) == ["can't run", "has recovered"]


def test_one_that_is_resumed_with_its_workbook_in_the_trash_says_so(plant):
    schedule = plant.schedule("b", INPUTS)
    managing.pause(plant.ada, schedule.pk, paused=True)
    trash.trash(plant.ada, [plant.book.id])
    managing.pause(plant.ada, schedule.pk, paused=False)
    plant.upload(2)
    plant.tick(minutes=1)
    trash.restore(plant.ada, [plant.book.id])
    plant.tick(minutes=1)
    plant.settle()
    assert plant.history(schedule) == ["refused", "succeeded"]


def test_each_refused_time_is_in_the_history_but_only_the_first_in_the_inbox(plant):
    give(plant, Role.EDITOR)
    schedule = plant.schedule("c", DAILY, user=plant.bob)
    User.objects.filter(username="bob").update(is_active=False)
    for _ in range(4):
        plant.tick(hours=12)
    assert (plant.history(schedule), titles(plant.ada)) == (["refused"] * 2, ["can't run"])
    User.objects.filter(username="bob").update(is_active=True)
    plant.tick(minutes=1)
    assert plant.history(schedule)[-1] == "running"


def test_one_target_whose_workbook_is_in_the_trash_is_not_passed_over(plant, downstream):
    schedule = plant.schedule("cz", DAILY, user=plant.bob)
    trash.trash(plant.bob, [resources.resolve(plant.bob, "/Bob/book").pk])
    plant.tick(hours=1)
    assert "makes z is in the trash" in last_run(plant.bob, schedule)["message"]


def test_a_target_that_is_no_longer_saved_is_named(plant):
    schedule = plant.schedule("bc", DAILY)
    plant.book.save("c", saved=False)
    plant.tick(hours=1)
    plant.settle()
    assert schedule.runs.get().message == "2 built. No saved node or sync makes c any more."


@pytest.mark.parametrize("loss", ["trash", "viewer", "stranger"])
def test_an_update_far_upstream_that_it_can_no_longer_reach_is_told_of_and_caught_up_on(plant, downstream, loss):
    if loss == "trash":
        trash.trash(plant.ada, [plant.book.id])
    else:
        give(plant, Role.VIEWER if loss == "viewer" else None)
    for value in (3, 4):
        plant.upload(value)
        plant.tick(minutes=1)
    assert plant.history(downstream) == ["succeeded", "refused"]
    assert "is upstream of" in heard(plant.bob)[0].body
    trash.restore(plant.ada, [plant.book.id]) if loss == "trash" else give(plant, Role.EDITOR)
    plant.tick(minutes=1)
    plant.settle()
    assert last_run(plant.bob, downstream)["message"] == "3 built."


@pytest.mark.parametrize("answer", ["run", "save"])
def test_its_owner_can_go_on_without_what_is_out_of_reach(plant, downstream, answer):
    give(plant, None)
    plant.upload(3)
    plant.tick()
    if answer == "run":
        managing.run_now(plant.bob, downstream.pk)
    else:
        managing.edit_schedule(plant.bob, downstream.pk, managing.definition_of(downstream), 1)
    plant.upload(4)
    plant.tick(hours=1)
    assert plant.history(downstream) == ["succeeded", "refused", "skipped"]


def test_it_comes_to_watch_what_its_owner_gains_a_right_to(plant, downstream):
    give(plant, None)
    Schedule.objects.all().delete()
    schedule = plant.schedule("z", INPUTS, user=plant.bob)
    give(plant, Role.EDITOR)
    plant.tick(hours=1)
    plant.upload(3)
    plant.settle()
    assert plant.history(schedule) == ["succeeded"]


def test_an_upgrade_revives_a_schedule_that_had_stopped_watching(plant):
    schedule = plant.schedule("b", INPUTS)
    schedule.watched.clear()
    Schedule.objects.update(seen={})
    [migration] = [one for (_, name), one in MigrationLoader(None).disk_migrations.items() if "wake_schedules" in name]
    migration.operations[0].code(apps, None)
    plant.tick()
    plant.upload(2)
    plant.settle()
    assert plant.history(schedule) == ["succeeded"]


def test_a_schedule_whose_trigger_can_never_hold_again_says_so(plant):
    watched = plant.upload(1, "signal")
    schedule = plant.schedule("a", {"kind": "data", "datasets": [watched]})
    trash.trash(plant.ada, [watched])
    trash.delete_for_good(plant.ada, [watched])
    plant.tick(minutes=1)
    assert get(plant.ada, f"/schedules/{schedule.pk}")["words"] == "When a deleted dataset updates."
    assert "were deleted" in last_run(plant.ada, schedule)["message"] and titles(plant.ada) == ["can't run"]
