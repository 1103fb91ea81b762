"""Compares a task with its record and the working folder, to say why it must run again."""

import contextlib
import glob
import os
import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ledger import records
from ledger.api.command.tasks import PATTERN, Task
from ledger.disk import names, walking
from ledger.disk.digests import Digests
from ledger.errors import LedgerError
from ledger.footprints import folder_of, path_of
from ledger.formats.command.commands import Command, outermost, within
from ledger.records import Record
from verifier.engine.staleness import Timeline


@dataclass(frozen=True)
class Change:
    text: str
    alters_result: bool = True
    """This is false if the record still holds, and a working file is only missing or edited."""


@dataclass(frozen=True)
class Project:
    """A project's top folder, with what the log and the disk say of the files in it."""

    top: Path
    ledger: Path
    timeline: Timeline
    disk: Digests

    def inputs(self, task: Task) -> list[str]:
        """Give a task's inputs, with each pattern replaced by what it matches now."""
        folder, found = f"{self.top}/{task.folder}", []
        for name in task.stated.inputs:
            is_pattern = task.listed and PATTERN.search(name) and not Path(folder, name).exists()
            matches = glob.glob(name, root_dir=folder, recursive=True) if is_pattern else []  # noqa: PTH207 (this leaves out hidden files, as a shell does)
            found += sorted(matches) or [name]
        return found

    def changes(self, task: Task) -> list[Change]:
        """List all that has changed since a task was recorded. If nothing has, it is up to date."""
        if not task.record:
            return [Change("it has not been recorded")]
        command = Command(**task.record.parameters)
        found = list(self._of_declaration(task, task.record, command)) if task.listed else []
        try:
            found += self._of_inputs(task, task.record)
        except LedgerError as error:  # Such as a link to data that has not been fetched.
            found.append(Change(str(error), alters_result=False))
        return [*found, *self._of_outputs(task.record, command)]

    def _of_declaration(self, task: Task, record: Record, command: Command) -> Iterator[Change]:
        stated = task.stated
        program, *arguments = stated.argv
        spellings = (posixpath.basename(program), f"./{posixpath.normpath(program)}")
        here = f"{self.top}/{task.folder}".rstrip("/")  # A record spells this folder as a dot.
        same_words = list(command.argv[1:]) in (
            arguments,
            [w.replace(here, ".") for w in arguments],
        )
        if not (same_words and command.argv[0] in spellings and folder_of(record) == task.folder):
            yield Change("its command has changed")
        if task.outputs != outermost(path_of(record, path) for path in command.outputs):
            yield Change("its list of outputs has changed")
        elif set(map(names.normalise, stated.not_compared)) != set(command.not_compared):
            yield Change("its list of outputs that are not compared has changed")
        asked = {}
        for name, has_value, value in (variable.partition("=") for variable in stated.variables):
            asked[name] = value if has_value else os.environ.get(name, command.variables.get(name))
        for name in sorted({*asked, *command.asked_variables}):
            if name not in command.variables or asked.get(name) != command.variables[name]:
                yield Change(f"the variable {name} has changed")

    def _of_inputs(self, task: Task, record: Record) -> Iterator[Change]:
        present, missing = self._find(task)
        for name in missing:
            yield Change(f"{task.path(name)} is missing", alters_result=False)
        for name in sorted(present.keys() - record.inputs.keys()):
            yield Change(f"{task.path(name)} is a new input")
        for name, digest in record.inputs.items():
            path, stale = path_of(record, name), self.timeline.replaced(task.path(name), digest)
            if name not in present and not within(name, missing):
                yield Change(f"{path} is no longer an input")
            elif name in present and self.disk.of(present[name]) != digest:
                yield Change(f"{path} has changed")
            elif stale and stale.latest.digest is None:
                by = stale.latest.record.index
                yield Change(f"record {by} no longer writes {path}, which should be deleted")
            elif stale:
                yield Change(f"record {stale.latest.record.index} holds a later version of {path}")
            elif not (self.timeline.givers(path, digest) or self.timeline.lineage.made_by(digest)):
                yield Change(f"{path} was retracted")

    def _find(self, task: Task) -> tuple[Mapping[str, Path], list[str]]:
        """Find the files that a task would read now, and the inputs that are not there."""
        folder, present, missing = self.top / task.folder, dict[str, Path](), []
        for name in self.inputs(task):
            if (file := folder / name).is_file():
                present[name] = file
            elif file.is_dir():
                with contextlib.chdir(folder):
                    present |= walking.walk([name], walking.IGNORED, self.ledger).files
            else:
                missing.append(names.normalise(name))
        return {names.normalise(name): path for name, path in present.items()}, missing

    def _of_outputs(self, record: Record, command: Command) -> Iterator[Change]:
        for name, digest in self.timeline.footprints[record.index].files.items():
            path = path_of(record, name)
            if self.timeline.writers[path].index != record.index:
                continue  # Another step wrote it since, as with a log that both keep.
            found = self.disk.of(Path(self.top, folder_of(record), command.spelled(name)))
            latest = self.timeline.latest[path]
            if found is None:
                yield Change(f"its output {path} is missing", alters_result=False)
            elif found != digest:
                earlier = [r for r in self.timeline.givers(path, found) if r.step != records.ADD]
                how = f"is the older one of record {earlier[-1].index}" if earlier else "was edited"
                yield Change(f"its output {path} {how}", alters_result=False)
            elif latest.digest != digest:
                text = f"record {latest.record.index} holds an edited version of its output {path}"
                yield Change(text, alters_result=False)
