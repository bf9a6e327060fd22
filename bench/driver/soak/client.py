"""Requests that tell three outcomes apart: an answer, no answer, and a wrong one."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from typing import Any

from ..model import Failure

# Longer than any freeze. A write that the client gave up on could take effect at any later time.
PATIENCE_SECONDS = 180


class NoAnswer(Exception):
    """503, 504 or a broken connection. A write may or may not have happened."""


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


class Client:
    """Keeps a connection to each instance, and asks `route` for each request's port."""

    def __init__(self, route: Callable[[], int]) -> None:
        self.route = route
        self.answers = 0
        self._connections: dict[int, HTTPConnection] = {}

    def close(self) -> None:
        for connection in self._connections.values():
            connection.close()

    def ask(
        self,
        line: str,
        body: bytes | dict[str, Any] | None = None,
        *,
        user: str | None = None,
        headers: Mapping[str, str] | None = None,
        expect: Collection[int] = (200, 201, 204),
    ) -> Reply:
        """`line` is such as "GET /v1/blobs"."""
        method, path = line.split(" ")
        payload = json.dumps(body).encode() if isinstance(body, dict) else body
        port = self.route()
        connection = self._connections.setdefault(
            port, HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)
        )
        try:
            acting = {"Onehop-User": user} if user else {}
            connection.request(method, path, payload, {**acting, **(headers or {})})
            response = connection.getresponse()
            reply = Reply(response.status, response.read())
        except TimeoutError as error:
            raise Failure(f"{line} hung on port {port}") from error
        except (ConnectionError, HTTPException) as error:
            connection.close()
            raise NoAnswer(f"{line}: {error!r}") from error
        if reply.status in expect:
            self.answers += 1
            return reply
        problem = f"{line} on port {port}: {reply.status} {reply.body[:300]!r}"
        raise NoAnswer(problem) if reply.status in (503, 504) else Failure(problem)

    def find(self, path: str, user: str | None = None) -> Reply | None:
        reply = self.ask(f"GET {path}", user=user, expect=(200, 404))
        return reply if reply.status == 200 else None

    def pages(self, path: str, user: str | None = None) -> Iterator[Any]:
        """`path` must have a query."""
        cursor = ""
        while True:
            page = self.ask(f"GET {path}{cursor}", user=user).json()
            yield page
            if page["next"] is None:
                return
            cursor = f"&cursor={page['next']}"

    def items(self, path: str, user: str | None = None) -> list[Any]:
        return [item for page in self.pages(path, user) for item in page["items"]]
