import threading

from builds import periodic
from builds.models import Heartbeat


def test_a_task_survives_its_exception_and_a_stuck_one_holds_up_no_other(transactional_db, monkeypatch):
    monkeypatch.setattr(periodic, "_tasks", {})
    monkeypatch.setattr(periodic, "PAUSE_AFTER_ERROR_SECONDS", 0)
    calls, recovered, checked = [], threading.Event(), threading.Event()

    def flaky():
        calls.append(None)
        if len(calls) == 1:
            raise ValueError("Boom")
        recovered.set()

    periodic.register("stuck", checked.wait)
    periodic.register("flaky", flaky)
    with periodic.running():
        try:
            assert recovered.wait(60)
            assert list(Heartbeat.objects.values_list("name", "error")) == [("flaky", "ValueError: Boom")]
        finally:
            checked.set()
