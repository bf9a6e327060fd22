"""Runs the cases, and shows how each one's time grows with its size."""

import re
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path
from statistics import median

from ..model import RUN_ERRORS, Failure
from ..processes import output_of
from ..runner import Runner, say
from ..soak.client import NoAnswer
from ..table import aligned, number
from . import blobs, commands, contacts, indexes, mail, series, server
from .case import Case, Timed
from .site import Site

_MOST_TURNS = 20
_HEADINGS = (
    *("Route or command", "Size", "Sizes"),
    *("Small, ms", "Usual, ms", "Ten times, ms", "Growth", "Runs"),
)

# Each has a server of its own, with these settings.
_GROUPS: Sequence[tuple[list[str], list[Case]]] = (
    (["cache.size=0"], [*blobs.cases, *mail.cases]),
    # Series are last, because they leave the server sealing.
    ([], [*server.cases, *indexes.cases, *contacts.cases, *series.cases]),
    # By default sweep and rollup wait for about 10 s, which would hide their work.
    (["cassandra.lease=250ms", "cassandra.clock_bound=50ms"], commands.cases),
)
CASES = [case for _, cases in _GROUPS for case in cases]


def run(runner: Runner, names: Collection[str]) -> list[str]:
    """Prints the table of the cases that ran, and tells why each of the others failed."""
    rows, failures = [], []
    for settings, cases in _GROUPS:
        if not (chosen := [case for case in cases if case.name in names]):
            continue
        _warm_up(runner, settings, chosen)
        with runner.stage() as stage:
            site = Site(stage, settings)
            _require_a_case_for_everything(site)
            for case in chosen:
                say(case.name)
                start = time.monotonic()
                try:
                    rows.append(_row(case, _take_turns(case, site)))
                    took = time.monotonic() - start
                    say(f"  {' | '.join(rows[-1][1:])}, in {took:.1f} s")
                except (*RUN_ERRORS, NoAnswer) as error:
                    say(f"  failed: {error}")
                    failures.append(f"{case.name}: {error}")
    if rows:
        print(aligned(_HEADINGS, rows))
        print(
            "\nMedians, with one client. Blobs and mail have the cache off,"
            " and sweep and rollup wait a quarter of their default times."
            " Growth is from usual to ten times, and bold where the job needs less."
        )
    return failures


def _warm_up(runner: Runner, settings: list[str], cases: Sequence[Case]) -> None:
    """In another keyspace, so that Cassandra has compiled the code that they need."""
    say("warming up")
    with runner.stage() as stage:
        site = Site(stage, settings)
        deadline = time.monotonic() + runner.longest_warm_up
        for case in takewhile(lambda _: time.monotonic() < deadline, cases):
            with suppress(*RUN_ERRORS, NoAnswer):  # The timed run reports it.
                _take_turns(case, site)


def _require_a_case_for_everything(site: Site) -> None:
    operations = {
        f"{method.upper()} {path}"
        for path, item in site.ask("GET /openapi.json").json()["paths"].items()
        for method in item.keys() - {"parameters"}
    }
    operations.update(_commands(site.program))
    if missing := operations - {case.operation for case in CASES}:
        raise Failure(f"no case times {', '.join(sorted(missing))}")


def _commands(program: Path, *words: str) -> Iterator[str]:
    usage = output_of([program, *words, "--help"], timeout=30)
    section = usage.partition("\nSubcommands:\n")[2].partition("\n\n")[0]
    if not section:
        yield " ".join(["onehop", *words])
    for word in re.findall(r"^  (\S+)", section, re.MULTILINE):
        yield from _commands(program, *words, word)


def _take_turns(case: Case, site: Site) -> list[tuple[Timed, ...]]:
    """A turn has a run at each size, so that all sizes meet the same noise."""
    sizes = [(size,) for size in case.scale.sizes] if case.scale else [()]
    runs = (case.work(site, *size, *case.arguments) for size in sizes)
    turns = zip(*runs, strict=False)
    first = next(turns)
    if not all(map(case.describes, first)):
        raise Failure(f"it timed {first[0].line}")
    deadline = time.monotonic() + site.stage.seconds
    warm = []
    for turn in islice(turns, _MOST_TURNS):
        warm.append(turn)
        if time.monotonic() > deadline:
            break
    return warm or [first]


def _row(case: Case, turns: Sequence[Sequence[Timed]]) -> tuple[str, ...]:
    times = [
        1000 * median(run.seconds for run in runs) for runs in zip(*turns, strict=True)
    ]
    if not (scale := case.scale):
        return case.name, "", "", "", number(times[0]), "", "", str(len(turns))
    growth = times[2] / times[1]
    return (
        case.name,
        scale.unit,
        " / ".join(f"{size:,}" for size in scale.sizes),
        *map(number, times),
        f"**{growth:.1f}x**" if growth > scale.allowed_growth else f"{growth:.1f}x",
        str(len(turns)),
    )
