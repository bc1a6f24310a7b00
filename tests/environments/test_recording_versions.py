"""Results say which versions made them, also when packages are upgraded under a running server."""

import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest
import uv
from playwright.sync_api import expect

from builds.environments import on_disk, provided
from tests.homes.test_earlier_homes import VERSIONS, contents, unpack
from tests.support.packages import Repositories
from tests.support.screen import Screen
from tests.support.server import Server, eventually
from tests.support.workbooks import Folder, Gate, finished

REPORT = """
def report():
    import platform, numpy, pandas, pyarrow
    found = [platform.python_version(), spark.version, pandas.__version__, numpy.__version__, pyarrow.__version__]
    return pandas.DataFrame([found])
"""
IN_R = "in_r <- function() data.frame(r = format(getRversion()), bit64 = packageDescription('bit64')$Version)"


@pytest.fixture
def repositories(tmp_path):
    return Repositories(tmp_path)


def install_in_r(repositories, library, number):
    repositories.r_package("tinyr", number)
    file = repositories.contrib / f"tinyr_{number}.tar.gz"
    subprocess.run(["R", "CMD", "INSTALL", "--no-test-load", "-l", library, file], check=True, capture_output=True)


def install_in_python(repositories, folder, number):
    repositories.wheel("tiny_base", number)
    [wheel] = repositories.index.glob(f"*/tiny_base-{number}-*.whl")
    options = ["--offline", "--no-cache", "--python", sys.executable, "--target", folder]
    subprocess.run([uv.find_uv_bin(), "pip", "install", *options, wheel], check=True, capture_output=True)


def test_a_result_shows_the_versions_that_its_own_code_saw(server, open_page):
    folder = Folder(server)
    book = folder.workbook()
    book.python("report", REPORT, saved=True)
    book.add("r", "in_r", IN_R)
    jobs = book.succeed()
    [[python, spark, pandas, numpy, pyarrow]], [[r, bit64]] = book.rows("report"), book.rows("in_r")
    made, in_r = jobs["report"]["versions"], jobs["in_r"]["versions"]
    assert (made["python"], made["spark"], made["r"], made["packages"]["r"]) == (python, spark, None, {})
    assert (in_r["r"], in_r["packages"]["r"]["bit64"]) == (r, bit64)
    assert server.json("run", book.path, "report")["jobs"][0]["versions"] == made

    line = f"Python {python}, Spark {spark}, pandas {pandas}, NumPy {numpy}, PyArrow {pyarrow}"
    screen = Screen(page := open_page(server, book.url))
    screen.open("in_r")
    page.get_by_role("tab", name="Job").click()
    page.get_by_text(f"{line}, R {r}", exact=True).click()
    expect(page.get_by_role("list", name="R packages")).to_contain_text(f"bit64 {bit64}")
    page.goto(f"/datasets/{folder.find('report')}")
    page.get_by_role("tab", name="Details").click()
    page.get_by_text(line, exact=True).click()
    expect(page.get_by_role("list", name="Python packages")).to_contain_text(f"scipy {version('scipy')}")
    page.get_by_role("tab", name="History").click()
    page.get_by_role("button", name="Job details").click()
    expect(page.get_by_text(line, exact=True)).to_be_visible()


def test_what_the_first_release_made_says_that_they_were_not_recorded(tmp_path, open_page):
    server = Server(tmp_path, DATABASE_URL="")
    unpack(VERSIONS[0] / "home.tar.xz", server.home)
    with server:
        page = open_page(server, f"/datasets/{contents(server.api())['doubled']}")
        page.get_by_role("tab", name="Details").click()
        expect(page.get_by_text("Not recorded")).to_be_visible()


def test_the_servers_own_packages_are_read_again_when_they_change(tmp_path, repositories, monkeypatch):
    (library := tmp_path / "library").mkdir()
    (rscript := tmp_path / "Rscript").write_text(
        f'#!/bin/sh\nR_LIBS_SITE={library} exec {shutil.which("Rscript")} "$@"'
    )
    rscript.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.syspath_prepend(site := tmp_path / "site-packages")
    for number in ("1.0", "2.0"):
        install_in_r(repositories, library, number)
        install_in_python(repositories, site, number)
        assert (provided.python_versions()["tiny-base"], on_disk.r_packages()["tinyr"]) == (number, number)


@pytest.mark.spark
def test_no_ancestor_is_reused_across_an_upgrade_on_disk(tmp_path, repositories):
    with Server(tmp_path) as server, Gate() as gate:
        book = Folder(server).workbook()
        # An environment has folders of its own, where a test may play the admin who upgrades.
        book.edit({"op": "set_environment", "choice": {"python_packages": {"pandas": ""}}, "base": {}})
        book.post("/environment/install")
        eventually(lambda: book.get("/environment")["environment"]["state"] == "ready")
        [site] = server.home.glob("environments/*/*/packages/python/lib/*/site-packages")
        (library := site.parents[3] / "r").mkdir(exist_ok=True)
        install_in_python(repositories, site, "1.0")
        install_in_r(repositories, library, "1.0")
        book.python("in_python", "import tiny_base\ndef in_python():\n    return tiny_base.VERSION")
        book.add("r", "in_r", "in_r <- function() data.frame(version = tinyr::version())")
        book.python(
            "both", "def both(in_python, in_r: pd.DataFrame):\n    return in_r.assign(python=in_python)", saved=True
        )
        book.set_code("global:python", "import pandas as pd")
        book.python("held", gate.node("held"))

        def run():
            job = book.succeed("both")["both"]
            packages = job["versions"]["packages"]
            assert book.rows("both") == [[packages["r"]["tinyr"], packages["python"]["tiny-base"]]]
            return *book.rows("both")[0], "Reused" in book.api.get(f"/jobs/{job['id']}/log")["text"]

        assert [run(), run()] == [("1.0", "1.0", False), ("1.0", "1.0", True)]
        first = book.state("both")["dataset"]["transaction"]

        # A job that uses no R finishes on the old module.
        [held] = book.start("held")
        gate.expect()
        install_in_r(repositories, library, "2.0")
        assert book.state("both")["stale"] == []
        assert run() == ("2.0", "1.0", False)
        gate.release()
        old = finished(book.api, held)
        assert old["status"] == "succeeded" and old["module"] != book.state("both")["job"]["module"]

        [held] = book.start("held")
        gate.expect()
        install_in_python(repositories, site, "2.0")
        gate.release()
        assert "tiny-base changed on the server during the job" in finished(book.api, held)["failure"]["message"]
        assert run() == ("2.0", "2.0", False)
        assert book.api.get(f"/transactions/{first}/versions")["versions"]["packages"]["r"]["tinyr"] == "1.0"
        eventually(lambda: [each["state"] for each in book.get("/sessions")][1:] == ["stopped", "stopped"])
    assert "Traceback" not in server.log.read_text()
