"""A standalone Spark master and its workers on loopback, from the PySpark package."""

import os
import secrets
import subprocess
from contextlib import suppress

import psutil

from builds.modules.class_archive import archive_file
from builds.modules.java import java_home
from runtime.spark.driver import JAVA_OPTIONS, class_path, jars_folder
from tests.support.server import eventually
from tests.support.services import free_port

QUICK_START = "-XX:TieredStopAtLevel=1"


class Cluster:
    """Each worker has one core."""

    def __init__(self, folder, workers=2):
        self.folder, self._count = folder, workers
        self.port, self.secret = free_port(), secrets.token_hex(16)
        self.url = f"spark://127.0.0.1:{self.port}"
        # For a Home or a Server.
        self.settings = {
            "SPARK_MASTER": self.url,
            "SPARK_SECRET": self.secret,
            "SPARK_SETTINGS": f"spark.executor.memory=512m spark.executor.extraJavaOptions={QUICK_START}",
        }

    def __enter__(self):
        (self.folder / "spark.conf").write_text(
            f"spark.authenticate true\nspark.authenticate.secret {self.secret}\nspark.master.rest.enabled false\n"
        )
        self.master = self._launch("master", "master.Master", "--port", self.port)
        self.workers = []
        try:
            eventually(lambda: "I have been elected leader" in self.log("master") or self.master.poll())
            assert self.master.poll() is None, self.log("master")
        except BaseException:
            self.__exit__()
            raise
        for name in (f"worker-{number}" for number in range(self._count)):
            options = ("--cores", 1, "--memory", "1g", "--work-dir", self.folder / name, self.url)
            self.workers.append(self._launch(name, "worker.Worker", *options))
        return self

    def __exit__(self, *exception):
        for process in [*self.workers, self.master]:
            self.kill(process)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def family(self, process):
        """A worker's executors, and their Python processes."""
        return psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []

    def kill(self, process):
        """As if its machine had lost power."""
        family = self.family(process)
        process.kill()
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()

    def _launch(self, name, main, *options):
        common = ("--host", "127.0.0.1", "--webui-port", 0, "--properties-file", self.folder / "spark.conf")
        quick = (QUICK_START, f"-XX:SharedArchiveFile={archive_file()}")
        java = (java_home() / "bin" / "java", *JAVA_OPTIONS, *quick, "-Xmx256m", "-cp", class_path())
        variables = {
            "PATH": os.environ["PATH"],
            "JAVA_HOME": str(java_home()),
            "SPARK_HOME": str(jars_folder().parent),
            "SPARK_SCALA_VERSION": "2.13",
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_DIRS": str(self.folder),
            # Nothing of a worker's own settings may show in a result.
            "TZ": "Asia/Tokyo",
        }
        command = [*java, f"org.apache.spark.deploy.{main}", *common, *options]
        with (self.folder / f"{name}.log").open("w") as log:
            return subprocess.Popen(list(map(str, command)), env=variables, cwd=self.folder, stdout=log, stderr=log)
