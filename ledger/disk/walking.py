"""Finds the files under the paths that a user names.

Links are followed, because tools such as DataLad and DVC keep data as folders of links. A file is
named by where the link lies, and not by where it leads.
"""

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ledger.disk import files, names
from ledger.errors import LedgerError, UsageError
from ledger.output.progress import note
from ledger.output.text import count

MAX_FILES = 200_000
IGNORED = (".git", ".ledger", ".venv", "__pycache__", ".DS_Store", f"{files.PARTIAL}*")


@dataclass
class Found:
    """What lies under some paths. Names lead from the working folder, if the path lies in it."""

    files: dict[str, Path] = field(default_factory=dict)
    empty_folders: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    """These links were met inside a folder, and followed."""


def collect(
    paths: Sequence[str | os.PathLike[str]], ignore: Sequence[str], ledger: Path
) -> dict[str, Path]:
    """Find the files to add, of which there must be at least one."""
    found = walk(paths, ignore, ledger)
    for folder in found.empty_folders:
        note(f"The folder {folder} is empty, and only files are recorded.")
    if not found.files:
        raise UsageError("there are no files to add")
    names.check_all(found.files, "cannot add these files")
    point_out_far_links(found)
    return found.files


def walk(paths: Sequence[str | os.PathLike[str]], ignore: Sequence[str], ledger: Path) -> Found:
    """List the files and empty folders under the paths, without those that a glob ignores."""
    ignored = re.compile("|".join(fnmatch.translate(glob.rstrip("/")) for glob in ignore))
    found, here = Found(), Path.cwd()
    for given in paths:
        top = Path(os.path.abspath(given))  # noqa: PTH100 (a link keeps its name)
        _refuse_dangling(top, os.fspath(given))
        files.existing(given)
        prefix = top.relative_to(here if top.is_relative_to(here) else top.parent).as_posix()
        for name, path in _under(top, prefix, ignored, str(ledger), found, ()):
            if found.files.setdefault(name, path) is not path and found.files[name] != path:
                raise UsageError(f"{found.files[name]} and {path} would both be named {name}")
            if len(found.files) > MAX_FILES:
                raise UsageError(f"one record holds at most {MAX_FILES:,} files: add them in parts")
    return found


def point_out_far_links(found: Found) -> None:
    """Say if links lead out of the working folder, since what they lead to may be published."""
    here = Path.cwd()
    if far := [name for name in found.links if not Path(name).resolve().is_relative_to(here)]:
        note(f"Followed {count(len(far), 'link')} out of the working folder, such as {far[0]}.")


def _under(
    top: Path,
    prefix: str,
    ignored: re.Pattern[str],
    ledger: str,
    found: Found,
    entered: Sequence[Path],
) -> Iterator[tuple[str, Path]]:
    if not top.is_dir():
        if not top.is_file():
            raise LedgerError(f"{top} is not a regular file")
        yield prefix, top
        return
    real = top.resolve()
    if any(folder.is_relative_to(real) for folder in entered):
        raise LedgerError(f"{prefix} is a link to a folder that holds it, so it has no end")
    entries = [
        (name, entry)
        for entry in os.scandir(top)
        for name in [f"{prefix}/{entry.name}".removeprefix("./")]
        if not (ignored.match(entry.name) or ignored.match(name) or entry.path == ledger)
    ]
    if not entries:
        found.empty_folders.append(prefix)
    for name, entry in entries:
        if entry.is_symlink():
            _refuse_dangling(top / entry.name, name)
            found.links.append(name)
        if entry.is_file():
            yield name, top / entry.name
        else:
            yield from _under(top / entry.name, name, ignored, ledger, found, (*entered, real))


def _refuse_dangling(path: Path, name: str) -> None:
    if path.is_symlink() and not path.exists():
        raise LedgerError(
            f"{name} is a link to a file that is not there: "
            "fetch its content first, as datalad get or dvc pull does"
        )
