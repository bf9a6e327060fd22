"""What the tests of this folder share."""

import os
import re
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from driver.cassandra import Node, start_cluster
from driver.processes import Command
from driver.programs import ROOT
from driver.soak.client import Client
from driver.soak.load import audit
from driver.soak.members import Instance
from driver.soak.stores import STORES
from driver.soak.workload import Workload

BUILD = Path(os.environ.get("ONEHOP_TEST_BUILD", ROOT / "build"))
ONEHOP = BUILD / "onehop"


def blocks(page: str, language: str, heading: str = "") -> list[str]:
    """The fenced blocks of a page of the manual, or those right under one of its headings."""
    text = (ROOT / page).read_text()
    if heading:
        text = text.split(f"# {heading}\n")[1].partition("\n##")[0]
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert found, f"{page} has no {language} block under '{heading}'"
    return found


class OperationTest(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(TemporaryDirectory()))

    def shell(self, script: str) -> str:
        """Its output. Every command must succeed."""
        result = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, 0, script + result.stdout + result.stderr)
        return result.stdout

    def start_nodes(self, *options: str) -> list[Node]:
        topology = ("--quick", "--heap=512M", *options)
        cluster = start_cluster(BUILD / "onehop-cluster", topology, self.folder)
        return self.enterContext(cluster).nodes

    def serve(self, *options: str, command: Command = (ONEHOP, "serve")) -> Instance:
        logs = Path(mkdtemp(dir=self.folder))
        instance = Instance("onehop", [*command, *options], logs)
        self.enterContext(closing(instance)).start()
        return instance

    def client(self, server: Instance) -> Client:
        return self.enterContext(closing(Client(lambda: server.port)))

    def fill(self, server: Instance, name: str, writes: int) -> list[Workload]:
        """Writes to every store as the soak does, so that its audit can check the outcome."""

        def write(workload: Workload) -> None:
            workload.prepare()
            for _ in range(writes):
                workload.step(workload.writes())

        workloads = [
            kind(f"{name}_{store}", self.client(server), 1)
            for store, kind in STORES.items()
        ]
        with ThreadPoolExecutor(len(workloads)) as pool:
            list(pool.map(write, workloads))
        return workloads

    def check(self, workloads: list[Workload], server: Instance) -> None:
        for workload in workloads:
            with self.subTest(workload.name):
                audit(workload, server.port)
