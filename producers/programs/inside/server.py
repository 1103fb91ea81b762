"""Process 1 of the evaluator's sandbox: imports the libraries once, and forks for each program.

Standard input and output carry frames: HEADER (a number and a length), then that many bytes.
The first frame out describes the environment. Each frame in is a program, under its CPU seconds;
the answer is the program's description of how it ended, under its exit code or PASSED.

Programs and answers pass through a mapping that only one child shares, and never through this
process's heap, so every child starts from the same memory and finds nothing of another in it.

With `--tests MODULE…` it runs unit tests, in any Python from 3.9 on, and otherwise circuits.
"""

from __future__ import annotations

import ctypes
import gc
import json
import mmap
import os
import platform
import shutil
import signal
import socket
import struct
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from .walls import Walls

HEADER = struct.Struct("<iI")
PASSED = 256
"""No process can exit with this code. It says that a unit test ran to its end."""
MAX_ANSWER = 4 * 2**20
SCRATCH = Path("/tmp")

_WALL_SECONDS_PER_CPU_SECOND = 6
_HUGE_PAGE, _MADV_COLLAPSE = 2**21, 25

Run = Callable[[Any, int], Iterable[object]]
"""Given a request and the descriptor of a witness, it gives the lines of a description."""


def serve(arguments: Sequence[str]) -> None:
    if os.getpid() != 1:  # Only as process 1 is it immune to signals from its children.
        sys.exit("the evaluator runs only as the first process of a sandbox")
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
    testing = "--tests" in arguments
    walls, requests, answers = Walls(testing), os.dup(0), os.dup(1)
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    _try(walls)
    mounts = set(SCRATCH.iterdir())  # The environment itself may lie there, read-only.
    run, facts = _for_tests(arguments[1:]) if testing else _for_circuits("--drawing" in arguments)
    facts |= {"python": platform.python_version(), "machine": platform.machine()}
    gc.collect()
    _use_huge_pages()
    gc.freeze()  # A collection in a child would touch, and so copy, every page of the heap.
    _send(answers, 0, json.dumps(facts).encode())
    os.dup2(null, 2)
    header = bytearray(HEADER.size)
    while _receive(requests, memoryview(header)):
        seconds, length = HEADER.unpack(header)
        for left in set(SCRATCH.iterdir()) - mounts:
            if left.is_dir():
                shutil.rmtree(left)
            else:
                left.unlink()
        listener, witness = socket.socketpair()
        with listener, witness, mmap.mmap(-1, HEADER.size + max(length, MAX_ANSWER)) as shared:
            body = memoryview(shared)[HEADER.size :]
            if not _receive(requests, body[:length]):
                os._exit(1)
            if not (child := os.fork()):
                for descriptor in (requests, answers, listener.fileno()):
                    os.close(descriptor)
                _run(walls, seconds, run, bytes(body[:length]), witness.fileno(), shared)
            code = _wait(child, seconds * _WALL_SECONDS_PER_CPU_SECOND)
            if testing and _heard_one_token_twice(listener):
                code = PASSED
            _send(answers, code, body[: min(HEADER.unpack_from(shared)[1], MAX_ANSWER)])
            body.release()


def _for_tests(modules: Sequence[str]) -> tuple[Run, dict[str, str]]:
    from . import unit_test

    return lambda request, witness: [unit_test.run(request, witness)], unit_test.prepare(modules)


def _for_circuits(drawing: bool) -> tuple[Run, dict[str, str]]:
    from . import contract

    facts, names = contract.prepare(drawing), contract.answer_names()
    return lambda request, _: contract.lines(names, *request), facts


def _use_huge_pages() -> None:
    """Move the heap into huge pages, which a fork copies and an exit frees far sooner.

    Linux does this from version 6.1 on. Where it declines, nothing changes.
    """
    advise = ctypes.CDLL(None).madvise
    advise.argtypes = [ctypes.c_size_t, ctypes.c_size_t, ctypes.c_int]
    for page in {id(each) // _HUGE_PAGE for each in gc.get_objects()}:
        advise(page * _HUGE_PAGE, _HUGE_PAGE, _MADV_COLLAPSE)


def _heard_one_token_twice(listener: socket.socket) -> bool:
    from .unit_test import TOKEN_BYTES

    with suppress(BlockingIOError):
        heard = listener.recv(2 * TOKEN_BYTES + 1, socket.MSG_DONTWAIT)
        return len(heard) == 2 * TOKEN_BYTES and heard[:TOKEN_BYTES] == heard[TOKEN_BYTES:]
    return False


def _try(walls: Walls) -> None:
    """Exit if the limits cannot be set here, so that no model is blamed for this machine."""
    if not (child := os.fork()):
        try:
            walls.raise_around_self(1)
            os._exit(0)
        except (OSError, ValueError) as error:
            print(f"its limits cannot be set here: {error}", file=sys.stderr, flush=True)
        finally:
            os._exit(1)
    if os.waitpid(child, 0)[1]:
        sys.exit(1)


def _run(
    walls: Walls, seconds: int, run: Run, request: bytes, witness: int, shared: mmap.mmap
) -> NoReturn:
    """Publish each line once it is whole, so that a limit met in a later one spares the first."""
    try:
        walls.raise_around_self(seconds)
        encode, length = json.dumps, 0
        for line in run(json.loads(request), witness):
            data = encode(line).encode() + b"\n"
            if length + len(data) > MAX_ANSWER + 1:
                too_long = {
                    "error": "OutputLimit",
                    "message": "its circuit is too long to describe",
                }
                data = b"" if length else encode(too_long).encode() + b"\n"
                _publish(shared, length, data)
                break
            length = _publish(shared, length, data)
        os._exit(0)
    finally:
        os._exit(1)


def _publish(shared: mmap.mmap, length: int, data: bytes) -> int:
    data = data[: MAX_ANSWER - length]
    shared[HEADER.size + length : HEADER.size + length + len(data)] = data
    HEADER.pack_into(shared, 0, 0, length + len(data))
    return length + len(data)


def _wait(child: int, seconds: float) -> int:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        signal.sigtimedwait([signal.SIGCHLD], left)
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    return -signal.SIGXCPU


def _receive(descriptor: int, into: memoryview) -> bool:
    while into and (got := os.readv(descriptor, [into])):
        into = into[got:]
    return not into


def _send(descriptor: int, number: int, data: bytes | memoryview) -> None:
    os.write(descriptor, HEADER.pack(number, len(data)))
    while data:
        data = data[os.write(descriptor, data) :]


if __name__ == "__main__":
    serve(sys.argv[1:])
