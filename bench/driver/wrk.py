"""Many connections at once, through wrk."""

import json
from dataclasses import dataclass
from pathlib import Path

from .content import BUCKET_PATH
from .model import Failure
from .processes import output_of
from .programs import BENCH


@dataclass(frozen=True)
class Report:
    """What wrk/report.lua prints."""

    replies: int
    bytes: int
    seconds: float
    p99_ms: float
    refused: int
    broken: int

    @property
    def successes(self) -> int:
        return self.replies - self.refused


@dataclass(frozen=True)
class Load:
    script: str
    arguments: tuple[str | int | Path, ...]
    reply_size: int
    """Of a right reply, head and body."""

    def run(
        self, port: int, connections: int, seconds: int, may_refuse: bool = False
    ) -> Report:
        command = (
            *("wrk", "--threads", 1, "--connections", connections),
            *("--duration", seconds, "--timeout", 10, "--script", self.script),
            *(f"http://127.0.0.1:{port}{BUCKET_PATH}", "--", *self.arguments),
        )
        output = output_of(command, timeout=seconds + 60, cwd=BENCH / "wrk")
        report = Report(**json.loads(output.splitlines()[-1]))
        if report.broken or not report.successes or (report.refused and not may_refuse):
            raise Failure(f"wrk met errors: {report}")
        # Each connection may have been cut off in the middle of a reply.
        at_most = (report.replies + connections) * self.reply_size
        if not report.successes * self.reply_size <= report.bytes <= at_most:
            raise Failure(f"replies were not {self.reply_size} bytes each: {report}")
        return report
