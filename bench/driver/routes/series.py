"""The routes of time series."""

import struct
from datetime import UTC, datetime
from functools import cache
from itertools import count
from typing import Any

from .. import prometheus
from ..prometheus import field, fields, integer, label_fields
from ..series_bodies import labels_of
from .case import FLAT, LINEAR, PAGE, Cases, Runs, Scale, Timed
from .site import Site

cases = Cases()
START = 1_735_689_600_000  # Of 2025.
HOUR = 3_600_000
PER_HOUR = 12
_STEP = HOUR // PER_HOUR
_POINTS = Scale("points", 12, 10_080, LINEAR)
_HISTORY = Scale("points in the series", 12, 10_080, FLAT)
_FLEET = Scale("series of 12 points", 1, 100, LINEAR)
_EQUALS, _MATCHES = 0, 2


def _points(site: Site, size: int) -> list[list[float]]:
    gauss = site.random.gauss
    return [[START + n * _STEP, round(gauss(500, 20), 2)] for n in range(size)]


def fleet(site: Site, name: str, hosts: int, points: int) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "labels": {"host": f"host-{host}", "rack": site.words(1)},
            "points": _points(site, points),
        }
        for host in range(hosts)
    ]


def write(site: Site, series: list[dict[str, Any]]) -> Timed:
    points = sum(len(each["points"]) for each in series)
    return site.ask("POST /v1/series", {"series": series}).has(points=points)


@cache
def _sealed(site: Site) -> dict[str, list[dict[str, Any]]]:
    """By name. All are written together, because sealing waits for seconds."""
    shapes = {f"history{size}": (1, size) for size in _POINTS.sizes}
    shapes |= {f"fleet{size}": (size, PER_HOUR) for size in _FLEET.sizes}
    written = {name: fleet(site, name, *shape) for name, shape in shapes.items()}
    for series in written.values():
        write(site, series)
    site.command("rollup")
    return written


def _raw(site: Site, name: str, query: str, points: list[list[float]]) -> Timed:
    reply = site.ask(f"GET /v1/series/{name}?resolution=raw{query}")
    return reply.expect([each["points"] for each in reply.json()["series"]], [points])


@cases.add("GET /v1/series/{name}, raw", _POINTS)
def read_raw(site: Site, size: int) -> Runs:
    (series,) = _sealed(site)[f"history{size}"]
    while True:
        yield _raw(site, series["name"], "", series["points"])


@cases.add("GET /v1/series/{name}, raw as CSV", _POINTS)
def read_csv(site: Site, size: int) -> Runs:
    _sealed(site)
    line = f"GET /v1/series/history{size}?resolution=raw"
    while True:
        reply = site.ask(line, headers={"Accept": "text/csv"})
        yield reply.expect(reply.body.count(b"\n"), 1 + size)


@cases.add("GET /v1/series/{name}, by the hour", _HISTORY.linear())
def read_hours(site: Site, size: int) -> Runs:
    _sealed(site)
    while True:
        reply = site.ask(f"GET /v1/series/history{size}?resolution=1h")
        counts = [window["count"] for window in reply.json()["series"][0]["points"]]
        yield reply.expect(counts, [PER_HOUR] * (size // PER_HOUR))


@cases.add("GET /v1/series/{name}, the last hour", _HISTORY)
def read_last_hour(site: Site, size: int) -> Runs:
    (series,) = _sealed(site)[f"history{size}"]
    points = series["points"][-PER_HOUR:]
    while True:
        yield _raw(site, series["name"], f"&from={points[0][0]}", points)


@cases.add("GET /v1/series/{name}, all of a name", _FLEET)
def read_fleet(site: Site, size: int) -> Runs:
    _sealed(site)
    while True:
        yield site.ask(f"GET /v1/series/fleet{size}").counts(size, "series")


@cases.add("GET /v1/series/{name}, one by label", Scale("series", 1, 100, FLAT))
def read_one_of_fleet(site: Site, size: int) -> Runs:
    while True:
        series = site.random.choice(_sealed(site)[f"fleet{size}"])
        query = f"&label.host={series['labels']['host']}"
        yield _raw(site, series["name"], query, series["points"])


@cases.add("GET /v1/series", PAGE)
def list_series(site: Site, limit: int) -> Runs:
    _sealed(site)
    while True:
        yield site.walk(f"/v1/series?limit={limit}", limit).counts(limit)


def _matcher(kind: int, label: str, value: str) -> bytes:
    return field(
        3, integer(1, kind) + field(2, label.encode()) + field(3, value.encode())
    )


@cases.add("POST /api/v1/read, many series", _FLEET, "fleet")
@cases.add("POST /api/v1/read, one series", _POINTS, "history")
def remote_read(site: Site, size: int, kind: str) -> Runs:
    name = f"{kind}{size}"
    wanted = [len(series["points"]) for series in _sealed(site)[name]]
    query = integer(1, START) + integer(2, 2 * START)
    query += _matcher(_EQUALS, "__name__", name) + _matcher(_MATCHES, "host", "host-.*")
    body = prometheus.compress(field(1, query))
    while True:
        reply = site.ask("POST /api/v1/read", body, headers=prometheus.HEADERS)
        (result,) = fields(1, prometheus.uncompress(reply.body))
        found = [len(list(fields(2, series))) for series in fields(1, result)]
        yield reply.expect(found, wanted)


@cases.add("POST /v1/series, one series", _POINTS)
def write_history(site: Site, size: int) -> Runs:
    series = fleet(site, site.words(2, "_"), 1, size)
    while True:
        yield write(site, series)


@cases.add("POST /v1/series/{name}", _POINTS)
def write_csv(site: Site, size: int) -> Runs:
    rows = "".join(
        f"{datetime.fromtimestamp(time / 1000, UTC):%F %R},{value}\n"
        for time, value in _points(site, size)
    )
    line, body = f"POST /v1/series/{site.words(2, '_')}", f"time,value\n{rows}".encode()
    while True:
        yield site.ask(line, body).has(points=size)


@cases.add("POST /v1/series, new series", _FLEET)
def write_new(site: Site, size: int) -> Runs:
    while True:
        yield write(site, fleet(site, site.words(3, "_"), size, PER_HOUR))


@cases.add("POST /api/v1/write", Scale("known series of 1 point", 10, 2000, LINEAR))
def remote_write(site: Site, size: int) -> Runs:
    series = [labels_of(number) for number in range(size)]
    heads = [label_fields(*each) for each in series]
    name, labels = series[-1]
    for time in count(START, 15_000):
        values = [round(site.random.gauss(500, 20), 2) for _ in series]
        stamp = integer(2, time)
        plain = b"".join(
            field(1, head + field(2, b"\x09" + struct.pack("<d", value) + stamp))
            for head, value in zip(heads, values, strict=True)
        )
        body = prometheus.compress(plain)
        reply = site.ask("POST /api/v1/write", body, 204, headers=prometheus.HEADERS)
        query = f"&label.instance={labels['instance']}&from={time}"
        _raw(site, name, query, [[time, values[-1]]])
        yield reply


# Last, because for half a minute after it every write indexes its series again.
@cases.add("DELETE /v1/series/{name}", _FLEET)
def delete(site: Site, size: int) -> Runs:
    _sealed(site)
    reply = site.ask(f"DELETE /v1/series/fleet{size}?all=true", status=204)
    site.ask(f"GET /v1/series/fleet{size}").counts(0, "series")
    yield reply
