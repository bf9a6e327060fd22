"""One user's contacts, read by id, by search, and as a device that follows their changes."""

from collections.abc import Iterable, Mapping
from typing import Any

from .client import Client
from .workload import Ledger, Step, Workload, require


def _fields(number: int, version: int) -> dict[str, Any]:
    return {
        "last_name": f"Name{number:06}",
        "address": f"{version} High Street",
        "emails": [f"v{version}@example.org"],
    }


def _identify(contact: Any) -> tuple[int, int]:
    """Its number and version, if it is whole."""
    number = int(contact["last_name"].removeprefix("Name"))
    version = int(contact["address"].split()[0])
    whole = contact == contact | _fields(number, version)
    require(whole, f"{contact} is a mixture of writes")
    return number, version


class Contacts(Workload):
    def __init__(self, name: str, client: Client, seed: int) -> None:
        super().__init__(name, client, seed)
        self._user = f"/v1/users/{name}"
        self._versions = Ledger[int, int](name)
        self._last_version = 0
        # Only of acknowledged posts, for the reply has the id.
        self._paths: dict[int, str] = {}
        self._device: dict[str, tuple[int, int]] = {}
        self._since = ""

    def prepare(self) -> None:
        self.client.ask(f"PUT {self._user}", {"region": "GB"})

    def writes(self) -> Mapping[Step, int]:
        return {
            self._create: 2,
            self.at_random(self._change): 5,
            self.at_random(self._delete): 2,
        }

    def reads(self) -> Mapping[Step, int]:
        return {
            self.at_random(self._get): 10,
            self.at_random(self._search_name): 4,
            self.at_random(self._search_email): 4,
            self._synchronise: 1,
        }

    def audit(self) -> Iterable[Step]:
        return [self._list, self._synchronise, *self.at_each(self._search_email)]

    def _new_version(self) -> int:
        self._last_version += 1
        return self._last_version

    def _create(self) -> None:
        number, version = self.new_number(), self._new_version()
        with self._versions.writing({number: version}):
            reply = self.client.ask(
                f"POST {self._user}/contacts", _fields(number, version)
            )
        self._paths[number] = f"{self._user}/contacts/{reply.json()['id']}"

    def _change(self, number: int) -> None:
        if self._versions.surely_has(number):
            version = self._new_version()
            with self._versions.writing({number: version}):
                self.client.ask(
                    f"PATCH {self._paths[number]}", _fields(number, version)
                )

    def _delete(self, number: int) -> None:
        if self._versions.surely_has(number):
            with self._versions.writing({number: None}):
                self.client.ask(f"DELETE {self._paths[number]}")

    def _get(self, number: int) -> None:
        if path := self._paths.get(number):
            reply = self.client.find(path)
            self._check([reply.json()] if reply else [], [number])

    def _search_name(self, number: int) -> None:
        tens = number // 10
        found = self.client.items(f"{self._user}/contacts?name=name{tens:05}")
        self._check(found, range(10 * tens, 10 * tens + 10))

    def _search_email(self, number: int) -> None:
        version, *others = self._versions.possible(number)
        if version and not others:
            query = f"identifier=v{version}%40example.org"
            self._check(self.client.items(f"{self._user}/contacts?{query}"), [number])

    def _list(self) -> None:
        found = self.client.items(f"{self._user}/contacts?limit=100")
        self._check(found, self._versions)

    def _synchronise(self) -> None:
        for page in self.client.pages(f"{self._user}/changes?limit=100{self._since}"):
            for change in page["items"]:
                if change["deleted"]:
                    self._device.pop(change["id"], None)
                else:
                    self._device[change["id"]] = _identify(change["contact"])
            if page["next"] is None:
                self._since = f"&since={page['since']}"
        self._versions.check_list(self._device.values(), self._versions)

    def _check(self, contacts: list[Any], covered: Iterable[int]) -> None:
        self._versions.check_list(map(_identify, contacts), covered)
