"""The threads that run background tasks, on the real database."""

import queue
import threading
import time
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.utils import timezone

from builds import background_tasks
from builds.engine import service
from builds.models import BackgroundTask
from common import alarms
from live import changes, events
from notifications import pause
from tests.support.server import eventually

PATIENCE = 60


@pytest.fixture(autouse=True)
def no_other_tasks(transactional_db, monkeypatch):
    monkeypatch.setattr(background_tasks, "_tasks", {})


def register_reporting(read, due=None):
    """Registers a task, and gives a function that waits for what its next turn reads."""
    turns = queue.SimpleQueue()

    def task():
        turns.put(read())
        return due

    background_tasks.register("reader", task)
    return lambda: turns.get(timeout=PATIENCE)


def test_a_task_survives_its_exception_and_a_stuck_one_holds_up_no_other(monkeypatch, admin_user, client, settings):
    settings.SPARE_MODULES = 0
    monkeypatch.setattr(background_tasks, "PAUSE_AFTER_ERROR_SECONDS", 0)
    monkeypatch.setattr(background_tasks, "STUCK_AFTER_SECONDS", 0.2)
    client.force_login(admin_user, backend="django.contrib.auth.backends.ModelBackend")
    calls, released = [], threading.Event()

    def flaky():
        calls.append(None)
        if len(calls) == 1:
            raise ValueError("Boom")

    def slow():
        released.wait()

    def shown():
        return {task["name"]: (task["alive"], task["error"]) for task in client.get("/api/heartbeats").json()}

    background_tasks.register("slow", slow)
    background_tasks.register("flaky", flaky)
    with service.running():
        try:
            eventually(lambda: len(calls) == 2)
            eventually(lambda: shown() == {"flaky": (True, "ValueError: Boom"), "slow": (False, "")})
        finally:
            released.set()
        eventually(lambda: shown()["slow"] == (True, ""))
        with changes.tracking(changes.Reads()) as reads:
            shown()
    assert "lease holder" in reads.changed()
    assert shown() == {"flaky": (False, "ValueError: Boom"), "slow": (False, "")}
    BackgroundTask.objects.filter(name="flaky").update(error_at=timezone.now() - timedelta(hours=1))
    assert shown()["flaky"] == (False, "")


def test_a_task_wakes_for_a_write_for_the_end_of_a_pause_and_for_lost_events():
    next_turn = register_reporting(lambda: (Group.objects.count(), pause.is_on()))
    pause.begin()
    try:
        with background_tasks.running():
            assert next_turn() == (0, True)
            Group.objects.bulk_create([Group(name="one")])
            assert next_turn() == (1, True)
            pause.end()
            assert next_turn() == (1, False)
            for source in (events.EVERYTHING, events.CUT_OFF):
                changes.announce(source)
                assert next_turn() == (1, False)
    finally:
        pause.end()


def test_a_change_during_a_turn_gives_another_turn():
    def read():
        if not (found := Group.objects.exists()):
            Group.objects.create(name="late")
        return found

    next_turn = register_reporting(read)
    with background_tasks.running():
        assert [next_turn(), next_turn()] == [False, True]


def test_a_storm_of_changes_gives_about_a_turn_a_second_and_the_last_is_seen():
    next_turn = register_reporting(Group.objects.count)
    began, turns = time.monotonic(), 1
    with background_tasks.running():
        for number in range(30):
            Group.objects.create(name=str(number))
            time.sleep(0.01)
        while next_turn() < 30:
            turns += 1
    assert turns <= background_tasks.TURNS_AT_ONCE + (time.monotonic() - began) / background_tasks.SECONDS_PER_TURN


def test_a_task_wakes_at_its_time_although_the_clock_jumps(monkeypatch):
    monkeypatch.setattr(alarms, "LONGEST_NAP_SECONDS", 0.05)
    tomorrow = timezone.now() + timedelta(days=1)
    next_turn = register_reporting(lambda: timezone.now() >= tomorrow, due=tomorrow)
    with background_tasks.running():
        assert not next_turn()
        eventually(BackgroundTask.objects.exists)
        monkeypatch.setattr(timezone, "now", lambda: tomorrow)
        assert next_turn()


def test_a_clock_that_is_set_back_does_not_lengthen_a_sleep(monkeypatch):
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)
    naps = alarms.naps_until(now + timedelta(seconds=0.2))
    time.sleep(next(naps, 0))
    now -= timedelta(days=1)
    assert next(naps, None) is None
