"""Request bodies for the series suite. They are patched, not rebuilt, so that making load costs little."""

import random
import struct
from collections.abc import Iterator, Sequence
from itertools import groupby

from .prometheus import field, label_fields, varint

SERIES_PER_SCRAPE = 2000
_METRICS = 100  # Of each host.
_POOL = 500_000


class Values:
    """Gauges of five digits, which every contender gets alike: as text, or as doubles."""

    def __init__(self) -> None:
        source = random.Random(1)
        self.text = [f"{source.gauss(500, 20):.2f}" for _ in range(_POOL)]
        self.digits = "".join(self.text).encode()
        self.doubles = struct.pack(f"<{_POOL}d", *map(float, self.text))


def labels_of(series: int) -> tuple[str, dict[str, str]]:
    host = f"host-{series // _METRICS:05}.example.org:9100"
    return f"node_metric_{series % _METRICS:02}_total", {
        "instance": host,
        "job": "node",
    }


class Scrapes:
    """One point for each of 2,000 series: as remote write, or as KairosDB's JSON."""

    def __init__(self, values: Values, protobuf: bool) -> None:
        self._pool = values.doubles if protobuf else values.digits
        self._width = len(self._pool) // _POOL
        self._protobuf = protobuf
        self._templates: dict[int, tuple[bytes, int, int]] = {}

    def body(self, group: int, time: int) -> bytes:
        if group not in self._templates:
            series = range(group * SERIES_PER_SCRAPE, (group + 1) * SERIES_PER_SCRAPE)
            build = _remote_write if self._protobuf else _kairos_json
            self._templates[group] = build(series)
        template, first_end, stride = self._templates[group]

        # Each record ends with its value, some fixed bytes and its time.
        stamp = b"\x10" + varint(time) if self._protobuf else b',"timestamp":%d' % time
        body = bytearray(template)
        start = first_end - len(stamp) - self._width
        offset = (time // 1000 * 7919 + group * SERIES_PER_SCRAPE) % (
            _POOL - SERIES_PER_SCRAPE
        )
        values = self._pool[
            offset * self._width : (offset + SERIES_PER_SCRAPE) * self._width
        ]
        for index in range(self._width):
            body[start + index :: stride] = values[index :: self._width]
        for index, byte in enumerate(stamp, start + self._width):
            body[index::stride] = bytes([byte]) * SERIES_PER_SCRAPE
        return bytes(body)


def _kairos_json(series: range) -> tuple[bytes, int, int]:
    def record(number: int) -> str:
        name, labels = labels_of(number)
        tags = ",".join(f'"{key}":"{value}"' for key, value in labels.items())
        return (
            f'{{"name":"{name}","tags":{{{tags}}},"value":{0:06},"timestamp":{0:013}}}'
        )

    size = len(record(0))
    return f"[{','.join(map(record, series))}]".encode(), size, size + 1


def _remote_write(series: range) -> tuple[bytes, int, int]:
    """Snappy by hand, with fixed places: what all records share is copied from the one before."""
    sample = b"\x09" + bytes(8) + b"\x10" + bytes(6)

    def record(number: int) -> bytes:
        return field(1, label_fields(*labels_of(number)) + field(2, sample))

    records = [record(number) for number in series]
    size = len(records[0])
    shared = [len(set(column)) == 1 for column in zip(*records, strict=True)]
    shared[1 - len(sample) :] = [False] * (len(sample) - 1)
    runs = list(_runs(shared))

    def compress(plain: bytes, first: bool) -> bytes:
        return b"".join(
            struct.pack("<BH", (length - 1) << 2 | 2, size)
            if same and not first
            else bytes([(length - 1) << 2]) + plain[start : start + length]
            for same, start, length in runs
        )

    head = varint(size * len(records)) + compress(records[0], first=True)
    rest = [compress(plain, first=False) for plain in records[1:]]
    return head + b"".join(rest), len(head), len(rest[0])


def _runs(flags: Sequence[bool]) -> Iterator[tuple[bool, int, int]]:
    """Each run's flag, start and length. Snappy's short forms end at 60 bytes."""
    for (flag, _), run in groupby(
        enumerate(flags), lambda pair: (pair[1], pair[0] // 60 * pair[1])
    ):
        places = [place for place, _ in run]
        yield flag, places[0], len(places)


def points_json(start: int, step: int, values: Sequence[str]) -> str:
    return ",".join(
        f"[{start + index * step},{value}]" for index, value in enumerate(values)
    )
