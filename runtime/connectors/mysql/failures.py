"""What goes wrong with MySQL or MariaDB is put into words here."""

import socket
import ssl

import pymysql
from pymysql.constants import CR, ER

from runtime.connectors.protocol import Login
from runtime.refusal import Refused

# These are OpenSSL's codes for a certificate that is for another name or address.
_OTHER_NAME = (62, 64)
# PyMySQL has no names for these codes.
_NO_PASSWORD, _READ_ONLY, _KILLED, _INSECURE = 1698, 1792, 1927, 3159
_LOST = (0, CR.CR_SERVER_GONE_ERROR, CR.CR_SERVER_LOST, ER.SERVER_SHUTDOWN, _KILLED)
_NO_RIGHT = (
    ER.DBACCESS_DENIED_ERROR,
    ER.TABLEACCESS_DENIED_ERROR,
    ER.COLUMNACCESS_DENIED_ERROR,
    ER.SPECIFIC_ACCESS_DENIED_ERROR,
    ER.PROCACCESS_DENIED_ERROR,
)


def code_of(error: BaseException) -> int | None:
    has_code = isinstance(error, pymysql.Error) and error.args and isinstance(error.args[0], int)
    return int(error.args[0]) if has_code else None


def lacks_right(error: pymysql.Error) -> bool:
    return code_of(error) in _NO_RIGHT


def of_login(error: pymysql.Error | OSError, login: Login) -> Refused:
    address, code = login.address, code_of(error)
    server = f"{address.host} on port {address.port}"
    cause = error if isinstance(error, OSError) else error.__context__
    if isinstance(cause, OSError):
        return Refused(_of_network(cause, address.host, server))
    if code == CR.CR_SSL_CONNECTION_ERROR:
        return Refused(
            f"The server at {server} offers no TLS. Turn TLS on there, "
            "or add ?sslmode=disable to the URL to send everything unencrypted."
        )
    if code == _INSECURE:
        return Refused("The server takes only connections with TLS. Take sslmode=disable out of the URL.")
    if code in (ER.ACCESS_DENIED_ERROR, _NO_PASSWORD):
        return Refused(
            f"The server refused the login of {address.user}. Check the user and the password, "
            "and whether the account may connect from this host or needs TLS."
        )
    if code == ER.BAD_DB_ERROR:
        return Refused(f"The server has no database {address.path}. Check the URL.")
    if code == ER.DBACCESS_DENIED_ERROR:
        return Refused(
            f"The user {address.user} has no right to a database {address.path}. Check its name, or grant SELECT on it."
        )
    if code is None or code in _LOST:
        return Refused(f"What listens at {server} did not answer as MySQL or MariaDB does. Check the port.")
    return Refused(f"The server turned the connection down: {_said(error, login)}")


def of_statement(error: pymysql.Error, login: Login) -> Refused:
    code, said = code_of(error), _said(error, login)
    if code in _LOST:
        return Refused(f"The connection to {login.address.host} was lost midway. Check that the server is running.")
    if code in _NO_RIGHT:
        return Refused(f"The user {login.address.user} lacks a right, which an admin of the database can grant: {said}")
    if code == ER.NO_SUCH_TABLE:
        return Refused(f"A table is missing: {said}")
    if code == _READ_ONLY:
        return Refused("A sync only reads, and this query would write to the database or lock its rows.")
    return Refused(f"The database answered: {said}")


def _of_network(error: OSError, host: str, server: str) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        if error.verify_code in _OTHER_NAME:
            return (
                f"The server's certificate is not for the name {host}. Use the name that it is for, "
                "or add ?sslmode=verify-ca to the URL."
            )
        return (
            f"The server's certificate is not trusted: {error.verify_message}. Give the connection the certificate "
            "of its authority, or add ?sslmode=require to the URL to encrypt without verifying."
        )
    if isinstance(error, ssl.SSLError):
        return f"TLS with {server} failed: {error.reason or error.strerror}. The server needs TLS 1.2 or later."
    if isinstance(error, socket.gaierror):
        return f"The host {host} was not found. Check its name."
    if isinstance(error, TimeoutError):
        return f"The host {server} did not answer in time. Check the port, and any firewall on the way."
    return f"The host {server} can't be reached: {error.strerror}. Check the port, and that the server is running."


def _said(error: pymysql.Error | OSError, login: Login) -> str:
    text = str(error.args[-1] if error.args else type(error).__name__)
    return f"error {code_of(error)}." if login.is_given_away_by(text) else text.rstrip(".") + "."
