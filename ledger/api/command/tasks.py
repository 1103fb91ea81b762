"""The commands that make up a study, as a suite lists them or as they were recorded, in order."""

import fnmatch
import graphlib
import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ledger.disk import names
from ledger.errors import LedgerError
from ledger.footprints import folder_of, path_of
from ledger.formats.command import commands
from ledger.formats.command.commands import Command, Declaration, outermost, within
from ledger.records import Record
from ledger.release.suites import Suite
from verifier.engine.staleness import Timeline

PATTERN = re.compile(r"[*?\[]")
"""An input with one of these characters is a pattern, unless a file has that very name."""

_NEEDS_A_SHELL = re.compile(r"[|&;<>()$`*?\[{~#\n]|^\s*\w+=")
_QUOTED = re.compile(r"""'[^']*'|"[^"$`\\]*\"""")


@dataclass(frozen=True, eq=False)
class Task:
    """A command that should be up to date, with the record that last ran it, if there is one."""

    name: str
    folder: str
    """It runs in this folder, given from the project's top folder."""
    stated: Declaration
    record: Record | None
    listed: bool
    """A suite lists it, so the suite says what it should be. Otherwise its record does."""

    def path(self, name: str) -> str:
        return names.normalise(posixpath.normpath(posixpath.join(self.folder, name)))

    @cached_property
    def outputs(self) -> list[str]:
        return outermost(map(self.path, [*self.stated.outputs, *self.stated.not_compared]))


Graph = Mapping[Task, Sequence[Task]]
"""Each task with those whose outputs it reads. A task comes after all of those."""


def listed(suite: Suite, folder: str, timeline: Timeline) -> list[Task]:
    """Read the steps of a suite that lies in a folder, and find the record of each."""
    recorded = {
        path_of(record, path): record
        for record in timeline.current_steps()
        if record.step == commands.STEP
        for path in record.parameters["outputs"]
    }
    found = []
    for number, step in enumerate(suite.steps, 1):
        what = f"{suite.path}, step {step.get('name', number)}"
        stated = _declaration(step, what)
        task = Task(step.get("name", ""), folder, stated, None, listed=True)
        name = task.name or posixpath.relpath(task.outputs[0], folder or ".")
        notes = {commands.NAME: name, commands.SUITE: suite.path.name}
        # Of an output that several steps wrote, such as a log, the record may be another step's.
        candidates = [recorded[path] for path in task.outputs if path in recorded]
        record = max(candidates, key=candidates.count, default=None)
        found.append(replace(task, name=name, stated=replace(stated, notes=notes), record=record))
    _refuse_clashes(found, suite.path)
    return found


def of_record(record: Record) -> Task:
    """Describe a recorded command as it would have to be given again."""
    command, notes = Command.of(record), record.notes
    stated_folders = notes.get(commands.INPUT_FOLDERS)
    folders = list(map(str, stated_folders)) if isinstance(stated_folders, list) else []
    names.check_all({folder_of(record), *folders} - {"", "."}, record.label)
    composed = list(map(names.normalise, folders))
    single = [] if "." in folders else [n for n in record.inputs if not within(n, composed)]
    stated = Declaration(
        argv=command.argv,
        inputs=[*folders, *map(command.spelled, single)],
        outputs=list(map(command.spelled, command.outputs)),
        not_compared=list(map(command.spelled, command.not_compared)),
        variables=[f"{name}={value}" for name, value in command.variables.items()],
        notes={key: str(notes[key]) for key in (commands.NAME, commands.SUITE) if key in notes},
    )
    name = stated.notes.get(commands.NAME) or path_of(record, command.outputs[0])
    return Task(name, folder_of(record), stated, record, listed=False)


def beside(found: Sequence[Task], timeline: Timeline) -> list[Task]:
    """Give the tasks of the current records whose place none of the tasks `found` takes."""
    taken = {task.record.index for task in found if task.record}
    written = {path for task in found for path in task.outputs}
    return [
        of_record(record)
        for record in timeline.current_steps()
        if record.step == commands.STEP and record.index not in taken
        if written.isdisjoint(way for path in timeline.files(record) for way in _ways(path))
    ]


