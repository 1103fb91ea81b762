"""Writes new objects into the store, so that a crash never leaves half of one under its name."""

import hashlib
import itertools
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Self

from ledger.disk import documents, files
from ledger.signing.leaks import without_private_key
from ledger.store.objects import Objects, place

_CREATING = os.O_WRONLY | os.O_CREAT | os.O_EXCL | files.BINARY
_READ_ONLY = 0o444 if os.name == "posix" else 0o666


class Staging:
    """New objects, which get their names only once their bytes are safely on disk.

    The caller holds the ledger's lock, so whatever lies in the staging folder is a dead writer's.
    """

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._folder = objects.folder / "staging"
        self._numbers = itertools.count()
        self._staged: dict[str, str] = {}
        self._prefixes: set[str] = set()

    def __enter__(self) -> Self:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(exist_ok=True)
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def put(self, content: bytes | Path, name: str) -> files.Hashed:
        """Stage a copy, which a later edit of the user's file cannot reach. Refuse private keys."""
        chunks = [content] if isinstance(content, bytes) else files.chunks(content)
        return self.put_chunks(without_private_key(chunks, name))

    def put_chunks(self, chunks: Iterable[bytes]) -> files.Hashed:
        hasher = hashlib.sha256()

        def hashed() -> Iterator[bytes]:
            for chunk in chunks:
                hasher.update(chunk)
                yield chunk

        staged, size = self._write(hashed())
        return self._keep(staged, hasher.hexdigest()), size

    def put_cleared(self, data: bytes, digest: str) -> files.Hashed:
        """Stage content that `reading_ahead` has hashed and searched for private keys."""
        staged, size = self._write([data])
        return self._keep(staged, digest), size

    def _write(self, chunks: Iterable[bytes]) -> tuple[str, int]:
        staged, size = f"{self._folder}/{next(self._numbers)}", 0
        # A file object would double the system calls that a small file takes.
        descriptor = os.open(staged, _CREATING, _READ_ONLY)
        try:
            try:
                for chunk in chunks:
                    size += len(chunk)
                    while chunk:
                        chunk = chunk[os.write(descriptor, chunk) :]
            finally:
                os.close(descriptor)
        except OSError:
            with files.writing(Path(staged)):
                raise
        return staged, size

    def _keep(self, staged: str, digest: str) -> str:
        self._prefixes.add(digest[:2])
        if digest not in self._staged and not self._objects.holds(digest):
            self._staged[digest] = staged  # If a damaged object has this name, this mends it.
        return digest

    def read(self, digest: str) -> bytes:
        staged = self._staged.get(digest)
        return documents.read_bytes(Path(staged)) if staged else self._objects.read(digest)

    def size(self, digest: str) -> int | None:
        """Give the size of a staged or stored object, or None if there is no such object."""
        path = Path(self._staged.get(digest) or self._objects.folder / place(digest))
        return path.stat().st_size if path.is_file() else None

    def syncing_meanwhile(self) -> AbstractContextManager[None]:
        """Start to flush what is staged. The block may stage more, but must not commit."""
        return files.syncing_meanwhile(list(self._staged.values()))

    def commit(self, among: bytes | None = None) -> None:
        """Store the staged objects; with `among`, only those whose digests occur in it."""
        ready = [digest for digest in self._staged if among is None or digest.encode() in among]
        files.sync([self._staged[digest] for digest in ready])
        top = self._objects.folder / "objects"
        folders = [top / prefix for prefix in self._prefixes]
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
        home = str(self._objects.folder)
        for digest in ready:
            os.replace(self._staged.pop(digest), f"{home}/{place(digest)}")  # noqa: PTH105
        if folders:
            files.sync([*folders, top])
