"""The commands. Each works on a whole keyspace, so most sizes run once, smallest first."""

import time
from functools import cache

from .. import cql
from ..content import KIB
from ..index_client import Index
from ..workloads.contacts import Migration
from . import blobs, indexes, mail, series
from .case import FLAT, LINEAR, Cases, Runs, Scale, Timed
from .site import Site, timed_command

cases = Cases()
_TABLE = Scale("contacts in the table", 300, 3000, FLAT)
_ALWAYS_SPARED = 0.5  # In seconds: at least twice the clock bound.
# With the hours in a window.
_RHQ_TABLES = {
    "one_hour_metrics": 1,
    "six_hour_metrics": 6,
    "twenty_four_hour_metrics": 24,
}


@cases.add("onehop token", None)
def token(site: Site) -> Runs:
    while True:
        yield timed_command([site.program, "token", "new"]).contains(
            "[auth.tokens.new]"
        )


def _stop(site: Site) -> None:
    site.client.close()
    site.server.stop()


@cases.add("onehop serve, until it is ready", None)
def serve(site: Site) -> Runs:
    while True:
        _stop(site)
        start = time.perf_counter()
        site.server.restart()
        yield Timed("onehop serve", time.perf_counter() - start, b"")


def _collect(site: Site) -> Timed:
    time.sleep(_ALWAYS_SPARED)
    return site.command("gc", "--grace=0")


@cases.add("onehop gc, messages", Scale("deleted messages", 10, 200, LINEAR))
def collect_messages(site: Site, size: int) -> Runs:
    mailbox, _ = mail.fill_mailbox(site, size)
    site.ask(f"DELETE {mailbox}", status=204)
    yield _collect(site).contains(f"and {size} unfiled messages")


@cases.add(
    "onehop gc, chunks", Scale("deleted chunks, and as many kept", 5, 50, LINEAR)
)
def collect_chunks(site: Site, size: int) -> Runs:
    blobs.fill(site, size, 65 * KIB)
    site.ask(f"DELETE {blobs.fill(site, size, 65 * KIB)}?all=true", status=204)
    yield _collect(site).contains(f"removed {size} of")


@cases.add("onehop sweep", indexes.INDEX.linear())
def sweep(site: Site, pairs: int) -> Runs:
    indexes.fill(site, Index("swept", pairs))
    run = site.command("sweep")
    measured = site.ask("GET /v1/indexes/swept").json()["measured"]
    yield run.expect(measured["pairs"], pairs)


def _rollups(site: Site) -> int:
    table = f"{site.server.keyspace}.series_rollups"
    (count,) = cql.integers(site.node.execute(f"SELECT count(*) FROM {table}"))
    return count


@cases.add("onehop rollup", Scale("series of a day's 288 points", 1, 100, LINEAR))
def rollup(site: Site, size: int) -> Runs:
    before = _rollups(site)
    series.write(site, series.fleet(site, f"day{size}", size, 24 * series.PER_HOUR))
    _stop(site)  # It would take a share of the work.
    try:
        run = site.command("rollup")
    finally:
        site.server.restart()
    yield run.expect(_rollups(site) - before, size * (24 + 4 + 1))


def _rhq_keyspace(site: Site, schedules: range) -> str:
    """With a day's aggregates: maximum, minimum and average."""
    keyspace = site.stage.new_keyspace()
    site.node.execute(
        f"CREATE KEYSPACE {keyspace} WITH replication ="
        " {'class': 'SimpleStrategy', 'replication_factor': 1}"
    )
    for table, hours in _RHQ_TABLES.items():
        site.node.execute(
            f"CREATE TABLE {keyspace}.{table} (schedule_id int, time timestamp,"
            " type int, value double, PRIMARY KEY (schedule_id, time, type))"
        )
        for schedule in schedules:
            inserts = "".join(
                f"INSERT INTO {keyspace}.{table} (schedule_id, time, type, value)"
                f" VALUES ({schedule}, {series.START + hour * series.HOUR}, {kind},"
                f" {site.random.gauss(mean, 5)});"
                for hour in range(0, 24, hours)
                for kind, mean in enumerate((600, 400, 500))
            )
            site.node.execute(f"BEGIN UNLOGGED BATCH {inserts} APPLY BATCH")
    return keyspace


@cases.add("onehop migrate rhq", Scale("schedules of 29 aggregates", 2, 30, LINEAR))
def migrate_rhq(site: Site, size: int) -> Runs:
    schedules = range(size, 2 * size)
    source = _rhq_keyspace(site, schedules)
    run = site.command("migrate", "rhq", f"--from-keyspace={source}", "--rate=0")
    copied = {
        int(each["labels"]["schedule_id"]): len(each["points"])
        for each in site.ask("GET /v1/series/rhq?resolution=1h").json()["series"]
    }
    yield run.expect([copied.get(schedule) for schedule in schedules], [24] * size)


@cache
def _migration(site: Site, size: int) -> dict[str, Timed]:
    """Each step needs those before it."""
    migration = Migration(site.stage, size)
    outcomes = {
        ("status",): "onehop migrate contacts backfill",
        ("backfill", "--rate=0"): f"{size} contacts copied",
        ("verify", "--rate=0"): f"{size} contacts compared: 0 differences",
        ("phase", "read-cassandra"): "every instance is in phase read-cassandra",
    }
    return {
        words[0]: timed_command(migration.command(*words)).contains(outcome)
        for words, outcome in outcomes.items()
    }


@cases.add("onehop migrate contacts phase", _TABLE, "phase")
@cases.add("onehop migrate contacts verify", _TABLE.linear(), "verify")
@cases.add("onehop migrate contacts backfill", _TABLE.linear(), "backfill")
@cases.add("onehop migrate contacts status", _TABLE, "status")
def migrate_contacts(site: Site, size: int, step: str) -> Runs:
    yield _migration(site, size)[step]
