"""Takes a task's old outputs away before it runs, and puts them back if it records nothing.

A task then starts as its replay would, and a file that it no longer writes is not read as new.
"""

import contextlib
import shutil
from pathlib import Path

from ledger.api.command.changes import Project
from ledger.api.command.tasks import Task
from ledger.api.workspace import Workspace
from ledger.disk import files
from ledger.footprints import folder_of, path_of
from ledger.formats.command.commands import Command, within
from ledger.output.progress import note
from ledger.output.text import count
from ledger.records import Record
from ledger.release import location

REPLACED = "replaced"
"""This folder of a ledger keeps the edited outputs that a run would otherwise have overwritten."""
UNFINISHED = "unfinished"
"""This folder of a ledger keeps what a failed run left in an output folder, under its own path."""


class Clearing:
    def __init__(self, task: Task, project: Project, workspace: Workspace) -> None:
        self._task, self._project, self._workspace = task, project, workspace
        self._copies: dict[Path, tuple[Path, int]] = {}
        """For each file that was removed, this gives a copy of its bytes, and its mode."""
        self._links: dict[Path, Path] = {}
        self._found = self._outputs_on_disk()

    def take_away(self) -> list[str]:
        """Remove the recorded outputs, and links into a store. Warn of each edited output."""
        for link in filter(_leads_into_a_store, self._found):
            self._links[link] = link.readlink()
            link.unlink()
        return self._remove_recorded(self._task.record) if self._task.record else []

    def put_back(self) -> None:
        """Leave the outputs as they were before a run that failed or was interrupted."""
        top = self._project.top
        # Later steps would read a half-written file in a folder, and no new run need replace it.
        left = self._outputs_on_disk() - self._found - {top / path for path in self._task.outputs}
        for file in left:
            kept = self._workspace.folder / UNFINISHED / file.relative_to(top)
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, kept)
        if left:
            place = f"{location.FOLDER}/{UNFINISHED}"
            note(f"Moved {count(len(left), 'file')} that {self._task.name} left to {place}.")
        for link, target in self._links.items():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(target)
        for file, (source, mode) in self._copies.items():
            with files.new_file(file, mode=mode & 0o777, durable=False) as copy:
                shutil.copyfile(source, copy)

    def _outputs_on_disk(self) -> set[Path]:
        tops = [self._project.top / path for path in self._task.outputs]
        found = (path for top in tops for path in (top, *top.rglob("*")))
        return {
            path for path in found if path.is_file() or (path.is_symlink() and not path.exists())
        }

    def _remove_recorded(self, record: Record) -> list[str]:
        task, timeline, objects = self._task, self._project.timeline, self._workspace.log.objects
        command, folder, warnings = Command.of(record), self._project.top / folder_of(record), []
        for name in timeline.footprints[record.index].files:
            path, file = path_of(record, name), folder / command.spelled(name)
            is_own = timeline.writers[path].index == record.index and within(path, task.outputs)
            if not is_own or not file.is_file() or file.is_symlink():
                continue
            digest = files.hash_file(file)[0]
            if objects.holds(digest):
                source = objects.path(digest)
            else:
                source = self._workspace.folder / REPLACED / digest
                with files.new_file(source) as copy:
                    shutil.copyfile(file, copy)
                place = f"{location.FOLDER}/{REPLACED}/{digest}"
                warnings.append(f"{path} had been edited outside its step, and is kept as {place}")
            self._copies[file] = source, file.stat().st_mode
            file.unlink()
            for above in Path(name).parents[:-1]:
                if above.as_posix() not in command.folders:
                    with contextlib.suppress(OSError):  # It still holds something.
                        (folder / above).rmdir()
        for name in () if task.listed else command.folders:
            (folder / command.spelled(name)).mkdir(parents=True, exist_ok=True)
        return warnings


def _leads_into_a_store(path: Path) -> bool:
    """Tell a link as DataLad and DVC make them from one that sends an output to another disk.

    Theirs lead to a read-only file, or to none if it was dropped. Writing through one would fail,
    or would damage their store.
    """
    if not path.is_symlink():
        return False
    return not path.stat().st_mode & 0o222 if path.exists() else not path.resolve().parent.exists()
