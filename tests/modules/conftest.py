import asyncio

import pytest

from builds.modules import ModuleConfig
from builds.modules.archiving import make_archive
from tests.modules.harness import Harness


@pytest.fixture(scope="package")
def module(tmp_path_factory):
    asyncio.run(make_archive())
    # As awkward a place as a home folder can be.
    root = tmp_path_factory.mktemp("module") / "Zoë's data [1], 100%" / ("deep" * 20)
    root.mkdir(parents=True)
    harness = Harness(root, ModuleConfig(driver_memory_mb=2048, kernel_memory_mb=1500, spark_master="local[2]"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SERVER_SECRET", "swordfish")
        harness.call(harness.module.start())
    yield harness
    harness.close()
