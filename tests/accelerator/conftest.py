import pytest

from tests.accelerator.engines import Engines, start_spark


@pytest.fixture(scope="session")
def spark():
    return start_spark()


@pytest.fixture
def engines(spark, tmp_path):
    engines = Engines(spark, tmp_path)
    engines.ansi(True)
    return engines
