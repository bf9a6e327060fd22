"""Idle connections, a huge blob, a frozen node, and more load than the server can take."""

import hashlib
import json
import os
import select
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from http import HTTPStatus
from statistics import median
from threading import Event

from ..blob_client import WrongStatus
from ..content import BUCKET_PATH, KIB, MIB, Corpus, make_new, random_bytes
from ..model import SUBJECT, Failure, Metric, Sample, Trials
from ..processes import memory_mib
from ..servers import Contender, Server
from ..stage import Stage
from ..wrk import Load
from .blobs import Contenders, random_gets, stock

PEAK = "its own peak"
_NEWCOMERS = 4


def fresh_server(contender: Contender, stage: Stage) -> Trials:
    pid = contender(stage).process.pid
    return {SUBJECT: lambda: {Metric.PEAK_MEMORY: memory_mib(pid, "VmHWM")}}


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


def huge_blob(contender: Contender, mebibytes: int, stage: Stage) -> Trials:
    """Up from a stream, and down to a reader that stops now and then."""
    server = contender(stage)

    def pieces() -> Iterator[bytearray]:
        piece = bytearray(random_bytes(MIB))
        for _ in range(mebibytes):
            make_new(piece)
            yield piece

    def trial() -> Sample:
        with server.client() as client:
            client.request("POST", BUCKET_PATH, map(bytes, pieces()))
            blob_id = json.load(client.getresponse()).get("id")
            client.request("GET", f"{BUCKET_PATH}/{blob_id}")
            response, digest = client.getresponse(), hashlib.sha256()
            for count in range(mebibytes):
                digest.update(response.read(MIB))
                if count % (mebibytes // 4) == 0:
                    time.sleep(1)
        if digest.hexdigest() != blob_id:
            raise Failure("the blob did not come back")
        server.empty()
        return {Metric.PEAK_MEMORY: memory_mib(server.process.pid, "VmHWM")}

    return {SUBJECT: trial}


def frozen_node(contender: Contender, stage: Stage) -> Trials:
    """Reads at a steady pace, each timed from when it was due, from the moment of freezing."""
    corpus = Corpus(4 * KIB, count=1000)
    server = stock(stage, {SUBJECT: contender}, corpus)[SUBJECT]
    pid = stage.cluster.nodes[-1].pid
    assert pid is not None

    def trial() -> Sample:
        times = []
        os.kill(pid, signal.SIGSTOP)
        try:
            with server.client() as client:
                start = time.perf_counter()
                for count, (path, blob) in enumerate(corpus.blobs.items()):
                    due = start + count * 0.005
                    time.sleep(max(0, due - time.perf_counter()))
                    client.download(path, blob)
                    times.append(time.perf_counter() - due)
        finally:
            os.kill(pid, signal.SIGCONT)
        time.sleep(2)
        return {Metric.P99: sorted(times)[len(times) * 99 // 100] * 1e3}

    return {SUBJECT: trial}


def overload(contender: Contender, admitted: int, stage: Stage) -> Trials:
    """Four connections for each request that it admits. The refused try again at once."""
    corpus = Corpus(4 * KIB)
    server = stock(stage, {SUBJECT: contender}, corpus)[SUBJECT]
    load = random_gets(server, corpus)

    def peak() -> Sample:
        levels = (admitted // 16, admitted // 4, admitted)
        samples = (_flood(server, load, level, stage.seconds) for level in levels)
        return max(samples, key=lambda sample: sample[Metric.RATE])

    def overloaded() -> Sample:
        over = Event()
        with ThreadPoolExecutor(_NEWCOMERS) as pool:
            probes = [
                pool.submit(_time_refusals, server, corpus, over)
                for _ in range(_NEWCOMERS)
            ]
            try:
                # Longer, because opening the connections takes a while.
                sample = _flood(server, load, 4 * admitted, 2 * stage.seconds)
            finally:
                over.set()
        if refusals := [wait for probe in probes for wait in probe.result()]:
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
    """Newcomers, because wrk tells neither the status nor the time of a refusal."""
    times = []
    while not over.wait(0.05):
        with server.client() as client:
            start = time.perf_counter()
            try:
                client.download(*corpus.first)
            except WrongStatus as refusal:
                if refusal.status != HTTPStatus.SERVICE_UNAVAILABLE:
                    raise
                times.append(time.perf_counter() - start)
    return times
