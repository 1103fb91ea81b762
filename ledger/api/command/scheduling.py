"""Runs a study's stale tasks in order, several at a time, and records each as it ends.

Only the commands themselves run in threads. All else happens in the calling thread, which enters
a task's folder to prepare it and again to record it.
"""

import contextlib
import graphlib
import os
import shlex
import shutil
import sys
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from ledger.api.command.recording import Prepared, Ran, Recorder
from ledger.api.command.study import Study
from ledger.api.command.tasks import Task
from ledger.api.workspace import Workspace
from ledger.disk import files
from ledger.errors import LedgerError
from ledger.footprints import folder_of, path_of
from ledger.formats.command import commands
from ledger.formats.command.commands import Command, within
from ledger.output.progress import note
from ledger.release import location
from producers.command import toolchain

REPLACED = "replaced"
"""This folder of a ledger keeps the edited outputs that a run would otherwise have overwritten."""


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
        self._cleared: dict[Task, dict[Path, tuple[str, int]]] = {}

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
            for task in list(self._cleared):
                self._put_back(task)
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
            self._clear(task)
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
            self._put_back(task)

    def _clear(self, task: Task) -> None:
        """Take a task's recorded outputs away, so that it starts as a replay would.

        Otherwise a file that it no longer writes would stay in its folder, and be read as new.
        """
        cleared = self._cleared[task] = {}
        if not (record := task.record):
            return
        command, timeline = Command.of(record), self._project.timeline
        folder = self._project.top / folder_of(record)
        for name in timeline.footprints[record.index].files:
            path, file = path_of(record, name), folder / command.spelled(name)
            is_own = timeline.writers[path].index == record.index and within(path, task.outputs)
            if is_own and file.is_file() and not file.is_symlink():
                digest = files.hash_file(file)[0]
                if not self._workspace.log.objects.holds(digest):
                    self._keep_edited(file, path, digest)
                cleared[file] = digest, file.stat().st_mode
                file.unlink()
                for above in Path(name).parents[:-1]:
                    if above.as_posix() not in command.folders:
                        with contextlib.suppress(OSError):  # It still holds something.
                            (folder / above).rmdir()
        for name in () if task.listed else command.folders:
            (folder / command.spelled(name)).mkdir(parents=True, exist_ok=True)

    def _keep_edited(self, file: Path, path: str, digest: str) -> None:
        with files.new_file(self._workspace.folder / REPLACED / digest) as copy:
            shutil.copyfile(file, copy)
        place = f"{location.FOLDER}/{REPLACED}/{digest}"
        self.warnings.append(f"{path} had been edited outside its step, and is kept as {place}")

    def _put_back(self, task: Task) -> None:
        """Restore the outputs that were taken away for a run that recorded nothing."""
        for file, (digest, mode) in self._cleared.pop(task, {}).items():
            kept = self._workspace.folder / REPLACED / digest
            with files.new_file(file, mode=mode & 0o777, durable=False) as copy:
                stored = kept if kept.exists() else self._workspace.log.objects.path(digest)
                shutil.copyfile(stored, copy)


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
