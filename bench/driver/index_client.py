"""Requests to indexes, and a connection that checks their replies.

Keys are numbered, and a key's value follows from its number.
"""

import json
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import shake_128
from http.client import HTTPConnection

from .blob_client import head_size
from .model import Failure

LARGEST_BATCH = 1000


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    body: str = ""
    expected: bytes | Sequence[int] = b""
    """The reply's body, or the numbers of its items."""


@dataclass(frozen=True)
class Index:
    name: str
    pairs: int
    value_size: int = 100

    def key(self, number: int) -> str:
        return f"object-{number:09}"

    def value(self, number: int) -> bytes:
        return shake_128(number.to_bytes(4)).digest(self.value_size)

    def item(self, number: int) -> dict[str, str]:
        value = b64encode(self.value(number)).decode()
        return {"key": self._encoded_key(number), "value": value}

    def get(self, number: int) -> Request:
        path = self._path(f"/keys/{self.key(number)}")
        return Request("GET", path, expected=self.value(number))

    def get_all(self, numbers: Sequence[int]) -> Request:
        body = json.dumps({"keys": [self._encoded_key(number) for number in numbers]})
        return Request("POST", self._path("/get"), body, numbers)

    def next(self, first: int, count: int) -> Request:
        path = self._path(f"/keys?start={self.key(first)}&limit={count}")
        return Request("GET", path, expected=range(first, first + count))

    def create(self) -> Request:
        return Request("PUT", self._path(""))

    def put(self, numbers: Iterable[int]) -> Request:
        return self._batch([{"op": "put"} | self.item(number) for number in numbers])

    def delete(self, numbers: Iterable[int]) -> Request:
        keys = map(self._encoded_key, numbers)
        return self._batch([{"op": "delete", "key": key} for key in keys])

    def whole(self, numbers: Sequence[int], reverse: bool) -> Request:
        path = self._path(f"/keys?limit={len(numbers)}&reverse={str(reverse).lower()}")
        return Request("GET", path, expected=sorted(numbers, reverse=reverse))

    def _batch(self, ops: list[dict[str, str]]) -> Request:
        return Request("POST", self._path("/batch"), json.dumps({"ops": ops}))

    def _encoded_key(self, number: int) -> str:
        return b64encode(self.key(number).encode()).decode()

    def _path(self, rest: str) -> str:
        return f"/v1/indexes/{self.name}{rest}"


def batches(numbers: Sequence[int]) -> Iterable[Sequence[int]]:
    starts = range(0, len(numbers), LARGEST_BATCH)
    return (numbers[start : start + LARGEST_BATCH] for start in starts)


class IndexClient(HTTPConnection):
    def __init__(self, port: int) -> None:
        super().__init__("127.0.0.1", port, timeout=60)

    def ask(self, index: Index, request: Request) -> int:
        """The size of the reply, head and body."""
        self.request(request.method, request.path, request.body or None)
        response = self.getresponse()
        body = response.read()
        if response.status >= 300:
            raise Failure(f"{request.path}: status {response.status}: {body[:300]!r}")
        if isinstance(request.expected, bytes):
            right = not request.expected or body == request.expected
        else:
            right = json.loads(body)["items"] == list(map(index.item, request.expected))
        if not right:
            raise Failure(f"{request.path} gave other pairs than were stored")
        return head_size(response) + len(body)

    def fill(self, index: Index) -> None:
        self.ask(index, index.create())
        for numbers in batches(range(index.pairs)):
            self.ask(index, index.put(numbers))
