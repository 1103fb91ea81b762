"""`ledger exec`: runs a user's command, and records it with its inputs, outputs and log."""

import os
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ledger import records
from ledger.api.command import declaring
from ledger.api.command.study import timeline_of
from ledger.api.record.retracting import refuse_retracted
from ledger.api.workspace import Workspace
from ledger.checks import Check, exit_code
from ledger.disk import digests, documents, files, names, walking
from ledger.errors import LedgerError, UsageError
from ledger.formats.command import commands
from ledger.formats.command.commands import Command, Declaration, within
from ledger.output.progress import note
from ledger.output.text import count
from ledger.records import Record, Step
from ledger.release import location
from ledger.release.location import PathLike
from ledger.results import Outcome
from ledger.runtime import environment
from producers.command import privacy, running, toolchain
from verifier.engine.staleness import Timeline

_MOST_LISTED = 20
_EMPTY = documents.sha256(b"")


@dataclass(frozen=True)
class Checked(Outcome):
    """A recorded command, with the checks of the replay that followed at once."""

    checks: Sequence[Check]

    @property
    def exit_code(self) -> int:
        return exit_code(self.checks)


@dataclass(frozen=True)
class Ran:
    log: bytes
    started: str
    finished: str


@dataclass(frozen=True, kw_only=True)
class Prepared:
    """A command that is ready to run. Only running it is free of the process's working folder."""

    folder: Path
    program: running.Program
    command: Command
    software: toolchain.Toolchain
    search_first: Sequence[str]
    read: Mapping[str, Path]
    digests: Mapping[str, str]
    before: Mapping[Path, str]
    """These are the stamps of the files that already lay among its outputs."""
    to_add: Sequence[str]
    notes: Mapping[str, object]
    warnings: Sequence[str]

    def run(self, show: Callable[[str], object]) -> Ran:
        variables = dict(self.command.variables)
        if self.search_first:
            variables["PATH"] = os.pathsep.join([*self.search_first, *os.get_exec_path()])
        started = environment.now()
        log = running.run(self.program, self.command.argv[1:], variables, self.folder, show)
        return Ran(log, started, environment.now())


def record_command(
    argv: Sequence[str],
    *,
    inputs: Sequence[PathLike] = (),
    outputs: Sequence[PathLike] = (),
    not_compared: Sequence[PathLike] = (),
    variables: Sequence[str] = (),
    check: bool = False,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
) -> Outcome:
    """Run a command here, unconfined, and record it if it succeeds.

    Paths are files or folders under the working folder. A strict replay must write the outputs in
    `not_compared`, but their bytes may differ. Each of the `variables` is NAME or NAME=VALUE.
    With `check`, the recorded command is replayed at once, and the exit code tells how that went.
    """
    if isinstance(argv, str) or not argv:
        raise UsageError("give the command as a program and its arguments, after --")
    workspace = Workspace(ledger, key)
    recorder = Recorder(workspace, timeline_of(workspace), digests.Digests(workspace.folder))
    stated = Declaration(
        argv=list(map(os.fspath, argv)),
        inputs=[os.fspath(path) for path in inputs],
        outputs=[os.fspath(path) for path in outputs],
        not_compared=[os.fspath(path) for path in not_compared],
        variables=variables,
    )
    prepared = recorder.prepare(stated)
    ran = prepared.run(lambda text: print(text, end="", file=sys.stderr, flush=True))
    record = recorder.record(prepared, ran)
    outcome = _outcome(record, prepared, recorder.timeline)
    if not check:
        return outcome
    from ledger.api.command import checking

    trial = checking.replay_now(record, workspace)
    return Checked([*outcome.lines, *trial.lines], {**outcome.facts, **trial.facts}, trial.checks)


