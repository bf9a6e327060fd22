"""Holds this release to the data that earlier ones stored, in each schema version. Never change a fixture."""

import json
import unittest
from contextlib import closing
from pathlib import Path
from typing import Any

from driver import cql
from driver.cassandra import Node
from driver.soak.members import Instance
from operating import ONEHOP, OperationTest
from recording import Answer, get

FIXTURES = sorted(Path(__file__).parent.glob("schema-*"))


def without_additions(new: Any, old: Any) -> Any:
    """A later release may add fields to an object."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: without_additions(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(without_additions, new, old))
    return new


def version(node: Node, keyspace: str) -> int:
    rows = node.execute(f"SELECT version FROM {keyspace}.onehop_schema")
    return cql.integers(rows)[0]


def columns(node: Node, keyspace: str) -> list[bytes]:
    """Without the table that an index rule made."""
    rows = node.execute(
        "SELECT JSON table_name, column_name, kind, position, clustering_order, type"
        f" FROM system_schema.columns WHERE keyspace_name = '{keyspace}'"
    )
    return [row for row in cql.cells(rows) if b"object_metadata" not in row]


class Upgrade(OperationTest):
    def check_answers(self, fixture: Path, server: Instance) -> None:
        client = self.client(server)
        for line in (fixture / "answers.jsonl").read_text().splitlines():
            old = Answer(**json.loads(line))
            new = get(client, old.path, old.user, isinstance(old.content, dict))
            self.assertEqual(without_additions(vars(new), vars(old)), vars(old))

    def check_fixture(self, fixture: Path, node: Node) -> None:
        cassandra = f"--cassandra={node.address}"
        node.execute("DROP KEYSPACE IF EXISTS onehop")
        for statement in (fixture / "keyspace.cql").read_text().splitlines():
            node.execute(statement)
        self.assertEqual(f"schema-{version(node, 'onehop')}", fixture.name)

        with closing(self.serve(cassandra, "--set=cache.size=0")) as server:
            self.check_answers(fixture, server)
            self.assertEqual(version(node, "onehop"), version(node, "fresh"))
            self.assertEqual(columns(node, "onehop"), columns(node, "fresh"))

            # The jobs understand the old rows too: they remove the garbage, and nothing else.
            self.shell(f"'{ONEHOP}' sweep {cassandra}; '{ONEHOP}' rollup {cassandra}")
            outcome = self.shell(f"'{ONEHOP}' gc {cassandra} --grace=0")
            self.assertRegex(outcome, r"removed 2 of \d+ chunks, and 1 unfiled")
            self.check_answers(fixture, server)

            self.check(self.fill(server, "new", 5), server)

    def test_every_version_opens_whole(self) -> None:
        self.assertTrue(FIXTURES)
        (node,) = self.start_nodes()
        self.shell(f"'{ONEHOP}' sweep --cassandra={node.address} --keyspace=fresh")
        for fixture in FIXTURES:
            with self.subTest(fixture.name):
                self.check_fixture(fixture, node)


if __name__ == "__main__":
    unittest.main()
