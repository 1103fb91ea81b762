"""Reads, hashes and searches many small files in a second process, which writes to no file.

That process only saves time. If a file is large, unreadable or holds a private key, or if the
process fails, the caller reads the file itself, and so makes every refusal in its own words.
"""

import hashlib
import itertools
import os
import struct
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from ledger.disk import files
from ledger.errors import LedgerError
from ledger.signing.leaks import without_private_key

FEWEST_FILES = 4000
"""With fewer files, starting the process costs more than it saves."""

Cleared = tuple[bytes, str]
"""The whole content of a file that holds no private key, and its SHA-256 in hex."""

_HEADER = struct.Struct("<i64s")  # The size and digest of the content that follows.
_LEFT_OUT = -1
_LARGEST_BYTES = 2**16
_BUFFER = 2**17
_START = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import serve; serve()"


@contextmanager
def cleared(contents: Sequence[bytes | Path]) -> Iterator[Iterator[Cleared | None]]:
    """Yield an answer for each item in turn, which is None if the caller must read it."""
    with ExitStack() as stack:
        answers: Iterator[Cleared | None] = iter(())
        if sum(isinstance(c, Path) for c in contents) >= FEWEST_FILES and (os.cpu_count() or 1) > 1:
            with suppress(OSError):
                answers = _answers(_started(contents, stack))
        yield itertools.islice(itertools.chain(answers, itertools.repeat(None)), len(contents))


def serve() -> None:
    """Answer on stdout for each path on stdin. Zero bytes part the paths."""
    with open(sys.stdout.fileno(), "wb", _BUFFER, closefd=False) as output:
        for path in map(os.fsdecode, sys.stdin.buffer.read().split(b"\0")):
            if (data := _small_content(path)) is None:
                output.write(_HEADER.pack(_LEFT_OUT, b""))
            else:
                digest = hashlib.sha256(data).hexdigest()
                output.write(_HEADER.pack(len(data), digest.encode()) + data)


def _small_content(path: str) -> bytes | None:
    try:
        if os.stat(path).st_size > _LARGEST_BYTES:  # noqa: PTH116 (a Path is slower)
            return None
        chunks = list(itertools.islice(without_private_key(files.chunks(path), path), 2))
    except (OSError, LedgerError):
        return None
    return b"".join(chunks) if len(chunks) < 2 else None  # It may just have grown.


def _started(contents: Sequence[bytes | Path], stack: ExitStack) -> IO[bytes]:
    import subprocess

    paths = [os.fsencode(c) if isinstance(c, Path) else b"" for c in contents]
    if any(b"\0" in path for path in paths):
        raise OSError("a zero byte in a path would shift every later answer")
    # It imports this copy of the package and the standard library, and nothing of the user's.
    command = [sys.executable, "-I", "-S", "-B", "-c", _START, str(Path(__file__).parents[2])]
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    process = subprocess.Popen(
        command, _BUFFER, stdin=pipe, stdout=pipe, stderr=quiet, pipesize=files.CHUNK
    )
    assert process.stdin and process.stdout
    stack.enter_context(process)
    stack.callback(process.kill)
    with process.stdin as request:
        request.write(b"\0".join(paths))
    return process.stdout


def _answers(stream: IO[bytes]) -> Iterator[Cleared | None]:
    while len(header := stream.read(_HEADER.size)) == _HEADER.size:
        size, digest = _HEADER.unpack(header)
        if size == _LEFT_OUT:
            yield None
        elif len(data := stream.read(size)) == size:
            yield data, digest.decode()
