"""The programs under test, each built when it is first asked for."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from .model import Failure

ROOT = Path(__file__).resolve().parents[2]
BENCH = ROOT / "bench"
PEERS = ROOT / "build/peers"


def add_build_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--build-dir",
        type=Path,
        default=ROOT / "build",
        metavar="DIR",
        help="onehop's (build)",
    )
    add("--no-build", action="store_true", help="install and build nothing")


class Programs:
    def __init__(self, build_dir: Path, build: bool) -> None:
        self._build_dir = build_dir
        self._build = build
        self._done: set[tuple[str | Path, ...]] = set()

    def install_packages(self) -> None:
        self._once(ROOT, ROOT / "scripts/setup", "bench")

    def own(self, target: str) -> Path:
        folder = self._build_dir
        if not (folder / "build.ninja").exists():
            self._once(ROOT, "cmake", "--preset", "release", "-B", folder)
        if self._build and not (folder / "cassandra").exists():
            (folder / "cassandra").symlink_to(ROOT / "build/cassandra")
        self._once(ROOT, "cmake", "--build", folder, "--target", target)
        return _existing(folder / target)

    def rust(self, name: str) -> Path:
        options = ("--release", "--locked", f"--target-dir={PEERS / 'rust'}")
        self._once(BENCH / "peers/rust", "cargo", "build", *options)
        return _existing(PEERS / "rust/release" / name)

    def gocql(self) -> Path:
        program = PEERS / "gocql-client"
        self._once(BENCH / "peers/gocql", "go", "build", "-o", program)
        return _existing(program)

    def kairosdb(self) -> Path:
        """The folder of its jars."""
        folder = PEERS / "kairosdb"
        options = ("-q", "-DincludeScope=runtime", f"-DoutputDirectory={folder}")
        self._once(
            BENCH / "peers/kairosdb", "mvn", *options, "dependency:copy-dependencies"
        )
        return _existing(folder)

    def _once(self, folder: Path, *command: str | Path) -> None:
        if not self._build or command in self._done:
            return
        if not shutil.which(command[0]):
            raise Failure(f"{command[0]} is not installed; see bench/run --help")
        if subprocess.call(command, cwd=folder, stdout=sys.stderr) != 0:
            raise Failure(f"{' '.join(map(str, command))} failed")
        self._done.add(command)


def _existing(program: Path) -> Path:
    if not program.exists():
        raise Failure(f"{program} is missing; run without --no-build")
    return program
