"""Blobs of every form, deleted and uploaded again beside the garbage collector."""

import hashlib
from collections.abc import Iterable, Mapping
from random import Random

from ..content import KIB
from .client import Client
from .workload import Ledger, Step, Workload, require


def content(number: int) -> bytes:
    """The same for every client, so that their buckets share chunks."""
    random = Random(number)
    size = random.randint(64 * KIB, 700 * KIB) if number % 16 == 1 else 8 * KIB
    noise = random.randbytes(random.randint(size // 4, size))
    return noise if number % 3 else noise[:100] * (len(noise) // 100)


class Blobs(Workload):
    def __init__(self, name: str, client: Client, seed: int) -> None:
        super().__init__(name, client, seed)
        self._bucket = f"/v1/blobs/{name}"
        self._sizes = Ledger[str, int](name)

    def writes(self) -> Mapping[Step, int]:
        return {
            lambda: self._upload(self.new_number()): 20,
            self.at_random(self._upload): 5,
            self.at_random(self._delete): 4,
        }

    def reads(self) -> Mapping[Step, int]:
        return {self.at_random(self._download): 200, self._list: 1}

    def audit(self) -> Iterable[Step]:
        return [self._list, *self.at_each(self._download)]

    def _upload(self, number: int) -> None:
        blob = content(number)
        with self._sizes.writing({_id(blob): len(blob)}):
            reply = self.client.ask(f"POST {self._bucket}", blob)
        require(reply.json()["id"] == _id(blob), f"blob {number} got another id")

    def _delete(self, number: int) -> None:
        id_ = _id(content(number))
        with self._sizes.writing({id_: None}):
            self.client.ask(f"DELETE {self._bucket}/{id_}")

    def _download(self, number: int) -> None:
        blob = content(number)
        reply = self.client.find(f"{self._bucket}/{_id(blob)}")
        self._sizes.check(_id(blob), len(reply.body) if reply else None)
        require(not reply or reply.body == blob, f"blob {number} has other bytes")

    def _list(self) -> None:
        items = self.client.items(f"{self._bucket}?limit=100")
        self._sizes.check_list(((i["id"], i["size"]) for i in items), self._sizes)


def _id(blob: bytes) -> str:
    return hashlib.sha256(blob).hexdigest()
