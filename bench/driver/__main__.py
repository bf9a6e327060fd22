"""Measures onehop against real Cassandra, and prints a Markdown table.

suites:
  blobs     uncached GETs of 4 KiB and 16 MiB (the default)
  indexes   against Motr's access pattern, when large, and after mass deletes
  replicas  replica reads per row, in two data centres of three nodes
  peers     against the scylla crate, gocql, a Rust gateway, Apache James's
            access pattern and nginx, with targets
  limits    memory, overload, and a frozen node
  sweep     other sizes, crowds, key spreads and clusters, against the gateway
  mail      attachments and messages, against the same bytes as blobs
  series    time series, against KairosDB, Prometheus and VictoriaMetrics
  contacts  the backfill against a Python copier, and look-ups at 3 million
  routes    every route and command at three sizes, with one client. Its rows
            share servers, and take up to 20 turns, for at most --seconds

`bench/run soak` tests every store for 30 minutes of faults; it has its own --help.

Each row gets new servers and keyspaces. Contenders warm up until Cassandra's
JIT compiler is quiet, then take turns. A wrong reply fails its row, and the
exit status is then 1; a missed target is only shown. Every run's figures go to
standard error.

It installs and builds what it needs, except for the peers' compilers: peers
and sweep need Rust 1.88 or later, and peers needs Go.
"""

import argparse
import os
import re
import resource
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from . import chart, table
from .cassandra import Node
from .model import RUN_ERRORS, Failure, Result
from .processes import unwind_on_signals
from .programs import Programs, add_build_options
from .routes import suite as routes
from .runner import Row, Runner, say
from .suites import SUITES


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.IGNORECASE)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def node(text: str) -> Node:
    address, _, pid = text.partition(",")
    host, _, port = address.rpartition(":")
    if not host:
        raise argparse.ArgumentTypeError(f"'{text}' is not HOST:PORT")
    return Node(host, positive(port), pid=positive(pid) if pid else None)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description=__doc__,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    add = parser.add_argument
    add(
        "suite",
        nargs="?",
        choices=[*SUITES, "routes"],
        default="blobs",
        metavar="SUITE",
        help="see above",
    )
    add(
        "--rounds",
        type=positive,
        default=5,
        metavar="N",
        help="runs of each contender (5)",
    )
    add("--seconds", type=positive, default=2, metavar="S", help="length of a run (2)")
    add(
        "--warm-up",
        type=positive,
        default=60,
        metavar="S",
        help="the longest that a row warms up (60)",
    )
    add(
        "--only",
        type=pattern,
        default="",
        metavar="REGEX",
        help="the rows whose names match",
    )
    add("--list", action="store_true", help="print the rows' names and stop")
    add("--chart", type=Path, metavar="FILE.svg", help="draw the ratios too")
    add(
        "--node",
        type=node,
        metavar="HOST:PORT[,PID]",
        help="a warm node, for rows that need one; its PID shows its CPU",
    )
    add_build_options(parser)
    arguments = parser.parse_args()
    if arguments.chart and not arguments.chart.parent.is_dir():
        parser.error(f"argument --chart: there is no folder {arguments.chart.parent}")
    if arguments.chart and arguments.suite == "routes":
        parser.error("argument --chart: routes has no peers to draw ratios to")
    return arguments


@contextmanager
def start_runner(arguments: argparse.Namespace) -> Iterator[Runner]:
    unwind_on_signals()
    _, descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))

    build_dir = arguments.build_dir.resolve()
    build_dir.mkdir(parents=True, exist_ok=True)
    programs = Programs(build_dir, build=not arguments.no_build)
    programs.install_packages()
    with (
        # Not in /tmp, which may be memory, where a commit log would sync for free.
        TemporaryDirectory(prefix="bench-", dir=build_dir) as scratch,
        Runner(
            programs,
            Path(scratch),
            arguments.node,
            arguments.rounds,
            arguments.seconds,
            arguments.warm_up,
        ) as runner,
    ):
        yield runner


def compare(runner: Runner, rows: Sequence[Row], chart_file: Path | None) -> list[str]:
    """Prints the table of the rows that ran, and tells why each of the others failed."""
    results: list[Result] = []
    failures = []
    for row in rows:
        try:
            results += runner.run(row)
        except RUN_ERRORS as error:
            say(f"  failed: {error}")
            failures.append(f"{row.name}: {error}")
    if results:
        print(table.markdown(results))
        print(
            f"\nMedians ± half the range. Rounds: {runner.rounds}."
            f" Cores, shared by the load, the server and Cassandra: {len(os.sched_getaffinity(0))}."
        )
        if chart_file:
            chart_file.write_text(chart.svg(results))
    return failures


def main() -> int:
    arguments = parse_arguments()
    wanted = arguments.only.search
    run: Callable[[Runner], list[str]]
    if arguments.suite == "routes":
        names = [case.name for case in routes.CASES if wanted(case.name)]
        run = partial(routes.run, names=names)
    else:
        rows = [row for row in SUITES[arguments.suite]() if wanted(row.name)]
        names = [row.name for row in rows]
        run = partial(compare, rows=rows, chart_file=arguments.chart)
    if not names:
        raise Failure(f"no row of {arguments.suite} matches; --list shows their names")
    if arguments.list:
        print(*names, sep="\n")
        return 0

    with start_runner(arguments) as runner:
        failures = run(runner)
    for failure in failures:
        print(f"\n**Failed:** {failure}")
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(f"bench/run: {failure}")
