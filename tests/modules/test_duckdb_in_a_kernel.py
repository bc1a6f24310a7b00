"""Queries that DuckDB runs: their progress, cancel and memory, and modules that have no Spark."""

from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from builds.modules import CacheKey, ModuleConfig
from tests.modules.harness import Harness, processes_in, python, sql, wait_until
from tests.modules.test_starting_spark import WAITING, jvms_of
from tests.support.processes import all_gone

DOUBLED = sql("doubled", "SELECT n + n AS twice FROM numbers WHERE n > 1", numbers="numbers")
ENDLESS = "SELECT count(*) AS pairs FROM a JOIN b ON a.zero = b.zero WHERE a.n + b.n <> 7"


@pytest.fixture
def bare(tmp_path):
    """A module that was started without Spark."""
    harness = Harness(tmp_path, ModuleConfig(driver_memory_mb=1024, kernel_memory_mb=500, spark_master="local[2]"))
    harness.call(harness.module.start(with_spark=False))
    yield harness
    harness.close()


@pytest.fixture(scope="module")
def many(module):
    return module.dataset("many", pa.table({"n": np.arange(2_000_000), "zero": np.zeros(2_000_000, int)}))


def numbers(harness, *values):
    return [harness.dataset("numbers", pa.table({"n": values}))]


def is_on_duckdb(job):
    return any(progress.total == 100 for progress in job.progress)


@pytest.mark.spark
def test_a_translation_needs_no_spark_until_an_input_changes_its_type(module, bare):
    first = module.run(DOUBLED, inputs=numbers(module, 1, 2), save=True).succeeded().outcome
    translation = first.translation
    saved = bare.run(DOUBLED, inputs=numbers(bare, 1, 5), save=True, translation=translation)
    assert (saved.saved.to_pydict(), saved.outcome) == ({"twice": [10]}, first)
    assert bare.run(DOUBLED, inputs=numbers(bare, 3), translation=translation).rows == [{"twice": 6}]
    assert not jvms_of(bare)
    assert not [each.path for p in processes_in(bare.folder) for each in p.memory_maps() if "/pandas/" in each.path]

    changed = bare.run(DOUBLED, inputs=numbers(bare, 1.25), translation=translation)
    assert changed.rows == [{"twice": 2.5}] and changed.outcome.translation != translation
    assert changed.progress[0] == WAITING != changed.progress[-1] and len(jvms_of(bare)) == 1
    overflow = bare.run(DOUBLED, inputs=numbers(bare, 2**62), translation=translation)
    assert "ARITHMETIC_OVERFLOW" in overflow.failure.message


def test_a_translation_is_passed_over_without_acceleration_or_for_a_cached_ancestor(module):
    inputs, parent = numbers(module, 2), sql("parent", "SELECT n FROM numbers", numbers="numbers")
    child = sql("child", "SELECT n + 1 AS n FROM parent", parent="parent")
    translation = module.run(parent, child, inputs=inputs).outcome.translation
    assert translation
    assert module.run(parent, child, inputs=inputs, translation=translation, accelerate=False).outcome.engine == "spark"

    keys = [CacheKey(name, name, 1, f"digest of {name}") for name in ("parent", "child")]
    module.run(parent, inputs=inputs, cache_spark=True, cache_keys=keys[:1]).succeeded()
    reusing = module.run(parent, child, inputs=numbers(module, 50), cache_keys=keys, translation=translation)
    assert (reusing.rows, reusing.outcome.translation) == ([{"n": 3}], None)


def test_a_long_query_reports_progress_and_a_cancel_ends_its_kernel(module, many):
    def kernels_at_work():
        return [each for each in processes_in(module.folder) if has_a_database(each)]

    job = module.begin(sql("endless", ENDLESS, a="many", b="many"), inputs=[many])
    try:
        wait_until(lambda: is_on_duckdb(job) or job.over.is_set())
        at_work = kernels_at_work()
        assert at_work and not job.over.is_set()
    finally:
        job.cancel()
    # The kernel's supervisor shares its folder, and ends a moment after it.
    wait_until(lambda: all_gone(at_work))


def has_a_database(process):
    """A kernel links its query's files into its working folder."""
    try:
        return any(Path(process.cwd()).glob("tmp*/v*/0")) and process.name() != "java"
    except (psutil.Error, OSError):
        return False


def test_a_console_keeps_its_variables_when_a_long_query_is_interrupted(module, many):
    module.run(python("command", "kept = 7"), console="duckdb").succeeded()
    job = module.begin(sql("command", ENDLESS, a="many", b="many"), inputs=[many], console="duckdb")
    wait_until(lambda: is_on_duckdb(job) or job.over.is_set())
    assert not job.over.is_set()
    job.cancel()
    after = module.run(python("command", "kept"), console="duckdb")
    assert (after.text, after.log, after.progress) == ("7", "", [])
    module.call(module.module.close_console("duckdb"))


def test_a_sort_that_is_larger_than_the_kernels_memory_spills(module, bare):
    def table(rows):
        return pa.table({"n": np.random.default_rng(0).permutation(rows), "text": pa.repeat("x" * 200, rows)})

    ordered, rows = sql("ordered", "SELECT * FROM wide ORDER BY n", wide="wide"), 3_000_000
    translation = module.run(ordered, inputs=[module.dataset("wide", table(1))], save=True).outcome.translation
    job = bare.run(ordered, inputs=[bare.dataset("wide", table(rows))], save=True, translation=translation)
    saved = job.saved
    assert pc.sum(pc.binary_length(saved["text"])).as_py() > 500 << 20
    assert np.array_equal(saved["n"], np.arange(rows))
    assert job.outcome.engine == "duckdb" and not jvms_of(bare)
