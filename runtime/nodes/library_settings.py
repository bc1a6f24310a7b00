"""What a Python node sets in libraries is undone, since a saved or cached parent could not pass it to its children."""

import decimal
import os
import random
import time
import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


@contextmanager
def taken_back() -> Iterator[None]:
    """Restores the libraries' settings after the block."""
    with (
        _variables(),
        _pandas_options(),
        np.errstate(),
        np.printoptions(),
        decimal.localcontext(),
        chdir(Path.cwd()),
        import_module("sklearn").config_context(),
        import_module("matplotlib").rc_context(),
    ):
        yield


def forget_seeds() -> None:
    random.seed()
    np.random.seed()


@contextmanager
def _variables() -> Iterator[None]:
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
        # Windows has no way to change its zone.
        if hasattr(time, "tzset"):
            time.tzset()


@contextmanager
def _pandas_options() -> Iterator[None]:
    def read() -> dict[str, Any]:
        return {name: pd.get_option(name) for name in import_module("pandas._config.config")._registered_options}

    # Some options are deprecated, and warn even when they are read.
    with warnings.catch_warnings(action="ignore"):
        before = read()
    try:
        yield
    finally:
        with warnings.catch_warnings(action="ignore"):
            for name, value in read().items():
                if value is not before.get(name, value):
                    pd.set_option(name, before[name])
