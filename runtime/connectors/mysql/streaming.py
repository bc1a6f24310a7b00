"""A result is taken off the wire in batches, and cut into columns with no Python object for each value."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pymysql
from pymysql.protocol import EOFPacketWrapper

from runtime.connectors.mysql.session import rows_of
from runtime.connectors.rowwise import BATCH_BYTES
from runtime.refusal import Refused

# In a row's packet, each value follows its length. A first byte above this one says how many bytes the length takes.
_NULL = 251
_LENGTH_BYTES = {252: 2, 253: 3, 254: 8}
# A row and a value take about this much memory besides their bytes.
_ROW_BYTES, _VALUE_BYTES = 40, 8
# The server only warns when it cuts a GROUP_CONCAT, drops a value over max_allowed_packet, or stops a query early.
_INCOMPLETE = (1260, 1301, 1931)


def streamed(connection: pymysql.Connection, sql: str) -> Iterator[list[pa.Array]]:
    """Yields each batch's columns, as the bytes of the server's text. Leaving early closes the connection."""
    # PyMySQL's own unbuffered cursor is several times slower, and reads all the rest when it is left early.
    driver: Any = connection
    driver.query(sql, unbuffered=True)
    driver._result.unbuffered_active = False
    width, rows, size = driver._result.field_count, list[bytes](), 0
    overhead = _ROW_BYTES + _VALUE_BYTES * width
    try:
        while not (packet := driver._read_packet()).is_eof_packet():
            rows.append(row := packet.get_all_data())
            if (size := size + len(row) + overhead) >= BATCH_BYTES:
                yield _columns(rows, width)
                rows, size = [], 0
    except GeneratorExit:
        if connection.open:
            connection.close()
        raise
    if EOFPacketWrapper(packet).warning_count:
        _check_complete(connection)
    if rows:
        yield _columns(rows, width)


def _columns(rows: list[bytes], width: int) -> list[pa.Array]:
    packed = pa.array(rows, pa.large_binary())
    _, row_starts, buffer = packed.buffers()
    data, at = np.frombuffer(buffer, np.uint8), np.frombuffer(row_starts, np.int64, len(rows))
    columns, edges = [], np.empty(2 * len(rows), np.int64)
    for _ in range(width):
        first, start = data[at], at + 1
        length = np.where(first < _NULL, first, 0).astype(np.int64)
        for marker, count in _LENGTH_BYTES.items():
            if (long := np.flatnonzero(first == marker)).size:
                length[long] = sum(data[start[long] + byte].astype(np.int64) << 8 * byte for byte in range(count))
                start[long] += count
        at = start + length
        # Every second item of this array is a value, and the others are what lies between two rows' values.
        edges[0::2], edges[1::2] = start, at
        spaced = pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, [None, pa.py_buffer(edges), buffer])
        spaced.validate(full=True)
        columns.append(spaced.take(pa.array(np.arange(0, len(edges), 2), mask=first == _NULL)).cast(pa.binary()))
    return columns


def _check_complete(connection: pymysql.Connection) -> None:
    for _, code, message in rows_of(connection, "SHOW WARNINGS"):
        if code in _INCOMPLETE:
            raise Refused(f"The database gave only a part of the query's result: {message.rstrip('.')}.")
