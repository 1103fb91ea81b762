"""Confines a program with Docker or Podman. It sees the image's software, not the host's."""

import csv
import io
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ledger.errors import UnavailableError
from ledger.output.progress import note
from producers.sandbox.bubblewrap import NOBODY
from producers.sandbox.view import View

ENGINES = ("docker", "podman")

_ANSWER_SECONDS = 30
_WALLS = (
    *("--network=none", "--ipc=none", "--read-only", "--cap-drop=ALL", f"--user={NOBODY}:{NOBODY}"),
    *("--security-opt=no-new-privileges", "--pids-limit=128", "--memory=3g", "--init=false"),
    *("--ulimit=nofile=1024:1024", "--ulimit=nproc=4096:4096"),
    *("--hostname=sandbox", "--log-driver=none", "--pull=never", "--rm", "--interactive"),
)
_OWN_WALLS = {"docker": (), "podman": ("--read-only-tmpfs=false", "--http-proxy=false")}


def fault(engine: str) -> str | None:
    if not shutil.which(engine):
        return "is not installed"
    return None if _ask(engine, "info") is not None else "is installed, but no engine answers"


def identity(engine: str, image: str) -> str:
    """Return an image's id. The image is run by that, because a tag can move to another image."""
    found = _ask(engine, "image", "inspect", "--format={{.Id}}", "--", image)
    if not found:
        raise UnavailableError(f"{engine} has no image {image}: run replay with --build-image")
    return f"sha256:{found.removeprefix('sha256:')}"


def build(engine: str, image: str, dockerfile: Path) -> None:
    note(f"Building {image} with {engine}.")
    line = build_command(engine, image, dockerfile)
    ended = subprocess.run(line, capture_output=True, check=False)
    if ended.returncode:
        last = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise UnavailableError(f"{engine} could not build {image}: {last}")


def build_command(engine: str, image: str, dockerfile: Path) -> list[str]:
    return [engine, "build", f"--tag={image}", f"--file={dockerfile}", str(dockerfile.parent)]


def command(engine: str, image: str, view: View, program: Sequence[str]) -> list[str]:
    """Return the command line that runs a program as a container's first process."""
    return [
        *(engine, "run", *_WALLS, *_OWN_WALLS[engine]),
        *(f"--env={name}={value}" for name, value in view.variables.items()),
        *(f"--tmpfs={folder}:rw,mode=1777,size={size}" for folder, size in view.scratch.items()),
        *(f"--mount={_mount(source, place)}" for place, source in view.placed.items()),
        f"--workdir={list(view.scratch)[-1]}",
        f"--entrypoint={program[0]}",
        *("--", image, *program[1:]),
    ]


def _mount(source: Path, place: str) -> str:
    """Describe a mount as a line of CSV, as both engines expect, so a path may hold a comma."""
    line = io.StringIO()
    fields = ["type=bind", f"source={source}", f"target={place}", "readonly"]
    csv.writer(line, lineterminator="").writerow(fields)
    return line.getvalue()


def _ask(*question: str) -> str | None:
    try:
        return subprocess.run(
            question, capture_output=True, text=True, timeout=_ANSWER_SECONDS, check=True
        ).stdout.strip()
    except subprocess.SubprocessError:
        return None
