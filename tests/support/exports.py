"""Cloning and running exported projects, as someone without Flintbook would."""

import io
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pyarrow.parquet as pq

JARS = Path(find_spec("pyspark").origin).with_name("jars") / "*"
# A machine unlike the server: the results may depend on none of this.
ELSEWHERE = {"TZ": "Asia/Tokyo", "LC_ALL": "C", "PYTHONHASHSEED": "7"}
# These runs are too short for the slower compiler to pay off.
QUICK_JAVA = {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}


def run(*command, cwd=None, exit_code=0):
    inherited = {name: os.environ[name] for name in ("PATH", "HOME", "JAVA_HOME") if name in os.environ}
    environment = inherited | ELSEWHERE | QUICK_JAVA
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == exit_code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr[-20_000:]}"
    return done


def run_python(project, inputs, outputs, exit_code=0):
    command = [sys.executable, "-m", "pipeline", "--inputs", inputs, "--outputs", outputs]
    return run(*command, cwd=project, exit_code=exit_code)


def run_java(project, inputs, outputs, exit_code=0):
    sources = sorted((project / "transforms-java/src/main/java/com").glob("*.java"))
    compiled = run("javac", "-proc:none", "-encoding", "UTF-8", "-cp", JARS, "-d", project / "classes", *sources)
    assert "error" not in compiled.stderr, compiled.stderr
    class_path = f"{project / 'classes'}{os.pathsep}{JARS}"
    return run("java", "-cp", class_path, "com.PipelineOutputs", inputs, outputs, cwd=project, exit_code=exit_code)


def saved_table(workbook, node_id):
    """What the workbook's own run made."""
    transaction = workbook.state(node_id)["dataset"]["transaction"]
    response = workbook.api.http.get(f"/transactions/{transaction}/download?format=parquet").raise_for_status()
    return pq.read_table(io.BytesIO(response.content))
