"""A session with MySQL or MariaDB starts here."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pymysql
from pymysql.constants import CR

from runtime.connectors.mysql import failures
from runtime.connectors.protocol import CONNECT_SECONDS, Login
from runtime.refusal import Refused

# The server waits this long for a connector that is slow to take rows, or busy between two statements.
PATIENCE_SECONDS = 3600
# A server's own sql_select_limit would cut a table short without a word.
_SETTINGS = (
    f"SET time_zone = '+00:00', sql_select_limit = {2**64 - 1}, net_write_timeout = {PATIENCE_SECONDS}, "
    f"net_read_timeout = {PATIENCE_SECONDS}, wait_timeout = {PATIENCE_SECONDS}"
)
# A host that has vanished is noticed in a minute, while a slow query may take as long as it needs.
_KEEPALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3}


@contextmanager
def session(login: Login) -> Iterator[pymysql.Connection]:
    """Yields a connection that commits each statement, in UTC and UTF-8. A driver's error becomes a refusal."""
    try:
        connection = _logged_in(login)
    except (pymysql.Error, OSError) as error:
        raise failures.of_login(error, login) from None
    try:
        yield connection
    except pymysql.Error as error:
        raise failures.of_statement(error, login) from None
    finally:
        if connection.open:
            connection.close()


def quoted(*parts: str) -> str:
    return ".".join("`" + part.replace("`", "``") + "`" for part in parts)


def rows_of(connection: pymysql.Connection, sql: str, *values: object) -> list[tuple[Any, ...]]:
    """A % in the SQL is special only if there are values."""
    with connection.cursor() as cursor:
        cursor.execute(sql, values or None)
        return list(cursor.fetchall())


def _logged_in(login: Login) -> pymysql.Connection:
    mode = login.address.options.get("sslmode")
    try:
        return _connect(login, None if mode == "disable" else _tls(login, mode or "verify-full"))
    except pymysql.OperationalError as error:
        # PyMySQL gives this code only for a server that offers no TLS, and before it has sent anything.
        if error.args[0] != CR.CR_SSL_CONNECTION_ERROR or mode or not login.address.is_loopback:
            raise
    return _connect(login, None)


def _tls(login: Login, mode: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = mode == "verify-full"
    if mode == "require":
        context.verify_mode = ssl.CERT_NONE
        return context
    try:
        context.load_verify_locations(login.authorities)
    except ssl.SSLError:
        raise Refused("The connection's certificate can't be read. Give it in PEM form.") from None
    return context


def _connect(login: Login, tls: ssl.SSLContext | None) -> pymysql.Connection:
    """PyMySQL insists on TLS when it has a context. Left to itself, it would verify nothing and fall back."""
    address = login.address
    connection = pymysql.Connection(
        host=address.host,
        port=address.port,
        user=address.user,
        database=address.path,
        # PyMySQL would encode text as Latin-1.
        password=login.secret.encode(),
        charset="utf8mb4",
        ssl=tls,
        ssl_disabled=tls is None,
        local_infile=False,
        autocommit=True,
        init_command=_SETTINGS,
        read_timeout=CONNECT_SECONDS,
        defer_connect=True,
    )
    line = socket.create_connection((address.host, address.port), CONNECT_SECONDS)
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    line.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for option, value in _KEEPALIVE.items():
        if hasattr(socket, option):
            line.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)
    connection.connect(line)
    # Only the login has a time limit, and PyMySQL has no public way to lift one.
    connection._read_timeout = None  # type: ignore[attr-defined]
    return connection
