"""A SQLite file is opened here, and its errors are put into words."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from runtime.connectors.protocol import Login
from runtime.refusal import Refused


@contextmanager
def session(login: Login, *, writes: bool = False) -> Iterator[sqlite3.Connection]:
    """Yields a connection that commits each statement. A driver's error becomes a refusal."""
    uri = f"{Path(login.address.path).as_uri()}?mode={'rwc' if writes else 'ro'}"
    try:
        with closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise Refused(str(error)) from None
