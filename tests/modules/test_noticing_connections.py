"""Which code a kernel notices opening a connection, and which step it blames."""

import errno
import re
import select
import socket
import subprocess
import sys

import pytest

from builds.modules import CacheKey
from runtime.outside import spark_sources
from tests.modules.harness import node, python, r
from tests.support.sources import Source


@pytest.fixture(scope="module")
def url():
    source = Source("postgresql")
    return source.server.url(source.name)


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def blamed(job):
    return re.findall(r"\[(\w+) opened a connection", job.log)


def test_each_step_that_connects_is_named_once_whatever_it_connects_with(module, url, port):
    brief = f"__import__('socket').create_connection(('localhost', {port})).close()"
    bodies = {
        "driver": f"[__import__('psycopg').connect({url!r}).close() for _ in range(2)]",
        "arrow": f"__import__('importlib').import_module('adbc_driver_postgresql.dbapi').connect({url!r}).close()",
        "quiet": "spark.range(3).collect()",
        "program": f"__import__('subprocess').run(['psql', {url!r}, '-c', 'SELECT 1'], check=True)",
        "thread": f"__import__('concurrent.futures').futures.ThreadPoolExecutor().submit(lambda: {brief}).result()",
        "udf": f"spark.range(1, numPartitions=1).rdd.foreach(lambda _: {brief})",
        "jdbc": "spark.read.option('url', 'jdbc:postgresql://127.0.0.1/shop?password=swordfish')",
    }
    steps = [python(name, f"def {name}():\n    {body}") for name, body in bodies.items()]
    steps.append(python("setup", "def setup():\n    pass", global_code=brief))
    steps.append(r(f'close(socketConnection("127.0.0.1", {port})); NULL', name="in_r"))
    beside = module.begin(node("return spark.range(9).rdd.map(lambda row: row.id).sum()"))
    job = module.run(*steps, node("return 1", **{step.key: step.key for step in steps})).succeeded()
    assert blamed(job) == ["driver", "arrow", "program", "thread", "udf", "jdbc", "setup", "in_r"]
    assert f"(127.0.0.1:{port})" in job.log and "swordfish" not in job.log
    assert beside.text == "36" and not blamed(beside)


@pytest.mark.parametrize(
    ("query", "is_outside"),
    [
        ("SELECT * FROM parquet.`s3a://bucket/orders`", True),
        ("CREATE TEMP VIEW v USING org.apache.spark.sql.jdbc OPTIONS (dbtable 't', url 'jdbc:postgresql:shop')", True),
        ("CREATE TABLE t USING csv LOCATION 's3a://bucket/orders'", True),
        ("INSERT OVERWRITE DIRECTORY 's3a://bucket/orders' USING csv SELECT 1", True),
        ("SELECT t.`http://schema.example/name`, t.jdbc FROM t WHERE location = 'https://example.invalid'", False),
        ("CREATE TABLE t USING csv OPTIONS (header 'true') AS SELECT 'https://example.invalid'", False),
    ],
)
def test_sql_counts_only_where_an_address_names_a_table(query, is_outside):
    assert any(map(spark_sources.ADDRESS.match, spark_sources._sources_in_query([query]))) == is_outside


def test_an_offline_step_opens_no_connection_however_often_it_tries(module):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        body = f"""
            import socket
            attempt = lambda *_: socket.socket().connect_ex({listener.getsockname()})
            errors = [attempt(), attempt(), *spark.range(1, numPartitions=1).rdd.map(attempt).collect()]
            try:
                spark.read.format("jdbc")
            except PermissionError:
                return errors
        """
        job = module.run(node(body), offline=("node",))
        assert job.text == str([errno.EACCES] * 3) and "[node tried to open a connection" in job.log
        assert not select.select([listener], [], [], 0)[0]


def test_a_sqlite_file_elsewhere_is_out_of_reach(module, tmp_path):
    Source("sqlite", tmp_path).run("CREATE TABLE orders (n integer)")
    [file] = tmp_path.iterdir()
    assert "unable to open" in module.run(node(f"__import__('sqlite3').connect({str(file)!r})")).failure.message


