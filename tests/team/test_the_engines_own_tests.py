"""The tests of tests/engine, unchanged, on a team's servers."""

import pytest

from tests.engine.test_commands import *  # noqa: F403
from tests.engine.test_running_jobs import *  # noqa: F403


@pytest.fixture
def home_settings(services):
    return services.settings()
