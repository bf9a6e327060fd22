"""Records a keyspace as a release has written it, and that release's answers.

usage: ONEHOP_TEST_CASSANDRA=4.1 PYTHONPATH=bench python3 tests/operation/make_fixture.py ONEHOP FOLDER

ONEHOP is the release's own program. Cassandra 4.1 describes tables in words that 5.0 reads too.
Rows keep their write times, and lose their TTLs. Tombstones are not recorded, as if compaction had dropped them.
"""

import json
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import samples
from driver import cql
from driver.cassandra import Node, start_cluster
from driver.soak.client import Client
from driver.soak.members import Instance
from operating import BUILD
from recording import get


def select(node: Node, rest: str) -> list[Any]:
    return [json.loads(row) for row in cql.cells(node.execute(f"SELECT JSON {rest}"))]


def inserts(node: Node, table: str) -> Iterator[str]:
    """One for each write time of each row. Cassandra tells none for keys and sets: those get 1."""
    columns = select(
        node,
        "column_name, kind, type FROM system_schema.columns"
        f" WHERE keyspace_name = 'onehop' AND table_name = '{table}'",
    )
    names = [column["column_name"] for column in columns]
    timed = [
        column["column_name"]
        for column in columns
        if column["kind"] == "regular" and not column["type"].startswith("set<")
    ]
    selectors = ", ".join(names + [f"writetime({name})" for name in timed])
    for row in select(node, f"{selectors} FROM onehop.{table}"):
        untimed = {name: row[name] for name in names if name not in timed}
        writes: dict[int, dict[str, Any]] = defaultdict(dict)
        for name in timed:
            if written := row[f"writetime({name})"]:
                writes[written][name] = row[name]
        for written, cells in (writes or {1: {}}).items():
            values = json.dumps(untimed | cells).replace("'", "''")
            yield (
                f"INSERT INTO onehop.{table} JSON '{values}'"
                f" DEFAULT UNSET USING TIMESTAMP {written};"
            )


def dump(node: Node) -> Iterator[str]:
    """Statements of one line each."""
    described = cql.cells(node.execute("DESCRIBE KEYSPACE onehop WITH INTERNALS"))
    for kind, name, creation in zip(*(described[n::4] for n in (1, 2, 3)), strict=True):
        yield " ".join(creation.decode().split())
        if kind == b"table":
            yield from inserts(node, name.decode())


def main(program: Path, folder: Path) -> None:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        cluster = start_cluster(BUILD / "onehop-cluster", ("--quick",), scratch)
        node = stack.enter_context(cluster).contact
        options = [f"--cassandra={node.address}", f"--set={samples.RULES}"]
        server = Instance("onehop", [program, "serve", *options], scratch)
        stack.enter_context(closing(server)).start()

        client = Client(lambda: server.port)
        rollup = [str(program), "rollup", *options]
        questions = [
            *samples.store_blobs(client),
            *samples.store_mail(client),
            *samples.store_indexes(client),
            *samples.store_contacts(client),
            *samples.store_series(client, lambda: subprocess.run(rollup, check=True)),
        ]
        answers = [json.dumps(asdict(get(client, *each))) for each in questions]
        time.sleep(1)  # For the writes that no reply waits for.
        server.close()
        if not select(node, "shard FROM onehop.series_log"):
            sys.exit(
                "the server sealed the last points before it stopped: run this again"
            )
        folder.mkdir(exist_ok=True)
        (folder / "answers.jsonl").write_text("\n".join(answers) + "\n")
        (folder / "keyspace.cql").write_text("\n".join(dump(node)) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
