"""Instances and nodes, as processes that can be killed, frozen and started again."""

import os
import signal
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack, suppress
from pathlib import Path

from ..blob_client import BlobClient
from ..cassandra import Node
from ..model import Failure
from ..processes import Command, daemon
from ..servers import free_port

START_SECONDS = 300


class Member(ABC):
    """Start it from the main thread: its process ends with the thread that started it."""

    pid: int

    def __init__(self, name: str, command: Command, logs: Path) -> None:
        self.name = name
        self._command = command
        self._logs = logs
        self._starts = 0
        self._running = ExitStack()

    @abstractmethod
    def is_ready(self) -> bool: ...

    def start(self) -> None:
        self._starts += 1
        log = self._logs / f"{self.name}.{self._starts}.log"
        process = self._running.enter_context(daemon(self._command, log))
        self.pid = process.pid
        deadline = time.monotonic() + START_SECONDS
        while not self.is_ready():
            output = process.output()
            if time.monotonic() > deadline:
                raise Failure(f"{self.name} did not become ready: {output[-300:]}")
            time.sleep(0.2)

    def close(self) -> None:
        """Stops it in good order."""
        self._running.close()

    def kill(self) -> None:
        os.kill(self.pid, signal.SIGKILL)
        self.close()

    def freeze(self) -> None:
        os.kill(self.pid, signal.SIGSTOP)

    def thaw(self) -> None:
        os.kill(self.pid, signal.SIGCONT)


class Instance(Member):
    """`onehop serve`, on one port through all its starts."""

    def __init__(self, name: str, command: Command, logs: Path) -> None:
        self.port = free_port()
        super().__init__(name, [*command, f"--listen=127.0.0.1:{self.port}"], logs)

    def is_ready(self) -> bool:
        return BlobClient(self.port).is_ready()


class Replica(Member):
    """A node of onehop-cluster, which is started again just as the launcher started it."""

    def __init__(self, name: str, node: Node, logs: Path) -> None:
        if not node.pid:
            raise Failure(f"{name} has no known process")
        folder, words = node.command()
        super().__init__(name, ["env", f"--chdir={folder}", *words], logs)
        self._node = node
        self.pid = node.pid

    def is_ready(self) -> bool:
        with suppress(Failure, OSError):
            return bool(self._node.execute("SELECT key FROM system.local"))
        return False
