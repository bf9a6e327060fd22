"""Time series: ingest, queries, size on disk and memory."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median

from ..model import SUBJECT, Failure, Metric, Sample, Trials
from ..processes import memory_mib
from ..runner import say
from ..series_bodies import SERIES_PER_SCRAPE, Scrapes, Values, labels_of, points_json
from ..series_servers import (
    Kairos,
    OnehopSeries,
    Prometheus,
    Receiver,
    Store,
    VictoriaMetrics,
    exchange,
)
from ..stage import Stage

KAIROS, PROMETHEUS, VICTORIA = "KairosDB", "Prometheus", "VictoriaMetrics"

_STEP = 15_000
_HOUR, _DAY = 3_600_000, 86_400_000
_FLEET = 100_000
_HELD_BACKLOG = 40_000_000


def _now() -> int:
    return time.time_ns() // 10**9 * 1000


def _stores(stage: Stage) -> dict[str, Store]:
    return {SUBJECT: OnehopSeries(stage), KAIROS: Kairos(stage)}


def _rate(points: int, work: Callable[[], None]) -> Sample:
    start = time.perf_counter()
    work()
    return {Metric.POINTS: points / (time.perf_counter() - start)}


def bulk_ingest(stage: Stage) -> Trials:
    """1,000 series, ten to a request. A round adds 1,000 seconds to each, by changing the times' first digits."""
    first, values = 1_600_000, Values().text

    def contender(store: Store, rounds: int) -> Callable[[], Sample]:
        runs = [
            (
                "bulk",
                {"n": str(n)},
                points_json(first * 10**6, 1000, values[n * 499 :][:1000]),
            )
            for n in range(1000)
        ]
        templates = [store.points_body(runs[n : n + 10]) for n in range(0, 1000, 10)]
        prefixes = count(first)

        def trial() -> Sample:
            bodies = [
                template.replace(b"[%d" % first, b"[%d" % prefix)
                for prefix in islice(prefixes, rounds)
                for template in templates
            ]
            sample = _rate(rounds * 10**6, lambda: store.write(bodies))
            store.settle()
            return sample

        return trial

    return {
        name: contender(store, 8 if name == SUBJECT else 1)
        for name, store in _stores(stage).items()
    }