def test_a_unix_socket_counts_although_the_kernel_is_then_killed(module):
    # The sandbox lets code reach no Unix socket but in the module's folders.
    with pytest.MonkeyPatch.context() as patch, socket.socket(socket.AF_UNIX) as listener:
        patch.chdir(module.folder / "staging")
        listener.bind("database")
        listener.listen()
        body = f"""
            import os, socket
            os.chdir({str(module.folder / "staging")!r})
            socket.socket(socket.AF_UNIX).connect("database")
            os.kill(os.getpid(), 9)
        """
        job = module.run(node(body))
        (module.folder / "staging" / "database").unlink()
    assert "signal 9" in job.failure.message and blamed(job) == ["node"]


def test_the_modules_own_traffic_is_not_noticed(module):
    body = """
        import getpass, multiprocessing, socket
        from concurrent.futures import ThreadPoolExecutor
        from pyspark.sql import functions as F

        context = spark.sparkContext
        total, shared = context.accumulator(0), context.broadcast(2)
        context.parallelize([1, 2], 1).foreach(lambda n: total.add(n * shared.value))
        table = spark.range(4, numPartitions=1).withColumn("link", F.lit("https://example.invalid"))
        ThreadPoolExecutor().submit(table.toPandas).result()
        list(table.toLocalIterator())
        spark.sql("SELECT 'https://example.invalid' AS jdbc").collect()
        with multiprocessing.Manager() as manager:
            manager.list([1]).append(2)
        with socket.create_server(("127.0.0.1", 0)) as own:
            socket.create_connection(address := own.getsockname()).close()
        assert socket.socket().connect_ex(address)
        socket.getaddrinfo("localhost", 80), getpass.getuser()
        return total.value
    """
    job = module.run(r("data.frame(n = 1)", name="in_r"), node(body, in_r="in_r"))
    assert job.text == "6" and not blamed(job)


def test_neither_a_step_that_connects_nor_what_is_below_it_is_cached(module, port):
    steps = [
        python("plain", "def plain():\n    return 1"),
        python(
            "fetch", f"def fetch():\n    return bool(__import__('socket').create_connection(('127.0.0.1', {port})))"
        ),
        python("below", "def below(fetch):\n    return 2", fetch="fetch"),
        node("return 3", plain="plain", below="below"),
    ]
    keys = [CacheKey(step.key, f"outside {step.key}", 1, f"outside {step.key}") for step in steps]
    module.run(*steps, cache_keys=keys).succeeded()
    again = module.run(*steps, cache_keys=keys)
    assert "Reused from an earlier run: plain." in again.log and blamed(again) == ["fetch"]
    assert "Reused" not in module.run(*steps, cache_keys=keys, outside=("plain",)).succeeded().log


def test_an_output_names_its_branch_in_r_too(module):
    body = "data.frame(branch = new.output()$branch, build = new.output()$is.build)"
    job = module.run(r(body), save=True, branch="dev", is_build=True)
    assert job.saved.to_pylist() == [{"branch": "dev", "build": True}]


WITHOUT_SECCOMP = """
import os, socket, sys, psutil, psycopg
from pathlib import Path
from runtime.module.status import Status
from runtime.outside import seccomp
from runtime.outside.places import Inside
from runtime.outside.watch import Watch

url, port, folder = sys.argv[1:]
seccomp.YAMA_SCOPE = Path(folder, "ptrace_scope")
seccomp.YAMA_SCOPE.write_text("2")
status, (supervisor, kernel) = Status(), socket.socketpair()
watch = Watch(Inside(Path(folder), os.getpid(), None), status, lambda step, _: print(step, flush=True), folder)
if not (pid := os.fork()):
    supervisor.close()
    watch.enter()
    status.step = 0
    own = socket.create_server(("127.0.0.1", 0))
    held = socket.create_connection(own.getsockname())
    status.step = 1
    database = psycopg.connect(url)
    kernel.send(b"."), kernel.recv(1)
    status.step = 2
    socket.create_connection(("127.0.0.1", int(port))).close()
    status.step, status.is_offline = 3, True
    try:
        socket.create_connection(("127.0.0.1", int(port)))
    except PermissionError:
        print("refused", flush=True)
    os._exit(0)
kernel.close()
supervisor.recv(1)
watch.serve()
watch.sample([psutil.Process(pid)])
supervisor.close()
os.waitpid(pid, 0)
watch.serve()
"""


def test_without_seccomp_pythons_sockets_and_lasting_connections_are_noticed(url, port, tmp_path):
    command = [sys.executable, "-c", WITHOUT_SECCOMP, url, str(port), str(tmp_path)]
    assert subprocess.check_output(command, text=True, timeout=60).split() == ["1", "refused", "2", "3"]
