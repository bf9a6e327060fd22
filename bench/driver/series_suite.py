"""The rows of `bench/run series`."""

from collections.abc import Iterator
from functools import partial

from .model import Line, Metric
from .runner import Rounds, Row
from .workloads import series as work
from .workloads.series import KAIROS, PROMETHEUS, VICTORIA


def series() -> Iterator[Row]:
    yield Row(
        "Ingest, 1,000 points per series",
        work.bulk_ingest,
        [Line(Metric.POINTS, KAIROS, 10)],
    )
    yield Row(
        "Ingest, 2,000 series of 1 point, held",
        work.scrape_ingest,
        [
            Line(Metric.POINTS, KAIROS, 10),
            Line(Metric.POINTS, PROMETHEUS),
            Line(Metric.POINTS, VICTORIA),
            Line(Metric.PEAK_MEMORY),
        ],
        rounds=Rounds.ONE,
    )
    for form, daily, target in (("as daily means", True, 20), ("raw", False, 5)):
        yield Row(
            f"A year of minutes, {form}",
            partial(work.year_of_minutes, daily),
            [Line(Metric.QUERIES, KAIROS, target)],
        )
    yield Row(
        "The last hour, beside 100,000 live series",
        work.last_hour,
        [Line(Metric.QUERIES, KAIROS, 1)],
    )
    yield Row(
        "On disk",
        work.size_on_disk,
        [Line(Metric.DISK, target=2.5), Line(Metric.DISK, KAIROS, 0.2)],
        rounds=Rounds.ONE,
    )
    yield Row(
        "A million active series",
        work.million_series,
        [Line(Metric.PEAK_MEMORY, target=512)],
        rounds=Rounds.ONE,
    )
