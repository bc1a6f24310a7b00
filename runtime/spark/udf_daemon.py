"""This daemon forks a fresh Python worker for each Spark task, with the slow imports already done."""

import gc
import importlib
import os

import numpy as np
from pyspark import daemon

from runtime.tables import corrections

if __name__ == "__main__":
    corrections.install()
    importlib.import_module("pyspark.worker")
    gc.freeze()
    # Every fork would otherwise draw the same numbers.
    os.register_at_fork(after_in_child=np.random.seed)
    daemon.manager()
