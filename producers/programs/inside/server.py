"""Process 1 of the evaluator's sandbox: imports Qiskit once, and forks for each program.

Standard input and output carry frames: HEADER (a number and a length), then that many bytes.
The first frame out describes the environment. Each frame in is a program, under its CPU seconds;
the answer is the program's description of its circuits, under its exit code.

Programs and answers pass through a mapping that only one child shares, and never through this
process's heap, so every child starts from the same memory and finds nothing of another in it.
"""

import gc
import json
import mmap
import os
import platform
import shutil
import signal
import struct
import sys
import time
from importlib import metadata
from pathlib import Path
from typing import NoReturn

import numpy

from . import contract
from .walls import Walls

HEADER = struct.Struct("<iI")
MAX_ANSWER = 4 * 2**20
SCRATCH = Path("/tmp")

_WALL_SECONDS_PER_CPU_SECOND = 6
_PACKAGES = ("qiskit", "numpy", "scipy", "rustworkx", "matplotlib", "pylatexenc")

# Qiskit loads much at first use. Each child would pay for that again, so the server pays once.
_WARM_UP = """
qc = QuantumCircuit(qr, cr)
qc.h(0); qc.cx(0, 1); qc.rz(theta / 2, 1); qc.u(pi, 0, 1, 2); qc.ccx(0, 1, 2); qc.rzz(1.0, 0, 1)
qc.barrier(); qc.reset(0); qc.measure(qr, cr)
"""
_WARM_UP_DRAWING = _WARM_UP + "qc.draw('mpl')"


def serve(drawing: bool) -> None:
    if os.getpid() != 1:  # Only as process 1 is it immune to signals from its children.
        sys.exit("the evaluator runs only as the first process of a sandbox")
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
    walls, requests, answers = Walls(), os.dup(0), os.dup(1)
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    _try(walls)
    mounts = set(SCRATCH.iterdir())  # The environment itself may lie there, read-only.
    names = _warm_up(drawing)
    _send(answers, 0, json.dumps(_environment()).encode())
    os.dup2(null, 2)
    header = bytearray(HEADER.size)
    while _receive(requests, memoryview(header)):
        seconds, length = HEADER.unpack(header)
        for left in set(SCRATCH.iterdir()) - mounts:
            if left.is_dir():
                shutil.rmtree(left)
            else:
                left.unlink()
        with mmap.mmap(-1, HEADER.size + max(length, MAX_ANSWER)) as shared:
            body = memoryview(shared)[HEADER.size :]
            if not _receive(requests, body[:length]):
                os._exit(1)
            if not (child := os.fork()):
                os.close(requests)
                os.close(answers)
                _run(walls, seconds, bytes(body[:length]), names, shared)
            code = _wait(child, seconds * _WALL_SECONDS_PER_CPU_SECOND)
            _send(answers, code, body[: min(HEADER.unpack_from(shared)[1], MAX_ANSWER)])
            body.release()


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


def _warm_up(drawing: bool) -> dict[str, object]:
    first = [_WARM_UP_DRAWING] if drawing else []
    for code in first + [_WARM_UP] * 10:
        if "error" in (answer := contract.run(code, None, contract.answer_names())):
            sys.exit(f"{answer['error']}: {answer['message']}")
    numpy.random.seed(0)
    gc.collect()
    gc.freeze()  # A collection in a child would touch, and so copy, every page of the heap.
    return contract.answer_names()


def _environment() -> dict[str, str]:
    versions = {name: metadata.version(name) for name in _PACKAGES}
    return versions | {"python": platform.python_version(), "machine": platform.machine()}


def _run(
    walls: Walls, seconds: int, request: bytes, names: dict[str, object], shared: mmap.mmap
) -> NoReturn:
    try:
        walls.raise_around_self(seconds)
        code, registers = json.loads(request)
        answer = json.dumps(contract.run(code, registers, names)).encode()
        if len(answer) > MAX_ANSWER:
            answer = b'{"error": "OutputLimit", "message": "its circuit is too long to describe"}'
        shared.write(HEADER.pack(0, len(answer)) + answer)
        os._exit(0)
    finally:
        os._exit(1)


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
    serve(drawing="--drawing" in sys.argv)
