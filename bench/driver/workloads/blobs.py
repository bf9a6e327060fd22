"""GETs and POSTs of blobs: from many connections, or streamed by one client."""

import itertools
import secrets
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from ..blob_client import Reply
from ..content import MIB, Corpus, Source, make_new, path_of, random_bytes
from ..model import Metric, Sample, Trials
from ..processes import cpu_seconds
from ..servers import Contender, Server
from ..stage import Stage
from ..wrk import Load
from . import Workload

Contenders = Mapping[str, Contender]


def get_many(
    contenders: Contenders, size: int, connections: int, spread: str = "uniform"
) -> Workload:
    def trial(server: Server, corpus: Corpus) -> Sample:
        return swarm(server, random_gets(server, corpus, spread), connections)

    return partial(_reading, contenders, size, trial)


def get_stream(contenders: Contenders, size: int) -> Workload:
    def trial(server: Server, corpus: Corpus) -> Sample:
        with server.client() as client:
            blobs = itertools.cycle(corpus.blobs.items())
            return _stream(server, size, itertools.starmap(client.download, blobs))

    return partial(_reading, contenders, size, trial)


def post_many(contenders: Contenders, size: int, connections: int) -> Workload:
    def trial(server: Server) -> Sample:
        blob = random_bytes(size)
        with server.client() as client:
            reply = client.upload(blob)
            client.download(path_of(blob), blob)
        load = Load("post.lua", (size, secrets.token_hex(4)), reply.wire_size)
        return swarm(server, load, connections)

    return partial(_writing, contenders, trial)


def post_stream(
    contenders: Contenders,
    size: int,
    source: Source = random_bytes,
    duplicate: bool = False,
) -> Workload:
    def trial(server: Server) -> Sample:
        blob = bytearray(source(size))
        with server.client() as client:

            def uploads() -> Iterator[Reply]:
                while True:
                    if not duplicate:
                        make_new(blob)
                    yield client.upload(blob)

            make_new(blob)
            client.upload(blob)  # Untimed, so that every timed duplicate is one.
            sample = _stream(server, size, uploads())
            client.download(path_of(blob), blob)
        return sample

    return partial(_writing, contenders, trial)


def random_gets(server: Server, corpus: Corpus, spread: str = "uniform") -> Load:
    paths = server.stage.folder / "paths"
    paths.write_text("\n".join(corpus.blobs))
    with server.client() as client:
        reply = client.download(*corpus.first)
    return Load("get.lua", (paths, spread), reply.wire_size)


def stock(stage: Stage, contenders: Contenders, corpus: Corpus) -> dict[str, Server]:
    """Starts the contenders, each holding the corpus in SSTables."""
    servers = {name: start(stage) for name, start in contenders.items()}
    for server in servers.values():
        server.store(corpus)
        if server.tables:
            stage.cluster.flush(server.keyspace)
    return servers


def _reading(
    contenders: Contenders,
    size: int,
    trial: Callable[[Server, Corpus], Sample],
    stage: Stage,
) -> Trials:
    corpus = Corpus(size)
    servers = stock(stage, contenders, corpus)
    return {name: partial(trial, server, corpus) for name, server in servers.items()}


def _writing(
    contenders: Contenders, trial: Callable[[Server], Sample], stage: Stage
) -> Trials:
    def then_empty(server: Server) -> Sample:
        sample = trial(server)
        server.empty()
        return sample

    return {
        name: partial(then_empty, start(stage)) for name, start in contenders.items()
    }


class _CpuMeter:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._start = self._totals()

    def per_request(self, requests: int) -> Sample:
        spent = {
            metric: total - self._start[metric]
            for metric, total in self._totals().items()
        }
        return {metric: seconds * 1e6 / requests for metric, seconds in spent.items()}

    def _totals(self) -> Sample:
        user, system = cpu_seconds(self._server.process.pid)
        totals = {Metric.CPU: user + system, Metric.USER_CPU: user}
        if node := self._server.stage.cluster.cpu_seconds():
            totals[Metric.NODE_CPU] = node
        return totals


def swarm(server: Server, load: Load, connections: int) -> Sample:
    meter = _CpuMeter(server)
    report = load.run(server.port, connections, server.stage.seconds)
    rate = report.replies / report.seconds
    return {Metric.RATE: rate, Metric.P99: report.p99_ms} | meter.per_request(
        report.replies
    )


def _stream(server: Server, size: int, replies: Iterator[Reply]) -> Sample:
    """Times the requests alone, without the making and checking of bytes between them."""
    meter = _CpuMeter(server)
    seconds, count = 0.0, 0
    while seconds < server.stage.seconds:
        seconds += next(replies).seconds
        count += 1
    return {Metric.THROUGHPUT: count * size / MIB / seconds} | meter.per_request(count)
