"""Runs a command for the first time. It is the user's own, so it runs outside the sandbox."""

import codecs
import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ledger.errors import LedgerError, UsageError
from producers.command import toolchain

MAX_LOG_BYTES = 16 * 2**20

_CHUNK = 2**16


@dataclass(frozen=True)
class Program:
    file: Path
    name: str
    """The record names an installed program by its bare name, and a project's file as `./PATH`."""

    @property
    def installed(self) -> Path | None:
        return None if "/" in self.name else self.file


def locate(typed: str, first: Sequence[str] = ()) -> Program:
    """Find a program as a shell would, but look in the folders `first` before those of PATH."""
    found = Path(os.path.abspath(typed)) if os.sep in typed else toolchain.on_path(typed, first)  # noqa: PTH100 (a venv's python is a link)
    if not found or not found.is_file():
        raise UsageError(f"there is no program {typed}")
    if not os.access(found, os.X_OK):
        raise UsageError(f"{typed} is not executable: name its interpreter first, or chmod +x it")
    in_environment = any((found.parent.parent / m).exists() for m in ("pyvenv.cfg", "conda-meta"))
    if os.sep in typed and found.is_relative_to(Path.cwd()) and not in_environment:
        return Program(found, f"./{found.relative_to(Path.cwd()).as_posix()}")
    return Program(found, found.name)


def run(
    program: Program,
    arguments: Sequence[str],
    variables: Mapping[str, str],
    folder: Path,
    show: Callable[[str], object],
) -> bytes:
    """Run a program in a folder, show what it prints, and return that. Raise if it fails."""
    own = {name: value for name, value in os.environ.items() if not name.startswith("LEDGER_KEY")}
    log, decode = bytearray(), codecs.getincrementaldecoder("utf-8")("replace").decode
    with subprocess.Popen(
        [program.installed or program.name, *arguments],
        cwd=folder,
        env=own | dict(variables),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
    ) as process:
        assert process.stdout
        while chunk := process.stdout.read(_CHUNK):
            show(decode(chunk))
            if len(log) <= MAX_LOG_BYTES:
                log += chunk
    if code := process.returncode:
        ending = f"was ended by signal {-code}" if code < 0 else f"exited with {code}"
        raise LedgerError(f"{program.name} {ending}: nothing is recorded")
    if len(log) > MAX_LOG_BYTES:  # Cut between lines, or half a secret could escape scrubbing.
        log[log.rfind(b"\n", 0, MAX_LOG_BYTES) + 1 :] = b"[The rest is cut off.]\n"
    return bytes(log)
