"""Runs a row: sets its stage, warms up, then lets the contenders take turns."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from tempfile import TemporaryDirectory

from .cassandra import ONE_NODE, Cluster, Node, Topology, start_cluster
from .model import Failure, Line, Result, Sample, Samples, Trials
from .programs import Programs
from .stage import Stage
from .table import number
from .workloads import Workload

# In seconds. onehop reads at the regular level for the first two of a keyspace's life.
_SHORTEST_WARM_UP = 3
_QUIET_COMPILER = 0.1  # Of one core.


class Rounds(Enum):
    AFTER_WARM_UP = auto()
    WITHOUT_WARM_UP = auto()
    ONE = auto()
    """For long trials that warm up by themselves."""


@dataclass(frozen=True)
class Row:
    name: str
    workload: Workload
    lines: Sequence[Line]
    topology: Topology = ONE_NODE
    rounds: Rounds = Rounds.AFTER_WARM_UP


class Runner(ExitStack):
    """Keeps one cluster at a time, for as long as rows ask for the same."""

    def __init__(
        self,
        programs: Programs,
        scratch: Path,
        node: Node | None,
        rounds: int,
        seconds: int,
        longest_warm_up: int,
    ) -> None:
        super().__init__()
        self._programs = programs
        self._scratch = scratch
        self._node = node
        self.rounds = rounds
        self._seconds = seconds
        self.longest_warm_up = longest_warm_up
        self._current: tuple[Topology, Cluster] | None = None

    def run(self, row: Row) -> list[Result]:
        say(row.name)
        with self.stage(row.topology) as stage:
            trials = row.workload(stage)
            if row.rounds is Rounds.AFTER_WARM_UP:
                _warm_up(stage.cluster, trials, self.longest_warm_up)
            rounds = 1 if row.rounds is Rounds.ONE else self.rounds
            samples = self._take_turns(trials, rounds)
        return [Result.of(row.name, line, samples) for line in row.lines]

    @contextmanager
    def stage(self, topology: Topology = ONE_NODE) -> Iterator[Stage]:
        cluster = self._cluster(topology)
        with TemporaryDirectory(dir=self._scratch) as folder, ExitStack() as cleanup:
            yield Stage(self._programs, cluster, Path(folder), self._seconds, cleanup)

    def _cluster(self, topology: Topology) -> Cluster:
        if self._current and self._current[0] == topology:
            return self._current[1]
        self._current = None
        self.close()
        if self._node and topology == ONE_NODE:
            return Cluster([self._node])
        launcher = self._programs.own("onehop-cluster")
        say(f"  starting Cassandra: {' '.join(topology)}")
        cluster = self.enter_context(start_cluster(launcher, topology, self._scratch))
        self._current = topology, cluster
        return cluster

    def _take_turns(self, trials: Trials, rounds: int) -> Samples:
        names = list(trials)
        samples: Samples = {name: [] for name in names}
        for index in range(rounds):
            first = index % len(names)  # Nobody always goes first.
            for name in names[first:] + names[:first]:
                samples[name].append(_attempt(trials, name, f"round {index + 1}"))
        return samples


def _warm_up(cluster: Cluster, trials: Trials, longest: int) -> None:
    """Discards rounds until Cassandra has compiled the code that this work needs."""
    start = time.monotonic()
    while (round_start := time.monotonic()) < start + longest:
        compiled_before = cluster.compiler_seconds()
        for name in trials:
            _attempt(trials, name, "warm-up")
        now = time.monotonic()
        compiling = (cluster.compiler_seconds() - compiled_before) / (now - round_start)
        if now > start + _SHORTEST_WARM_UP and compiling < _QUIET_COMPILER:
            return
    say("  Cassandra is still compiling; measuring all the same")


def _attempt(trials: Trials, name: str, label: str) -> Sample:
    try:
        sample = trials[name]()
    except (Failure, OSError) as error:
        raise Failure(f"{name}: {error}") from error
    figures = "; ".join(
        f"{number(value)} {metric.value}" for metric, value in sample.items()
    )
    say(f"  {label}, {name}: {figures}")
    return sample


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