class Recorder:
    """Records commands that run in the working folder, and keeps a timeline up to date."""

    def __init__(self, workspace: Workspace, timeline: Timeline, disk: digests.Digests) -> None:
        self.workspace, self.timeline, self.disk = workspace, timeline, disk
        self._software: dict[tuple[Path | None, Path], toolchain.Toolchain] = {}

    def prepare(self, stated: Declaration, search_first: Sequence[str] = ()) -> Prepared:
        """Refuse what cannot be recorded before any time is spent, and note the files' state."""
        program, here = running.locate(stated.argv[0], search_first), Path.cwd()
        found = declaring.find_inputs(stated.inputs, self.workspace.folder)
        command = declaring.declare(program, stated, found)
        self.workspace.require_writable()
        read = {names.normalise(name): path for name, path in found.files.items()}
        hashed = _digests(read)
        refuse_retracted(self.workspace, hashed)
        to_add, warnings = self._trace(hashed)
        if (program.installed, here) not in self._software:
            self._software[program.installed, here] = toolchain.discover(
                program.installed, here, search_first
            )
        folders = sorted({declaring.relative(p) for p in stated.inputs if Path(p).is_dir()})
        return Prepared(
            folder=here,
            program=program,
            command=command,
            software=self._software[program.installed, here],
            search_first=search_first,
            read=read,
            digests=hashed,
            before=_stamps(command),
            to_add=to_add,
            notes={**stated.notes, **({commands.INPUT_FOLDERS: folders} if folders else {})},
            warnings=warnings,
        )

    def record(self, prepared: Prepared, ran: Ran) -> Record:
        """Record a command that has succeeded, unless it broke what was declared of it."""
        stamps = {path: digests.stamp(path) for path in prepared.read.values() if path.exists()}
        if changed := prepared.digests.items() - _digests(prepared.read).items():
            name = min(changed)[0]
            raise LedgerError(f"the command changed its input {name}: nothing is recorded")
        written = _written(prepared, self.workspace)
        stamps |= {path: digests.stamp(path) for path in written.values()}
        privacy.refuse_leaks(written)
        command, software = prepared.command, prepared.software
        command = replace(command, spellings={**command.spellings, **declaring.spellings(written)})
        step = Step(
            commands.STEP,
            {**written, commands.LOG: privacy.scrub(ran.log, software.prefixes)},
            inputs=prepared.digests,
            parameters=command.parameters(),
            version=commands.VERSION,
            environment={commands.SOFTWARE: software.software()},
            notes=prepared.notes,
            started=ran.started,
            finished=ran.finished,
        )
        toolchain.remember(prepared.program.name, software)
        # A step that ran meanwhile may have added the same input.
        new = self._trace({name: prepared.digests[name] for name in prepared.to_add})[0]
        sources = [Step(records.ADD, {name: prepared.read[name] for name in new})] if new else []
        recorded = self.workspace.append([*sources, self.workspace.placed(step)])
        for record in recorded:
            if record.index not in self.timeline.footprints:
                self.timeline.add(record)
        both = {**recorded[-1].inputs, **recorded[-1].outputs}
        for name, path in {**prepared.read, **written}.items():
            self.disk.remember(path, stamps[path], both[names.normalise(name)])
        self.disk.save()
        return recorded[-1]

    def _trace(self, hashed: Mapping[str, str]) -> tuple[list[str], list[str]]:
        """List the inputs that must be added, and warn of those that are not what they seem."""
        timeline, folder = self.timeline, location.working_folder(self.workspace.folder)
        to_add, warnings = [], []
        for name, digest in hashed.items():
            path = f"{folder}/{name}" if folder else name
            latest, stale = timeline.latest.get(path), timeline.replaced(path, digest)
            is_output = any(r.step != records.ADD for r in timeline.givers(path, digest))
            # A copy of an output keeps its lineage. All empty files are alike, so none is a copy.
            makers = timeline.makers(path, digest) if digest != _EMPTY else []
            is_copy = not latest and any(maker.step != records.ADD for maker in makers)
            if stale and is_output:
                remedy = "run that step again" if stale.latest.digest else "delete the file"
                warnings.append(f"the command reads {stale}: {remedy}, or the result is stale")
            elif stale or not (latest or is_copy):
                to_add.append(name)
            if (writer := timeline.writers.get(path)) and not is_output:
                warnings.append(
                    f"{name} was changed outside any recorded step: record {writer.index} wrote "
                    f"{timeline.files(writer)[path][:12]}, and the command reads {digest[:12]}. "
                    "No replay can lead from the one to the other, so make the change in a script"
                )
        return to_add, warnings


def _digests(read: Mapping[str, Path]) -> dict[str, str]:
    return {name: files.hash_file(path)[0] for name, path in read.items() if path.exists()}


def _stamps(command: Command) -> dict[Path, str]:
    tops = [Path(command.spelled(path)).absolute() for path in command.outputs]
    found = (path for top in tops for path in (top, *top.rglob("*")))
    return {path: digests.stamp(path) for path in found if path.is_file()}


def _written(prepared: Prepared, workspace: Workspace) -> dict[str, Path]:
    """Find the outputs that this run wrote. A file left from an earlier run does not count."""
    command = prepared.command
    tops = [top for top in map(command.spelled, command.outputs) if Path(top).exists()]
    found = walking.walk(tops, [files.PARTIAL], workspace.folder).files
    fresh = {
        n: path for n, path in found.items() if prepared.before.get(path) != digests.stamp(path)
    }
    for path in (*command.outputs, *command.not_compared):
        if not any(within(names.normalise(name), [path]) for name in fresh):
            old = " (the one there is older)" if Path(command.spelled(path)).is_file() else ""
            raise LedgerError(f"the command did not write {path}{old}: nothing is recorded")
    if old_files := [name for name in found if name not in fresh]:
        left = count(len(old_files), "file")
        note(f"Left out {left} that it did not write, such as {old_files[0]}.")
    return fresh


def _outcome(record: Record, prepared: Prepared, timeline: Timeline) -> Outcome:
    command = prepared.command
    made = [
        {"name": name, "sha256": digest, "compared": command.compares(name)}
        for name, digest in record.outputs.items()
        if name != commands.LOG
    ]
    listed = [
        f"{file['sha256']}  {file['name']}{'' if file['compared'] else ' (not compared)'}"
        for file in made
    ]
    lines = listed if len(listed) <= _MOST_LISTED else []
    sizes = f"{count(len(record.inputs), 'input')}, {count(len(made), 'output')} and its log"
    lines.append(f"Record {record.index} holds {shlex.join(command.argv)}, with {sizes}.")
    superseded = [index for index, by in timeline.superseded.items() if by.index == record.index]
    lines += [f"It supersedes record {index}." for index in superseded]
    lines += [f"Warning: {warning}." for warning in prepared.warnings]
    facts = {
        "record": record.digest,
        "index": record.index,
        "argv": list(command.argv),
        "inputs": [{"name": name, "sha256": digest} for name, digest in record.inputs.items()],
        "outputs": made,
        "log_sha256": record.outputs[commands.LOG],
        "supersedes": superseded,
        "warnings": list(prepared.warnings),
    }
    return Outcome(lines, facts)
