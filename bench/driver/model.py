"""What a benchmark is made of: metrics, targets, and the samples that runs yield."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from http.client import HTTPException
from statistics import median
from subprocess import TimeoutExpired

SUBJECT = "onehop"


class Failure(Exception):
    """A run that must not count."""


RUN_ERRORS = (Failure, HTTPException, OSError, TimeoutExpired)
"""What fails one row, and lets the others run."""


class Metric(Enum):
    RATE = "requests/s"
    THROUGHPUT = "MiB/s"
    CPU = "µs of CPU per request"
    USER_CPU = "µs of user CPU per request"
    NODE_CPU = "µs of Cassandra's CPU per request"
    P99 = "ms at p99"
    ADDED_MEMORY = "MiB more resident"
    PEAK_MEMORY = "MiB resident at most"
    REFUSED = "% of requests refused"
    REFUSAL_TIME = "ms to a 503, median"
    REPLICA_READS = "replica reads per row"
    REMOTE_READS = "remote replica reads per row"
    POINTS = "points/s"
    QUERIES = "queries/s, one at a time"
    DISK = "bytes per point"
    CONTACTS = "contacts/s copied"
    VERIFIED = "contacts/s verified"
    BY_ID = "µs by id"
    BY_NAME = "µs by name"
    BY_NUMBER = "µs by phone number"
    WHOLE_BOOK = "µs for a user's 300"
    STATEMENTS = "statements for a user's 300"

    @property
    def higher_is_better(self) -> bool:
        if self in (Metric.CONTACTS, Metric.VERIFIED):
            return True
        return self in (Metric.RATE, Metric.THROUGHPUT, Metric.POINTS, Metric.QUERIES)


Sample = dict[Metric, float]
Trial = Callable[[], Sample]
"""One timed run of one contender."""
Trials = Mapping[str, Trial]
Samples = Mapping[str, list[Sample]]


@dataclass(frozen=True)
class Line:
    """One line of the table: a metric of onehop's, alone or beside a peer's."""

    metric: Metric
    peer: str | None = None
    target: float | None = None
    """The worst that passes: a ratio to the peer, or without one the value itself."""


@dataclass(frozen=True)
class Result:
    work: str
    line: Line
    ours: list[float]
    theirs: list[float]

    @classmethod
    def of(cls, work: str, line: Line, samples: Samples) -> "Result":
        def values(name: str) -> list[float]:
            return [
                sample[line.metric] for sample in samples[name] if line.metric in sample
            ]

        return cls(work, line, values(SUBJECT), values(line.peer) if line.peer else [])

    @property
    def ratio(self) -> float | None:
        if not self.ours or not self.theirs or median(self.theirs) == 0:
            return None
        return median(self.ours) / median(self.theirs)

    @property
    def met(self) -> bool | None:
        """None without a target, or without a figure to hold against it."""
        if self.line.target is None or not self.ours:
            return None
        figure = self.ratio if self.line.peer else median(self.ours)
        passes = operator.ge if self.line.metric.higher_is_better else operator.le
        return None if figure is None else bool(passes(figure, self.line.target))
