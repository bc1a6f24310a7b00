"""An exported pipeline's command line starts here."""

import os
import sys
from argparse import ArgumentParser
from pathlib import Path

from runtime.standalone.graph import Pipeline

# Results can depend on the time zone, the default encoding and the order of sets.
ENVIRONMENT = {"TZ": "UTC", "PYTHONUTF8": "1", "PYTHONHASHSEED": "0", "MPLBACKEND": "agg"}


def main(pipeline: Pipeline) -> None:
    parser = ArgumentParser(f"python -m {pipeline.folder.name}", description="Computes every saved node.")
    parser.add_argument("--inputs", metavar="DIR", type=Path, required=True, help="holds NAME.parquet for each import")
    parser.add_argument("--outputs", metavar="DIR", type=Path, required=True, help="gets NAME.parquet for each output")
    parser.add_argument("--branch", metavar="NAME", default="local", help="is what Transforms.get_output().branch says")
    options = parser.parse_args()
    try:
        options.outputs.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"{error.filename}: {error.strerror}")

    if not ENVIRONMENT.items() <= os.environ.items():
        # Python reads these variables only as it starts.
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | ENVIRONMENT)
    os.environ["PYSPARK_PYTHON"] = sys.executable
    # The import comes this late because it takes seconds.
    from runtime.standalone.running import run

    if failed := run(pipeline, options.inputs.resolve(), options.outputs.resolve(), options.branch):
        sys.exit(f"Not written: {', '.join(failed)}")
