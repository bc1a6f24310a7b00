"""These tests, unchanged, on PostgreSQL and two web processes."""

from tests.api.test_twins_and_crashes import *  # noqa: F403
from tests.files.test_order_of_names import *  # noqa: F403
from tests.uploads.test_appending_together import *  # noqa: F403
