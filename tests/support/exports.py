"""Cloning and running exported projects, as someone without Flintbook would."""

import io
import os
import subprocess
import sys

import pyarrow.parquet as pq

from builds.modules.class_archive import archive_file
from runtime.spark.driver import class_path
from tests.support.processes import QUICK_JAVA

JARS = class_path()
# A machine unlike the server: the results may depend on none of this.
ELSEWHERE = {"TZ": "Asia/Tokyo", "LC_ALL": "C", "PYTHONHASHSEED": "7"}
JAVA_OPTIONS = {"JAVA_TOOL_OPTIONS": " ".join([*QUICK_JAVA, "-XX:+UseSerialGC"])}


def run(*command, cwd=None, exit_code=0):
    inherited = {name: os.environ[name] for name in ("PATH", "HOME", "JAVA_HOME") if name in os.environ}
    environment = inherited | ELSEWHERE | JAVA_OPTIONS
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == exit_code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr[-20_000:]}"
    return done


def run_python(project, inputs, outputs, exit_code=0):
    command = [sys.executable, "-m", "pipeline", "--inputs", inputs, "--outputs", outputs, "--branch", "master"]
    return run(*command, cwd=project, exit_code=exit_code)


def run_java(project, inputs, outputs, exit_code=0):
    sources = sorted((project / "transforms-java/src/main/java/com").glob("*.java"))
    compiled = run("javac", "-proc:none", "-encoding", "UTF-8", "-cp", JARS, "-d", project / "classes", *sources)
    assert "error" not in compiled.stderr, compiled.stderr
    # Java uses the archive of Spark's classes only if the class path starts with them.
    java = ("java", f"-XX:SharedArchiveFile={archive_file()}", "-cp", f"{JARS}{os.pathsep}{project / 'classes'}")
    return run(*java, "com.PipelineOutputs", inputs, outputs, cwd=project, exit_code=exit_code)


def saved_table(workbook, node_id):
    """What the workbook's own run made."""
    transaction = workbook.state(node_id)["dataset"]["transaction"]
    response = workbook.api.http.get(f"/transactions/{transaction}/download?format=parquet").raise_for_status()
    return pq.read_table(io.BytesIO(response.content))
