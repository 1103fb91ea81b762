"""Runs a study's stale tasks in order, several at a time, and records each as it ends.

Only the commands themselves run in threads. All else happens in the calling thread, which enters
a task's folder to prepare it and again to record it.
"""

import contextlib
import graphlib
import os
import shlex
import sys
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from ledger.api.command.clearing import Clearing
from ledger.api.command.recording import Prepared, Ran, Recorder
from ledger.api.command.study import Study
from ledger.api.command.tasks import Task
from ledger.api.workspace import Workspace
from ledger.errors import LedgerError
from ledger.formats.command import commands
from ledger.formats.command.commands import within
from ledger.output.progress import note
from producers.command import toolchain


class Ending(NamedTuple):
    outcome: Literal["ran", "fresh", "failed", "blocked"]
    detail: str = ""
    record: int | None = None


class Scheduler:
    def __init__(self, workspace: Workspace, study: Study, due: Collection[Task]) -> None:
        self.warnings: list[str] = []
        self._workspace, self._graph, self._project = workspace, study.graph, study.project
        self._due = set(due)
        self._recorder = Recorder(workspace, study.project.timeline, study.project.disk)
        self._ended: dict[Task, Ending] = {}
        self._cleared: dict[Task, Clearing] = {}

    def run(self, jobs: int | None) -> dict[Task, Ending]:
        """Run what is stale. A failure holds back only the tasks that rest on it."""
        self._workspace.require_writable()
        order = graphlib.TopologicalSorter(self._graph)
        order.prepare()
        ready, jobs = deque[Task](), jobs or os.cpu_count() or 1
        running: dict[Future[Ran], tuple[Task, Prepared]] = {}
        try:
            with ThreadPoolExecutor(jobs) as threads:
                while order.is_active():
                    ready.extend(order.get_ready())
                    busy = [task for task, _ in running.values()]
                    free = next((task for task in ready if not _shares_output(task, busy)), None)
                    if free and len(running) < jobs:
                        ready.remove(free)
                        if prepared := self._start(free):
                            running[threads.submit(_run, free, prepared)] = free, prepared
                        else:
                            order.done(free)
                        continue
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        task, prepared = running.pop(future)
                        self._finish(task, prepared, future)
                        order.done(task)
        finally:
            for clearing in self._cleared.values():
                clearing.put_back()
        return {task: self._ended[task] for task in self._graph if task in self._due}

    def _start(self, task: Task) -> Prepared | None:
        """Prepare a task to run. If it need not or cannot run, note why and give None."""
        needs = self._graph[task]
        if held := [n for n in needs if self._ended[n].outcome in ("failed", "blocked")]:
            self._ended[task] = Ending("blocked", f"it comes after {held[0].name}")
            return None
        if task not in self._due or not (changes := self._project.changes(task)):
            self._ended[task] = Ending("fresh", record=task.record.index if task.record else None)
            return None
        note(f"Running {task.name}, as {changes[0].text}: {shlex.join(task.stated.argv)}")
        with self._attempt(task):
            stated = replace(task.stated, inputs=self._project.inputs(task))
            clearing = self._cleared[task] = Clearing(task, self._project, self._workspace)
            self.warnings += clearing.take_away()
            for path in (*stated.outputs, *stated.not_compared) if task.listed else ():
                Path(path).parent.mkdir(parents=True, exist_ok=True)
            prepared = self._recorder.prepare(stated, _recorded_search_path(task))
            self.warnings += prepared.warnings
            return prepared
        return None

    def _finish(self, task: Task, prepared: Prepared, future: Future[Ran]) -> None:
        with self._attempt(task):
            record = self._recorder.record(prepared, future.result())
            del self._cleared[task]
            before = {**task.record.outputs, commands.LOG: ""} if task.record else None
            is_same = {**record.outputs, commands.LOG: ""} == before
            same = ", with the same outputs" if is_same else ""
            self._ended[task] = Ending("ran", f"record {record.index}{same}", record.index)

    @contextlib.contextmanager
    def _attempt(self, task: Task) -> Iterator[None]:
        """Work in a task's folder, and turn a fault into the failure of that task alone."""
        try:
            with contextlib.chdir(self._project.top / task.folder):
                yield
        except (LedgerError, OSError) as error:
            self._ended[task] = Ending("failed", str(error))
            if clearing := self._cleared.pop(task, None):
                clearing.put_back()


def _shares_output(task: Task, others: Collection[Task]) -> bool:
    """Two commands that write into one folder at once would each record the other's files."""
    theirs = [path for other in others for path in other.outputs]
    own = task.outputs
    return any(within(path, theirs) for path in own) or any(within(path, own) for path in theirs)


def _recorded_search_path(task: Task) -> list[str]:
    """Find the environment that a command was recorded in, since its record holds no path."""
    if task.listed or not task.record:
        return []
    noted = toolchain.remembered(task.stated.argv[0], commands.software(task.record))
    return noted.path if noted else []


def _run(task: Task, prepared: Prepared) -> Ran:
    """Run a command, and show each line that it prints under the task's name."""
    unfinished = ""

    def show(text: str) -> None:
        nonlocal unfinished
        *lines, unfinished = (unfinished + text).split("\n")
        sys.stderr.write("".join(f"[{task.name}] {line}\n" for line in lines))
        sys.stderr.flush()

    try:
        return prepared.run(show)
    finally:
        show("\n" if unfinished else "")
