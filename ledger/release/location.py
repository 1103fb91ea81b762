"""Finds a ledger, which is either named or is `.ledger` in the working folder or above it."""

import os
from pathlib import Path

from ledger.disk import documents, files, names, schemas
from ledger.errors import LedgerError, UsageError
from ledger.release.snapshots import is_snapshot
from ledger.store.log import CHECKPOINT, LOG
from ledger.versions import FORMAT

FOLDER = ".ledger"
MARKER = "ledger.json"

_IGNORE_ALL = b"# Git cannot merge two signed logs. Share this with ledger push and pull.\n*\n"

PathLike = str | os.PathLike[str]


def named(ledger: PathLike | None) -> PathLike | None:
    return ledger or os.environ.get("LEDGER_DIR") or None


def find(ledger: PathLike | None) -> Path:
    """Return the ledger's folder, or the place where a new one would go."""
    if given := named(ledger):
        return inside(Path(given).expanduser().absolute())
    here = Path.cwd()
    return next((f / FOLDER for f in (here, *here.parents) if (f / FOLDER).is_dir()), here / FOLDER)


def inside(folder: Path) -> Path:
    """Return the ledger inside a project's folder, or the folder itself if it holds none."""
    return folder / FOLDER if (folder / FOLDER).is_dir() else folder


def is_ledger(folder: Path) -> bool:
    """Tell whether a folder is a ledger, even a damaged one, which must not be overwritten."""
    marks = sum((folder / name).exists() for name in (MARKER, CHECKPOINT, LOG, "objects"))
    return marks >= (1 if folder.name == FOLDER else 3) and not is_snapshot(folder)


def top_folder(ledger: Path) -> Path:
    """Return the project's top folder: the one that holds `.ledger`, or else the working one."""
    here, around = Path.cwd(), ledger.parent.resolve()
    return around if ledger.name == FOLDER and here.is_relative_to(around) else here


def working_folder(ledger: Path) -> str:
    """Give the way from the project's top folder to the working one, or "" if they are the same."""
    way = Path.cwd().relative_to(top_folder(ledger))
    return names.normalise(way.as_posix()) if way.parts else ""


def keep_from_git(folder: Path) -> None:
    """Make git ignore a project's ledger, since git cannot merge two signed logs."""
    if not (folder / ".gitignore").exists():
        files.write(folder / ".gitignore", _IGNORE_ALL)


def mark(folder: Path) -> None:
    (folder / MARKER).write_bytes(documents.dump({"format": FORMAT}))
    (folder / ".gitattributes").write_bytes(b"* -text\n")


def require_format(folder: Path) -> None:
    if not is_ledger(folder):
        raise UsageError(f"there is no ledger at {folder}: make one with ledger init")
    if not (folder / MARKER).exists():
        raise LedgerError(f"the ledger {folder} is damaged: {MARKER} is missing")
    schemas.load_versioned(documents.read_bytes(folder / MARKER), "ledger", str(folder / MARKER))
