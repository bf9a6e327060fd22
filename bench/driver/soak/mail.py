"""Messages that move between two mailboxes, one of which a guest may read now and then."""

import functools
from base64 import encodebytes
from collections.abc import Iterable, Mapping
from random import Random
from typing import Any

from ..content import KIB
from .client import Client
from .workload import Ledger, Step, Workload, require

PRIVATE, SHARED = MAILBOXES = ("private", "shared")


def attachment(number: int) -> bytes:
    """Four messages in a row share one, which becomes garbage only with the last of them."""
    random = Random(number // 4)
    return random.randbytes(300 * KIB if random.random() < 0.03 else 6 * KIB)


def message(number: int) -> bytes:
    head = (
        f"From: ann@example.org\nSubject: {number}\nMIME-Version: 1.0\n"
        "Content-Type: multipart/mixed; boundary=part\n\n"
        f"--part\n\nThis is message {number}.\n"
        "--part\nContent-Type: image/png\nContent-Transfer-Encoding: base64\n\n"
    )
    whole = head.encode() + encodebytes(attachment(number)) + b"--part--\n"
    return whole.replace(b"\n", b"\r\n")


class Mail(Workload):
    def __init__(self, name: str, client: Client, seed: int) -> None:
        super().__init__(name, client, seed)
        self._guest = f"{name}-guest"
        self._filed = {box: Ledger[int, bool](f"{name}:{box}") for box in MAILBOXES}
        self._readers = Ledger[str, bool](f"{name}'s readers")
        # Only of acknowledged posts, for the reply has the ids.
        self._posted: dict[int, Any] = {}

    def prepare(self) -> None:
        for box in MAILBOXES:
            self.client.ask(f"PUT /v1/mailboxes/{box}", {}, user=self.name)

    def writes(self) -> Mapping[Step, int]:
        return {
            self._post: 10,
            self.at_random(self._file): 4,
            self.at_random(self._take_out): 10,
            self._share: 1,
        }

    def reads(self) -> Mapping[Step, int]:
        return {self.at_random(self._read): 10, self._list_newest: 1}

    def audit(self) -> Iterable[Step]:
        lists = (functools.partial(self._list, box) for box in MAILBOXES)
        return [*lists, *self.at_each(self._read)]

    def _post(self) -> None:
        number, box = self.new_number(), self.random.choice(MAILBOXES)
        with self._filed[box].writing({number: True}):
            self._posted[number] = self.client.ask(
                f"POST /v1/mailboxes/{box}/messages", message(number), user=self.name
            ).json()

    def _file(self, number: int) -> None:
        if any(filed.surely_has(number) for filed in self._filed.values()):
            self._change_filing("PUT", number, True)

    def _take_out(self, number: int) -> None:
        if number in self._posted:
            self._change_filing("DELETE", number, None)

    def _change_filing(self, method: str, number: int, filed: bool | None) -> None:
        box = self.random.choice(MAILBOXES)
        path = f"/v1/mailboxes/{box}/messages/{self._posted[number]['id']}"
        with self._filed[box].writing({number: filed}):
            self.client.ask(f"{method} {path}", user=self.name)

    def _share(self) -> None:
        allowed = self.random.choice((True, None))
        rights = {"readers": [self._guest] if allowed else []}
        with self._readers.writing({self._guest: allowed}):
            self.client.ask(f"PUT /v1/mailboxes/{SHARED}", rights, user=self.name)

    def _read(self, number: int) -> None:
        if not (posted := self._posted.get(number)):
            return
        private, shared = (self._filed[box].possible(number) for box in MAILBOXES)
        allowed = self._readers.possible(self._guest)
        for_owner = {bool(a or b) for a in private for b in shared}
        for_guest = {bool(a and b) for a in allowed for b in shared}
        raw = f"/v1/messages/{posted['id']}/raw"
        part = f"/v1/attachments/{posted['attachments'][0]['id']}"
        for user, readable, path, expected in (
            (self.name, for_owner, raw, message(number)),
            (self._guest, for_guest, part, attachment(number)),
        ):
            reply = self.client.find(path, user)
            outcome = "got" if reply else "did not get"
            require(bool(reply) in readable, f"{user} {outcome} {path}")
            require(not reply or reply.body == expected, f"{path} has other bytes")

    def _list_newest(self) -> None:
        box = self.random.choice(MAILBOXES)
        pages = self.client.pages(f"/v1/mailboxes/{box}/messages?limit=20", self.name)
        if items := next(pages)["items"]:
            self._check_list(box, items, oldest=int(items[-1]["subject"]))

    def _list(self, box: str) -> None:
        items = self.client.items(f"/v1/mailboxes/{box}/messages?limit=100", self.name)
        self._check_list(box, items, oldest=0)

    def _check_list(self, box: str, items: list[Any], oldest: int) -> None:
        numbers = [int(item["subject"]) for item in items]
        # Messages of one millisecond may come in either order.
        self._filed[box].check_list(
            ((number, True) for number in numbers),
            range(oldest + 1 if oldest else 0, self.count),
        )
        for number, item in zip(numbers, items, strict=True):
            require(item == self._posted.get(number, item), f"{item} has changed")
