import pytest

from tests.support.team import Team


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """In this folder, the shared server is a team's deployment."""
    with Team(tmp_path_factory.mktemp("team")) as running:
        yield running
    assert "Traceback" not in running.log.read_text(), running.log.read_text()
