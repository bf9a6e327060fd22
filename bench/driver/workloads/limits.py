"""Idle connections, and more load than the server can take."""

import select
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from http import HTTPStatus
from statistics import median
from threading import Event

from ..blob_client import WrongStatus
from ..content import KIB, Corpus
from ..model import SUBJECT, Failure, Metric, Sample, Trials
from ..processes import memory_mib
from ..servers import Contender, Server
from ..stage import Stage
from ..wrk import Load
from .blobs import Contenders, random_gets, stock

PEAK = "its own peak"
_MAX_REQUESTS = 1024  # The default of server.max_requests.


def idle_connections(contenders: Contenders, count: int, stage: Stage) -> Trials:
    corpus = Corpus(4 * KIB, count=1)

    def trial(server: Server) -> Sample:
        server.restart()  # An allocator would reuse what the last round left.
        with server.client() as client:
            client.download(*corpus.first)
        before = memory_mib(server.process.pid, "VmRSS")
        with ExitStack() as connections:
            closed = select.poll()
            for _ in range(count):
                client = connections.enter_context(server.client())
                client.download(*corpus.first)
                if client.sock is None:
                    raise Failure("a reply ended its connection")
                closed.register(client.sock, select.POLLIN)
            added = memory_mib(server.process.pid, "VmRSS") - before
            if lost := closed.poll(0):
                raise Failure(f"the server closed {len(lost)} idle connections")
        return {Metric.ADDED_MEMORY: added}

    servers = stock(stage, contenders, corpus)
    return {name: partial(trial, server) for name, server in servers.items()}


def overload(contender: Contender, stage: Stage) -> Trials:
    """Four connections for each request that it admits. The refused try again at once."""
    corpus = Corpus(4 * KIB)
    server = stock(stage, {SUBJECT: contender}, corpus)[SUBJECT]
    load = random_gets(server, corpus)

    def peak() -> Sample:
        levels = (_MAX_REQUESTS // 16, _MAX_REQUESTS // 4, _MAX_REQUESTS)
        samples = (_flood(server, load, level, stage.seconds) for level in levels)
        return max(samples, key=lambda sample: sample[Metric.RATE])

    def overloaded() -> Sample:
        over = Event()
        with ThreadPoolExecutor(1) as pool:
            probe = pool.submit(_time_refusals, server, corpus, over)
            try:
                # Longer, because opening the connections takes a while.
                sample = _flood(server, load, 4 * _MAX_REQUESTS, 2 * stage.seconds)
            finally:
                over.set()
        if refusals := probe.result():
            sample[Metric.REFUSAL_TIME] = median(refusals) * 1e3
        return sample | {Metric.PEAK_MEMORY: memory_mib(server.process.pid, "VmHWM")}

    return {SUBJECT: overloaded, PEAK: peak}


def _flood(server: Server, load: Load, connections: int, seconds: int) -> Sample:
    report = load.run(server.port, connections, seconds, may_refuse=True)
    return {
        Metric.RATE: report.successes / report.seconds,
        Metric.REFUSED: 100 * report.refused / report.replies,
    }


def _time_refusals(server: Server, corpus: Corpus, over: Event) -> list[float]:
    """One more client, because wrk tells neither the status nor the time of a refusal."""
    times = []
    with server.client() as client:
        while not over.wait(0.01):
            start = time.perf_counter()
            try:
                client.download(*corpus.first)
            except WrongStatus as refusal:
                if refusal.status != HTTPStatus.SERVICE_UNAVAILABLE:
                    raise
                times.append(time.perf_counter() - start)
    return times
