"""The clusters that contenders run against."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from . import cql
from .model import Failure
from .processes import cpu_seconds, daemon, thread_cpu_seconds

Topology = tuple[str, ...]
"""Options of onehop-cluster."""

ONE_NODE: Topology = ("--nodes", "1", "--heap", "2G")
ONE_NODE_WITH_TLS: Topology = (*ONE_NODE, "--tls")
THREE_NODES: Topology = ("--nodes", "3", "--heap", "1G")
# For counting, never for timing. The dynamic snitch would send reads elsewhere now and then.
TWO_DATA_CENTRES: Topology = (
    "--nodes",
    "3,3",
    "--quick",
    "--set",
    "dynamic_snitch=false",
)


@dataclass(frozen=True)
class Node:
    host: str
    port: int
    ca_file: str | None = None
    data_centre: str | None = None
    pid: int | None = None

    @property
    def address(self) -> str:
        return f"{self.host}:{self.port}"

    def execute(self, statement: str) -> bytes:
        return cql.execute(self.host, self.port, self.ca_file, statement)

    def command(self) -> tuple[Path, list[str]]:
        """Its JVM's working directory and words."""
        process = Path(f"/proc/{self.pid}")
        words = (process / "cmdline").read_text().split("\0")[:-1]
        return (process / "cwd").readlink(), words

    def local_reads(self, keyspace: str, table: str) -> int:
        """How often this node has read the table as a replica."""
        (count,) = cql.integers(
            self.execute(
                "SELECT count FROM system_views.local_read_latency"
                f" WHERE keyspace_name = '{keyspace}' AND table_name = '{table}'"
            )
        )
        return count


@dataclass(frozen=True)
class Cluster:
    nodes: list[Node]

    @property
    def contact(self) -> Node:
        return self.nodes[0]

    def cpu_seconds(self) -> float:
        """Zero for a node whose process is unknown."""
        return sum(sum(cpu_seconds(node.pid)) for node in self.nodes if node.pid)

    def compiler_seconds(self) -> float:
        """What the JVMs have spent on compiling; zero likewise."""
        pids = (node.pid for node in self.nodes if node.pid)
        return sum(thread_cpu_seconds(pid, "Compiler") for pid in pids)

    def flush(self, keyspace: str) -> None:
        """Moves all data to SSTables, lest one contender read memtables and another files.

        Dropping a table makes a node flush every other, to free its commit log.
        Unlike nodetool, that needs no JMX port.
        """
        for number, node in enumerate(self.nodes):
            node.execute(f"CREATE TABLE {keyspace}.flush{number} (key int PRIMARY KEY)")
            node.execute(f"DROP TABLE {keyspace}.flush{number}")

    def compacted_bytes(self, keyspace: str) -> int:
        """The size of the keyspace's files on the first node, once each table is one SSTable."""
        if not self.contact.pid:
            raise Failure("sizes on disk need a node that the driver has started")
        words = Path(f"/proc/{self.contact.pid}/cmdline").read_text()
        storage = words.partition("-Dcassandra.storagedir=")[2].partition("\0")[0]
        tables = list(Path(storage, "data", keyspace).iterdir())
        for table in tables:
            # SSTables of every size then count as similar, and any two are merged.
            self.contact.execute(
                f"ALTER TABLE {keyspace}.{table.name.rpartition('-')[0]} WITH compaction ="
                " {'class': 'SizeTieredCompactionStrategy', 'min_threshold': 2,"
                f" 'min_sstable_size': {2**40}}}"
            )
        self.flush(keyspace)
        deadline = time.monotonic() + 120
        while any(len(list(table.glob("*-Data.db"))) > 1 for table in tables):
            if time.monotonic() > deadline:
                raise Failure(f"{keyspace} was not compacted")
            time.sleep(1)
        time.sleep(1)  # The replaced SSTables' other files go last.
        return sum(
            file.stat().st_size for table in tables for file in table.glob("*-*")
        )


@contextmanager
def start_cluster(
    launcher: Path, topology: Topology, scratch: Path
) -> Iterator[Cluster]:
    with (
        TemporaryDirectory(dir=scratch) as folder,
        daemon(
            [launcher, "--dir", folder, *topology], scratch / "cluster.log"
        ) as process,
    ):
        # The launcher has its own deadline, and output() fails once it gives up.
        while not (ready := _json_lines(process.output())):
            time.sleep(0.2)
        report = json.loads(ready[0])
        nodes = [
            Node(
                node["address"],
                node["port"],
                report.get("ca_file"),
                node["dc"],
                node["pid"],
            )
            for node in report["nodes"]
        ]
        yield Cluster(nodes)


def _json_lines(text: str) -> list[str]:
    return [line for line in text.splitlines(keepends=True) if line.endswith("}\n")]
