"""Writes that survive a crash (temporary file, sync, rename), and hashing of many files."""

import errno
import hashlib
import os
import shutil
import stat
import sys
import tempfile
import weakref
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ledger.errors import UsageError
from ledger.output.progress import track

CHUNK = 2**20
PARTIAL = ".partial-"
"""This prefix marks what is still being written. One left by a crash is safe to delete."""

Hashed = tuple[str, int]
"""The SHA-256 of some content in hex, and its size in bytes."""

BINARY = getattr(os, "O_BINARY", 0)
"""Windows changes line ends in a file that is opened without this flag."""

_MANY_FILES = 64
_READ_AHEAD = 128  # A Mac lets a process have 256 files open.
_READING = os.O_RDONLY | BINARY | getattr(os, "O_NONBLOCK", 0)


def write(path: Path, data: bytes, *, mode: int = 0o666) -> None:
    """Replace a file atomically and durably."""
    with new_file(path, mode=mode) as partial:
        partial.write_bytes(data)


@contextmanager
def new_file(path: Path, *, mode: int = 0o666, durable: bool = True) -> Iterator[Path]:
    """Yield an empty file, which replaces `path` if the block succeeds."""
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not a regular file, and is not replaced")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = _partial(path)
    with writing(path, partial):
        try:
            partial.touch(mode)
            yield partial
            sync([partial] if durable else [])
            partial.replace(path)
        except BaseException:
            with suppress(OSError):  # The first fault is the one to report.
                partial.unlink()
            raise
        sync([path.parent] if durable else [])


@contextmanager
def writing(path: Path, partial: Path | None = None) -> Iterator[None]:
    """Make an error of the system name the file or folder that is being written.

    A full disk is reported without a name, or with that of the file that was being copied. An error
    at `partial`, which is deleted before anyone reads the message, is reported at `path` instead.
    """
    try:
        yield
    except OSError as error:
        named = error.filename2 or error.filename
        place = Path(named) if isinstance(named, str | Path) else path
        if partial and place.is_relative_to(partial):
            place = path / place.relative_to(partial)
        if error.errno:
            error.filename = str(place)
            del error.filename2
        raise


def existing(path: str | os.PathLike[str]) -> Path:
    if not os.fspath(path):
        raise UsageError("a path is empty: is a shell variable unset?")
    if not Path(path).exists():
        raise UsageError(f"there is no such file or folder: {path}")
    return Path(path)


def is_vacant(path: Path) -> bool:
    return not path.exists() or (path.is_dir() and not any(path.iterdir()))


def require_vacant(path: Path) -> None:
    if not is_vacant(path):
        raise UsageError(f"{path} exists and is not an empty folder: choose another")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder, which becomes `path`, whole, if the block succeeds."""
    require_vacant(path)
    path = path.resolve()
    partial = _partial(path)
    with writing(path, partial):
        try:
            partial.mkdir(parents=True)
            yield partial
            sync([*partial.rglob("*"), partial])
            partial.replace(path)
        except BaseException:
            shutil.rmtree(partial, ignore_errors=True)
            raise
        sync([path.parent])


def scratch_for(owner: object) -> Path:
    """Make a temporary folder that is deleted when its owner is garbage-collected."""
    folder = tempfile.mkdtemp(prefix="ledger-")
    weakref.finalize(owner, shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def sync(paths: Collection[Path | str]) -> None:
    """Flush files and folders to disk. They must all lie on one file system."""
    if _is_synced_whole(paths):
        import ctypes  # One flush of the file system costs far less than one for each file.

        with _opened(next(iter(paths))) as descriptor:
            if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        return
    for path in paths:
        if os.name != "nt" or not Path(path).is_dir():  # Windows cannot open a folder.
            with _opened(path) as descriptor:
                os.fsync(descriptor)


@contextmanager
def syncing_meanwhile(paths: Collection[Path | str]) -> Iterator[None]:
    """Let the disk work while the block does, so that a later `sync` of many files waits less.

    This never replaces that `sync`. A fault is raised here, since Linux reports it only once.
    """
    if not _is_synced_whole(paths):
        yield
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        syncing = pool.submit(sync, paths)
        yield
        syncing.result()


def _is_synced_whole(paths: Collection[Path | str]) -> bool:
    return sys.platform == "linux" and len(paths) > _MANY_FILES


def hash_file(path: Path | str) -> Hashed:
    return _hash(chunks(path))


def chunks(path: Path | str) -> Iterator[bytes]:
    """Yield the bytes of a regular file. A pipe or a device could be read for ever, and is refused.

    A small file takes four system calls, and a buffer no larger than itself.
    """
    descriptor = os.open(path, _READING)
    try:
        yield from _read(descriptor, path)
    finally:
        os.close(descriptor)


def _read(descriptor: int, path: Path | str) -> Iterator[bytes]:
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "not a regular file")
        # One byte more than its size shows in the same call that the file ends there.
        asked = min(status.st_size + 1, CHUNK // 4)
        chunk = os.read(descriptor, asked)
        if len(chunk) == status.st_size < asked:
            yield chunk
            return
        while chunk:
            yield chunk
            chunk = os.read(descriptor, CHUNK // 4)
    except OSError as error:
        error.filename = os.fspath(path)
        raise


def hash_files(paths: Sequence[str], sizes: Sequence[int]) -> list[Hashed | OSError]:
    """Hash files whose sizes are roughly known. Only the large ones gain from using threads."""
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        sized = zip(paths, sizes, strict=True)
        large = {path: pool.submit(_try_hash, path) for path, size in sized if size > CHUNK}
        small = _hash_small([path for path in paths if path not in large])
        return [
            large[path].result() if path in large else next(small)
            for path in track(paths, "Hashing", len(paths), after=0.5)
        ]
    finally:
        pool.shutdown(cancel_futures=True)


def _hash_small(paths: Sequence[str]) -> Iterator[Hashed | OSError]:
    """Ask the disk for several files at once, since waiting for each takes most of the time."""
    for start in range(0, len(paths), _READ_AHEAD):
        batch, opened = paths[start : start + _READ_AHEAD], list[int | OSError]()
        try:
            opened.extend(map(_request, batch))
            hashed = list(map(_hash_opened, opened, batch))
        finally:
            for descriptor in opened:
                if isinstance(descriptor, int):
                    os.close(descriptor)
        yield from hashed


def _request(path: str) -> int | OSError:
    try:
        descriptor = os.open(path, _READING)
    except OSError as error:
        return error
    if sys.platform == "linux":
        with suppress(OSError):  # It is only advice.
            os.posix_fadvise(descriptor, 0, CHUNK // 4, os.POSIX_FADV_WILLNEED)
    return descriptor


def _hash_opened(opened: int | OSError, path: str) -> Hashed | OSError:
    try:
        return opened if isinstance(opened, OSError) else _hash(_read(opened, path))
    except OSError as error:
        return error


def _hash(pieces: Iterable[bytes]) -> Hashed:
    digest, size = hashlib.sha256(), 0
    for chunk in pieces:
        digest.update(chunk)
        size += len(chunk)
    return digest.hexdigest(), size


def _try_hash(path: str) -> Hashed | OSError:
    try:
        return hash_file(path)
    except OSError as error:
        return error


def _partial(path: Path) -> Path:
    return path.with_name(f"{PARTIAL}{os.urandom(8).hex()}")


@contextmanager
def _opened(path: Path | str) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        with writing(Path(path)):
            yield descriptor
    finally:
        os.close(descriptor)
