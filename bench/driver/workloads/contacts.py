"""Contacts: the backfill beside a Python copier, and look-ups as the tables grow."""

import json
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from http.client import HTTPConnection

from ..blob_client import head_size
from ..model import SUBJECT, Failure, Line, Metric, Sample, Trial, Trials
from ..postgres import Postgres
from ..processes import Command, memory_mib, output_of
from ..programs import BENCH
from ..runner import Rounds, Row, say
from ..servers import Onehop
from ..stage import Stage
from ..wrk import Load
from .indexes import settle

PLAIN, BATCHING, SMALL = "Python copier", "the same, batching", "30,000 contacts"
_PER_USER = 300
_FIRST_ID = 10_000_000
_TABLES = (
    "contacts",
    *(f"contacts_by_{key}" for key in ("user", "name", "identifier", "profile")),
)

# Every contact has the same size, so that wrk can tell a wrong reply.
_LEGACY_TABLE = """
    CREATE TABLE contacts AS SELECT
      {first_id} + n AS id, 'u' || n / {per_user} AS user_id,
      (ARRAY['Renée', 'Marcus', 'Björn', 'Sophie'])[n % 4 + 1] AS first_name,
      'Name' || 100 + n % {per_user} AS last_name,
      '+336' || {first_id} + n AS phones, 'C' || {first_id} + n || '@example.org' AS emails,
      (ARRAY['work', 'home'])[n % 2 + 1] AS profiles,
      timestamptz '2020-01-01Z' + n * interval '1s' AS modified
    FROM generate_series(0, {count} - 1) n;
    ALTER TABLE contacts ADD PRIMARY KEY (id);
    CREATE INDEX ON contacts (user_id);
    ANALYZE"""

_LOOKUPS: dict[Metric, Callable[[int], str]] = {
    Metric.BY_ID: lambda n: f"/{_FIRST_ID + n}",
    Metric.BY_NAME: lambda n: f"?name=name{100 + n % _PER_USER}",
    Metric.BY_NUMBER: lambda n: f"?identifier=%2B336{_FIRST_ID + n}",
    Metric.WHOLE_BOOK: lambda _: f"?limit={_PER_USER}",
}


class Migration:
    """A legacy table, and an instance in phase dual."""

    def __init__(self, stage: Stage, count: int) -> None:
        self.stage = stage
        self.count = count
        self.postgres = Postgres(stage)
        self.postgres.execute(
            _LEGACY_TABLE.format(first_id=_FIRST_ID, per_user=_PER_USER, count=count)
        )
        self.setting = f"contacts.sql.url={self.postgres.url}"
        self.server = Onehop(stage, [self.setting])
        self.node = stage.cluster.contact
        self.run("phase", "dual")

    def command(self, *arguments: str) -> Command:
        return [
            self.stage.programs.own("onehop"),
            "migrate",
            "contacts",
            *arguments,
            *("--cassandra", self.node.address, "--keyspace", self.server.keyspace),
            *("--set", self.setting),
        ]

    def run(self, *arguments: str) -> None:
        output_of(self.command(*arguments), 3600)

    def measure(self, command: Command) -> Sample:
        """From the program's start to its end."""
        start, peak = time.monotonic(), 0.0
        with subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL
        ) as job:
            try:
                while job.poll() is None:
                    with suppress(IndexError):  # It has just ended.
                        peak = memory_mib(job.pid, "VmHWM")
                    time.sleep(0.02)
            finally:
                job.kill()
        if job.returncode != 0:
            raise Failure(f"{command[0]} ended with {job.returncode}")
        rate = self.count / (time.monotonic() - start)
        return {Metric.CONTACTS: rate, Metric.PEAK_MEMORY: peak}

    def empty(self) -> None:
        for table in _TABLES:
            self.node.execute(f"TRUNCATE {self.server.keyspace}.{table}")

    def backfill(self) -> Sample:
        self.empty()
        return self.measure(self.command("backfill", "--rate=0", "--from-start"))

    def copy_in_python(self, form: str) -> Sample:
        self.empty()
        # Debian's own Python, which has Debian's driver with its C extensions.
        copier = ("/usr/bin/python3", BENCH / "peers/contacts_copier.py")
        target = (self.node.host, self.node.port, self.server.keyspace)
        return self.measure([*copier, self.postgres.url, *target, form])

    def cut_over_unverified(self) -> None:
        """The look-ups' replies are checked instead."""
        self.node.execute(
            f"UPDATE {self.server.keyspace}.contact_migration SET verified = true"
            " WHERE part = 0 IF backfilled = true"
        )
        self.run("phase", "read-cassandra")
        self.run("phase", "cassandra", "--yes")


