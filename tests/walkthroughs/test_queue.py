import re

import pytest
from playwright.sync_api import expect

from tests.support.screen import RUN_TIMEOUT, Screen
from tests.support.side_panels import open_side
from tests.support.workbooks import Folder

SLEEP = "import time\n\ndef {name}():\n    print('asleep', flush=True)\n    time.sleep(3600)\n"
SLEEP_IN_SPARK = """
import time

def {name}():
    spark.sparkContext.parallelize([0, 3600], 2).foreach(time.sleep)
"""


@pytest.fixture
def folder(server):
    """Whatever becomes of the test, it leaves the shared module's slots free."""
    folder = Folder(server)
    yield folder
    if jobs := [entry["job"]["id"] for entry in folder.workbook("Sweeper").get("/queue")["jobs"]]:
        folder.api.post("/jobs/cancel", {"ids": jobs})


def test_the_sixth_job_waits_behind_five_from_two_workbooks(server, open_page, folder):
    first, second = folder.workbook("First"), folder.workbook("Second")
    first.python("a1", SLEEP_IN_SPARK.format(name="a1"))
    for workbook, name in [(first, "a2"), (first, "a3"), (second, "b1"), (second, "b2")]:
        workbook.python(name, SLEEP.format(name=name))
    second.python("sixth", "import pandas\n\ndef sixth():\n    return pandas.DataFrame({'place': [6]})\n")

    other = Screen(open_page(server, first.url))
    other.page.get_by_role("button", name="Run all", exact=True).click()
    other.wait("a3", "running")
    other.page.close()

    screen = Screen(page := open_page(server, second.url))
    screen.run("b1", until="running")
    screen.run("b2", until="running")
    screen.run("sixth", until="queued")
    expect(screen.node("sixth")).to_contain_text("Queueing in Code Workbook")
    expect(page.get_by_role("button", name="Environment")).to_contain_text("Busy")
    expect(page.get_by_label("Side panels").get_by_role("button", name="Queue")).to_have_text("Queue6")

    queue = open_side(page, "Queue")
    expect(queue.get_by_role("status")).to_have_text("5 running, 1 waiting")
    expect(queue.get_by_role("link")).to_have_text(["a1", "a2", "a3", "b1", "b2", "sixth"])
    expect(queue.get_by_label("sixth")).to_contain_text(re.compile("#1.*in Second.*Queueing in Code Workbook"))
    expect(queue.get_by_label("a1")).to_contain_text(re.compile("in First.*1 of 2 Spark tasks"), timeout=RUN_TIMEOUT)

    page.get_by_role("button", name="Environment").click()
    screen.choose("Restart")
    question = page.get_by_role("alertdialog")
    expect(question.get_by_role("listitem")).to_have_text(
        [*(f"a{n} in another workbook, First" for n in (1, 2, 3)), "b1 in this workbook", "b2 in this workbook"]
    )
    question.get_by_role("button", name="Cancel").click()

    queue.get_by_label("a1").get_by_role("button", name="Cancel").click()
    screen.wait("sixth", "current")
    assert second.rows("sixth") == [["6"]]
    canceled, sixth = first.state("a1")["job"], second.state("sixth")["job"]
    assert canceled["status"] == "canceled"
    assert canceled["module"] == sixth["module"]
    assert canceled["finished_at"] <= sixth["started_at"]
    expect(queue.get_by_role("status")).to_have_text("4 running, 0 waiting")

    queue.get_by_role("link", name="a2").click()
    expect(page).to_have_title("First · Flintbook")
    expect(screen.selected).to_have_attribute("data-node", "a2")
    screen.panel.get_by_role("tab", name="Logs").click()
    expect(screen.panel.get_by_role("log")).to_have_text("asleep")
    queue.get_by_role("button", name="Cancel all").click()
    expect(queue).to_contain_text("Nothing is running")
    screen.wait("a2", "stopped")


def test_a_restart_ends_the_session_and_the_history_says_so(server, open_page):
    workbook = Folder(server, project="Restarted").workbook()
    workbook.python("held", SLEEP.format(name="held"))
    screen = Screen(page := open_page(server, workbook.url))
    environment = page.get_by_role("button", name="Environment")
    expect(environment).to_contain_text("Not started")
    screen.run("held", until="running")
    expect(environment).to_contain_text("Busy", timeout=RUN_TIMEOUT)
    old = workbook.state("held")["job"]["module"]

    environment.click()
    expect(page.get_by_role("menu")).to_contain_text(old)
    screen.choose("Restart")
    question = page.get_by_role("alertdialog")
    expect(question).to_contain_text("stops 1 running job")
    question.get_by_role("button", name="Restart").click()
    screen.wait("held", "failed")
    expect(screen.node("held")).to_contain_text("admin restarted the module")
    expect(environment).to_contain_text("Ready", timeout=RUN_TIMEOUT)
    new = workbook.get("/queue")["module"]["id"]

    environment.click()
    screen.choose("View session history")
    history = page.get_by_role("dialog", name="Session history")
    sessions = history.get_by_role("navigation").get_by_role("button")
    expect(sessions).to_have_text([re.compile(f"{new[:8]}Ready"), re.compile(f"{old[:8]}Stopped")])
    sessions.last.click()
    facts = f"{old}Environmentdefault.*Started.*Ended.*admin restarted the module"
    expect(history.get_by_role("region", name="Session")).to_contain_text(re.compile(facts))
    expect(history.get_by_label("Start-up log")).to_contain_text("Spark")
