"""What each test needs, and `--quick`, which runs the tests that need no JVM and no browser."""

import os
import select
import socket

import pytest

BROWSER, SPARK, QUICK = "browser", "spark", "quick"
# Tests share the Spark modules of these fixtures.
SPARK_FIXTURES = {"module", "server", "spark"}


def need_of(item):
    if "browser" in item.fixturenames:
        return BROWSER
    shares_spark = SPARK_FIXTURES & set(item.fixturenames) and not item.get_closest_marker("no_spark")
    return SPARK if shares_spark or item.get_closest_marker("spark") else QUICK


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run only the tests that need no JVM and no browser")


def pytest_configure(config):
    config.addinivalue_line("markers", "spark: starts a JVM, though it uses neither `server` nor `module`")
    config.addinivalue_line("markers", "no_spark: uses `server`, and starts no JVM")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    yield
    slow = {item for item in items if need_of(item) != QUICK}
    if config.option.quick:
        config.hook.pytest_deselected(items=list(slow))
        items[:] = [item for item in items if item not in slow]
    else:
        # The short files come last, so that the workers finish together.
        slow_files = {item.path for item in slow}
        items.sort(key=lambda item: item.path not in slow_files)


@pytest.fixture(scope="session", autouse=True)
def alarm(request, tmp_path_factory):
    """With --quick, Java and Chromium are scripts that ring this socket, which even a sandboxed process can reach."""
    if not request.config.option.quick:
        yield None
        return
    home = tmp_path_factory.mktemp("java")
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.MonkeyPatch.context() as patch:
        script = f"#!/usr/bin/env bash\n: >/dev/tcp/127.0.0.1/{listener.getsockname()[1]}\nexit 1\n"
        programs = {f"bin/{name}": script for name in ("java", "javac", "chromium", "chromium-headless-shell")}
        for name, text in (programs | {"release": 'JAVA_VERSION="21"', "lib/modules": ""}).items():
            (home / name).parent.mkdir(exist_ok=True)
            (home / name).write_text(text)
            (home / name).chmod(0o755)
        patch.setenv("JAVA_HOME", str(home))
        patch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
        yield listener


@pytest.fixture(autouse=True)
def stays_quick(alarm):
    yield
    starts = 0
    while alarm and select.select([alarm], [], [], 0)[0]:
        alarm.accept()[0].close()
        starts += 1
    if starts:
        pytest.fail("This test starts a JVM or a browser. Mark it `spark`, or use `open_page`.", pytrace=False)
