"""A run names each failure when it happens, and at the end says where its time went."""

from collections import Counter

import psutil
import pytest

from tests.support.needs import BROWSER, QUICK, SPARK, need_of

NEEDS = (QUICK, SPARK, BROWSER)


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Reporter(config))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    # A worker sends its reports on, but not its tests.
    report.need = need_of(item)
    return report


class Reporter:
    def __init__(self, config):
        self._config = config
        self._seconds = Counter()
        psutil.cpu_percent()

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report):
        folder = report.nodeid.removeprefix("tests/").partition("/")[0]
        # The report of a worker's crash comes from no test, and names no need.
        self._seconds[folder, getattr(report, "need", None)] += report.duration
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            reason = (crash.message if crash else report.longreprtext).partition("\n")[0]
            terminal = self._config.get_terminal_writer()
            terminal.line(f"\nFAILED {report.nodeid} ({report.when}): {reason[:300]}", red=True)
            terminal.flush()

    def pytest_terminal_summary(self, terminalreporter):
        rows = {folder: [self._seconds[folder, need] for need in NEEDS] for folder, _ in self._seconds}
        if len(rows) < 2:
            return
        rows["all"] = [sum(column) for column in zip(*rows.values(), strict=True)]
        terminalreporter.section(f"seconds in tests, with the processors {psutil.cpu_percent():.0f}% busy")
        terminalreporter.line(f"{'':16}" + "".join(f"{name:>9}" for name in (*NEEDS, "all")))
        for folder, row in sorted(rows.items(), key=lambda entry: -sum(entry[1])):
            terminalreporter.line(f"{folder:16}" + "".join(f"{seconds:9.0f}" for seconds in (*row, sum(row))))
