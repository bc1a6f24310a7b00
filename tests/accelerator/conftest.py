import pytest

from tests.accelerator.engines import Engines
from tests.accelerator.jvm import running_spark


@pytest.fixture(scope="package")
def spark():
    with running_spark() as session:
        yield session


@pytest.fixture
def engines(spark, tmp_path):
    engines = Engines(spark, tmp_path)
    engines.ansi(True)
    return engines
