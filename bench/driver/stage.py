"""What one row of a suite may use. Whatever it starts or creates ends with the row."""

import secrets
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from .cassandra import Cluster
from .model import Failure
from .programs import Programs


@dataclass(frozen=True)
class Stage:
    programs: Programs
    cluster: Cluster
    folder: Path
    seconds: int
    cleanup: ExitStack

    def new_keyspace(self) -> str:
        """A name, for its user to create."""
        name = f"bench_{secrets.token_hex(4)}"
        self.cleanup.callback(self._drop, name)
        return name

    def _drop(self, keyspace: str) -> None:
        try:
            self.cluster.contact.execute(f"DROP KEYSPACE IF EXISTS {keyspace}")
        except (Failure, OSError) as error:  # It must not hide why the row is ending.
            print(f"could not drop {keyspace}: {error}", file=sys.stderr)
