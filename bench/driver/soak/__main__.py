"""Soaks every store on 3 nodes and 2 instances, which collect garbage as they go.

The nodes and one of the instances are killed and frozen in turn. Clients check
each answer against a model, in which a write that got no 2xx may or may not
have happened. At the end they read everything back through both instances.

The exit status is 1 after a lost write or a wrong answer, or if the other
instance's resident memory or open files end more than 10% above their level at
the baseline. The logs of a run that fails are kept.
"""

import argparse
import itertools
import logging
import random
import shutil
import sys
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import mkdtemp

from ..cassandra import start_cluster
from ..model import Failure
from ..processes import Command, unwind_on_signals
from ..programs import Programs, add_build_options
from ..runner import say
from .client import Client
from .footprint import ALLOWED_GROWTH, Footprint
from .load import Load, audit
from .members import Instance, Member, Replica
from .stores import STORES

TOPOLOGY = ("--nodes", "3", "--quick")
# So small that all is full, and every job has run, by minute 5.
SETTINGS = ("cache.size=4MiB", "gc.memory=2MiB", "gc.interval=45s", "gc.grace=0")
CLIENTS_PER_STORE = 2
CALM_SECONDS = 10
# From less than a request's deadline to more than a sealer's claim and the nodes' failure detector.
FAULT_SECONDS = (3, 25)


class Soak:
    def __init__(self, arguments: argparse.Namespace, folder: Path, stack: ExitStack):
        self._arguments = arguments
        programs = Programs(arguments.build_dir.resolve(), not arguments.no_build)
        programs.install_packages()
        program, launcher = programs.own("onehop"), programs.own("onehop-cluster")
        nodes = stack.enter_context(start_cluster(launcher, TOPOLOGY, folder)).nodes
        self._replicas = [
            stack.enter_context(closing(Replica(f"node{number}", node, folder)))
            for number, node in enumerate(nodes, 1)
        ]
        command: Command = [
            *(program, "serve", "--threads=1"),
            f"--cassandra={','.join(node.address for node in nodes)}",
            *(f"--set={setting}" for setting in (*SETTINGS, *arguments.set)),
        ]
        self._steady, self._victim = self._serving = [
            stack.enter_context(closing(Instance(name, command, folder)))
            for name in ("steady", "victim")
        ]
        for instance in self._serving:
            instance.start()
            say(f"{instance.name} is process {instance.pid}, on port {instance.port}")
        self._workloads = [
            STORES[store](f"{store}_{number}", Client(self._route), arguments.seed)
            for store in arguments.stores
            for number in range(CLIENTS_PER_STORE)
        ]
        self._load = Load(self._workloads)
        self._footprint = Footprint(self._steady.pid)
        self._faults = Counter[str]()

    def run(self) -> None:
        for workload in self._workloads:
            workload.prepare()
        self._began = time.monotonic()
        lengths = random.Random(self._arguments.seed)
        turns = itertools.cycle(
            (member, fault)
            for replica in self._replicas
            for fault in ("killed", "frozen")
            for member in (replica, self._victim)
        )
        with self._load.running():
            self._rest()
            while self._minute() < self._arguments.minutes:
                self._strike(*next(turns), lengths.uniform(*FAULT_SECONDS))
                self._rest()
        ended = self._minute()

        say("reading everything back")
        self._victim.close()
        self._victim.start()  # With nothing cached.
        for instance in self._serving:
            with ThreadPoolExecutor(CLIENTS_PER_STORE) as pool:
                list(pool.map(audit, self._workloads, itertools.repeat(instance.port)))
        self._report(ended)

    def _route(self) -> int:
        return random.choice(self._serving).port

    def _minute(self) -> float:
        return (time.monotonic() - self._began) / 60

    def _rest(self) -> None:
        """Samples are taken only now, for a node that is down has no connections."""
        for _ in range(CALM_SECONDS):
            self._load.watch(1)
            self._footprint.sample(self._minute())

    def _strike(self, member: Member, fault: str, seconds: float) -> None:
        level = self._footprint.level(self._minute())
        say(
            f"minute {self._minute():4.1f}: {member.name} is {fault} for {seconds:.0f} s;"
            f" steady has {', '.join(f'{n:.1f} {name}' for name, n in level.items())}"
        )
        self._faults[f"{'instance' if member is self._victim else 'node'} {fault}"] += 1
        (member.kill if fault == "killed" else member.freeze)()
        everyone = self._serving
        try:
            # As behind a load balancer, some requests are caught before the rest go elsewhere.
            self._load.watch(0.1)
            self._serving = [each for each in everyone if each is not member]
            self._load.watch(seconds)
        finally:
            if fault == "frozen":
                member.thaw()
        if fault == "killed":
            member.start()
        self._serving = everyone

    def _report(self, ended: float) -> None:
        columns = ("writes", "unanswered writes", "reads", "unanswered reads")
        print(f"| Store | {' | '.join(columns).title()} |\n{'|---' * 5}|")
        faults = []
        for store in self._arguments.stores:
            tally = Counter[str]()
            for workload, counts in self._load.tallies.items():
                if isinstance(workload, STORES[store]):
                    tally += counts
            print(f"| {store} | {' | '.join(f'{tally[c]:,}' for c in columns)} |")
            if tally["writes"] <= tally["unanswered writes"]:
                faults.append(f"{store} acknowledged too few writes to judge")
        struck = ", ".join(f"{n} x {name}" for name, n in self._faults.items())
        print(
            f"\nIn {ended:.1f} minutes: {struck}. No lost write, and no wrong answer."
        )
        faults += self._judge_footprint(ended)
        if faults:
            raise Failure("; ".join(faults))

    def _judge_footprint(self, ended: float) -> Sequence[str]:
        baseline = self._arguments.baseline
        if self._arguments.minutes <= baseline:
            print(f"Memory and files are judged only after minute {baseline:g}.")
            return []
        faults = []
        last = self._footprint.level(ended)
        for name, first in self._footprint.level(baseline).items():
            growth = last[name] / first - 1
            print(
                f"The steady instance had {first:.1f} {name} at minute {baseline:g},"
                f" and {last[name]:.1f} at the end: {growth:+.1%}."
            )
            if growth > ALLOWED_GROWTH:
                faults.append(f"{name} grew by {growth:.0%}")
        return faults


def minutes(text: str) -> float:
    if not 0.25 <= float(text) <= 24 * 60:
        raise argparse.ArgumentTypeError(f"{text} is not from 0.25 to 1440")
    return float(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run soak",
        description=__doc__,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    add = parser.add_argument
    add("--minutes", type=minutes, default=30, metavar="M", help="of load (30)")
    add("--baseline", type=minutes, default=5, metavar="M", help="its minute (5)")
    add("--seed", type=int, default=1, metavar="N", help="of the clients' choices (1)")
    add(
        "--stores",
        nargs="+",
        choices=STORES,
        default=list(STORES),
        metavar="STORE",
        help=f"some of {', '.join(STORES)}",
    )
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="for onehop")
    add_build_options(parser)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    unwind_on_signals()
    arguments.build_dir.mkdir(parents=True, exist_ok=True)
    folder = Path(mkdtemp(prefix="soak-", dir=arguments.build_dir.resolve()))
    logging.basicConfig(
        filename=folder / "unanswered.log",
        format="%(asctime)s %(name)s %(message)s",
        level=logging.INFO,
    )
    try:
        with ExitStack() as stack:
            Soak(arguments, folder, stack).run()
    except Failure as failure:
        sys.exit(f"\n**Failed:** {failure}\nThe logs are in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
