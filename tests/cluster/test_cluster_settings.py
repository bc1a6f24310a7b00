"""What is refused before any work reaches a cluster."""

import socket

import pytest
from django.contrib.auth.models import Permission, User

from builds.environments import registry
from builds.environments.installation import Installation
from builds.modules import ModuleConfig, ModuleDied
from common.errors import Forbidden
from flintbook import cluster
from runtime.protocol import AcceleratorLimits
from tests.modules.harness import Harness
from tests.workbook.local import LocalWorkbook
from workbook import running

GOOD = {"MASTER": "spark://one:7077,two:7077", "SECRET": "swordfish", "SETTINGS": "spark.a=1 'spark.b=-Dx=1 -Dy'"}


def read(monkeypatch, **variables):
    for name, value in (GOOD | variables).items():
        monkeypatch.setenv(f"FLINTBOOK_SPARK_{name}", value)
    return cluster.read_settings()


def test_settings_are_words_as_in_a_shell(monkeypatch):
    settings = {"spark.a": "1", "spark.b": "-Dx=1 -Dy", "spark.authenticate.secret": "swordfish"}
    assert read(monkeypatch) == (GOOD["MASTER"], settings)


@pytest.mark.parametrize(
    ("name", "value"),
    [("MASTER", "yarn"), ("MASTER", "spark://one"), ("SECRET", ""), ("SETTINGS", "hunter2"), ("SETTINGS", "'hunter2")],
)
def test_a_bad_setting_is_named_and_not_repeated(monkeypatch, capsys, name, value):
    with pytest.raises(SystemExit):
        read(monkeypatch, **{name: value})
    message = capsys.readouterr().err
    assert f"FLINTBOOK_SPARK_{name}" in message and "hunter2" not in message


def test_only_a_trusted_user_runs_code_on_a_cluster(db, settings):
    settings.SPARK_MASTER = "spark://cluster.invalid:7077"
    book = LocalWorkbook(User.objects.create_user("ada"))
    book.add("sql", "one", "SELECT 1")
    with pytest.raises(Forbidden, match=r"cluster.*no sandbox.*trusted"):
        running.run(book.user, book.id, "master", "all")
    book.user.user_permissions.add(Permission.objects.get(codename="run_unsandboxed"))
    assert running.run(User.objects.get(username="ada"), book.id, "master", "all").jobs.count() == 1


def test_a_master_that_is_down_is_named(tmp_path):
    # Bound and not listening, so the port is this test's and refuses.
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        master = f"spark://127.0.0.1:{held.getsockname()[1]}"
        harness = Harness(tmp_path, ModuleConfig(spark_master=master))
        try:
            with pytest.raises(ModuleDied, match=f"{master} can't be reached: Connection refused"):
                harness.call(harness.module.start())
        finally:
            harness.close()


def test_only_a_cluster_limits_the_inputs_that_duckdb_takes(settings):
    def limits():
        return Installation(registry.find("default")).module_config().limits

    settings.KERNEL_MEMORY_MB, settings.CLUSTER_INPUT_MB, settings.SPARK_MASTER = 2000, 7, ""
    assert limits() == AcceleratorLimits(memory_mb=500, input_mb=None)
    settings.SPARK_MASTER = GOOD["MASTER"]
    assert limits() == AcceleratorLimits(memory_mb=500, input_mb=7)
