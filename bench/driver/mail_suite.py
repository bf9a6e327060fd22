"""The rows of `bench/run mail`."""

from collections.abc import Iterator
from functools import partial

from .content import KIB, MIB
from .model import Line, Metric
from .runner import Row
from .workloads.mail import BLOB, UNIQUE, downloads, posts, shared_download


def mail() -> Iterator[Row]:
    for note, settings in (("cache off", ["cache.size=0"]), ("cached", [])):
        yield Row(
            f"GET a 1 MiB attachment, {note}, one client",
            partial(downloads, settings),
            [Line(Metric.THROUGHPUT, BLOB, 0.8)],
        )
    yield Row(
        "POST a 10 MiB message, one client",
        partial(posts, 10 * MIB),
        [Line(Metric.THROUGHPUT, BLOB, 0.5)],
    )
    yield Row(
        "GET a 16 KiB attachment that 20,000 messages share, cache off",
        partial(shared_download, 20_000, 16 * KIB),
        [Line(Metric.THROUGHPUT, UNIQUE, 0.84)],  # At most 1.2 times as long.
    )
