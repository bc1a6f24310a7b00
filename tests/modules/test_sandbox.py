import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pyarrow as pa
import pytest
from py_landlock import get_abi_version

import runtime
from builds.modules import sandboxed
from builds.modules.results import collect
from runtime.protocol import PREVIEW_BYTES, Outcome, Plan
from runtime.sandbox import OLDEST_ABI, UNIX_SOCKET_ABI
from tests.modules.harness import node, processes_in, python

REFUSED = """
def refused(action):
    try:
        action()
    except Exception as error:
        return any(word in str(error) for word in ("denied", "not permitted", "cross-device"))
    return False
"""


def test_python_its_children_and_the_jvm_read_only_what_is_theirs(module):
    assert module.module.sandboxed
    secret = module.root / "secret-key"
    secret.write_text("hunter2")
    mine, other = (module.dataset(key, pa.table({"n": [1]})) for key in ("mine", "other"))
    files = [str(secret), str(other.files[0]), __file__, str(module.folder / "reaper.pid")]
    body = f"""
        import subprocess
        for file in {files!r}:
            print(
                refused(lambda: open(file)),
                subprocess.run(["cat", file], capture_output=True).returncode == 1,
                refused(lambda: spark._jvm.java.io.FileInputStream(file)),
                spark.range(0, 1, 1, 1).rdd.map(lambda _: refused(lambda: open(file))).first(),
            )
        return mine
    """
    job = module.run(node(body, REFUSED, mine="mine"), inputs=[mine])
    assert job.rows == [{"n": 1}]
    assert job.log == "True True True True\n" * len(files)


def test_inputs_and_installed_code_cannot_be_changed(module):
    dataset = module.dataset("d", pa.table({"n": [1]}))
    content = dataset.files[0].read_bytes()
    body = f"""
        import os, pathlib, pandas
        [file] = map(str, pathlib.Path({str(module.folder / "inputs")!r}).rglob("*.parquet"))
        os.chmod(file, 0o666)
        return [refused(action) for action in (
            lambda: open(file, "ab"),
            lambda: os.truncate(file, 0),
            lambda: os.unlink(file),
            lambda: os.link(file, "mine"),
            lambda: spark._jvm.java.io.FileOutputStream(file, True),
            lambda: open(pandas.__file__, "r+"),
            lambda: open({runtime.__file__!r}, "r+"),
        )]
    """
    assert module.run(node(body, REFUSED, d="d"), inputs=[dataset]).text == repr([True] * 7)
    status = dataset.files[0].stat()
    assert (dataset.files[0].read_bytes(), status.st_mode & 0o777, status.st_nlink) == (content, 0o444, 1)
    assert list((module.folder / "inputs").iterdir()) == list((module.folder / "staging").iterdir()) == []


def test_the_server_is_out_of_reach(module):
    body = f"""
        import os
        return [
            "SERVER_SECRET" not in os.environ,
            refused(lambda: open("/proc/{os.getpid()}/environ").read()),
            refused(lambda: os.kill({os.getpid()}, 0)),
            "CapEff:\\t0000000000000000" in open("/proc/self/status").read(),
            spark.sparkContext.uiWebUrl is None,
            spark.sparkContext.getConf().get("spark.authenticate") == "true",
        ]
    """
    assert module.run(node(body, REFUSED)).text == repr([True] * 6)


def test_a_module_listens_on_loopback_only(module):
    sockets = [each for process in processes_in(module.folder) for each in listening(process)]
    assert sockets
    assert {each.laddr.ip for each in sockets} <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


def listening(process):
    try:
        return [each for each in process.net_connections() if each.status == "LISTEN"]
    except psutil.NoSuchProcess:
        return []


