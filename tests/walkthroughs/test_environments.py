"""An analyst adds the packages that their code lacks. Two modules start: one for each environment."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.support.packages import Repositories
from tests.support.screen import RUN_TIMEOUT, Screen
from tests.support.server import Server
from tests.support.workbooks import Folder, Gate, finished

PROFILE = """
from builds.environments.models import Profile
Profile.objects.update_or_create(name="Modelling", defaults=dict(
    description="For models", python_packages={!r}, driver_memory_mb=1024, spark_settings="spark.rpc.message.maxSize=77"
))
"""
MODEL = """
def model():
    import os, tiny_models, tiny_base
    from pyspark.sql.functions import udf
    try:
        open(tiny_base.__file__, "a")
        writable = True
    except PermissionError:
        writable = False
    in_worker = udf(lambda: __import__("tiny_base").VERSION)
    leaked = [name for name in os.environ if name.startswith(("UV_", "CRAN"))]
    facts = [tiny_base.VERSION, spark.sparkContext.getConf().get("spark.rpc.message.maxSize"), writable, leaked]
    return spark.createDataFrame([[repr(facts)]]).withColumn("udf", in_worker())
"""
RESULT = [["['1.0', '77', False, []]", "1.0"]]


@pytest.fixture(scope="module")
def repositories(tmp_path_factory):
    return Repositories(tmp_path_factory.mktemp("repositories"))


@pytest.fixture(scope="module")
def own_server(tmp_path_factory, repositories):
    server = Server(tmp_path_factory.mktemp("environments"))
    server.env = {name: value for name, value in server.env.items() if not name.startswith(("UV_", "PIP_"))}
    server.env |= repositories.variables
    with server:
        yield server
    assert "Traceback" not in server.log.read_text()


def test_a_missing_package_is_added_locked_and_seen_by_udfs(own_server, repositories, open_page):
    server = own_server
    repositories.wheel("tiny_base", "1.0")
    repositories.r_package("tinyr", "0.9")
    repositories.r_package("tinyr", "1.0")
    server.shell(PROFILE.format("tiny-base"))
    folder = Folder(server)
    workbook = folder.workbook()
    workbook.python("model", MODEL)
    workbook.add("r", "summary", "summary <- function() data.frame(version = tinyr::version())")
    screen = Screen(page := open_page(server, workbook.url))
    screen.run("model", until="failed")
    plain = workbook.state("model")["job"]["module"]

    # The error offers the package. The index does not have it yet.
    page.get_by_role("button", name="Add tiny-models to the environment").click()
    dialog = page.get_by_role("dialog", name="Configure environment")
    update, status = dialog.get_by_role("button", name="Update Spark environment"), dialog.get_by_role("status")
    expect(dialog.get_by_label("Package", exact=True).first).to_have_value("tiny-models")
    dialog.get_by_label("Profile").select_option("Modelling")
    dialog.get_by_role("button", name="tinyr (R)").click()
    version = dialog.get_by_role("region", name="R packages").get_by_label("Version").first
    version.fill("https://elsewhere/tinyr")
    update.click()
    expect(page.get_by_text("is not a version of tinyr")).to_be_visible()
    version.fill("0.9")
    update.click()
    expect(dialog.get_by_role("alert")).to_contain_text("tiny-models was not found")

    # The branch goes on as it was, and what was typed outlasts the page.
    workbook.python("plain", "def plain():\n    return 1")
    assert workbook.succeed("plain")["plain"]["module"] == plain
    page.reload()
    menu = page.get_by_role("button", name=re.compile("^Environment"))
    expect(menu).to_contain_text("Update failed")
    menu.click()
    screen.choose("Configure environment")
    expect(version).to_have_value("0.9")

    # Another try shows its progress, and takes effect only when it has installed.
    with Gate() as gate:
        repositories.source("tiny_models", gate.wait)
        update.click()
        gate.expect()
        expect(status).to_have_text("Initializing")
        expect(dialog.get_by_label("Installation log")).to_contain_text("Resolving the packages")
        dialog.get_by_role("button", name="Close").last.click()
        expect(menu).to_contain_text("Updating")
        assert workbook.state("plain")["stale"] == []
    expect(menu).not_to_contain_text("Updating", timeout=RUN_TIMEOUT)
    assert "environment" in workbook.state("plain")["stale"][0]
    screen.run("model", until="current")
    assert workbook.rows("model") == RESULT
    workbook.succeed("summary")
    assert workbook.rows("summary") == [["0.9"]]
    custom = workbook.state("model")["job"]["module"]
    assert custom != plain

    # An equal choice shares the lock and the module, whatever the index has by now.
    repositories.wheel("tiny_base", "2.0")
    twin = folder.workbook("Twin")
    twin.edit({"op": "set_environment", "choice": workbook.get("/environment")["choice"], "base": {}})
    twin.python("version", "def version():\n    import tiny_base\n    return tiny_base.VERSION")
    assert [(job["module"], job["text"]) for job in twin.succeed().values()] == [(custom, "'1.0'")]

    menu.click()
    screen.choose("View session history")
    history = page.get_by_role("dialog", name="Session history")
    expect(history.get_by_role("row", name="tinyr")).to_have_text("tinyrR==0.90.9")
    history.get_by_label("Compare sessions").select_option(plain)
    differing = history.get_by_role("table", name="Differences").locator("td:first-child")
    expect(differing).to_have_text(["tiny-base", "tiny-models", "tinyr", "Spark's memory", "spark.rpc.message.maxSize"])
    page.keyboard.press("Escape")

    # Neither an edit of the profile nor the loss of the folder changes a version.
    server.shell(PROFILE.format("tiny-base>=2"))
    locked = workbook.get("/environment")["environment"]
    shutil.rmtree(server.home / "environments")
    repositories.wheel("tiny_models", "1.0")
    workbook.post("/environment/install")
    menu.click()
    screen.choose("Configure environment")
    expect(dialog).to_contain_text("An admin has changed this profile")
    expect(status).to_have_text("Installed", timeout=RUN_TIMEOUT)
    again = workbook.get("/environment")["environment"]
    assert (again["id"], again["resolved"]) == (locked["id"], locked["resolved"])
    assert "Installing the locked versions" in again["log"] and "tiny-base==1.0" in again["log"]
    assert workbook.state("model")["stale"] == []

    dialog.get_by_role("button", name="Use the latest").click()
    dialog.get_by_role("button", name="Remove tinyr").click()
    update.click()
    expect(dialog.get_by_role("row", name="tiny-base")).to_have_text("tiny-basePython>=22.0", timeout=RUN_TIMEOUT)
    assert "environment" in workbook.state("model")["stale"][0]


def test_a_change_that_a_protected_branch_refuses_is_tried_on_the_new_branch_before_it_is_stored(own_server, open_page):
    workbook = Folder(own_server).workbook()
    own_server.cli("branch", workbook.path, "protect", "master")
    screen = Screen(page := open_page(own_server, workbook.url))
    (menu := page.get_by_role("button", name=re.compile("^Environment"))).click()
    screen.choose("Configure environment")
    dialog = page.get_by_role("dialog", name="Configure environment")
    dialog.get_by_label("Package", exact=True).first.fill("misspelt")
    dialog.get_by_role("button", name="Update Spark environment").click()
    page.get_by_role("dialog", name="master is protected").get_by_role("textbox").fill("packages")
    page.get_by_role("button", name="Create branch").click()
    expect(menu).to_contain_text("Update failed")
    menu.click()
    screen.choose("Configure environment")
    expect(dialog.get_by_role("alert")).to_contain_text("misspelt was not found")
    dialog.get_by_role("button", name="Keep the current environment").click()
    expect(dialog.get_by_role("status")).to_have_text("Installed")
    assert workbook.api.get(f"{workbook.url}/environment", branch="packages")["environment"]["id"] == "default"


def test_a_job_fails_with_the_reason_also_on_a_commands_own_engine(own_server):
    workbook = Folder(own_server).workbook()
    workbook.python("node", "def node():\n    return 1")
    workbook.edit({"op": "set_environment", "choice": {"python_packages": {"absent": ""}}, "base": {}})
    job = finished(own_server.api(), *workbook.start())
    assert re.match("Failed to create environment: .*absent was not found", job["failure"]["message"], re.S)

    own_server.stop()
    done = own_server.cli("run", workbook.path, exit_code=1)
    assert "node: Initializing Environment" in done.stderr
    assert "absent was not found" in done.stdout + done.stderr
