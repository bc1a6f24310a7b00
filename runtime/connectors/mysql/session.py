"""A session with MySQL or MariaDB starts here, and its errors are put into words."""

from collections.abc import Iterator
from contextlib import contextmanager

import pymysql

from runtime.connectors.protocol import CONNECT_SECONDS, Login
from runtime.refusal import Refused


@contextmanager
def session(login: Login) -> Iterator[pymysql.Connection]:
    """Yields a connection that commits each statement, in UTC and UTF-8. A driver's error becomes a refusal."""
    address = login.address
    try:
        with pymysql.connect(
            host=address.host,
            port=address.port,
            user=address.user,
            database=address.path,
            password=login.secret,
            connect_timeout=CONNECT_SECONDS,
            autocommit=True,
            init_command="SET time_zone = '+00:00'",
        ) as connection:
            yield connection
    except pymysql.Error as error:
        raise Refused(str(error)) from None