def test_ordinary_work_is_unaffected(module):
    code = """
        import asyncio, multiprocessing, tempfile
        from pyspark.ml.feature import VectorAssembler
        from pyspark.ml.regression import LinearRegression
        from sklearn.dummy import DummyRegressor
        from sklearn.model_selection import cross_val_score

        def square(x): return x * x

        def work():
            with tempfile.TemporaryDirectory() as folder:
                spark.range(4).write.csv(f"{folder}/out")
                rows = spark.read.csv(f"{folder}/out").count()
            multiprocessing.Manager().list([1])
            with multiprocessing.Pool(2) as pool:
                squares = pool.map(square, [2, 3])
            scores = cross_val_score(DummyRegressor(), [[0]] * 6, range(6), cv=2, n_jobs=2)
            points = VectorAssembler(inputCols=["id"], outputCol="features").transform(spark.range(9))
            slope = LinearRegression(labelCol="id").fit(points).coefficients[0]
            return rows, squares, len(scores), round(slope), asyncio.run(asyncio.sleep(0, "awaited"))
    """
    job = module.run(python("work", code))
    assert (job.text, job.log) == ("(4, [4, 9], 2, 1, 'awaited')", "")


def test_a_node_cannot_get_a_link_committed(module):
    secret = module.root / "linked-secret"
    secret.write_text("hunter2")
    body = f"""
        import pathlib, pandas
        [staging] = pathlib.Path({str(module.folder / "staging")!r}).iterdir()
        (staging / "part-00001.parquet").symlink_to({str(secret)!r})
        return pandas.DataFrame({{"n": [1]}})
    """
    job = module.run(node(body), save=True)
    assert "part-00001.parquet is not a plain file" in job.failure.message
    assert list(job.results.iterdir()) == []


def swap_folder(file, secret):
    file.parent.rmdir()
    file.parent.symlink_to(secret.parent)


def make_huge(file, _):
    with file.open("wb") as opened:
        opened.truncate(PREVIEW_BYTES + 1)


@pytest.mark.parametrize(
    "plant",
    [
        Path.symlink_to,
        Path.hardlink_to,
        lambda file, _: os.mkfifo(file),
        lambda file, _: file.mkdir(),
        swap_folder,
        make_huge,
    ],
)
def test_only_plain_files_leave_staging(tmp_path, plant):
    staging, results, private = (tmp_path / name for name in ("staging", "results", "private"))
    for folder in (staging, results, private):
        folder.mkdir()
    (private / "preview.arrow").write_text("hunter2")
    plant(staging / "preview.arrow", private / "preview.arrow")
    assert "could not be stored" in collect(staging, results, Outcome(returned="table"), Plan(())).failure.message
    assert list(results.iterdir()) == []


def run_confined(code, scratch, **paths):
    launch = sandboxed([sys.executable, "-c", REFUSED + code], scratch, **paths)
    return subprocess.check_output(launch.command, env=launch.environment, cwd=scratch, text=True)


def test_a_home_under_a_readable_folder_stays_hidden(tmp_path, monkeypatch):
    home = tmp_path / "share" / "home"
    (home / "scratch").mkdir(parents=True)
    for file in (home / "db", tmp_path / "public", home / "scratch" / "own"):
        file.touch()
    (tmp_path / "shortcut").symlink_to(home)
    monkeypatch.setenv("FLINTBOOK_HOME", str(home))
    files = [str(home / "db"), str(tmp_path / "shortcut" / "db"), str(tmp_path / "public"), "own"]
    code = f"import runtime.protocol\nprint([refused(lambda: open(file)) for file in {files!r}])"
    assert run_confined(code, home / "scratch", read=[tmp_path]) == "[True, True, False, False]\n"


@pytest.mark.parametrize(
    ("name", "since_abi"),
    [(f"\0flintbook-test-{os.getpid()}", OLDEST_ABI), ("../socket", UNIX_SOCKET_ABI)],
    ids=["abstract", "named"],
)
def test_a_unix_socket_outside_is_out_of_reach(tmp_path, monkeypatch, name, since_abi):
    (tmp_path / "scratch").mkdir()
    monkeypatch.chdir(tmp_path / "scratch")
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(name)
        server.listen()
        code = f"import socket\nprint(refused(lambda: socket.socket(socket.AF_UNIX).connect({name!r})))"
        assert run_confined(code, tmp_path / "scratch") == f"{get_abi_version() >= since_abi}\n"
