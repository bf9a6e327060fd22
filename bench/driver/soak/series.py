"""A few series with late and overwritten points, read raw and rolled up while they are sealed."""

import functools
import math
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any

from .client import Client
from .workload import Ledger, Step, Workload, require

SERIES = 6
SHORT_LIVED = 0
"""The series that is deleted now and then."""

FIRST_TIME = 1_767_225_600_000
MINUTE = 60_000
HOUR = 60
"""Points are numbered by their minute."""


class Series(Workload):
    def __init__(self, name: str, client: Client, seed: int) -> None:
        super().__init__(name, client, seed)
        self._points = [Ledger[int, float](f"{name} {n}") for n in range(SERIES)]

    def writes(self) -> Mapping[Step, int]:
        return {self._append: 300, self._delete: 1}

    def reads(self) -> Mapping[Step, int]:
        return {self.at_random(self._read_around): 1}

    def audit(self) -> Iterable[Step]:
        whole = range(self.count + 1)
        return [functools.partial(self._read, n, whole) for n in range(SERIES)]

    def _append(self) -> None:
        minutes = [self.old_number(), *(self.new_number() for _ in range(4))]
        batch = []
        with ExitStack() as writes:
            for series, ledger in enumerate(self._points):
                points = {minute: self.random.uniform(1, 100) for minute in minutes}
                writes.enter_context(ledger.writing(points))
                batch.append(
                    {
                        "name": self.name,
                        "labels": {"n": str(series)},
                        "points": [(_time(m), value) for m, value in points.items()],
                    }
                )
            self.client.ask("POST /v1/series", {"series": batch})

    def _delete(self) -> None:
        ledger = self._points[SHORT_LIVED]
        with ledger.writing(dict.fromkeys(ledger)):
            self.client.ask(f"DELETE /v1/series/{self.name}?label.n={SHORT_LIVED}")

    def _read_around(self, minute: int) -> None:
        start = minute // HOUR * HOUR
        self._read(self.random.randrange(SERIES), range(start - HOUR, start + HOUR))

    def _read(self, series: int, span: range) -> None:
        ledger = self._points[series]
        raw = self._query(series, span, "raw")
        ledger.check_list(((_minute(time), value) for time, value in raw), span)

        windows = {_minute(w["time"]): w for w in self._query(series, span, "1h")}
        for start in span[::HOUR]:
            choices = [ledger.possible(start + minute) for minute in range(HOUR)]
            if all(len(choice) == 1 for choice in choices):
                values = [value for (value,) in choices if value is not None]
                window = windows.get(start)
                require(
                    _sums_up(window, values),
                    f"{self.name} {series} has {window} for {values}",
                )

    def _query(self, series: int, span: range, resolution: str) -> list[Any]:
        reply = self.client.ask(
            f"GET /v1/series/{self.name}?label.n={series}&resolution={resolution}"
            f"&from={_time(span.start)}&to={_time(span.stop)}"
        )
        return [point for found in reply.json()["series"] for point in found["points"]]


def _time(minute: int) -> int:
    return FIRST_TIME + minute * MINUTE


def _minute(time: int) -> int:
    minute, rest = divmod(time - FIRST_TIME, MINUTE)
    require(rest == 0, f"no point was written at {time}")
    return minute


def _sums_up(window: Any, values: list[float]) -> bool:
    if not window or not values:
        return not window and not values
    exact = (window["count"], window["min"], window["max"])
    return exact == (len(values), min(values), max(values)) and math.isclose(
        window["avg"], math.fsum(values) / len(values)
    )
