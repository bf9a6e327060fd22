"""The bytes that are stored."""

import functools
import hashlib
import os
import sysconfig
from collections.abc import Callable
from pathlib import Path

KIB = 1024
MIB = 1024 * KIB
BUCKET_PATH = "/v1/blobs/bench"

Source = Callable[[int], bytes]
random_bytes: Source = os.urandom


def text(size: int) -> bytes:
    """Real code and prose that every machine has: Python's standard library."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    whole = b"".join(file.read_bytes() for file in files)
    return (whole * (size // len(whole) + 1))[:size]


def path_of(blob: bytes | bytearray) -> str:
    return f"{BUCKET_PATH}/{hashlib.sha256(blob).hexdigest()}"


def make_new(blob: bytearray) -> None:
    """Stamps every 4 KiB, so that no chunk was seen before. Far quicker than new bytes."""
    for offset, letter in enumerate(os.urandom(8).hex().encode()):
        places = len(range(offset, len(blob), 4 * KIB))
        blob[offset :: 4 * KIB] = bytes([letter]) * places


class Corpus:
    """Random blobs of one size, by path."""

    def __init__(self, size: int, count: int | None = None) -> None:
        self.size = size
        count = count or max(2, min(20_000, 128 * MIB // size))
        blobs = (random_bytes(size) for _ in range(count))
        self.blobs = {path_of(blob): blob for blob in blobs}

    @functools.cached_property
    def first(self) -> tuple[str, bytes]:
        return next(iter(self.blobs.items()))
