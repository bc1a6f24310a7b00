"""Staleness and build plans at 1,000 and 10,000 datasets, and the list of builds: python -m benchmarks.planning"""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

if __name__ == "__main__":
    # The measurements need Django's models, so they run as a command on a home folder of their own.
    with TemporaryDirectory() as home:
        code = "from benchmarks.large_pipelines import main; main()"
        command = [sys.executable, "manage.py", "shell", "--no-imports", "-c", code]
        sys.exit(subprocess.run(command, env=os.environ | {"FLINTBOOK_HOME": home}).returncode)
