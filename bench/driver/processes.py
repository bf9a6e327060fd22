"""Child processes that never outlive the driver, and what they cost."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from .model import Failure

Command = Sequence[str | int | Path]


def _tethered(command: Command) -> list[str]:
    """The kernel ends the child even if the driver is killed outright."""
    return ["setpriv", "--pdeathsig", "TERM", *map(str, command)]


def unwind_on_signals() -> None:
    """So that the driver cleans up when it is told to end."""
    for ending in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))


def _last_lines(text: str) -> str:
    return " / ".join(text.strip().splitlines()[-3:])


def output_of(command: Command, timeout: float, cwd: Path | None = None) -> str:
    result = subprocess.run(
        _tethered(command),
        capture_output=True,
        text=True,
        timeout=timeout,
        cwd=cwd,
        check=False,
    )
    if result.returncode != 0:
        raise Failure(f"{command[0]} failed: {_last_lines(result.stderr)}")
    return result.stdout


class Daemon:
    def __init__(self, process: subprocess.Popen[bytes], log: Path) -> None:
        self._process = process
        self._log = log
        self.pid = process.pid

    def output(self) -> str:
        """All that it has printed so far. Fails if it has ended."""
        text = self._log.read_text(errors="replace")
        if (status := self._process.poll()) is not None:
            raise Failure(f"{self._log.stem} ended with {status}: {_last_lines(text)}")
        return text


@contextmanager
def daemon(command: Command, log: Path) -> Iterator[Daemon]:
    with log.open("wb") as file:
        # In a session of its own, so that Ctrl-C stops things in the driver's order.
        process = subprocess.Popen(
            _tethered(command),
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            start_new_session=True,
        )
    try:
        yield Daemon(process, log)
    finally:
        process.terminate()
        try:
            process.wait(timeout=60)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _cpu_seconds(stat: str) -> tuple[float, float]:
    after_name = stat.rpartition(")")[2].split()
    ticks = os.sysconf("SC_CLK_TCK")
    return int(after_name[11]) / ticks, int(after_name[12]) / ticks


def cpu_seconds(pid: int) -> tuple[float, float]:
    """User and system time, over all of the process's threads."""
    return _cpu_seconds(Path(f"/proc/{pid}/stat").read_text())


def thread_cpu_seconds(pid: int, name: str) -> float:
    """The time of the living threads whose names contain `name`."""
    total = 0.0
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):
            if name in (stat := (thread / "stat").read_text()):
                total += sum(_cpu_seconds(stat))
    return total


def memory_mib(pid: int, field: str) -> float:
    """`field` is VmRSS for the resident size, or VmHWM for its peak."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024
