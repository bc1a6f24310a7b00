import pytest
from django.contrib.auth.models import User

from builds import hooks
from builds.models import Build, Schedule
from builds.planning import batch
from builds.scheduling import access, firing, managing
from catalog import resources, sharing, trash
from catalog.permissions import Role
from common.errors import Conflict, Forbidden, NotFound, Refused
from tests.workbook.local import LocalWorkbook

DAILY = {"kind": "time", "cron": "0 9 * * *"}
INPUTS = {"kind": "data"}


def after(schedule):
    return {"kind": "schedule", "schedule": schedule.pk}


def test_a_time_fires_once_even_for_a_second_engine_or_a_clock_set_back(plant):
    schedule = plant.schedule("b", DAILY, force=True)
    plant.tick(minutes=59, seconds=59)
    assert plant.history(schedule) == []
    plant.tick(seconds=1)
    plant.work()
    # A second engine had listed it as due before the first fired it.
    firing._claim(schedule.pk)
    plant.tick(minutes=-5)
    plant.tick(minutes=10)
    assert plant.history(schedule) == ["succeeded"]
    assert schedule.runs.get().message == "2 built."


def test_missed_times_give_one_run_and_what_is_up_to_date_starts_no_build(plant):
    schedule = plant.schedule("b", DAILY)
    plant.tick(days=40)
    plant.settle()
    assert "catches up" in schedule.runs.get().cause
    plant.tick(hours=1)
    assert (plant.history(schedule), Build.objects.count()) == (["succeeded", "skipped"], 1)


@pytest.mark.parametrize("condition", [DAILY, INPUTS])
def test_triggers_during_a_run_give_one_more_run_after_it(plant, condition):
    schedule = plant.schedule("c", condition)
    for value in (2, 3, 4):
        plant.upload(value)
        plant.tick(days=1)
    assert plant.history(schedule) == ["running"]
    plant.settle()
    assert plant.history(schedule) == ["succeeded", "succeeded"]


def test_data_that_came_out_the_same_is_no_update(plant):
    upper = plant.schedule("a", INPUTS)
    lower = plant.schedule("b", INPUTS, strategy="selected", force=True)
    for value in (1, 2, 3):
        plant.upload(value)
        plant.settle(a=7)
    assert (plant.history(upper), plant.history(lower)) == (["succeeded"] * 2, ["succeeded"])


def test_an_ancestor_that_someone_else_rebuilds_is_an_update(plant):
    schedule = plant.schedule("b", INPUTS)
    batch.start(plant.ada, batch.BuildRequest(datasets=[plant.ids["a"]]))
    plant.settle()
    assert schedule.runs.get().message == "1 built, 1 up to date."


def test_all_of_a_time_and_two_updates(plant):
    other = plant.upload(1, "other")
    both = [{"kind": "data", "datasets": [dataset]} for dataset in (plant.ids["raw"], other)]
    schedule = plant.schedule("c", DAILY, *both, mode="all")
    plant.upload(2)
    plant.tick(hours=1)
    plant.upload(2, "other")
    plant.tick(hours=23)
    assert plant.history(schedule) == []
    plant.tick(hours=1)
    plant.settle()
    plant.tick(days=1)
    assert plant.history(schedule) == ["succeeded"]


def test_new_logic_fires_once_the_typing_stops(plant):
    schedule = plant.schedule("b", {"kind": "logic"})
    plant.book.type("c", "SELECT 1 FROM raw")
    plant.tick(minutes=5)
    for limit in (1, 10):
        plant.book.type("a", f"SELECT * FROM raw LIMIT {limit}")
        plant.tick(seconds=20)
    assert plant.history(schedule) == []
    plant.tick(seconds=10)
    assert plant.history(schedule) == ["running"]


def test_a_follower_runs_after_a_success_only(plant):
    first = plant.schedule("a", DAILY)
    second = plant.schedule("c", after(first))
    plant.tick(hours=1)
    plant.settle(failing="a")
    assert (plant.history(first), plant.history(second)) == (["failed"], [])
    plant.tick(days=1)
    plant.settle()
    assert plant.history(second) == ["succeeded"]
    with pytest.raises(Refused, match="after itself"):
        managing.edit_schedule(plant.ada, first.pk, plant.definition("a", after(second)), first.version)
    managing.delete_schedule(plant.ada, first.pk)
    firing.attend(Schedule.objects.get(pk=second.pk))
    assert plant.history(second) == ["succeeded"]


def test_no_schedule_triggers_itself_though_every_build_comes_out_differently(plant):
    plant.book.add("sql", "d", "SELECT * FROM b", parents=["b"])
    plant.book.save("d")
    plant.ids |= plant.book.opened().outputs()
    whole = plant.schedule("d", INPUTS, force=True)
    plant.upload(2)
    plant.settle()
    assert plant.history(whole) == ["succeeded"]
    managing.delete_schedule(plant.ada, whole.pk)

    ends = plant.schedule("ad", INPUTS, strategy="selected", force=True)
    middle = plant.schedule("b", INPUTS, strategy="selected", force=True)
    for value in (3, 4):
        plant.upload(value)
        plant.settle()
    assert (plant.history(ends), plant.history(middle)) == (["succeeded", "ignored"] * 2, ["succeeded"] * 2)


