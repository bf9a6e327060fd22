"""Workloads that run side by side, each on its thread."""

import logging
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from threading import Event

from ..model import Failure
from .client import NoAnswer
from .workload import Step, Workload

PAUSE_SECONDS = 0.1
WRITES = 0.4
# A delete is stamped two clock bounds ahead. One that got no answer could beat a write made sooner.
PAUSE_AFTER_NO_ANSWER = 1
AUDIT_ATTEMPTS = 30


class Load:
    def __init__(self, workloads: Sequence[Workload]) -> None:
        self.tallies = {workload: Counter[str]() for workload in workloads}
        self._stop = Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        with ThreadPoolExecutor(len(self.tallies)) as pool:
            self._threads = [pool.submit(self._run, each) for each in self.tallies]
            try:
                yield
            finally:
                self._stop.set()
        self.watch(0)

    def watch(self, seconds: float) -> None:
        """Waits so long, unless a workload fails, and then raises its failure."""
        for thread in wait(self._threads, seconds, FIRST_EXCEPTION).done:
            thread.result()

    def _run(self, workload: Workload) -> None:
        writes, reads = workload.writes(), workload.reads()
        while not self._stop.wait(workload.random.uniform(0, 2 * PAUSE_SECONDS)):
            if workload.random.random() < WRITES:
                self._step(workload, "writes", writes)
            else:
                self._step(workload, "reads", reads)

    def _step(self, workload: Workload, kind: str, steps: Mapping[Step, int]) -> None:
        answers = workload.client.answers
        try:
            workload.step(steps)
        except NoAnswer as error:
            logging.getLogger(workload.name).info("%s", error)
            self.tallies[workload][f"unanswered {kind}"] += 1
            time.sleep(PAUSE_AFTER_NO_ANSWER)
        self.tallies[workload][kind] += workload.client.answers - answers


def audit(workload: Workload, port: int) -> None:
    """Checks all that the workload has written, through one instance."""
    workload.client.route = lambda: port
    for step in workload.audit():
        _insist(step)


def _insist(step: Step) -> None:
    for _ in range(AUDIT_ATTEMPTS):
        try:
            return step()
        except NoAnswer as error:
            last = error
            time.sleep(PAUSE_AFTER_NO_ANSWER)
    raise Failure(f"unreadable: {last}")
