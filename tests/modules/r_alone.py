"""Runs R nodes with no module and no Spark."""

from contextlib import contextmanager

import pytest

from runtime.nodes.sources import NodeError, Sources
from runtime.r.steps import RSteps
from runtime.tables.value import LocalTable
from tests.modules.harness import r


@contextmanager
def r_session():
    steps = RSteps(None, Sources())

    def run(body, global_code="", **tables):
        inputs = {alias: LocalTable(None, table, {}) for alias, table in tables.items()}
        value, table, _ = steps.run(r(body, global_code, **dict.fromkeys(tables, "x")), inputs, None, is_command=False)
        return table.arrow if table else value

    yield run
    with pytest.raises(NodeError, match=r"R ended before the code had finished \(exit code 3\)"):
        run("quit(status = 3)")
