"""The parts of Prometheus's wire format: protobuf fields, and Snappy blocks."""

import ctypes
from collections.abc import Iterator, Mapping
from io import BytesIO

from .model import Failure

HEADERS = {"Content-Type": "application/x-protobuf", "Content-Encoding": "snappy"}
_SNAPPY = "libsnappy.so.1"


def varint(number: int) -> bytes:
    low, high = number & 0x7F, number >> 7
    return bytes([low | 0x80]) + varint(high) if high else bytes([low])


def integer(number: int, value: int) -> bytes:
    return bytes([number << 3]) + varint(value)


def field(number: int, content: bytes) -> bytes:
    return bytes([number << 3 | 2]) + varint(len(content)) + content


def label_fields(name: str, labels: Mapping[str, str]) -> bytes:
    return b"".join(
        field(1, field(1, key.encode()) + field(2, value.encode()))
        for key, value in {"__name__": name, **labels}.items()
    )


def _read_varint(stream: BytesIO) -> int:
    (byte,) = stream.read(1)
    return byte if byte < 0x80 else byte & 0x7F | _read_varint(stream) << 7


def fields(number: int, message: bytes) -> Iterator[bytes]:
    """Those with that number, of a message that holds only other messages."""
    stream = BytesIO(message)
    while tag := stream.read(1):
        content = stream.read(_read_varint(stream))
        if tag[0] >> 3 == number:
            yield content


def _snappy(function: str, source: bytes, room: int) -> bytes:
    target, size = ctypes.create_string_buffer(room), ctypes.c_size_t(room)
    call = ctypes.CDLL(_SNAPPY)[function]
    if call(source, ctypes.c_size_t(len(source)), target, ctypes.byref(size)) != 0:
        raise Failure(f"{function} failed")
    return target.raw[: size.value]


def compress(plain: bytes) -> bytes:
    return _snappy("snappy_compress", plain, 32 + 2 * len(plain))


def uncompress(block: bytes) -> bytes:
    return _snappy("snappy_uncompress", block, _read_varint(BytesIO(block)))
