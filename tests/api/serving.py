"""The real `onehop serve`, on one Cassandra node that all of these tests share."""

import atexit
import functools
import hashlib
import http.client
import json
import os
import re
import signal
import socket
import ssl
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

BUILD = Path(os.environ.get("ONEHOP_TEST_BUILD", Path(__file__).parents[2] / "build"))
ONEHOP = str(BUILD / "onehop")
FULL = os.environ.get("ONEHOP_TEST_FULL") == "1"
PATIENCE = 30  # seconds, for a reply or a condition

Result = TypeVar("Result")
Body = bytes | Iterable[bytes] | None  # An iterable is sent in chunks.


def wait_for(condition: Callable[[], Result | None]) -> Result:
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("waited in vain")
        time.sleep(0.02)
    return result


@functools.cache
def cassandra() -> str:
    command = [str(BUILD / "onehop-cluster"), "--quick", "--heap", "1G"]
    cluster = subprocess.Popen(command, stdout=subprocess.PIPE)
    atexit.register(cluster.communicate)
    atexit.register(cluster.terminate)
    assert cluster.stdout
    node = json.loads(cluster.stdout.readline())["nodes"][0]
    return f"{node['address']}:{node['port']}"


def token_setting(token: str, fields: str = "role = 'admin'") -> str:
    digest = hashlib.sha256(token.encode()).hexdigest()
    return f"auth.tokens.t{digest[:8]}={{sha256 = '{digest}', {fields}}}"


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @staticmethod
    def read(response: http.client.HTTPResponse) -> "Reply":
        with response:
            return Reply(response.status, response.headers, response.read())

    @staticmethod
    def receive(connection: socket.socket) -> "Reply":
        response = http.client.HTTPResponse(connection)
        response.begin()
        return Reply.read(response)

    def json(self) -> Any:
        return json.loads(self.body)

    def outcome(self) -> str:
        """Such as "200" or "404 no-such-blob"."""
        kind = self.json()["type"].rpartition(":")[2] if self.status >= 400 else ""
        return f"{self.status} {kind}".strip()


class Server:
    def __init__(
        self, log: Path, arguments: Sequence[str], launcher: Sequence[str]
    ) -> None:
        self.log_file = log
        self.tls: ssl.SSLContext | None = None
        self.token: str | None = None
        # Short leases make deletes quick.
        terms = ["--set=cassandra.lease=200ms", "--set=cassandra.clock_bound=50ms"]
        with log.open("w") as output:
            command = [
                *launcher,
                ONEHOP,
                "serve",
                "--cassandra",
                cassandra(),
                *terms,
                *arguments,
            ]
            self.process = subprocess.Popen(
                command, stderr=output, env=os.environ | {"ONEHOP_UNKNOWN": "1"}
            )

    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    @functools.cached_property
    def port(self) -> int:
        def ready() -> re.Match[str] | None:
            assert self.process.poll() is None, self.log()
            return re.search(r"ready: .*://[\d.]+:(\d+)", self.log())

        return int(wait_for(ready)[1])

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def connect(self) -> socket.socket:
        plain = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        return (
            self.tls.wrap_socket(plain, server_hostname="localhost")
            if self.tls
            else plain
        )

    def ask(self, line: str, body: Body = None, **headers: str) -> Reply:
        """`line` is such as "GET /". In the names of headers, _ stands for a dash."""
        given = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        given |= {name.replace("_", "-"): value for name, value in headers.items()}
        connection = http.client.HTTPConnection("localhost")
        with self.connect() as connection.sock:
            method, target = line.split()
            connection.request(method, target, body, given)
            return Reply.read(connection.getresponse())

    def send_json(self, line: str, value: object, **headers: str) -> Reply:
        return self.ask(
            line, json.dumps(value, separators=(",", ":")).encode(), **headers
        )

    def reload(self, awaited: str) -> None:
        start = len(self.log())
        self.process.send_signal(signal.SIGHUP)
        wait_for(lambda: awaited in self.log()[start:])

    def stop(self) -> None:
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0, self.log()


class ServerTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def serve(
        self, *settings: str, flags: Sequence[str] = (), launcher: Sequence[str] = ()
    ) -> Server:
        arguments = [
            *flags,
            *(
                f"--set={setting}"
                for setting in ["server.listen=127.0.0.1:0", *settings]
            ),
        ]
        server = Server(
            Path(tempfile.mkdtemp(dir=self.folder)) / "log", arguments, launcher
        )
        self.addCleanup(server.stop)
        return server