class _Fleet:
    """Series that are scraped in turn, each round 15 s after the last."""

    def __init__(self, receiver: Receiver, series: int, start: int) -> None:
        self._receiver = receiver
        self._series = series
        scrapes = Scrapes(Values(), receiver.protobuf)
        groups = range(series // SERIES_PER_SCRAPE)
        self.bodies = (
            scrapes.body(group, at) for at in count(start, _STEP) for group in groups
        )

    def write(self, rounds: int) -> Sample:
        points = rounds * self._series
        return _rate(
            points,
            lambda: self._receiver.scrape(
                islice(self.bodies, points // SERIES_PER_SCRAPE)
            ),
        )


def scrape_ingest(stage: Stage) -> Trials:
    start = _now() - 30 * _DAY

    def peer(launch: Callable[[Stage], Receiver], warm_up: int, rounds: int) -> Sample:
        with ExitStack() as cleanup:
            fleet = _Fleet(launch(replace(stage, cleanup=cleanup)), _FLEET, start)
            fleet.write(warm_up)
            return fleet.write(rounds)

    return {
        KAIROS: partial(peer, Kairos, 10, 15),
        PROMETHEUS: partial(peer, Prometheus, 10, 50),
        VICTORIA: partial(peer, VictoriaMetrics, 10, 50),
        SUBJECT: partial(_hold, stage, start),
    }


def _hold(stage: Stage, start: int) -> Sample:
    """Writes as fast as it can without letting the backlog pass a line. Growth of the backlog does not count."""
    store = OnehopSeries(stage)
    fleet = _Fleet(store, _FLEET, start)
    marks: list[tuple[float, float, float]] = []

    def bodies() -> Iterator[bytes]:
        while not marks or marks[-1][0] < marks[0][0] + 90 * stage.seconds:
            written, sealed = store.totals()
            if (
                marks
                or written - sealed >= _HELD_BACKLOG
                or written >= 2 * _HELD_BACKLOG
            ):
                marks.append((time.monotonic(), written, written - sealed))
            if written - sealed < _HELD_BACKLOG:
                yield from islice(fleet.bodies, 100)
            else:
                time.sleep(0.1)

    store.scrape(bodies())
    (began, written_before, backlog_before), (ended, written, backlog) = (
        marks[0],
        marks[-1],
    )
    say(
        f"  backlog in millions: {' '.join(f'{mark[2] / 1e6:.0f}' for mark in marks[:: len(marks) // 20 + 1])}"
    )
    growth = max(0, backlog - backlog_before)
    return {
        Metric.POINTS: (written - written_before - growth) / (ended - began),
        Metric.PEAK_MEMORY: memory_mib(store.server.process.pid, "VmHWM"),
    }


def _latency(
    store: Store, queries: Iterator[tuple[str, bytes | None]], points: int, seconds: int
) -> Sample:
    times, end = [], time.monotonic() + seconds
    with store.connect() as connection:
        while time.monotonic() < end:
            path, body = next(queries)
            start = time.perf_counter()
            reply = exchange(connection, path, body)
            times.append(time.perf_counter() - start)
            if (found := store.count(reply)) < points:
                raise Failure(f"a query gave {found} points of {points}")
    return {Metric.QUERIES: 1 / median(times)}


def year_of_minutes(daily: bool, stage: Stage) -> Trials:
    span = range(18_628 * _DAY, (18_628 + 365) * _DAY)
    values = cycle(Values().text)
    days = [
        points_json(day, 60_000, list(islice(values, 1440))) for day in span[::_DAY]
    ]
    labels = {"host": "a"}
    trials = {}
    for name, store in _stores(stage).items():
        store.write([store.points_body([("year", labels, points)]) for points in days])
        store.settle()
        stage.cluster.flush(store.keyspace)
        queries = cycle([store.query("year", labels, span, daily)])
        trials[name] = partial(
            _latency, store, queries, 365 if daily else 525_600, stage.seconds
        )
    return trials


def last_hour(stage: Stage) -> Trials:
    """200 of the series get their hour first. Then all get 20 points: as many as wait in onehop's log at most."""
    now, values = _now(), Values().text
    watched = [labels_of(series) for series in range(0, _FLEET, _FLEET // 200 + 1)]
    history = points_json(now - _HOUR, _STEP, values[:219])

    def contender(store: Store) -> Callable[[], Sample]:
        store.write(
            [store.points_body([(name, labels, history)]) for name, labels in watched]
        )
        fleet = _Fleet(store, _FLEET, now - 21 * _STEP)
        fleet.write(1)
        store.settle()
        fleet.write(20)
        queries = cycle(
            store.query(name, labels, range(now - _HOUR, now + _HOUR))
            for name, labels in watched
        )

        def trial() -> Sample:
            stop = threading.Event()
            pause = _STEP / 1000 * SERIES_PER_SCRAPE / _FLEET
            lock_step = (
                next(fleet.bodies) for _ in iter(lambda: stop.wait(pause), True)
            )
            writer = threading.Thread(target=store.scrape, args=(lock_step,))
            writer.start()
            try:
                return _latency(store, queries, 240, stage.seconds)
            finally:
                stop.set()
                writer.join()

        return trial

    kairos = contender(Kairos(stage))
    return {SUBJECT: contender(OnehopSeries(stage)), KAIROS: kairos}


def size_on_disk(stage: Stage) -> Trials:
    """Sealed after every 1,120 points, so that the blocks are as small as steady scraping leaves them."""
    files = sorted(Path(os.environ.get("ONEHOP_TEST_DATA", ""), "series").glob("*.csv"))
    if not files:
        raise Failure("set ONEHOP_TEST_DATA to a folder with series/*.csv")
    sources = [
        [float(line.split(",")[1]) for line in file.read_text().splitlines()[1:]]
        for file in files
    ]
    length, piece = 7 * _DAY // _STEP, 1120

    def measure(store: Store) -> Sample:
        for first in range(0, length, piece):
            bodies = []
            for n in range(100):
                source, scale = sources[n % len(sources)], 1 + n // len(sources)
                values = [
                    repr(source[(i + 97 * n) % len(source)] * scale + n)
                    for i in range(first, first + piece)
                ]
                points = points_json(18_628 * _DAY + first * _STEP, _STEP, values)
                bodies.append(store.points_body([("replayed", {"n": str(n)}, points)]))
            store.write(bodies)
            store.settle()
        return {
            Metric.DISK: stage.cluster.compacted_bytes(store.keyspace) / (100 * length)
        }

    quick = ["cassandra.lease=200ms", "cassandra.clock_bound=50ms"]
    return {
        SUBJECT: lambda: measure(OnehopSeries(stage, quick)),
        KAIROS: lambda: measure(Kairos(stage)),
    }


def million_series(stage: Stage) -> Trials:
    """Five minutes of scrapes, queries that fill the cache, and the sealing of all of it."""

    def trial() -> Sample:
        store, now = OnehopSeries(stage), _now()
        _Fleet(store, 10**6, now - 20 * _STEP).write(20)
        for series in range(0, 10**6, 10_007):
            if (
                store.count(
                    store.ask(*store.query(*labels_of(series), range(now - _HOUR, now)))
                )
                != 20
            ):
                raise Failure(f"series {series} lacks points")
        store.settle()
        return {Metric.PEAK_MEMORY: memory_mib(store.server.process.pid, "VmHWM")}

    return {SUBJECT: trial}
