"""The real installer in the real sandbox, on packages that the tests build. No Spark starts."""

import asyncio
import socket
import subprocess
from importlib.metadata import version

import pytest

from builds.environments import sources
from builds.environments.installation import Installation, InstallFailed
from builds.environments.models import Environment
from builds.specs import digest
from database.postgres.locks import LeaseLost
from tests.support.packages import Repositories


@pytest.fixture
def repositories(tmp_path, monkeypatch, settings):
    made = Repositories(tmp_path)
    for name in sources.variables():
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)
    monkeypatch.setenv("UV_DEFAULT_INDEX", made.index.as_uri())
    settings.CRAN_URL = made.cran.as_uri()
    return made


class Installed:
    def __init__(self, python=None, r=None, lock=None):
        definition = {"python_packages": python or {}, "r_packages": r or {}}
        installation = Installation(Environment(digest(definition), definition, lock and lock.model_dump()))
        self.lock = asyncio.run(installation.install(lambda: asyncio.sleep(0)))
        self.folder = installation.module_config().packages

    def python(self, code):
        return subprocess.check_output([self.folder / "python/bin/python", "-c", code], text=True).strip()

    def r(self, code):
        command = ["Rscript", "-e", f".libPaths('{self.folder / 'r'}'); cat({code})"]
        return subprocess.check_output(command, text=True)


def test_a_lock_gives_the_same_versions_after_newer_ones_appear(repositories):
    repositories.wheel("tiny_base", "1.0")
    repositories.wheel("tiny_top", "1.0", ["tiny-base", "numpy"], module="top")
    repositories.r_package("tinybase", "1.0-1")
    repositories.r_package("tinytop", "1.0", imports="tinybase (>= 1.0),\n  stats")
    wanted = {"python": {"tiny-top": ""}, "r": {"tinytop": ""}}
    first = Installed(**wanted)
    assert first.lock.python.items() >= {"tiny-top": "1.0", "tiny-base": "1.0", "numpy": version("numpy")}.items()
    assert (first.lock.modules, first.lock.r) == (["tiny_base", "top"], {"tinybase": "1.0-1", "tinytop": "1.0"})

    repositories.wheel("tiny_base", "2.0")
    repositories.r_package("tinybase", "2.0")
    again = Installed(**wanted, lock=first.lock)
    assert again.lock == first.lock
    assert again.python("import top, tiny_base, numpy; print(tiny_base.VERSION)") == "1.0"
    assert again.r("tinybase::version()") == "1.0-1"


def test_only_a_version_that_this_r_can_run_is_chosen(repositories):
    repositories.r_package("tiny", "1.0")
    repositories.r_package("tiny", "2.0", needs_r=">= 99.0")
    repositories.r_package("future", "3.0", needs_r=">= 99.0")
    assert Installed(r={"tiny": ""}).lock.r == {"tiny": "1.0"}
    with pytest.raises(InstallFailed, match=r"on this server can't run future 3\.0"):
        Installed(r={"future": ""})


def test_what_the_server_has_needs_no_repository(repositories, monkeypatch, settings):
    with socket.create_server(("127.0.0.1", 0)) as index:
        settings.CRAN_URL = url = f"http://127.0.0.1:{index.getsockname()[1]}"
        monkeypatch.setenv("UV_DEFAULT_INDEX", url)
        installed = Installed({"pandas": ">=2", "duckdb": ""}, {"jsonlite": ">=1.0"})
        index.setblocking(False)
        with pytest.raises(BlockingIOError):
            index.accept()
    assert (installed.lock.python["duckdb"], installed.lock.modules) == (version("duckdb"), [])
    assert installed.lock.r == {"jsonlite": installed.r("format(packageVersion('jsonlite'))")}


def test_a_pinned_version_goes_before_the_servers_and_leaves_that_alone(repositories):
    repositories.wheel("cronsim", "0.1")
    installed = Installed({"cronsim": "==0.1"})
    probe = "import cronsim, importlib.metadata as m; print(cronsim.VERSION, m.version('cronsim'))"
    assert installed.python(probe) == "0.1 0.1"
    assert version("cronsim") != "0.1"


def test_set_up_code_is_sandboxed_and_sees_only_the_allowed_variables(repositories, monkeypatch, settings, tmp_path):
    monkeypatch.setenv("DATABASE_PASSWORD", "private")
    monkeypatch.setenv("UV_INDEX_OURS_PASSWORD", "hunter2")
    (secret := settings.HOME / "not-for-packages").write_text("private")
    attempts = [(str(secret), "r"), (str(tmp_path / "escaped"), "w"), (str(repositories.index / "poison"), "w")]
    set_up = f"""
found = [os.environ.get("DATABASE_PASSWORD"), os.environ.get("UV_INDEX_OURS_PASSWORD")]
for path, mode in {attempts!r}:
    try: found.append(open(path, mode).name)
    except OSError as error: found.append(error.strerror)
"""
    repositories.source("curious", set_up)
    installed = Installed({"curious": ""})
    assert installed.python("import curious; print(curious.found)") == str(
        [None, "hunter2", *["Permission denied"] * 3]
    )
    assert [entry.name for entry in installed.folder.parent.iterdir() if entry.is_dir()] == ["packages"]


@pytest.mark.parametrize(
    ("python", "r", "cause"),
    [
        ({"absent": ""}, {}, "absent was not found"),
        ({"pandas": "==1.0"}, {}, r"pandas>=2.2,<3 and\s+pandas==1.0"),
        ({"broken": ""}, {}, r"no compiler at https://\*\*\*\*@host"),
        ({"seaborn": "==99.0"}, {}, "ImportError: unusable"),
        ({}, {"tiny": "<1.0"}, "has no tiny <1.0. Its newest is 1.0"),
        ({}, {"faulty": ""}, "faulty 1.0 could not be built"),
    ],
)
def test_a_failure_names_its_cause(repositories, python, r, cause):
    repositories.source("broken", "raise SystemExit('no compiler at https://ada:hunter2@host')")
    repositories.wheel("seaborn", "99.0", code="raise ImportError('unusable')")
    repositories.r_package("tiny", "1.0")
    repositories.r_package("faulty", "1.0", code="f <- function(")
    with pytest.raises(InstallFailed, match=cause):
        Installed(python, r)


def test_an_installation_that_was_overtaken_leaves_its_successors_files_alone(repositories):
    """As that of an engine that was frozen, and wakes after another has installed the environment."""
    definition = {"python_packages": {"late": ""}, "r_packages": {}}
    environment = Environment(digest(definition), definition)
    overtaken, successor = Installation(environment), Installation(environment)
    repositories.wheel("late", "1.0")
    environment.lock = asyncio.run(successor.install(lambda: asyncio.sleep(0))).model_dump()
    successor.mark_complete()

    async def lose_the_lease():
        raise LeaseLost

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(overtaken.install(lose_the_lease))
    assert Installation(environment).is_complete()


def test_an_installation_stops_at_the_time_limit(repositories, settings):
    settings.INSTALL_TIME_LIMIT_SECONDS = 1
    repositories.source("endless", "import time; time.sleep(600)")
    with pytest.raises(InstallFailed, match="time limit of 0:00:01"):
        Installed({"endless": ""})
