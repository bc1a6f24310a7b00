"""What is kept from job to job, or made ahead, for speed."""

import asyncio

import pyarrow as pa
import pytest

from builds.modules import ready_kernels
from builds.modules.archiving import NotArchived, make_archive
from builds.modules.class_archive import archive_file
from tests.modules.harness import node, processes_in, sql, wait_until

# Each kernel's session has a warehouse folder of its own.
KERNEL = "'${spark.sql.warehouse.dir}' AS kernel"


def test_queries_share_kernels_and_nothing_else(module):
    inputs = [module.dataset("numbers", pa.table({"n": [1]}))]
    lenient = {"spark.sql.ansi.enabled": "false"}
    cast = sql("cast", f"SELECT CAST('x' AS INT) AS x, {KERNEL} FROM seen", seen="numbers")
    rows = [
        module.run(cast, inputs=inputs, spark_settings=lenient).rows[0] for _ in range(ready_kernels.KEPT_FOR_SQL + 1)
    ]
    kernels = {row["kernel"] for row in rows}
    assert {row["x"] for row in rows} == {None} and len(kernels) < len(rows)

    mode = sql("mode", f"SELECT '${{spark.sql.ansi.enabled}}' AS ansi, {KERNEL}")
    [strict] = module.run(mode, spark_settings={"spark.sql.ansi.enabled": "true"}).rows
    assert strict["kernel"] in kernels and strict["ansi"] == "true"
    assert "`seen` cannot be found" in module.run(sql("view", "SELECT * FROM seen")).failure.message

    after_code = sql("after", f"SELECT {KERNEL} FROM one", one="node")
    first, second = (module.run(node("return spark.range(1)"), after_code).rows[0]["kernel"] for _ in range(2))
    assert len({first, second} - kernels) == 2


def test_every_job_of_the_warm_up_succeeds(module):
    assert module.call(module.module.warm_up(rounds=1)) is None


def test_spark_runs_on_the_class_archive_and_no_node_can_change_it(module):
    archive = archive_file()
    probe = f"""
        import os
        java = spark._jvm.java.io.File("/proc/self").getCanonicalPath()
        mapped = {str(archive)!r} in open(f"{{java}}/maps").read()
        for attempt in (lambda: open({str(archive)!r}, "r+b"), lambda: os.mkdir({str(archive.parent / "new")!r})):
            try:
                attempt()
                return "written"
            except PermissionError:
                pass
        return mapped
    """
    assert module.run(node(probe)).text == "True"


@pytest.mark.spark
def test_an_archive_that_is_cut_short_leaves_nothing(tmp_path, monkeypatch):
    async def cut_short():
        making = asyncio.create_task(make_archive())
        await asyncio.to_thread(wait_until, lambda: processes_in(tmp_path))
        making.cancel()
        await asyncio.wait([making])

    monkeypatch.setenv("FLINTBOOK_CACHE", str(tmp_path))
    asyncio.run(cut_short())
    assert not processes_in(tmp_path) and {file.name for file in tmp_path.iterdir()} <= {"making.lock"}

    (tmp_path / "file").touch()
    monkeypatch.setenv("FLINTBOOK_CACHE", str(tmp_path / "file"))
    with pytest.raises(NotArchived, match="File exists"):
        asyncio.run(make_archive())
