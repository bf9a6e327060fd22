"""Holds this release to the data that 0.1.0 stored, with schema version 1. Never change the fixture."""

import json
import unittest
from pathlib import Path
from typing import Any

from driver import cql
from driver.cassandra import Node
from driver.soak.members import Instance
from operating import ONEHOP, OperationTest
from recording import Answer, get

FIXTURE = Path(__file__).parent / "schema-1"


def without_additions(new: Any, old: Any) -> Any:
    """A later release may add fields to an object."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: without_additions(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(without_additions, new, old))
    return new


def version(node: Node, keyspace: str) -> list[int]:
    return cql.integers(node.execute(f"SELECT version FROM {keyspace}.onehop_schema"))


def columns(node: Node, keyspace: str) -> list[bytes]:
    """Without the table that an index rule made."""
    rows = node.execute(
        "SELECT JSON table_name, column_name, kind, position, clustering_order, type"
        f" FROM system_schema.columns WHERE keyspace_name = '{keyspace}'"
    )
    return [row for row in cql.cells(rows) if b"object_metadata" not in row]


class Upgrade(OperationTest):
    def check_answers(self, server: Instance) -> None:
        client = self.client(server)
        for line in (FIXTURE / "answers.jsonl").read_text().splitlines():
            old = Answer(**json.loads(line))
            new = get(client, old.path, old.user, isinstance(old.content, dict))
            self.assertEqual(without_additions(vars(new), vars(old)), vars(old))

    def test_version_1_opens_whole(self) -> None:
        (node,) = self.start_nodes()
        cassandra = f"--cassandra={node.address}"
        for statement in (FIXTURE / "keyspace.cql").read_text().splitlines():
            node.execute(statement)
        self.assertEqual(version(node, "onehop"), [1])

        server = self.serve(cassandra, "--set=cache.size=0")
        self.check_answers(server)

        self.shell(f"'{ONEHOP}' sweep {cassandra} --keyspace=fresh")
        self.assertEqual(version(node, "onehop"), [2])
        self.assertEqual(columns(node, "onehop"), columns(node, "fresh"))

        # The jobs understand the old rows too: they remove the garbage, and nothing else.
        self.shell(f"'{ONEHOP}' sweep {cassandra}")
        outcome = self.shell(f"'{ONEHOP}' gc {cassandra} --grace=0")
        self.assertRegex(outcome, r"removed 2 of \d+ chunks, and 1 unfiled")
        self.check_answers(server)

        self.check(self.fill(server, "new", 5), server)


if __name__ == "__main__":
    unittest.main()
