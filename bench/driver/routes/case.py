"""What is timed: a route or command, and the sizes that it is given."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from ..model import Failure

# The most that ten times the size may cost.
FLAT, LINEAR = 2, 12


@dataclass(frozen=True)
class Scale:
    unit: str
    small: int
    usual: int
    allowed_growth: int

    @property
    def sizes(self) -> tuple[int, int, int]:
        return self.small, self.usual, 10 * self.usual

    def linear(self) -> "Scale":
        return replace(self, allowed_growth=LINEAR)


PAGE = Scale("items in the page", 1, 100, LINEAR)


@dataclass(frozen=True)
class Timed:
    line: str
    """Such as "GET /v1/blobs?limit=1" or "onehop gc --dry-run"."""
    seconds: float
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)

    def expect(self, found: object, wanted: object) -> "Timed":
        if found != wanted:
            raise Failure(f"{self.line}: {found!r:.200} in place of {wanted!r:.200}")
        return self

    def equals(self, body: bytes) -> "Timed":
        return self.expect(self.body, body)

    def contains(self, text: str) -> "Timed":
        if text.encode() not in self.body:
            raise Failure(f"{self.line}: no {text!r} in {self.body!r:.200}")
        return self

    def has(self, **members: object) -> "Timed":
        whole = self.json()
        return self.expect({name: whole.get(name) for name in members}, members)

    def counts(self, count: int, member: str = "items") -> "Timed":
        return self.expect(len(self.json()[member]), count)


Runs = Iterator[Timed]
"""Each has been checked. Work that uses its data up yields only once."""
Work = Callable[..., Runs]
"""Takes a Site, a size if its case has a scale, and then the case's arguments."""


@dataclass(frozen=True)
class Case:
    name: str
    """An operation, and perhaps a note after a comma."""
    scale: Scale | None
    work: Work
    arguments: tuple[object, ...]

    @property
    def operation(self) -> str:
        return self.name.partition(",")[0]

    def describes(self, run: Timed) -> bool:
        pattern = re.sub(r"\{\w+\}", "[^/]+", self.operation)
        return re.fullmatch(f"{pattern}([? ].*)?", run.line) is not None


class Cases(list[Case]):
    """They run in this order and share data, so those that change it come last."""

    def add(
        self, name: str, scale: Scale | None, *arguments: object
    ) -> Callable[[Work], Work]:
        def register(work: Work) -> Work:
            self.append(Case(name, scale, work, arguments))
            return work

        return register
