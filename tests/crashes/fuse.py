"""A server that kills itself at a chosen point of a job's commit. Run as a script, this is the `flintbook` command."""

import os
import signal
import sys
from functools import cache
from pathlib import Path

import django

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from flintbook.cli import main
from tests.support.server import Server

# The first two come after the first of a job's outputs. The second lies inside the database's transaction.
POINTS = STAGED, WRITTEN, COMMITTED = ("after staging", "inside the commit", "after the commit")


class FusedServer(Server):
    def __init__(self, folder, **settings):
        super().__init__(folder, command=(sys.executable, __file__), **settings)
        self._fuses = Path(folder) / "fuses"
        self._fuses.mkdir(exist_ok=True)
        self.env["FUSES_FOLDER"] = str(self._fuses)

    def arm(self, node, point):
        """The server dies once, when a job of this node next reaches the point."""
        (self._fuses / f"{node} {point}").touch()


def blowing(point, function, node_of):
    def fused(*arguments, **options):
        result = function(*arguments, **options)
        if (fuse := Path(os.environ["FUSES_FOLDER"], f"{node_of(*arguments, **options)} {point}")).exists():
            fuse.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    return fused


@cache
def fit_fuses():
    from builds.engine import increments, job_lifecycle
    from builds.models import Job
    from catalog import datasets

    def of_prepared(prepared, *_):
        return prepared.job.key

    def of_commit(*_, job_id=None, **__):
        return job_id and Job.objects.get(pk=job_id).key

    increments.stage = blowing(STAGED, increments.stage, of_prepared)
    datasets.commit = blowing(WRITTEN, datasets.commit, of_commit)
    job_lifecycle.succeed = blowing(COMMITTED, job_lifecycle.succeed, of_prepared)


def set_up_with_fuses(*arguments, set_up=django.setup, **options):
    set_up(*arguments, **options)
    fit_fuses()


if __name__ == "__main__":
    if sys.argv[1] == "start":
        django.setup = set_up_with_fuses
    main()
