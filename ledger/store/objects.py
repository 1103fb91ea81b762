"""Write-once files, each at `objects/<first two digits>/<SHA-256 of its raw bytes>`."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ledger.disk import documents, files
from ledger.errors import LedgerError, UnavailableError

MAX_IN_MEMORY = 256 * 2**20
"""No check reads a larger object whole. Larger ones can still be stored, hashed and queried."""

DIGEST = re.compile("[0-9a-f]{64}")


def place(digest: str) -> str:
    return f"objects/{digest[:2]}/{digest}"


@dataclass(frozen=True)
class Objects:
    folder: Path
    absence: Callable[[str], str | None] = lambda digest: None
    """Gives the reason why an object was left out on purpose, or None if it should be here."""

    def read(self, digest: str) -> bytes:
        data = documents.read_bytes(self._present(digest), MAX_IN_MEMORY)
        _compare(digest, documents.sha256(data))
        return data

    def path(self, digest: str) -> Path:
        """Check the object's bytes against its digest, and return the path of its file."""
        path = self._present(digest)
        _compare(digest, files.hash_file(path)[0])
        return path

    def holds(self, digest: str) -> bool:
        path = f"{self.folder}/{place(digest)}"
        # Most objects that are asked for are new, and `access` says so without an exception.
        is_file = os.access(path, os.F_OK) and os.path.isfile(path)  # noqa: PTH113
        return is_file and files.hash_file(path)[0] == digest

    def _present(self, digest: str) -> Path:
        if not DIGEST.fullmatch(digest):
            raise LedgerError(f"{digest[:80]!r} is not a SHA-256 digest")
        if reason := self.absence(digest):
            raise UnavailableError(f"object {digest} {reason}")
        path = self.folder / place(digest)
        if not path.is_file():
            raise LedgerError(f"object {digest} is missing")
        return path


def _compare(expected: str, found: str) -> None:
    if found != expected:
        raise LedgerError(f"object {expected} is damaged: its bytes hash to {found}")
