"""One process's resident memory and open files over time."""

import os
from statistics import median

from ..processes import memory_mib

ALLOWED_GROWTH = 0.10
SAMPLES_PER_LEVEL = 20


class Footprint:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._samples: list[tuple[float, dict[str, float]]] = []

    def sample(self, minute: float) -> None:
        sample = {
            "resident MiB": memory_mib(self._pid, "VmRSS"),
            "open files": len(os.listdir(f"/proc/{self._pid}/fd")),
        }
        self._samples.append((minute, sample))

    def level(self, minute: float) -> dict[str, float]:
        """The medians of the last samples up to then."""
        samples = [sample for taken, sample in self._samples if taken <= minute]
        recent = samples[-SAMPLES_PER_LEVEL:]
        return {name: median(sample[name] for sample in recent) for name in recent[0]}
