"""A user's query is checked by the server's own parser, before it goes into SQL of ours."""

import string

import psycopg
from psycopg import errors

from runtime.refusal import Refused


def enclosed(connection: psycopg.Connection, query: str) -> str:
    """Returns the query in brackets. It is one whole statement by itself, so nothing in it can close them."""
    if "\0" in query:
        raise Refused("A query can't hold a null character.")
    query = query.strip(string.whitespace + ";")
    if error := _fault(connection, query):
        raise error
    while error := _fault(connection, f"SELECT FROM (\n{query}\n) AS source"):
        if not isinstance(error, errors.SyntaxError | errors.FeatureNotSupported):
            raise error
        if ";" not in (error.diag.message_primary or "") or ";" not in query:
            raise Refused("A sync's query must be one SELECT, which changes nothing.")
        # Comments follow the closing semicolon, and may hold others.
        query = query.rpartition(";")[0]
    return f"(\n{query}\n)"


def _fault(connection: psycopg.Connection, statement: str) -> psycopg.Error | None:
    """Preparing runs nothing, and refuses a text of several statements."""
    result = connection.pgconn.prepare(b"", statement.encode())
    if result.status == psycopg.pq.ExecStatus.COMMAND_OK:
        return None
    return errors.OperationalError() if connection.closed else errors.error_from_result(result)
