"""Every benchmark: its work, its contenders and its targets."""

from collections.abc import Callable, Iterator
from functools import partial

from .cassandra import (
    ONE_NODE,
    ONE_NODE_WITH_TLS,
    THREE_NODES,
    TWO_DATA_CENTRES,
    Topology,
)
from .content import KIB, MIB, random_bytes, text
from .mail_suite import mail
from .model import SUBJECT, Line, Metric
from .programs import Programs
from .runner import Rounds, Row
from .series_suite import series
from .servers import Gateway, Nginx, Onehop
from .workloads.blobs import Contenders, get_many, get_stream, post_many, post_stream
from .workloads.clients import Client, onehop_client, scylla_client, statements
from .workloads.contacts import contacts
from .workloads.indexes import indexes
from .workloads.limits import (
    PEAK,
    fresh_server,
    frozen_node,
    huge_blob,
    idle_connections,
    overload,
)
from .workloads.replicas import replica_reads

SCYLLA, GOCQL = "scylla crate", "gocql"
RUST, JAMES, NGINX = "Rust gateway", "James's pattern", "nginx"

_CACHE_OFF = "cache.size=0"
_uncached = partial(Onehop, settings=[_CACHE_OFF])
_james = partial(Gateway, pattern="james")
_DEFAULTS: Contenders = {SUBJECT: Onehop, RUST: Gateway}
_UNCACHED: Contenders = {SUBJECT: _uncached, RUST: Gateway}


def blobs() -> Iterator[Row]:
    yield Row(
        "GET 4 KiB, cache off, 64 connections",
        get_many({SUBJECT: _uncached}, 4 * KIB, 64),
        [Line(Metric.RATE), Line(Metric.CPU), Line(Metric.USER_CPU), Line(Metric.P99)],
    )
    serial = partial(Onehop, settings=[_CACHE_OFF, "blobs.window=1"])
    yield Row(
        "GET 16 MiB, cache off, one client",
        get_stream({SUBJECT: _uncached, "a window of 1": serial}, 16 * MIB),
        [Line(Metric.THROUGHPUT, "a window of 1", 1)],
    )


def replicas() -> Iterator[Row]:
    yield Row(
        "GET with optimistic reads (the default)",
        partial(replica_reads, _uncached),
        [Line(Metric.REPLICA_READS, target=1.1), Line(Metric.REMOTE_READS, target=0)],
        TWO_DATA_CENTRES,
        rounds=Rounds.WITHOUT_WARM_UP,
    )
    for level in ("LOCAL_QUORUM", "QUORUM"):
        regular = ["cassandra.optimistic_reads=false", f"cassandra.consistency={level}"]
        yield Row(
            f"GET at {level}",
            partial(replica_reads, partial(Onehop, settings=[_CACHE_OFF, *regular])),
            [Line(Metric.REPLICA_READS), Line(Metric.REMOTE_READS)],
            TWO_DATA_CENTRES,
            rounds=Rounds.WITHOUT_WARM_UP,
        )


def peers() -> Iterator[Row]:
    yield from _clients()
    yield from _small_blobs()
    yield from _large_blobs()


def _clients() -> Iterator[Row]:
    clients: dict[str, Client] = {SUBJECT: onehop_client, SCYLLA: scylla_client}
    for op in ("read", "write"):
        yield Row(
            f"Client {op}s, 256 in flight",
            statements(clients | {GOCQL: Programs.gocql}, op, 256),
            [
                Line(Metric.CPU, SCYLLA, 0.5),
                Line(Metric.CPU, GOCQL),
                Line(Metric.RATE, SCYLLA),
            ],
        )
        yield Row(
            f"Client {op}s, one at a time",
            statements(clients, op, 1),
            [Line(Metric.RATE, SCYLLA, 1)],
        )


def _small_blobs() -> Iterator[Row]:
    yield Row(
        "GET 4 KiB, cache off, 64 connections",
        get_many(_UNCACHED, 4 * KIB, 64),
        [
            Line(Metric.RATE, RUST, 1.5),
            Line(Metric.USER_CPU, RUST, 0.5),
            Line(Metric.P99, RUST, 1),
        ],
    )
    yield Row(
        "GET 4 KiB, cached, 64 connections",
        get_many({**_DEFAULTS, NGINX: Nginx}, 4 * KIB, 64),
        [Line(Metric.RATE, RUST, 2), Line(Metric.RATE, NGINX, 1)],
    )
    yield Row(
        "POST 4 KiB, 64 connections",
        post_many(_DEFAULTS, 4 * KIB, 64),
        [Line(Metric.RATE, RUST, 1)],
    )


