"""The grants that docs/cluster.md lists are enough, and each of them is needed."""

import os
import re
import socket
import struct
import subprocess
import time
import unittest
from contextlib import closing, suppress
from pathlib import Path

from driver import cql
from driver.cassandra import Node
from driver.model import Failure
from driver.soak.members import Replica
from operating import ONEHOP, OperationTest, blocks

AUTH_RESPONSE = 0x0F
RULES = """indexes.rules=[
    {prefix = "meta-", table = "meta"},
    {prefix = "warm-", keyspace = "granted"},
    {prefix = "cold-", keyspace = "archive"}]"""


def with_length(content: bytes) -> bytes:
    return struct.pack(">i", len(content)) + content


class GuardedNode(Replica):
    """The launcher's nodes ask for no password, so this one is started again with other settings."""

    def __init__(self, node: Node, logs: Path) -> None:
        super().__init__("cassandra", node, logs)
        with (node.command()[0] / "conf/cassandra.yaml").open("a") as yaml:
            yaml.write("authenticator: PasswordAuthenticator\n")
            yaml.write("authorizer: CassandraAuthorizer\n")
        self.kill()

    def administer(self, script: str) -> None:
        """Runs statements as Cassandra's default superuser."""
        with socket.create_connection((self._node.host, self._node.port), 90) as link:
            options = b"\0\1" + cql._string("CQL_VERSION") + cql._string("3.0.0")
            cql._exchange(link, cql._STARTUP, options)
            cql._exchange(link, AUTH_RESPONSE, with_length(b"\0cassandra\0cassandra"))
            for statement in script.strip("; \n").split(";"):
                at_one = with_length(statement.encode()) + b"\0\1\0"
                cql._exchange(link, cql._QUERY, at_one)

    def is_ready(self) -> bool:
        with suppress(Failure, OSError):
            self.administer("LIST ROLES")
            return True
        return False


@unittest.skipUnless(os.environ.get("ONEHOP_TEST_FULL"), "starts a node twice")
class Permissions(OperationTest):
    def setUp(self) -> None:
        super().setUp()
        (node,) = self.start_nodes()
        self.address = node.address
        self.node = self.enterContext(closing(GuardedNode(node, self.folder)))
        self.node.start()

    def login(self, role: str) -> list[str]:
        return [
            f"--cassandra={self.address}",
            f"--set=cassandra.user={role}",
            "--set=cassandra.password=secret",
        ]

    def add_role(self, role: str, *grants: str) -> None:
        self.node.administer(
            f"CREATE ROLE {role} WITH PASSWORD = 'secret' AND LOGIN = true;"
            + "".join(f"GRANT {grant} TO {role};" for grant in grants)
        )

    def run_job(self, job: str, role: str) -> subprocess.CompletedProcess[str]:
        command = [str(ONEHOP), job, *self.login(role)]
        return subprocess.run(
            command, capture_output=True, text=True, check=False, timeout=120
        )

    def logged(self, pattern: str) -> str:
        """Waits for any server to log it."""
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            for log in self.folder.glob("*/onehop.*.log"):
                if found := re.search(pattern, log.read_text()):
                    return found[0]
            time.sleep(0.2)
        self.fail(f"no server logged {pattern}")

    def test_the_listed_grants(self) -> None:
        grants = "".join(blocks("docs/cluster.md", "sql", "Permissions"))
        grants = grants.replace("'dc1': 3", "'dc1': 1")
        self.node.administer(grants)
        on_keyspace = "".join(re.findall(".*KEYSPACE.*", grants))
        self.node.administer(on_keyspace.replace("KEYSPACE onehop", "KEYSPACE granted"))
        select, modify = "SELECT ON KEYSPACE onehop", "MODIFY ON KEYSPACE onehop"
        self.add_role(
            "user",
            select,
            modify,
            "SELECT ON KEYSPACE granted",
            "MODIFY ON KEYSPACE granted",
        )
        self.add_role("reader", select)
        self.add_role("writer", modify)
        self.add_role("founder", "CREATE ON ALL KEYSPACES")

        self.assertIn("no CREATE permission", self.run_job("sweep", "user").stderr)
        creator = self.serve(*self.login("onehop"), f"--set={RULES}")
        client = self.client(creator)
        client.ask("PUT /v1/indexes/meta-data")
        client.ask("PUT /v1/indexes/warm-data")
        client.ask("PUT /v1/indexes/cold-data", expect=[500])

        # Cassandra gives a table's creator every right to it, so another role must show what is enough.
        server = self.serve(*self.login("user"))
        workloads = self.fill(server, "allowed", 20)
        for job in ("sweep", "rollup", "gc"):
            outcome = self.run_job(job, "user")
            self.assertEqual(outcome.returncode, 0, outcome.stderr)
        self.check(workloads, server)
        self.client(server).ask("PUT /v1/admin/statement-log", {"level": "trace"})
        self.client(server).ask("GET /v1/indexes")
        self.assertRegex(self.logged(r" trace \S+: .*\n"), r"\| \+\d+ us \|")
        server.close()

        self.assertIn("no SELECT permission", self.run_job("sweep", "writer").stderr)
        reader = self.client(self.serve(*self.login("reader")))
        reader.ask("POST /v1/blobs/refused", b"content", expect=[500])
        self.logged("User reader has no MODIFY permission")

        founder = self.serve(*self.login("founder"), "--keyspace=own", f"--set={RULES}")
        self.client(founder).ask("PUT /v1/indexes/cold-data")
        self.check(self.fill(founder, "own", 5), founder)


if __name__ == "__main__":
    unittest.main()
