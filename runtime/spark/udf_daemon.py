"""This daemon forks a fresh Python worker for each Spark task, with the slow imports already done."""

import gc
import importlib
import os

import numpy as np
from pyspark import daemon

from runtime import shared_code
from runtime.outside import workers
from runtime.tables import corrections

if __name__ == "__main__":
    corrections.install()
    workers.install()
    importlib.import_module("pyspark.worker")
    shared_code.add_to_path()
    gc.freeze()
    # Every fork would otherwise draw the same numbers.
    os.register_at_fork(after_in_child=np.random.seed)
    daemon.manager()
