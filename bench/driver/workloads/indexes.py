"""Indexes: beside Motr's access pattern, when large, and after mass deletes."""

import random
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial

from ..index_client import Index, IndexClient, Request, batches
from ..model import SUBJECT, Failure, Line, Metric, Trial, Trials
from ..processes import output_of
from ..runner import Row
from ..servers import Gateway, Onehop, Server
from ..stage import Stage
from ..wrk import Load
from .blobs import swarm

MOTR, SMALL, FRESH = "Motr's pattern", "an index of 1,000", "a fresh index"
_PAGE = 100
_CHECKED_REQUESTS = 20

Choose = Callable[[Index, random.Random], Request]


def _get(index: Index, chance: random.Random) -> Request:
    return index.get(chance.randrange(index.pairs))


def _get_many(index: Index, chance: random.Random) -> Request:
    return index.get_all(chance.sample(range(index.pairs), _PAGE))


def _next(index: Index, chance: random.Random) -> Request:
    return index.next(chance.randrange(index.pairs - _PAGE), _PAGE)


def _batch(index: Index, chance: random.Random) -> Request:
    return index.put(chance.sample(range(index.pairs), _PAGE))


def _fill(server: Server, indexes: Sequence[Index]) -> None:
    with closing(IndexClient(server.port)) as client:
        for index in indexes:
            client.fill(index)


def settle(server: Server) -> None:
    """Moves the pairs to SSTables, and lets compactions and sweeps end."""
    cluster = server.stage.cluster
    cluster.flush(server.keyspace)
    for _ in range(120):
        before = cluster.cpu_seconds()
        time.sleep(1)
        if cluster.cpu_seconds() - before < 0.2:
            return
    raise Failure("Cassandra does not come to rest")


def _trial(
    server: Server,
    indexes: Sequence[Index],
    choose: Choose,
    connections: int,
    different: int = 2000,
) -> Trial:
    chance = random.Random(1)
    chosen = chance.choices(indexes, k=different)
    requests = [choose(index, chance) for index in chosen]
    with closing(IndexClient(server.port)) as client:
        size = max(map(client.ask, chosen[:_CHECKED_REQUESTS], requests))
    file = server.stage.folder / secrets.token_hex(4)
    file.write_text("".join(f"{r.method} {r.path} {r.body}\n" for r in requests))
    return partial(swarm, server, Load("requests.lua", (file,), size), connections)


def _beside_motr(
    indexes: Sequence[Index], choose: Choose, connections: int, stage: Stage
) -> Trials:
    servers = {SUBJECT: Onehop(stage), MOTR: Gateway(stage)}
    for server in servers.values():
        _fill(server, indexes)
    settle(servers[SUBJECT])
    different = 50_000 if choose is _get else 1000
    return {
        name: _trial(server, indexes, choose, connections, different)
        for name, server in servers.items()
    }


def _large_beside_small(large: Index, stage: Stage) -> Trials:
    server = Onehop(stage)
    small = Index("small", 1000, large.value_size)
    _fill(server, [large, small])
    settle(server)
    return {
        SUBJECT: _trial(server, [large], _next, 1),
        SMALL: _trial(server, [small], _next, 1),
    }


def _swept_beside_fresh(shuffled: bool, stage: Stage) -> Trials:
    server = Onehop(stage)
    swept, fresh = Index("swept", 301_000), Index("fresh", 1000)
    _fill(server, [swept, fresh])
    settle(server)
    numbers = list(range(swept.pairs))
    if shuffled:
        random.Random(1).shuffle(numbers)
    with closing(IndexClient(server.port)) as client:
        for some in batches(numbers[: -fresh.pairs]):
            client.ask(swept, swept.delete(some))
    kept = numbers[-fresh.pairs :]
    cassandra = ("--cassandra", stage.cluster.contact.address)
    sweep = (stage.programs.own("onehop"), "sweep", "--keyspace", server.keyspace)
    output_of((*sweep, *cassandra), timeout=120)
    settle(server)  # A second file is enough for a levelled compaction.

    def scan(held: Sequence[int], index: Index, chance: random.Random) -> Request:
        return index.whole(held, reverse=chance.random() < 0.5)

    return {
        SUBJECT: _trial(server, [swept], partial(scan, kept), 1, 20),
        FRESH: _trial(server, [fresh], partial(scan, range(fresh.pairs)), 1, 20),
    }


def indexes() -> Iterator[Row]:
    one = [Index("bucket", 100_000)]
    many = [Index(f"bucket-{number}", 200) for number in range(500)]
    shapes = {"one index of 100,000": one, "500 indexes of 200": many}
    for work, choose, connections, target in (
        ("Get one key", _get, 64, 2),
        ("Get 100 keys", _get_many, 16, 5),
        ("NEXT of 100", _next, 16, 1),
        ("Batch of 100 puts", _batch, 16, 1),
    ):
        for shape, stock in shapes.items():
            yield Row(
                f"{work}, {shape}",
                partial(_beside_motr, stock, choose, connections),
                [Line(Metric.RATE, MOTR, target), Line(Metric.NODE_CPU, MOTR)],
            )
    for name, large in (
        ("1 million pairs", Index("large", 1_000_000)),
        ("an index at its limits", Index("large", 1_999_000, 520)),
    ):
        yield Row(
            f"NEXT of 100, {name}",
            partial(_large_beside_small, large),
            [Line(Metric.RATE, SMALL, 0.67)],
        )
    for order, shuffled in (("in order", False), ("at random", True)):
        yield Row(
            f"Full scan, 300,000 of 301,000 deleted {order}",
            partial(_swept_beside_fresh, shuffled),
            [Line(Metric.RATE, FRESH, 0.34)],
        )
