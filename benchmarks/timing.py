"""Times whole processes. Every benchmark script here measures through this module."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

from ledger.runtime import environment

LEDGER = (sys.executable, "-m", "ledger")
PEERS = Path(__file__).resolve().parent / ".peers"

_REPEAT_SECONDS = 15
_MOST_REPEATS = 5


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.wall:.2f} s ({self.cpu:.2f} CPU), {self.megabytes:,.0f} MB"


def once(
    command: Sequence[str | Path], folder: Path, variables: Mapping[str, str] | None = None
) -> Timing:
    """In `folder`, with a key folder beside it, and none of the user's LEDGER_ variables."""
    own = {k: v for k, v in os.environ.items() if not k.startswith(("LEDGER_", "PYTHONDONT"))}
    own |= {"XDG_CONFIG_HOME": str(folder.parent / "configuration"), **(variables or {})}
    with tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        with subprocess.Popen(
            command, cwd=folder, env=own, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as process:
            output = process.stdout.read() if process.stdout else ""
            _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        if status:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{output[-2000:]}{errors.read()[-2000:]}")
    return Timing(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def median(trial: Callable[[], Timing]) -> Timing:
    """Of five trials, or of as many as start within 15 s."""
    timings = [trial()]
    while len(timings) < _MOST_REPEATS and sum(t.wall for t in timings) < _REPEAT_SECONDS:
        timings.append(trial())
    return sorted(timings, key=lambda timing: timing.wall)[(len(timings) - 1) // 2]


def peer(requirement: str, program: str) -> Path:
    """A peer's program, installed in an environment of its own at first need."""
    home = PEERS / program
    if not (home / "bin" / program).exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/python", "-m", "pip", "install", "-q", requirement], check=True)
    return home / "bin" / program


def print_table(rows: Sequence[Sequence[object]], headings: Sequence[str]) -> None:
    machine = environment.describe()
    print(f"{machine['cpu']}, {os.cpu_count()} cores, Python {machine['python']}\n")
    print(tabulate(rows, headings, tablefmt="github", disable_numparse=True))
