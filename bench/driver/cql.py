"""Just enough CQL for housekeeping and counters, so that no contender has a hand in either."""

import socket
import ssl
import struct
from io import BytesIO

from .model import Failure

_HEADER = struct.Struct(">BBhBi")
_VERSION = 4
_ERROR, _STARTUP, _QUERY = 0x00, 0x01, 0x07
_ONE = 1
_SKIP_METADATA = 0x02
_HAS_WARNINGS = 0x08


def _string(text: str) -> bytes:
    return struct.pack(">H", len(text)) + text.encode()


def _read_string(stream: BytesIO) -> str:
    return stream.read(int.from_bytes(stream.read(2))).decode()


def _exchange(connection: socket.socket, opcode: int, body: bytes) -> bytes:
    connection.sendall(_HEADER.pack(_VERSION, 0, 0, opcode, len(body)) + body)
    with connection.makefile("rb") as stream:
        header = stream.read(_HEADER.size)
        if len(header) < _HEADER.size:
            raise Failure("Cassandra closed the connection")
        _, flags, _, reply_opcode, length = _HEADER.unpack(header)
        reply = BytesIO(stream.read(length))
    if flags & _HAS_WARNINGS:
        for _ in range(int.from_bytes(reply.read(2))):
            _read_string(reply)
    if reply_opcode == _ERROR:
        reply.read(4)  # Its code.
        raise Failure(f"Cassandra says: {_read_string(reply)}")
    return reply.read()


def execute(host: str, port: int, ca_file: str | None, statement: str) -> bytes:
    connection = socket.create_connection((host, port), timeout=90)
    if ca_file:
        context = ssl.create_default_context(cafile=ca_file)
        connection = context.wrap_socket(connection, server_hostname=host)
    with connection:
        options = struct.pack(">H", 1) + _string("CQL_VERSION") + _string("3.0.0")
        _exchange(connection, _STARTUP, options)
        query = struct.pack(">i", len(statement)) + statement.encode()
        parameters = struct.pack(">HB", _ONE, _SKIP_METADATA)
        return _exchange(connection, _QUERY, query + parameters)


def cells(result: bytes) -> list[bytes]:
    """Row after row. None may be null."""
    stream = BytesIO(result)
    _kind, _flags, columns, rows = struct.unpack(">4i", stream.read(16))
    lengths = (int.from_bytes(stream.read(4)) for _ in range(rows * columns))
    return [stream.read(length) for length in lengths]


def integers(result: bytes) -> list[int]:
    """The cells of a result whose columns are all integers."""
    return [int.from_bytes(cell) for cell in cells(result)]
