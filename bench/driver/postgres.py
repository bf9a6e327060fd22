"""A PostgreSQL server on a private socket, for as long as a row lasts."""

import os
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from .model import Failure
from .processes import Command, daemon, output_of
from .stage import Stage

_PROGRAMS = Path("/usr/lib/postgresql/15/bin")


def _unprivileged(program: str, *arguments: str | Path) -> Command:
    """PostgreSQL refuses to run as root."""
    as_nobody = ("--reuid=nobody", "--regid=nogroup", "--clear-groups")
    prefix = ("setpriv", *as_nobody, "--pdeathsig=QUIT") if os.geteuid() == 0 else ()
    return [*prefix, _PROGRAMS / program, *arguments]


class Postgres:
    def __init__(self, stage: Stage) -> None:
        # Not in the stage's folder, which only we may enter.
        folder = Path(stage.cleanup.enter_context(TemporaryDirectory()))
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
        data = folder / "data"
        options = ("--no-sync", "--username=bench", "--encoding=UTF8", "--locale=C")
        output_of(_unprivileged("initdb", *options, data), 120, cwd=folder)
        command = _unprivileged(
            "postgres", "-D", data, "-k", folder, "--listen_addresses="
        )
        server = stage.cleanup.enter_context(daemon(command, folder / "postgres.log"))
        deadline = time.monotonic() + 60
        while "ready to accept connections" not in server.output():
            if time.monotonic() > deadline:
                raise Failure("PostgreSQL did not start")
            time.sleep(0.1)
        self.url = f"postgresql://bench@/postgres?host={folder}"

    def execute(self, statements: str) -> None:
        output_of([_PROGRAMS / "psql", "-X", self.url, "-c", statements], 600)
