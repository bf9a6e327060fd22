"""A server, a client that times it, and seeded content to give it."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import Random
from typing import Any

from ..content import MIB, text
from ..processes import Command, output_of
from ..servers import Onehop
from ..soak.client import Client
from ..stage import Stage
from .case import Timed

USER = "bench"
_LOADERS = 8


def timed_command(command: Command) -> Timed:
    """From the program's start to its end."""
    start = time.perf_counter()
    output = output_of(command, timeout=300)
    seconds = time.perf_counter() - start
    return Timed(" ".join(map(str, ["onehop", *command[1:]])), seconds, output.encode())


class Site:
    def __init__(self, stage: Stage, settings: Sequence[str]) -> None:
        self.stage = stage
        self.node = stage.cluster.contact
        self.program = stage.programs.own("onehop")
        self.server = Onehop(stage, settings)
        self.client = stage.cleanup.enter_context(self._connect())
        self.random = Random(1)
        self._text = text(8 * MIB)
        found = re.findall(r"\b[a-z]{3,9}\b", self._text[:MIB].decode(errors="ignore"))
        self._words: list[str] = sorted(set(found))

    def _connect(self) -> closing[Client]:
        return closing(Client(lambda: self.server.port))

    def ask(
        self,
        line: str,
        body: object = None,
        status: int = 200,
        user: str = USER,
        headers: Mapping[str, str] | None = None,
    ) -> Timed:
        """A body that is not bytes goes as JSON."""
        payload = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        start = time.perf_counter()
        reply = self.client.ask(
            line, payload, user=user, headers=headers, expect=[status]
        )
        return Timed(line, time.perf_counter() - start, reply.body)

    def delete(self, path: str) -> Timed:
        """Times the DELETE, and checks that a GET then finds nothing."""
        reply = self.ask(f"DELETE {path}", status=204)
        self.ask(f"GET {path}", status=404)
        return reply

    def walk(self, path: str, enough: int | None = None, user: str = USER) -> Timed:
        """The pages of a list as one reply. `path` must have a query."""
        items: list[Any] = []
        seconds, cursor = 0.0, ""
        while True:
            reply = self.ask(f"GET {path}{cursor}", user=user)
            page = reply.json()
            items += page["items"]
            seconds += reply.seconds
            if page["next"] is None or (enough and len(items) >= enough):
                whole = json.dumps(page | {"items": items[:enough]})
                return Timed(reply.line, seconds, whole.encode())
            cursor = f"&cursor={page['next']}"

    def load(self, requests: Sequence[tuple[str, Any]]) -> list[bytes]:
        """Sends lines with their bodies, several at once. The replies are in no order."""

        def send(first: int) -> list[bytes]:
            with self._connect() as client:
                share = requests[first::_LOADERS]
                return [client.ask(*request, user=USER).body for request in share]

        with ThreadPoolExecutor(_LOADERS) as pool:
            return [body for share in pool.map(send, range(_LOADERS)) for body in share]

    def command(self, *words: str) -> Timed:
        target = ("--cassandra", self.node.address, "--keyspace", self.server.keyspace)
        return timed_command([self.program, *words, *target])

    def words(self, count: int, separator: str = " ") -> str:
        return separator.join(self.random.choices(self._words, k=count))

    def new_name(self) -> str:
        return f"{self.words(1)}-{self.random.getrandbits(40):x}"

    def file(self, size: int) -> bytes:
        """New bytes, of which half compress."""
        half = size // 2
        start = self.random.randrange(len(self._text) - half)
        return self.random.randbytes(size - half) + self._text[start : start + half]
