"""The digests of working files. A large file is hashed again only if its size or times changed.

This serves `status`, which advises. Nothing that is signed or verified takes a digest from here.
"""

import contextlib
import os
import stat
import time
from pathlib import Path

from ledger.disk import documents, files
from ledger.errors import LedgerError

CACHE = "digests.cache"
LARGE_BYTES = 2**16

_SECOND = 10**9


def stamp(path: Path) -> str:
    """Sum up what any write to a file changes. A user can set its mtime, but not its ctime."""
    return _stamp(path.stat())


class Digests:
    def __init__(self, ledger: Path) -> None:
        self._path = ledger / CACHE
        self._known: dict[str, list[str]] = {}
        self._changed = False
        seal, _, body = documents.read_cache(self._path).partition(b"\n")
        if documents.sha256(body).encode() == seal:
            with contextlib.suppress(LedgerError):
                self._known = documents.typed(documents.parse(body, CACHE), _Known, CACHE)

    def of(self, path: Path) -> str | None:
        """Give the digest of the file at an absolute path, or None if there is no such file."""
        try:
            before = path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        if not stat.S_ISREG(before.st_mode):
            return None
        known = self._known.get(os.fspath(path))
        if known and known[0] == _stamp(before):
            return known[-1]
        # A second write within one tick of the file system's clock would leave the same stamp.
        tick = _SECOND // 50 if before.st_ctime_ns % _SECOND else 2 * _SECOND
        settled = time.time_ns() - before.st_ctime_ns > tick
        digest = files.hash_file(path)[0]
        if settled:
            self.remember(path, _stamp(before), digest)
        return digest

    def remember(self, path: Path, stamped: str, digest: str) -> None:
        """Keep a digest that was taken after the file got this stamp, if the file still has it."""
        with contextlib.suppress(OSError):
            now = path.stat()
            if now.st_size >= LARGE_BYTES and _stamp(now) == stamped:
                self._known[os.fspath(path)] = [stamped, digest]
                self._changed = True

    def save(self) -> None:
        if not (self._changed and self._path.parent.is_dir()):
            return
        with contextlib.suppress(OSError, LedgerError):  # The ledger may be read-only.
            body = documents.dump({p: v for p, v in self._known.items() if Path(p).exists()})
            with files.new_file(self._path, durable=False) as partial:
                partial.write_bytes(documents.sha256(body).encode() + b"\n" + body)
        self._changed = False


_Known = dict[str, list[str]]


def _stamp(found: os.stat_result) -> str:
    return f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
