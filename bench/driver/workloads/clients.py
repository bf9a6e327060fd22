"""Prepared statements straight through each CQL client, which times itself."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from ..model import Metric, Sample, Trials
from ..processes import output_of
from ..programs import Programs
from ..stage import Stage
from . import Workload

Client = Callable[[Programs], Path]

_KEYS = 10_000


def onehop_client(programs: Programs) -> Path:
    return programs.own("onehop-bench-client")


def scylla_client(programs: Programs) -> Path:
    return programs.rust("scylla-client")


class _Run:
    """A client takes a count of requests, so each run is sized by the rate of the last."""

    def __init__(
        self, stage: Stage, program: Path, keyspace: str, op: str, in_flight: int
    ) -> None:
        self._seconds = stage.seconds
        self._rate = 1_000.0 if in_flight == 1 else 20_000.0
        self._command = (
            *(program, "--node", stage.cluster.contact.address, "--keyspace", keyspace),
            *("--op", op, "--in-flight", in_flight),
        )

    def __call__(self, requests: int | None = None) -> Sample:
        command = (
            *self._command,
            "--requests",
            requests or round(self._rate * self._seconds),
        )
        report = json.loads(output_of(command, timeout=60 + 20 * self._seconds))
        self._rate = report["requests"] / report["seconds"]
        user = report["user_seconds"] * 1e6 / report["requests"]
        system = report["system_seconds"] * 1e6 / report["requests"]
        return {
            Metric.RATE: self._rate,
            Metric.CPU: user + system,
            Metric.USER_CPU: user,
        }


def statements(clients: Mapping[str, Client], op: str, in_flight: int) -> Workload:
    return partial(_set_up, clients, op, in_flight)


def _set_up(
    clients: Mapping[str, Client], op: str, in_flight: int, stage: Stage
) -> Trials:
    keyspace = stage.new_keyspace()
    fill = _Run(stage, scylla_client(stage.programs), keyspace, "write", in_flight=256)
    fill(_KEYS)
    return {
        name: _Run(stage, client(stage.programs), keyspace, op, in_flight)
        for name, client in clients.items()
    }
