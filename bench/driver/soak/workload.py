"""What the stores' workloads share."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from random import Random
from typing import Generic, TypeVar

from ..model import Failure
from .client import Client

Key = TypeVar("Key")
Value = TypeVar("Value")
Step = Callable[[], None]


class Ledger(Generic[Key, Value]):
    """The values that each key may have, where None is absence.

    An acknowledged write leaves one. Any other adds one, which no read takes away again: a write
    that reached a minority of replicas may show in one answer and not in the next.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._possible: dict[Key, tuple[Value | None, ...]] = {}

    def __iter__(self) -> Iterator[Key]:
        return iter(self._possible)

    def possible(self, key: Key) -> tuple[Value | None, ...]:
        return self._possible.get(key, (None,))

    def surely_has(self, key: Key) -> bool:
        return None not in self.possible(key)

    @contextmanager
    def writing(self, changes: Mapping[Key, Value | None]) -> Iterator[None]:
        """The write counts as acknowledged if the block ends without an exception."""
        for key, value in changes.items():
            if value not in self.possible(key):
                self._possible[key] = (*self.possible(key), value)
        yield
        for key, value in changes.items():
            self._possible[key] = (value,)

    def check(self, key: Key, found: Value | None) -> None:
        if found not in self.possible(key):
            kind = "lost write" if found is None else "wrong answer"
            raise Failure(
                f"{kind}: {self._name} has {found!r} at {key!r},"
                f" and should have one of {self.possible(key)!r}"
            )

    def check_list(
        self, found: Iterable[tuple[Key, Value]], covered: Iterable[Key]
    ) -> None:
        """`found` is a list that should have all there is at the keys `covered`."""
        unseen = set(covered)
        seen = set()
        for key, value in found:
            require(key not in seen, f"{self._name} lists {key!r} twice")
            seen.add(key)
            self.check(key, value)
        for key in unseen - seen:
            self.check(key, None)


def require(condition: bool, fault: str) -> None:
    if not condition:
        raise Failure(f"wrong answer: {fault}")


class Workload(ABC):
    """One client of one store. Only it writes under its name, so it knows every right answer."""

    def __init__(self, name: str, client: Client, seed: int) -> None:
        self.name = name
        self.client = client
        self.random = Random(f"{name} {seed}")
        self.count = 0
        """Things are numbered in the order in which they were first written."""

    def prepare(self) -> None:
        """Creates what the steps need."""

    @abstractmethod
    def writes(self) -> Mapping[Step, int]:
        """The steps that write, with their weights."""

    @abstractmethod
    def reads(self) -> Mapping[Step, int]:
        """The steps that read and check, with their weights."""

    @abstractmethod
    def audit(self) -> Iterable[Step]:
        """Steps that together check everything. Each may be repeated."""

    def step(self, steps: Mapping[Step, int]) -> None:
        self.random.choices(list(steps), list(steps.values()))[0]()

    def new_number(self) -> int:
        self.count += 1
        return self.count - 1

    def old_number(self) -> int:
        """Mostly a recent one, so that reads meet deletes and caches."""
        span = 20 if self.random.random() < 0.6 else self.count
        return self.random.randint(max(0, self.count - span), max(0, self.count - 1))

    def at_random(self, step: Callable[[int], None]) -> Step:
        return lambda: step(self.old_number())

    def at_each(self, step: Callable[[int], None]) -> Iterator[Step]:
        return (functools.partial(step, number) for number in range(self.count))
