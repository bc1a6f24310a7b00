"""What PostgreSQL and its drivers report is put into words that name the cause."""

import re

from runtime.connectors.protocol import Login
from runtime.refusal import Refused

NO_TLS = "server does not support SSL"

# A failed login has no code, only libpq's text. The first pattern that it matches gives the cause.
_LOGIN_CAUSES = {
    "does not match host name|could not get server's host name": (
        "The certificate of {server} is for another host name. Use the name that it is for, or sslmode=verify-ca."
    ),
    "certificate verify failed": (
        "The certificate of {server} has expired, or is from an authority that is not trusted. "
        "Give the connection the certificate of that authority."
    ),
    "root certificate file": "The connection's certificate can't be read. It must be in PEM form.",
    "authentication failed|no password supplied|role .* does not exist": (
        "{server} refused the login of {user}. Check the user in the URL, and the password."
    ),
    "not permitted to log in|permission denied for database": (
        "{user} lacks the right to log in to the database {database}. Ask for LOGIN and CONNECT."
    ),
    "database .* does not exist": "{server} has no database {database}.",
    r"pg_hba\.conf": (
        "{server} allows no login of {user} to {database} from this host, with or without TLS as the URL has it. "
        "Its pg_hba.conf needs a line for that."
    ),
    "too many c|connection slots": "{server} allows {user} no more connections now. A sync needs two.",
    NO_TLS: "{server} offers no TLS. Turn it on there, or add ?sslmode=disable to the URL to send all in the clear.",
    "resolve host|translate host name|'idna' codec": "The host {host} was not found. Check its name in the URL.",
    "timeout expired|timed out": "{server} did not answer in time. Check the host, the port and any firewall.",
    "Connection refused|No route to host|unreachable|Cannot assign": (
        "Nothing can be reached at {server}. Check the host and the port, and that PostgreSQL is running."
    ),
    "invalid response|expected authentication request": "What answers at {server} is not PostgreSQL. Check the port.",
}
# These go by SQLSTATE.
_STATEMENT_CAUSES = {
    "42501": "{user} lacks a right in the database",
    "42P01": "A table is missing",
    "25006": "Only reading is allowed here",
    "57014": "PostgreSQL stopped the statement",
}
_SESSION_ENDED = ("08", "57P")


def of_login(login: Login, said: str) -> Refused:
    for pattern, cause in _LOGIN_CAUSES.items():
        if re.search(pattern, said):
            return Refused(_filled(cause, login))
    return _quoting(login, "The login to {server} failed", said.partition("\n")[0].rpartition("failed: ")[2])


def of_statement(login: Login, sqlstate: str, said: str) -> Refused:
    if sqlstate.startswith(_SESSION_ENDED):
        return lost(login)
    return _quoting(login, _STATEMENT_CAUSES.get(sqlstate, "PostgreSQL reported an error"), said)


def lost(login: Login) -> Refused:
    return Refused(_filled("The connection to {server} was lost midway. PostgreSQL may have been stopped.", login))


def _quoting(login: Login, cause: str, said: str) -> Refused:
    is_safe = not login.is_given_away_by(said)
    return Refused(_filled(cause, login) + f": {said.strip().rstrip('.')}" * is_safe + ".")


def _filled(cause: str, login: Login) -> str:
    address = login.address
    server = f"[{address.host}]:{address.port}" if ":" in address.host else f"{address.host}:{address.port}"
    return cause.format(server=server, host=address.host, user=address.user, database=address.path)
