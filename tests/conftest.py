import gc
import os
import shutil

import pytest
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright
from xdist.scheduler import LoadFileScheduling

from tests.support import slow_pages
from tests.support.server import Server
from tests.support.services import EVERYWHERE, running_services
from tests.support.team import Team

pytest_plugins = ["tests.support.needs", "tests.support.reporting"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# Lower it to see a failing browser test fail sooner.
PATIENCE_MS = 1000 * int(os.environ.get("TEST_PATIENCE_SECONDS", "60"))
expect.set_options(timeout=PATIENCE_MS)

# The headless shell has no windows or toolbars to draw, and takes about half the processor time.
CHROMIUMS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


class SharingSetUp(LoadFileScheduling):
    """One worker takes all of a folder whose set-up is slow: starting a JVM, or a team's servers."""

    def _split_scope(self, nodeid):
        file = super()._split_scope(nodeid)
        return next(filter(file.startswith, ("tests/accelerator/", "tests/team/")), file)


def pytest_xdist_make_scheduler(config, log):
    return SharingSetUp(config, log) if config.option.dist == "loadfile" else None


def pytest_collection_finish():
    """Every import is done, and the garbage collector would otherwise walk through them all again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for every test that can live beside others, each in folders of its own."""
    with (Team if EVERYWHERE else Server)(tmp_path_factory.mktemp("server")) as running:
        yield running
    assert "Traceback" not in running.log.read_text(), running.log.read_text()


@pytest.fixture(scope="session")
def services():
    """PostgreSQL and Redis. `Home(folder, **services.settings())` is a home on them, with an empty database."""
    return running_services()


@pytest.fixture(scope="module")
def browser():
    # Playwright's event loop bars Django's database from this thread, so it must end with the test module.
    found = next(filter(None, map(shutil.which, CHROMIUMS)), None)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=found, args=CHROMIUM_FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture
def open_page(browser):
    """open_page(server, path, user): a new browser, signed in unless user is None. A script error fails the test."""
    contexts, errors = [], []

    def open_(server, path="/", user="admin", **options):
        # A node that glides can slip from under the mouse between the press and the release.
        options = {"viewport": {"width": 1440, "height": 900}, "reduced_motion": "reduce", **options}
        context = browser.new_context(base_url=server.url, **options)
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: errors.append(error.error.stack or error.error.message))
        contexts.append(context)
        if user:
            context.add_cookies([{"name": k, "value": v, "url": server.url} for k, v in server.cookies(user).items()])
        page = context.new_page()
        if slow_pages.WANTED:
            slow_pages.slow_down(page)
        page.goto(path)
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not errors