class Writers:
    """Finds the tasks that write a path, something in it, or a folder that holds it."""

    def __init__(self, found: Iterable[Task], timeline: Timeline) -> None:
        self._at: defaultdict[str, list[Task]] = defaultdict(list)
        self._under: defaultdict[str, list[Task]] = defaultdict(list)
        for task in found:
            # Recorded commands may share an output folder, so only their files tell them apart.
            recorded = None if task.listed else task.record
            for path in timeline.files(recorded) if recorded else task.outputs:
                self._at[path].append(task)
                for folder in _ways(path)[1:]:
                    self._under[folder].append(task)

    def of(self, path: str) -> list[Task]:
        found = [task for way in _ways(path) for task in self._at.get(way, ())]
        found += self._under.get(path, ())
        if PATTERN.search(path):
            for match in fnmatch.filter([*self._at, *self._under], path):
                if "**" in path or match.count("/") == path.count("/"):
                    found += [*self._at.get(match, ()), *self._under.get(match, ())]
        return list(dict.fromkeys(found))


def ordered(found: Sequence[Task], writers: Writers) -> Graph:
    """Put the tasks in an order in which each comes after those whose outputs it reads."""
    needs = {
        task: {w: None for name in task.stated.inputs for w in writers.of(task.path(name))}
        for task in found
    }
    for task in found:
        needs[task].pop(task, None)
    while True:
        try:
            order = list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError as error:
            _break_cycle(error.args[1], needs)
        else:
            return {task: list(needs[task]) for task in order}


def with_needs(graph: Graph, wanted: Iterable[Task]) -> Graph:
    """Keep only the wanted tasks and those that they rest on."""
    kept = set(wanted)
    for task in reversed(list(graph)):
        if task in kept:
            kept.update(graph[task])
    return {task: needs for task, needs in graph.items() if task in kept}


def _break_cycle(cycle: Sequence[Task], needs: Mapping[Task, dict[Task, None]]) -> None:
    """Refuse a suite's cycle. Recorded commands did run in some order, so keep to that one."""
    if any(task.listed for task in cycle):
        circle = " → ".join(task.name for task in cycle)
        raise LedgerError(f"these steps read each other's outputs in a circle: {circle}")
    first = min(range(1, len(cycle)), key=lambda n: getattr(cycle[n].record, "index", 0))
    del needs[cycle[first]][cycle[first - 1]]


def _ways(path: str) -> list[str]:
    """List a path and each folder above it, up to the top folder, which is "."."""
    parts = path.split("/")
    return [*("/".join(parts[:end]) for end in range(len(parts), 0, -1)), "."]


def _declaration(step: Mapping[str, Any], what: str) -> Declaration:
    inputs, outputs, loose = (_paths(step, k, what) for k in ("inputs", "outputs", "not_compared"))
    if not outputs and not loose:
        raise LedgerError(f"{what}: name at least one file that it writes, in outputs")
    if "." in (*outputs, *loose):
        raise LedgerError(f"{what}: the suite's folder cannot be an output: name what is in it")
    variables = step.get("env", [])
    if isinstance(variables, dict):
        variables = [f"{name}={value}" for name, value in variables.items()]
    return Declaration(
        argv=_argv(step["command"], what),
        inputs=inputs,
        outputs=outputs,
        not_compared=loose,
        variables=variables,
    )


def _paths(step: Mapping[str, Any], key: str, what: str) -> list[str]:
    given = step.get(key, [])
    paths = list(map(posixpath.normpath, [given] if isinstance(given, str) else given))
    for path in paths:
        if path.startswith("/") or path.split("/")[0] == "..":
            raise LedgerError(f"{what}: {path} lies outside the suite's folder, where it runs")
    return paths


def _argv(command: str | Sequence[object], what: str) -> list[str]:
    """Split a command line into words, or hand it to a shell if it needs one."""
    if not isinstance(command, str):
        return list(map(str, command))
    line = command.strip()
    if not line:
        raise LedgerError(f"{what}: its command is empty")
    if _NEEDS_A_SHELL.search(_QUOTED.sub("", line)):
        return ["sh", "-ec", line]
    try:
        return shlex.split(line)
    except ValueError as error:
        raise LedgerError(f"{what}: its command has a quotation mark that never ends") from error


def _refuse_clashes(found: Sequence[Task], suite: Path) -> None:
    owners: dict[str, Task] = {}
    for task, path in _each_output(found):
        if owners.setdefault(path, task) is not task:
            raise LedgerError(
                f"{suite}: the steps {owners[path].name} and {task.name} write {path}"
            )
    for task, path in _each_output(found):
        for folder in _ways(path)[1:]:
            if folder in owners:
                raise LedgerError(
                    f"{suite}: the step {task.name} writes {path}, in a folder that is the output "
                    f"of {owners[folder].name}: name that step's files one by one"
                )
    named: dict[str, Task] = {}
    for task in found:
        if named.setdefault(task.name, task) is not task:
            raise LedgerError(f"{suite} has two of [[step]] named {task.name}")


def _each_output(found: Sequence[Task]) -> Iterator[tuple[Task, str]]:
    return ((task, path) for task in found for path in task.outputs)
