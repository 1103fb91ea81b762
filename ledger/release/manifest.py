"""ARTIFACT_MANIFEST.tsv: the header `path bytes sha256`, then one tab-separated row a file.

A manifest covers its whole folder except `.git`, itself and its signature. If it lists
ARTIFACT_SCOPE.txt, it covers only that file and the top-level names in it, one a line.
"""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from ledger.disk import documents, files, names
from ledger.errors import LedgerError
from ledger.signing import sshsig

NAME = "ARTIFACT_MANIFEST.tsv"
SIGNATURE = NAME + sshsig.SUFFIX
SCOPE = "ARTIFACT_SCOPE.txt"
MAX_BYTES = 512 * 2**20

_HEADER = ["path", "bytes", "sha256"]
_ROW = re.compile(r"([^\t]*)\t *([0-9]{1,19}) *\t *([0-9a-fA-F]{64})\s*")

Entries = Mapping[str, files.Hashed]
"""The digest and size that a manifest gives for each path."""


@dataclass(frozen=True, slots=True)
class Found:
    """An item found in a folder. Its `size` is None if it is a link, a device or the like."""

    path: str
    size: int | None


def dump(entries: Entries) -> bytes:
    rows = [f"{path}\t{size}\t{digest}\n" for path, (digest, size) in sorted(entries.items())]
    return ("\t".join(_HEADER) + "\n" + "".join(rows)).encode()


def parse(data: bytes, what: str = NAME) -> dict[str, files.Hashed]:
    lines = enumerate(documents.decode(data, what).split("\n"), 1)
    rows = [(number, line) for number, line in lines if line.strip()]
    if not rows or [cell.strip().lower() for cell in rows[0][1].strip().split("\t")] != _HEADER:
        raise LedgerError(f"{what} must start with path, bytes and sha256, separated by tabs")
    matches = []
    for number, line in rows[1:]:
        if not (match := _ROW.fullmatch(line)):
            raise LedgerError(
                f"{what}, line {number}: expected a path, a size and a SHA-256, separated by tabs"
            )
        matches.append(match)
    if not matches:
        raise LedgerError(f"{what} lists no files, so nothing was checked")
    names.check_all((match[1] for match in matches), what)
    return {names.normalise(match[1]): (match[3].lower(), int(match[2])) for match in matches}


def read_scope(folder: Path) -> list[str]:
    lines = documents.read_text(folder / SCOPE).splitlines()
    scope = [line.strip().rstrip("/") for line in lines if line.strip() and line[0] != "#"]
    if not scope or any("/" in name for name in scope):
        raise LedgerError(f"{SCOPE} must name top-level files or folders, one a line")
    return scope


def survey(folder: Path, tops: Collection[str] | None = None) -> dict[str, Found]:
    """List all that lies under a folder, or under the top-level names given. Follow no links."""
    found: dict[str, Found] = {}
    pending = [(str(folder), "")]
    while pending:
        directory, prefix = pending.pop()
        with os.scandir(directory) as entries:
            for entry in entries:
                name = prefix + names.normalise(entry.name)
                if not prefix and (name == ".git" or (tops is not None and name not in tops)):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    pending.append((entry.path, name + "/"))
                elif name in found:
                    raise LedgerError(f"two files are named {name!a}, in different Unicode forms")
                else:
                    regular = entry.is_file(follow_symlinks=False)
                    found[name] = Found(entry.path, entry.stat().st_size if regular else None)
    return found


def write(folder: Path) -> bytes:
    """Write the manifest of a folder as it now is."""
    tops = [SCOPE, *read_scope(folder)] if (folder / SCOPE).exists() else None
    found = {k: v for k, v in survey(folder, tops).items() if k not in (NAME, SIGNATURE)}
    data = dump({name: files.hash_file(file.path) for name, file in found.items()})
    files.write(folder / NAME, data)
    return data
