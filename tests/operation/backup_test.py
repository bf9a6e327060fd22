"""Runs the manual's commands for backups and for the move to a cluster, on data in every store."""

import os
import re
import shlex
import unittest

from driver.cassandra import Node
from driver.model import Failure
from driver.soak.load import audit
from driver.soak.members import Instance
from operating import ONEHOP, OperationTest, blocks

WRITES = 40
slow = unittest.skipUnless(
    os.environ.get("ONEHOP_TEST_FULL"), "starts a JVM for each table"
)


def tool(node: Node, main_class: str) -> str:
    """What Cassandra's scripts come to: a class run with the node's own JVM and jars."""
    folder, words = node.command()
    jvm = [word for word in words if word.startswith("--add-opens")]
    jvm += ["-XX:+UseSerialGC", "-Xmx256m"]
    jvm += [
        f"-Duser.home={folder}",
        "-Dlogback.configurationFile=conf/logback-tools.xml",
    ]
    name = f"org.apache.cassandra.tools.{main_class}"
    return shlex.join(["env", f"--chdir={folder}", *words[:3], *jvm, name])


def setting(name: str, text: str) -> str:
    (value,) = re.findall(rf"\b{name}(?:=|: )(\S+)", text)
    return str(value)


class Backup(OperationTest):
    def setUp(self) -> None:
        super().setUp()
        self.data = self.folder / "onehop"
        self.shell(f"mkdir backups bin; ln --symbolic '{ONEHOP}' bin")

    def serve_privately(self) -> Instance:
        return self.serve(f"--data-dir={self.data}", "--set=private_node.heap=512MiB")

    def provide(self, name: str, command: str) -> None:
        """Puts a program on the manual's PATH."""
        program = self.folder / "bin" / name
        program.write_text(f"#!/bin/bash\nexec {command}\n")
        program.chmod(0o755)

    def aim_at(self, node: Node) -> None:
        """Makes `db1` and the configuration file lead to this node."""
        config = f'cassandra.contact_points = ["{node.address}"]'
        (self.folder / "onehop.toml").write_text(config)
        yaml = (node.command()[0] / "conf/cassandra.yaml").read_text()
        loader = f"{tool(node, 'BulkLoader')} -sp {setting('storage_port', yaml)}"
        self.provide("sstableloader", f'{loader} "${{@/#db1/{node.address}}}"')

    def follow(self, page: str, heading: str, hostname: str = "") -> None:
        """Runs a section's commands in our folder, with `systemctl` acting on `self.server`."""
        script = "".join(blocks(f"docs/{page}.md", "sh", heading))
        script = re.sub("/var/lib|/var|/etc/onehop", str(self.folder), script)
        script = script.replace("onehop:onehop", f"{os.getuid()}:{os.getgid()}")
        for piece in re.split(r"^systemctl (\w+) onehop\n", script, flags=re.MULTILINE):
            if piece == "stop":
                self.server.close()
            elif piece == "start":
                self.server.start()
            else:
                self.shell(f"PATH=$PWD/bin:$PATH HOSTNAME={hostname}\n{piece}")

    def test_the_private_node(self) -> None:
        self.server = self.serve_privately()
        before = self.fill(self.server, "kept", WRITES)
        self.follow("backup", "Backing up the private node")
        after = self.fill(self.server, "later", 5)
        self.follow("backup", "Restoring the private node")
        self.check(before, self.server)

        # So the data did come from the backup, and each store's audit can fail.
        for workload in after:
            with self.subTest(workload.name), self.assertRaises(Failure):
                audit(workload, self.server.port)
        self.check(self.fill(self.server, "restored", 5), self.server)

    @slow
    def test_the_move_to_a_cluster(self) -> None:
        self.server = self.serve_privately()
        workloads = self.fill(self.server, "kept", WRITES)
        nodes = self.start_nodes("--nodes=3")
        self.aim_at(nodes[0])
        self.follow("cluster", "Moving from the private node")
        self.check(workloads, self.serve(f"--cassandra={nodes[0].address}"))

    @slow
    def test_a_cluster(self) -> None:
        old = self.start_nodes("--nodes=2", "--nodetool")
        server = self.serve(f"--cassandra={old[0].address}")
        workloads = self.fill(server, "kept", WRITES)
        server.close()
        for node in old:
            folder, words = node.command()
            self.shell(f"ln --symbolic --force -T '{folder}/data' cassandra")
            port = setting("jmx.local.port", " ".join(words))
            self.provide("nodetool", f'{tool(node, "NodeTool")} -p {port} "$@"')
            self.follow("cluster", "Repair")
            self.follow("backup", "Backing up a cluster", node.host)

        (new,) = self.start_nodes()
        self.aim_at(new)
        self.follow("backup", "Restoring a cluster")
        self.check(workloads, self.serve(f"--cassandra={new.address}"))


if __name__ == "__main__":
    unittest.main()
