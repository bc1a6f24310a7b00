"""Two real engines, of which the one at work is frozen or killed."""

import signal

import httpx
import psutil
import pytest

from builds.engine.service import ACTIVE, DEPOSED, STANDING_BY
from tests.support.clock import ClockedServer
from tests.support.processes import all_gone
from tests.support.server import eventually
from tests.support.team import Team
from tests.support.workbooks import Folder, Gate, finished

pytestmark = pytest.mark.spark

NODE = """
import os
import pandas as pd

def out():
    print("Begun", flush=True)
    {wait}
    return pd.DataFrame({{"module": [os.environ["HOME"]]}})
"""


class ClockedTeam(ClockedServer, Team):
    pass


class Engine:
    def __init__(self, process, log):
        self.process, self.log = process, log

    def roles(self):
        return [line for line in self.log.read_text().splitlines() if line in (ACTIVE, DEPOSED, STANDING_BY)]

    def become(self, role):
        eventually(lambda: self.roles()[-1:] == [role])

    def processes(self):
        return psutil.Process(self.process.pid).children(recursive=True)


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with ClockedTeam(tmp_path_factory.mktemp("takeover"), LEASE_SECONDS=4) as running:
        log = running.log.with_name("second.log")
        running.engines = [Engine(running.engine, running.log), Engine(running.launch(log, "engine"), log)]
        yield running


@pytest.fixture
def engines(team):
    """The one at work, and the one that stands by."""

    def by_role():
        found = {role: engine for engine in team.engines for role in engine.roles()[-1:]}
        return found.keys() == {ACTIVE, STANDING_BY} and (found[ACTIVE], found[STANDING_BY])

    return eventually(by_role)


def test_an_engine_frozen_inside_a_transaction_is_replaced_and_then_harms_nothing(team, engines):
    old, new = engines
    folder = Folder(team)
    api, book = folder.api, folder.workbook()
    with Gate() as gate:
        book.python("out", NODE.format(wait=gate.wait), saved=True)
        daily = {"conditions": [{"kind": "time", "cron": f"0 {(team.now().hour + 12) % 24} * * *"}]}
        schedule = {"name": "Daily", "build": {"datasets": [folder.find("out")]}, "trigger": daily}
        runs = f"/schedules/{api.post('/schedules', schedule)['id']}/runs"
        team.move_clock(days=1)
        gate.expect()
        [job] = api.get(f"/builds/{api.get(runs)['items'][0]['build_id']}/timeline")["jobs"]
        url = f"/jobs/{job['id']}"

        # The job's end makes the engine write. It is frozen as it waits for the lock, which it then gets.
        with team.holding_the_write_lock() as waiting:
            gate.release()
            eventually(lambda: list((team.home / "data").glob("*/*")) and waiting())
            old.process.send_signal(signal.SIGSTOP)
        new.become(ACTIVE)
        gate.expect()
        resumed = eventually(lambda: api.get(f"{url}/log")["text"] and api.get(url))

        old.process.send_signal(signal.SIGCONT)
        old.become(STANDING_BY)
        assert old.roles()[-2] == DEPOSED and not old.processes()
        assert (api.get(url), api.get(f"{url}/log")["text"]) == (resumed, "Begun\n")
    assert finished(api, job["id"])["status"] == "succeeded"
    [[made_in]] = book.rows("out")
    assert resumed["module"] in made_in
    assert api.get(f"/datasets/{folder.find('out')}/history")["total"] == 1
    assert [run["status"] for run in api.get(runs)["items"]] == ["succeeded"]


def test_a_killed_engine_is_replaced_and_the_last_one_outlasts_the_loss_of_its_connections(team, engines, services):
    old, new = engines
    book = Folder(team).workbook()
    with Gate() as gate:
        book.python("out", NODE.format(wait=gate.wait))
        [job] = book.start()
        gate.expect()
        left = old.processes()
        old.process.kill()
        assert finished(book.api, job)["failure"]["message"] == "The server stopped unexpectedly."
        new.become(ACTIVE)
        eventually(lambda: all_gone(left))

    roles = len(new.roles())
    services.postgres.end_sessions(team.env["FLINTBOOK_DATABASE_URL"])
    eventually(lambda: new.roles()[roles:][-1:] == [ACTIVE])
    assert [httpx.get(f"{url}/healthz").status_code for url in team.urls] == [200, 200]
    new.process.terminate()
    assert new.process.wait(60) == 0
    eventually(lambda: httpx.get(f"{team.url}/healthz").status_code == 503)
