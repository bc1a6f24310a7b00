"""A session with PostgreSQL starts here, and its errors are put into words."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg

from runtime.connectors.protocol import CONNECT_SECONDS, Login
from runtime.refusal import Refused


@contextmanager
def session(login: Login) -> Iterator[psycopg.Connection]:
    """Yields a connection that commits each statement, in UTC and UTF-8. A driver's error becomes a refusal."""
    address = login.address
    try:
        with psycopg.connect(
            host=address.host,
            port=address.port,
            user=address.user,
            dbname=address.path,
            password=login.secret,
            connect_timeout=CONNECT_SECONDS,
            autocommit=True,
        ) as connection:
            connection.execute("SET TIME ZONE 'UTC'")
            yield connection
    except psycopg.Error as error:
        raise Refused(str(error)) from None