def _large_blobs() -> Iterator[Row]:
    sizes = (MIB, 16 * MIB)
    for size in sizes:
        yield Row(
            f"GET {_size(size)}, cache off, one client",
            get_stream({**_UNCACHED, JAMES: _james}, size),
            [Line(Metric.THROUGHPUT, JAMES, 2.5), Line(Metric.THROUGHPUT, RUST, 1)],
        )
    for kind, source, duplicate, target in (
        ("random bytes", random_bytes, False, 1.5),
        ("text", text, False, 2),
        ("a duplicate", random_bytes, True, 4),
    ):
        for size in sizes:
            yield Row(
                f"POST {_size(size)}, {kind}, one client",
                post_stream({SUBJECT: Onehop, JAMES: _james}, size, source, duplicate),
                [Line(Metric.THROUGHPUT, JAMES, target)],
            )


def limits() -> Iterator[Row]:
    yield Row(
        "1 GiB up, and down to a slow reader",
        partial(huge_blob, Onehop, 1024),
        [Line(Metric.PEAK_MEMORY, target=128)],
        rounds=Rounds.WITHOUT_WARM_UP,
    )
    yield Row(
        "A server that has just started",
        partial(fresh_server, Onehop),
        [Line(Metric.PEAK_MEMORY, target=40)],
        rounds=Rounds.ONE,
    )
    yield Row(
        "10,000 idle connections",
        partial(idle_connections, {SUBJECT: Onehop}, 10_000),
        [Line(Metric.ADDED_MEMORY, target=100)],
        rounds=Rounds.WITHOUT_WARM_UP,
    )
    for admitted, note in (1024, "the default"), (256, "256"):
        settings = [_CACHE_OFF, f"server.max_requests={admitted}"]
        yield Row(
            f"Overload, with `max_requests` at {note}",
            partial(overload, partial(Onehop, settings=settings), admitted),
            [
                Line(Metric.RATE, PEAK, 0.9),
                Line(Metric.REFUSED),
                Line(Metric.REFUSAL_TIME, target=100),
                Line(Metric.PEAK_MEMORY, target=128),
            ],
        )
    yield Row(
        "GET 4 KiB, cache off, one of 3 nodes frozen",
        partial(frozen_node, _uncached),
        [Line(Metric.P99, target=100)],
        THREE_NODES,
        rounds=Rounds.WITHOUT_WARM_UP,
    )


def sweep() -> Iterator[Row]:
    sizes = [
        (100, 64),
        (32 * KIB, 64),
        (100 * KIB, 64),
        (MIB, 16),
        (4 * MIB, 1),
        (100 * MIB, 1),
    ]
    crowds = [(4 * KIB, 1), (4 * KIB, 8), (4 * KIB, 1000)]
    two_threads: Contenders = {
        SUBJECT: partial(_uncached, threads=2),
        RUST: partial(Gateway, threads=2),
    }
    for size, connections in sizes + crowds:
        yield _point("GET", _UNCACHED, size, connections, "cache off")
    yield _skewed(_UNCACHED, "cache off")
    yield _point("GET", two_threads, 4 * KIB, 64, "cache off, 2 threads")
    for size, connections in sizes + crowds:
        yield _point("POST", _DEFAULTS, size, connections, "new")
    for label, topology in (("TLS", ONE_NODE_WITH_TLS), ("3 nodes", THREE_NODES)):
        yield _point("GET", _UNCACHED, 4 * KIB, 64, f"cache off, {label}", topology)
        yield _point("GET", _UNCACHED, 16 * MIB, 1, f"cache off, {label}", topology)
        yield _point("POST", _DEFAULTS, 4 * KIB, 64, f"new, {label}", topology)
    for size, connections in [(100, 64), (100 * KIB, 64), (4 * MIB, 1), *crowds]:
        yield _point("GET", _DEFAULTS, size, connections, "cached")
    yield _skewed(_DEFAULTS, "cached")


def _point(
    method: str,
    contenders: Contenders,
    size: int,
    connections: int,
    note: str,
    topology: Topology = ONE_NODE,
) -> Row:
    crowd = "one client" if connections == 1 else f"{connections:,} connections"
    name = f"{method} {_size(size)}, {note}, {crowd}"
    if connections == 1 and size >= MIB:
        stream = (
            get_stream(contenders, size)
            if method == "GET"
            else post_stream(contenders, size)
        )
        return Row(name, stream, [Line(Metric.THROUGHPUT, RUST)], topology)
    many = (get_many if method == "GET" else post_many)(contenders, size, connections)
    return Row(name, many, [Line(Metric.RATE, RUST)], topology)


def _skewed(contenders: Contenders, note: str) -> Row:
    return Row(
        f"GET 4 KiB, {note}, Zipf keys, 64 connections",
        get_many(contenders, 4 * KIB, 64, "zipf"),
        [Line(Metric.RATE, RUST)],
    )


def _size(size: int) -> str:
    if size >= MIB:
        return f"{size // MIB} MiB"
    return f"{size // KIB} KiB" if size >= KIB else f"{size} bytes"


SUITES: dict[str, Callable[[], Iterator[Row]]] = {
    suite.__name__: suite
    for suite in (blobs, replicas, peers, limits, sweep, indexes, mail)
}
SUITES["series"] = series
SUITES["contacts"] = contacts
