"""One index, with enough deletes for sweeps to clear."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping

from .client import Client
from .workload import Ledger, Step, Workload, require


def _key(number: int) -> str:
    return f"{number:09}"


def _encoded(data: bytes) -> str:
    return b64encode(data).decode()


class Indexes(Workload):
    def __init__(self, name: str, client: Client, seed: int) -> None:
        super().__init__(name, client, seed)
        self._index = f"/v1/indexes/{name}"
        self._pairs = Ledger[int, bytes](name)

    def prepare(self) -> None:
        self.client.ask(f"PUT {self._index}")

    def writes(self) -> Mapping[Step, int]:
        return {
            self._batch: 2,
            self.at_random(self._put): 2,
            self.at_random(self._delete): 1,
        }

    def reads(self) -> Mapping[Step, int]:
        return {
            self.at_random(self._get): 2,
            self._get_several: 1,
            self.at_random(lambda first: self._scan(range(first, first + 120))): 1,
        }

    def audit(self) -> Iterable[Step]:
        return [lambda: self._scan(range(self.count + 1))]

    def _value(self) -> bytes:
        return self.random.randbytes(self.random.randint(8, 100))

    def _put(self, number: int) -> None:
        value = self._value()
        with self._pairs.writing({number: value}):
            self.client.ask(f"PUT {self._index}/keys/{_key(number)}", value)

    def _delete(self, number: int) -> None:
        with self._pairs.writing({number: None}):
            self.client.ask(f"DELETE {self._index}/keys/{_key(number)}")

    def _batch(self) -> None:
        changes: dict[int, bytes | None] = {self.old_number(): None for _ in range(4)}
        changes |= {self.new_number(): self._value() for _ in range(8)}
        ops = [
            {"key": _encoded(_key(number).encode())}
            | ({"op": "put", "value": _encoded(value)} if value else {"op": "delete"})
            for number, value in changes.items()
        ]
        with self._pairs.writing(changes):
            self.client.ask(f"POST {self._index}/batch", {"ops": ops})

    def _get(self, number: int) -> None:
        reply = self.client.find(f"{self._index}/keys/{_key(number)}")
        self._pairs.check(number, reply.body if reply else None)

    def _get_several(self) -> None:
        numbers = [self.old_number() for _ in range(20)]
        keys = [_encoded(_key(number).encode()) for number in numbers]
        reply = self.client.ask(f"POST {self._index}/get", {"keys": keys})
        for number, item in zip(numbers, reply.json()["items"], strict=True):
            self._pairs.check(number, item["value"] and b64decode(item["value"]))

    def _scan(self, span: range) -> None:
        reverse = self.random.random() < 0.5
        items = self.client.items(
            f"{self._index}/keys?start={_key(span.start)}&end={_key(span.stop)}"
            f"&reverse={str(reverse).lower()}"
        )
        pairs = [(int(b64decode(i["key"])), b64decode(i["value"])) for i in items]
        require(pairs == sorted(pairs, reverse=reverse), f"{self.name} is out of order")
        self._pairs.check_list(pairs, span)