def _beside_python(count: int, stage: Stage) -> Trials:
    migration = Migration(stage, count)
    for _ in range(3):  # The quickest way to warm Cassandra up.
        migration.backfill()

    def verified(copy: Callable[[], Sample]) -> Sample:
        sample = copy()
        migration.run("verify", "--rate=0")
        return sample

    return {
        SUBJECT: partial(verified, migration.backfill),
        PLAIN: partial(verified, partial(migration.copy_in_python, "rows")),
        BATCHING: partial(verified, partial(migration.copy_in_python, "batches")),
    }


def _alone(count: int, stage: Stage) -> Trials:
    migration = Migration(stage, count)

    def trial() -> Sample:
        sample = migration.backfill()
        verify = migration.measure(migration.command("verify", "--rate=0"))
        return sample | {Metric.VERIFIED: verify[Metric.CONTACTS]}

    return {SUBJECT: trial}


def _load(migration: Migration, metric: Metric) -> Load:
    numbers = random.Random(1).choices(range(migration.count), k=20_000)
    paths = [
        f"/v1/users/u{n // _PER_USER}/contacts{_LOOKUPS[metric](n)}" for n in numbers
    ]
    with closing(HTTPConnection("127.0.0.1", migration.server.port)) as client:
        for number, path in zip(numbers[:20], paths, strict=False):
            client.request("GET", path)
            reply = client.getresponse()
            body = reply.read()
            found = json.loads(body).get("items", [json.loads(body)])
            wanted = _PER_USER if metric is Metric.WHOLE_BOOK else 1
            ids = [contact.get("id") for contact in found]
            if len(ids) != wanted or str(_FIRST_ID + number) not in ids:
                raise Failure(f"GET {path} gave {body[:200]!r}")
    file = migration.stage.folder / f"{metric.name}-{migration.count}"
    file.write_text("".join(f"GET {path}\n" for path in paths))
    return Load("requests.lua", (file,), head_size(reply) + len(body))


def _look_up(migration: Migration, loads: dict[Metric, Load], copy: Sample) -> Sample:
    def reads() -> int:
        keyspace = migration.server.keyspace
        tables = (*_TABLES, "contact_books", "contact_users", "contact_migration")
        return sum(migration.node.local_reads(keyspace, table) for table in tables)

    sample = dict(copy)
    for metric, load in loads.items():
        before = reads()
        report = load.run(migration.server.port, 1, migration.stage.seconds)
        sample[metric] = report.seconds / report.replies * 1e6
        if metric is Metric.WHOLE_BOOK:
            # wrk may have left one request unanswered.
            sample[Metric.STATEMENTS] = round((reads() - before) / report.replies, 1)
    return sample


def _large_beside_small(count: int, stage: Stage) -> Trials:
    def migrated(contacts: int) -> Trial:
        migration = Migration(stage, contacts)
        copy = migration.backfill()
        say(f"  {contacts:,} copied in {copy[Metric.PEAK_MEMORY]:.0f} MiB")
        migration.cut_over_unverified()
        loads = {metric: _load(migration, metric) for metric in _LOOKUPS}
        settle(migration.server)
        return partial(_look_up, migration, loads, copy)

    return {SMALL: migrated(30_000), SUBJECT: migrated(count)}


def contacts() -> Iterator[Row]:
    memory = Line(Metric.PEAK_MEMORY, target=256)
    yield Row(
        "Backfill of 30,000 contacts",
        partial(_beside_python, 30_000),
        [Line(Metric.CONTACTS, PLAIN, 2), Line(Metric.CONTACTS, BATCHING)],
        rounds=Rounds.WITHOUT_WARM_UP,
    )
    yield Row(
        "Backfill of 300,000 contacts",
        partial(_alone, 300_000),
        [Line(Metric.CONTACTS), memory, Line(Metric.VERIFIED)],
        rounds=Rounds.ONE,
    )
    yield Row(
        "Backfill of 3 million contacts, then look-ups",
        partial(_large_beside_small, 3_000_000),
        [
            Line(Metric.CONTACTS),
            memory,
            *(Line(metric, SMALL, 1.5) for metric in _LOOKUPS),
            Line(Metric.STATEMENTS, target=1),
        ],
    )
