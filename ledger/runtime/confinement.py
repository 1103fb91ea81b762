"""Work on a stranger's input in a child process that has limits on time and memory.

The parent calls `run`, and the worker's module calls `serve`. The job goes in as one JSON value and
each reply comes back as one line of JSON, so the replies made before a crash are kept. This is no
sandbox: it protects against a parser that loops or crashes, and not against a hostile program.
"""

import contextlib
import faulthandler
import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from ledger.disk import documents
from ledger.errors import LedgerError, UnavailableError
from ledger.runtime.executor import ONE_THREAD

_Job = TypeVar("_Job")
_Reply = TypeVar("_Reply")


@dataclass(frozen=True)
class Limits:
    """What a worker may use. Windows can limit neither memory nor CPU time, only elapsed time."""

    seconds: int
    """The elapsed time allowed for each reply; with `cpu_time`, the CPU time allowed for all."""
    memory_bytes: int
    cpu_time: bool = False


def run(
    module: str, job: object, reply_type: type[_Reply], limits: Limits
) -> tuple[list[_Reply | LedgerError], Literal["done", "late", "crashed"]]:
    """Give a job to a worker's module, and return the worker's replies and how it ended."""
    worker = subprocess.run(
        # With -P, no module loads from the working folder, which may hold a stranger's files.
        [sys.executable, "-P", "-m", module],
        input=json.dumps([limits, job], default=vars).encode(),
        env=os.environ | ONE_THREAD | {"RAYON_NUM_THREADS": "1"},  # Each thread takes memory.
        capture_output=True,
        check=False,
    )
    errors = {"error": LedgerError, "unavailable": UnavailableError}
    replies = [
        errors[tag](value) if tag in errors else documents.typed(value, reply_type, "a reply")
        for tag, value in map(json.loads, worker.stdout.split(b"\n")[:-1])
    ]
    if not worker.returncode:
        return replies, "done"
    out_of_cpu = worker.returncode == -getattr(signal, "SIGXCPU", 0)
    return replies, "late" if out_of_cpu or b"Timeout (" in worker.stderr else "crashed"


def serve(job_type: type[_Job], work: Callable[[_Job], Iterable[object]]) -> None:
    """Read the job, apply the limits, and send the parent each reply that `work` yields.

    A LedgerError, yielded or raised, is sent as a reply. Yielding None only restarts the clock.
    """
    stated, job = json.load(sys.stdin.buffer)
    limits = Limits(**stated)
    if not _limit_resources(limits):
        limits = replace(limits, cpu_time=False)
    _restart_clock(limits)
    try:
        for reply in work(documents.typed(job, job_type, "the job")):
            if reply is not None:
                _send(reply)
            _restart_clock(limits)
    except LedgerError as error:
        _send(error)


def allow(seconds: int) -> None:
    """In a worker, allow this much time for the next piece of work, in place of the usual limit."""
    # This watchdog is a C thread, so it ends even a function that ignores interrupts.
    faulthandler.dump_traceback_later(seconds, exit=True)


def _send(reply: object) -> None:
    if isinstance(reply, LedgerError):
        reply, tag = str(reply), "unavailable" if isinstance(reply, UnavailableError) else "error"
    else:
        tag = "value"
    print(json.dumps([tag, reply], default=vars), flush=True)


def _restart_clock(limits: Limits) -> None:
    if not limits.cpu_time:
        allow(limits.seconds)


def _limit_resources(limits: Limits) -> bool:
    """Apply the limits on memory and CPU time, and tell whether this system has such limits."""
    try:
        import resource
    except ImportError:
        return False
    caps = {resource.RLIMIT_CORE: (0, 0), resource.RLIMIT_DATA: (limits.memory_bytes,) * 2}
    if limits.cpu_time:
        caps[resource.RLIMIT_CPU] = (limits.seconds, limits.seconds + 1)
    for name, cap in caps.items():
        with contextlib.suppress(ValueError):  # A lower limit is already in force.
            resource.setrlimit(name, cap)
    return True
