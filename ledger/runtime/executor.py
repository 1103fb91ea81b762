"""Runs independent tasks here, in local processes or on a Dask cluster, behind one interface.

A task is a module-level function of one value. Workers share no disk with the caller and never get
the signing key, so a task carries all its input and returns all its output.
"""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, Self, TypeVar

from ledger.errors import LedgerError, UnavailableError, UsageError, import_extra
from ledger.output.progress import track
from ledger.versions import PACKAGE

_Task = TypeVar("_Task")
_Value = TypeVar("_Value")

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# loky would take a large molecule's memory for a leak, restart the worker and warn the user.
_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}
_CONNECT_SECONDS = 10
_INSTALL = f"install version {PACKAGE} of this package for the scheduler and every worker"


class Executor:
    """Runs tasks on workers, which end with its `with` block. `jobs=None` uses every core."""

    def __init__(self, jobs: int | None = 1, scheduler: str | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise UsageError(f"jobs must be at least 1, not {jobs}")
        self.jobs = jobs or os.cpu_count() or 1
        self.scheduler = scheduler
        self._workers: Any = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()
        self._workers = None

    def completed(
        self, function: Callable[[_Task], _Value], tasks: Sequence[_Task], label: str
    ) -> Iterator[tuple[int, _Value]]:
        """Yield each task's position and value as it ends. A task's exception is raised here."""
        # Inside a partial, a task is hidden from Dask, which would take its dataclasses apart.
        calls = [partial(function, task) for task in tasks]
        if self.scheduler and tasks:
            values = self._on_cluster(calls)
        elif self.jobs > 1 and len(tasks) > 1:
            values = self._in_processes(calls)
        else:
            values = enumerate(map(function, tasks))
        return track(values, label, len(tasks))

    def map(
        self, function: Callable[[_Task], _Value], tasks: Sequence[_Task], label: str
    ) -> list[_Value]:
        """Run all the tasks, and return their values in the order of the tasks."""
        values = dict(self.completed(function, tasks, label))
        return [values[position] for position in range(len(tasks))]

    def _in_processes(self, calls: Sequence[Callable[[], _Value]]) -> Iterator[tuple[int, _Value]]:
        import loky  # Unlike multiprocessing, it does not run the caller's script again.

        if self._workers is None:
            follow, env = partial(_follow_parent, os.getpid()), ONE_THREAD | _NO_RESTARTS
            self._workers = loky.ProcessPoolExecutor(self.jobs, env=env, initializer=follow)
            self._cleanup.callback(self._workers.shutdown, kill_workers=True)
        positions = {self._workers.submit(call): n for n, call in enumerate(calls)}
        try:
            for future in loky.as_completed(positions):
                yield positions.pop(future), future.result()
        except loky.BrokenProcessPool as error:
            raise LedgerError("a worker died, perhaps out of memory: try fewer --jobs") from error

    def _on_cluster(self, calls: Sequence[Callable[[], _Value]]) -> Iterator[tuple[int, _Value]]:
        distributed = import_extra("distributed", "cluster")
        if self._workers is None:
            try:
                client = distributed.Client(self.scheduler, timeout=_CONNECT_SECONDS)
            except (OSError, ValueError) as error:
                raise UsageError(f"no Dask scheduler answers at {self.scheduler}") from error
            _require_our_package(self._cleanup.enter_context(client))
            self._workers = client
        positions = {self._workers.submit(call, pure=False): n for n, call in enumerate(calls)}
        try:
            for future in distributed.as_completed(list(positions)):
                yield positions.pop(future), future.result()
        except ModuleNotFoundError as error:  # This worker may have joined since they were asked.
            raise UnavailableError(f"a Dask worker lacks {error.name}: {_INSTALL}") from error
        except distributed.KilledWorker as error:
            raise LedgerError(f"a task kept killing its worker: {error}") from error


def _require_our_package(client: Any) -> None:
    """Ask each process of a cluster for its version. The scheduler unpickles the tasks too."""
    for who, ask in (
        ("the Dask scheduler", lambda: [client.run_on_scheduler(_version)]),
        ("a Dask worker", lambda: client.run(_version).values()),
    ):
        try:
            others = set(ask()) - {PACKAGE}
        except Exception as error:  # Dask passes on a worker's fault as a plain Exception.
            raise UnavailableError(f"{who} cannot load ledger ({error}): {_INSTALL}") from error
        if others:
            raise UnavailableError(f"{who} has version {min(others)}: {_INSTALL}")


def _version() -> str:
    return PACKAGE


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