def test_a_pause_forgets_and_an_edit_does_not(plant):
    schedule = plant.schedule("c", DAILY, INPUTS)
    managing.pause(plant.ada, schedule.pk, paused=True)
    plant.upload(2)
    plant.tick(days=1)
    managing.pause(plant.ada, schedule.pk, paused=False)
    plant.tick()
    assert plant.history(schedule) == []
    plant.upload(3)
    managing.edit_schedule(plant.ada, schedule.pk, plant.definition("c", INPUTS), 1)
    assert plant.history(schedule) == ["running"]
    with pytest.raises(Conflict):
        managing.edit_schedule(plant.ada, schedule.pk, plant.definition("c", DAILY), 1)
    managing.pause(plant.ada, schedule.pk, paused=True)
    managing.run_now(plant.ada, schedule.pk)
    plant.settle()
    assert plant.history(schedule) == ["succeeded", "skipped"]


def test_it_runs_with_the_rights_of_its_last_editor_and_a_refusal_holds_up_no_other(plant, monkeypatch):
    bob, project = User.objects.create_user("bob"), resources.resolve(plant.ada, "/P").pk
    sharing.share(plant.ada, project, "bob", Role.EDITOR)
    his, hers = plant.schedule("a", DAILY, user=bob), plant.schedule("c", DAILY)
    sharing.share(plant.ada, project, "bob", Role.VIEWER)
    heard = []

    def hear(run):
        heard.append((run.schedule, run.status))

    monkeypatch.setattr(hooks.schedule_run_finished, "listeners", [hear])
    plant.tick(hours=1)
    plant.settle()
    assert heard == [(his, "refused"), (hers, "succeeded")]
    assert "rights of bob" in his.runs.get().message
    managing.edit_schedule(plant.ada, his.pk, managing.definition_of(his), his.version)
    assert managing.run_now(plant.ada, his.pk).runs.latest("pk").build.user == plant.ada


def test_it_cannot_rebuild_from_all_rows(plant):
    with pytest.raises(Refused, match="can't rebuild from all rows"):
        plant.schedule("a", DAILY, full=True)


def test_an_exception_loses_no_time_and_holds_up_no_other(plant, monkeypatch):
    broken, sound = plant.schedule("a", DAILY), plant.schedule("c", DAILY)

    def crash(build, specs):
        if specs[0].name == "a":
            raise RuntimeError

    with monkeypatch.context() as patch:
        patch.setattr(hooks.guard_build, "function", crash)
        plant.tick(hours=1)
        plant.tick(minutes=1)
    assert (plant.history(broken), plant.history(sound)) == (["refused"], ["running"])
    plant.tick(minutes=1)
    assert plant.history(broken) == ["refused", "running"]


def test_rights_follow_every_target(plant):
    bob, schedule = User.objects.create_user("bob"), plant.schedule("ac", DAILY)
    sharing.share(plant.ada, plant.ids["a"], "bob", Role.EDITOR)
    assert not access.visible(bob).exists()
    sharing.share(plant.ada, plant.ids["c"], "bob", Role.VIEWER)
    assert access.require(bob, schedule.pk) == schedule
    with pytest.raises(Forbidden):
        managing.run_now(bob, schedule.pk)


def test_what_its_editor_cannot_view_does_not_trigger_it(plant):
    bob = User.objects.create_user("bob")
    sharing.share(plant.ada, plant.ids["b"], "bob", Role.VIEWER)
    book = LocalWorkbook(bob, "/Bob/book")
    book.add("import", "b", dataset=plant.ids["b"])
    book.add("sql", "z", "SELECT * FROM b", parents=["b"])
    book.save("z")
    plant.ids |= book.opened().outputs()
    with pytest.raises(NotFound):
        plant.schedule("z", {"kind": "data", "datasets": [plant.ids["raw"]]}, user=bob)
    schedule = plant.schedule("z", INPUTS, user=bob)
    plant.upload(2)
    plant.settle()
    assert plant.history(schedule) == []
    batch.start(plant.ada, batch.BuildRequest(datasets=[plant.ids["b"]]))
    plant.settle()
    assert plant.history(schedule) == ["succeeded"]


def test_a_connecting_build_starts_at_an_upload_that_is_no_target(plant):
    schedule = plant.schedule(["raw", "b"], DAILY, strategy="between")
    plant.tick(hours=1)
    assert schedule.target_ids() == [plant.ids["b"]]
    assert [job.name for job in schedule.runs.get().build.jobs.all()] == ["a", "b"]


def test_it_is_refused_while_its_target_is_in_the_trash_and_goes_with_it(plant):
    schedule = plant.schedule("c", DAILY)
    trash.trash(plant.ada, [plant.ids["c"]])
    plant.tick(hours=1)
    assert "in the trash" in access.require(plant.ada, schedule.pk).runs.get().message
    trash.delete_for_good(plant.ada, [plant.ids["c"]])
    assert not Schedule.objects.exists()
