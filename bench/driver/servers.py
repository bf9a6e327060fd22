"""The HTTP contenders: onehop, the Rust gateway and nginx."""

import resource
import shutil
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from string import Template

from .blob_client import BlobClient
from .content import BUCKET_PATH, MIB, Corpus
from .model import Failure
from .processes import Command, daemon
from .programs import BENCH
from .stage import Stage


class Server(ABC):
    """Runs, with a keyspace of its own, until the row ends."""

    tables: Sequence[str] = ()
    """Those that uploads fill."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.keyspace = stage.new_keyspace()
        self._running = stage.cleanup.enter_context(ExitStack())
        self.restart()

    @abstractmethod
    def command(self) -> Command: ...

    def stop(self) -> None:
        self._running.close()

    def restart(self) -> None:
        self.stop()
        self.port = free_port()
        log = self.stage.folder / f"{type(self).__name__}-{self.port}.log"
        self.process = self._running.enter_context(daemon(self.command(), log))
        deadline = time.monotonic() + 120
        while not BlobClient(self.port).is_ready():
            output = self.process.output()
            if time.monotonic() > deadline:
                raise Failure(f"{log.stem} did not become ready: {output[-300:]}")
            time.sleep(0.05)

    def client(self) -> closing[BlobClient]:
        return closing(BlobClient(self.port))

    def store(self, corpus: Corpus) -> None:
        def upload(share: list[bytes]) -> None:
            with self.client() as client:
                for blob in share:
                    client.upload(blob)

        blobs = list(corpus.blobs.values())
        clients = 16 if corpus.size < MIB else 1
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(upload, (blobs[first::clients] for first in range(clients))))

    def empty(self) -> None:
        """Bounds the disk, and leaves no flush or compaction to slow the next contender."""
        for table in self.tables:
            self.stage.cluster.contact.execute(f"TRUNCATE {self.keyspace}.{table}")


Contender = Callable[[Stage], Server]


class Onehop(Server):
    tables = ("blobs", "chunks", "listing")

    def __init__(
        self, stage: Stage, settings: Sequence[str] = (), threads: int = 1
    ) -> None:
        self._settings = list(settings)
        self._threads = threads
        if ca_file := stage.cluster.contact.ca_file:
            self._settings += [
                "cassandra.tls.enabled=true",
                f"cassandra.tls.ca_file={ca_file}",
            ]
        super().__init__(stage)

    def command(self) -> Command:
        return [
            *(self.stage.programs.own("onehop"), "serve"),
            *("--listen", f"127.0.0.1:{self.port}"),
            *("--threads", self._threads),
            *("--cassandra", self.stage.cluster.contact.address),
            *("--keyspace", self.keyspace),
            *(word for setting in self._settings for word in ("--set", setting)),
        ]


class Gateway(Server):
    tables = ("blobs", "chunks")

    def __init__(
        self, stage: Stage, pattern: str = "parallel", threads: int = 1
    ) -> None:
        self._pattern = pattern
        self._threads = threads
        super().__init__(stage)

    def command(self) -> Command:
        cluster = self.stage.cluster
        return [
            self.stage.programs.rust("scylla-gateway"),
            *("--listen", f"127.0.0.1:{self.port}"),
            *("--threads", self._threads),
            *("--node", cluster.contact.address),
            *("--keyspace", self.keyspace),
            *("--replicas", min(3, len(cluster.nodes))),
            *("--pattern", self._pattern),
            *(
                ("--ca-file", cluster.contact.ca_file)
                if cluster.contact.ca_file
                else ()
            ),
        ]


class Nginx(Server):
    def command(self) -> Command:
        descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        template = Template((BENCH / "peers/nginx.conf").read_text())
        configuration = self.stage.folder / "nginx.conf"
        # It keeps as many files open as leave room for its connections.
        configuration.write_text(
            template.substitute(port=self.port, open_files=descriptors - 128)
        )
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        return [program, "-e", "stderr", "-p", self.stage.folder, "-c", configuration]

    def store(self, corpus: Corpus) -> None:
        root = self.stage.folder / "files"
        (root / BUCKET_PATH.lstrip("/")).mkdir(parents=True)
        for path, blob in corpus.blobs.items():
            (root / path.lstrip("/")).write_bytes(blob)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
