"""A session with PostgreSQL starts here."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psycopg
from psycopg.conninfo import make_conninfo

from runtime.connectors.postgres import failures
from runtime.connectors.protocol import CONNECT_SECONDS, Login

# No file can have this path, which keeps libpq from looking in the home folder.
_NO_FILE = f"{os.devnull}/none"
# These hold whatever the role or the database has set, so that a value always has the same text.
_SETTINGS = {
    "TimeZone": "UTC",
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    "extra_float_digits": "3",
    "bytea_output": "hex",
    "standard_conforming_strings": "on",
    "idle_in_transaction_session_timeout": "0",
}
# This ends the query of a connector that was killed. Servers before version 14, and those on Windows, refuse it.
_WATCH = "client_connection_check_interval"


@contextmanager
def session(login: Login) -> Iterator[psycopg.Connection]:
    """Yields a connection that commits each statement, in UTC and UTF-8. A driver's error becomes a refusal."""
    try:
        with _connect(login) as connection:
            connection.execute("; ".join(f"SET {name} = '{value}'" for name, value in _SETTINGS.items()))
            with suppress(psycopg.errors.UndefinedObject, psycopg.errors.InvalidParameterValue):
                connection.execute(f"SET {_WATCH} = 1000")
            yield connection
    except psycopg.Error as error:
        said = error.diag.message_primary or str(error)
        if error.sqlstate is None and isinstance(error, psycopg.OperationalError):
            raise failures.lost(login) from None
        raise failures.of_statement(login, error.sqlstate or "", said) from None


def way_of(login: Login, connection: psycopg.Connection) -> str:
    """Returns what another driver needs to reach the same server as safely. It holds the secret."""
    mode = _mode(login) if connection.pgconn.ssl_in_use else "disable"
    return make_conninfo(_way(login, mode), hostaddr=connection.info.hostaddr)


def settings_of(connection: psycopg.Connection) -> dict[str, str]:
    """Returns those of a session's settings that were made here."""
    query = "SELECT name, setting FROM pg_settings WHERE name = ANY(%s)"
    return dict(connection.execute(query, [[*_SETTINGS, _WATCH]]).fetchall())


def _connect(login: Login) -> psycopg.Connection:
    may_lack_tls = login.address.is_loopback and "sslmode" not in login.address.options
    try:
        try:
            return _open(login, _mode(login))
        except psycopg.OperationalError as error:
            if not (may_lack_tls and failures.NO_TLS in str(error)):
                raise
        return _open(login, "disable")
    # A host's name with an empty part can't even be encoded for a look-up.
    except (psycopg.Error, UnicodeError) as error:
        raise failures.of_login(login, str(error)) from None


def _open(login: Login, mode: str) -> psycopg.Connection:
    # A pooler in front of the server may lose a prepared statement.
    return psycopg.connect(_way(login, mode), autocommit=True, prepare_threshold=None)


def _mode(login: Login) -> str:
    return login.address.options.get("sslmode", "verify-full")


def _way(login: Login, mode: str) -> str:
    address = login.address
    return make_conninfo(
        host=address.host,
        port=address.port,
        user=address.user,
        dbname=address.path,
        password=login.secret,
        sslmode=mode,
        # Given any authorities, libpq would verify under `require` too.
        sslrootcert=login.authorities if mode.startswith("verify") else _NO_FILE,
        # The secret is the only way in: no file, certificate or ticket of the server's account stands in for it.
        passfile=_NO_FILE,
        sslcertmode="disable",
        gssencmode="disable",
        require_auth="!gss,!sspi",
        options="",
        client_encoding="UTF8",
        application_name="Flintbook",
        connect_timeout=CONNECT_SECONDS,
        # A peer that has gone silent is given up after a minute.
        keepalives_idle=30,
        keepalives_interval=10,
        keepalives_count=3,
    )
