"""`ledger exec`: runs a user's command, and records it with its inputs, outputs and log."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from ledger import records
from ledger.api.record.recording import IGNORED, collect
from ledger.api.workspace import Workspace
from ledger.disk import files, names, schemas
from ledger.errors import LedgerError, UsageError
from ledger.formats.command import commands
from ledger.formats.command.commands import Command, within
from ledger.output.progress import note
from ledger.output.text import count
from ledger.records import Record, Step
from ledger.release.location import PathLike
from ledger.results import Outcome
from ledger.runtime import environment
from producers.command import privacy, running, toolchain

_MOST_LISTED = 20
_Stamps = dict[Path, tuple[int, ...]]


def record_command(
    argv: Sequence[str],
    *,
    inputs: Sequence[PathLike] = (),
    outputs: Sequence[PathLike] = (),
    not_compared: Sequence[PathLike] = (),
    variables: Sequence[str] = (),
    ledger: PathLike | None = None,
    key: PathLike | None = None,
) -> Outcome:
    """Run a command here, unconfined, and record it if it succeeds.

    Paths are files or folders under the working folder. A strict replay must write the outputs in
    `not_compared`, but their bytes may differ. Each of the `variables` is NAME or NAME=VALUE.
    """
    if isinstance(argv, str) or not argv:
        raise UsageError("give the command as a program and its arguments, after --")
    workspace = Workspace(ledger, key)
    program = running.locate(argv[0])
    read = _inputs(inputs, workspace)
    command = _declare(program, argv[1:], read, outputs, not_compared, variables)
    workspace.require_writable()
    _point_out_undeclared(command, read)
    software = toolchain.discover(program.installed, Path.cwd())
    digests, before = _digests(read), _stamps(command.outputs)
    started = environment.now()
    log = running.run(program, command.argv[1:], command.variables)
    finished = environment.now()
    if changed := digests.items() - _digests(read).items():
        raise LedgerError(f"the command changed its input {min(changed)[0]}: nothing is recorded")
    written = _written(command, before, workspace)
    privacy.refuse_leaks(written)
    step = Step(
        commands.STEP,
        {**written, commands.LOG: privacy.scrub(log, software.prefixes)},
        inputs=digests,
        parameters=command.parameters(),
        version=commands.VERSION,
        environment={commands.SOFTWARE: software.software()},
        started=started,
        finished=finished,
    )
    toolchain.remember(program.name, software)
    return _outcome(workspace.append([*_sources(read, digests, workspace), step])[-1], command)


def _relative(given: PathLike) -> str:
    path = Path(os.path.abspath(given))  # noqa: PTH100 (a link keeps its name)
    if not path.is_relative_to(Path.cwd()):
        raise UsageError(
            f"{given} lies outside the working folder: run from a folder that holds it"
        )
    return names.normalise(path.relative_to(Path.cwd()).as_posix())


def _inputs(given: Sequence[PathLike], workspace: Workspace) -> dict[str, Path]:
    for path in given:
        _relative(path)  # This refuses a path outside the working folder.
    found = collect(given, IGNORED, workspace.folder) if given else {}
    return {names.normalise(name): path for name, path in found.items()}


def _declare(
    program: running.Program,
    arguments: Sequence[str],
    read: Mapping[str, Path],
    outputs: Sequence[PathLike],
    not_compared: Sequence[PathLike],
    variables: Sequence[str],
) -> Command:
    loose = sorted(set(map(_relative, not_compared)))
    named = sorted({*map(_relative, outputs), *loose})
    declared = [path for path in named if not within(path, [p for p in named if p != path])]
    if not declared:
        raise UsageError("name at least one file that the command writes, with --out")
    if "." in declared:
        raise UsageError("the working folder cannot be an output: name files or folders in it")
    if commands.LOG.casefold() in map(str.casefold, [*read, *declared]):
        raise UsageError(f"{commands.LOG} is the name of the recorded log: rename the file")
    if both := [name for name in read if within(name, declared)]:
        raise UsageError(f"{both[0]} is both an input and an output: write the result elsewhere")
    names.check_all([*read, *declared], "cannot record the command")
    ways = {way for path in named for way in (Path(path), *Path(path).parents[:-1])}
    words = [privacy.public(word, f"argument {n}") for n, word in enumerate(arguments, 1)]
    command = Command(
        argv=[program.name, *words],
        variables=privacy.variables(variables),
        outputs=declared,
        not_compared=loose,
        folders=sorted(way.as_posix() for way in ways if way.is_dir()),
        executable=sorted(name for name, path in read.items() if path.stat().st_mode & 0o100),
    )
    names.check_all(loose, "cannot record the command")
    try:
        shlex.join([*command.argv, *command.variables.values()]).encode()
        schemas.validate(command.parameters(), "command-parameters", "cannot record the command")
    except (LedgerError, UnicodeEncodeError) as error:
        raise UsageError(str(error)) from error
    return command


def _point_out_undeclared(command: Command, read: Mapping[str, Path]) -> None:
    for word in command.argv[0 if "/" in command.argv[0] else 1 :]:
        name = word.rpartition("=")[2].removeprefix("./")
        declared = name in read or within(name, command.outputs)
        if not declared and os.path.isfile(name):  # noqa: PTH113 (a word may be too long for a path)
            note(f"{name} is not declared with --in, so a strict replay will not have it.")


def _digests(read: Mapping[str, Path]) -> dict[str, str]:
    return {name: files.hash_file(path)[0] for name, path in read.items() if path.exists()}


def _stamps(outputs: Sequence[str]) -> _Stamps:
    tops = [Path(path).absolute() for path in outputs]
    found = {path: path.stat() for top in tops for path in (top, *top.rglob("*")) if path.is_file()}
    return {path: (s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in found.items()}


def _written(command: Command, before: _Stamps, workspace: Workspace) -> dict[str, Path]:
    """Find the outputs that this run wrote. A file left from an earlier run does not count."""
    fresh = {path for path, stamp in _stamps(command.outputs).items() if before.get(path) != stamp}
    made = {_relative(path) for path in fresh}
    for path in (*command.outputs, *command.not_compared):
        if not any(within(name, [path]) for name in made):
            old = " (the one there is older)" if Path(path).exists() else ""
            raise LedgerError(f"the command did not write {path}{old}: nothing is recorded")
    found = collect(command.outputs, [files.PARTIAL], workspace.folder)
    if stale := [name for name, path in found.items() if path not in fresh]:
        note(f"Left out {count(len(stale), 'file')} that it did not write, such as {stale[0]}.")
    return {name: path for name, path in found.items() if path in fresh}


def _sources(
    read: Mapping[str, Path], digests: Mapping[str, str], workspace: Workspace
) -> list[Step]:
    """Return a step that adds the inputs that no earlier step made, if there are any."""
    known: set[str] = set()
    if workspace.exists:
        makers = workspace.source.makers(list(digests.values()))
        standing = (maker for maker in makers if not workspace.source.retraction(maker))
        known = {digest for maker in standing for digest in maker.outputs.values()}
    new = {name: path for name, path in read.items() if digests[name] not in known}
    return [Step(records.ADD, new)] if new else []


def _outcome(record: Record, command: Command) -> Outcome:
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
    facts = {
        "record": record.digest,
        "index": record.index,
        "argv": list(command.argv),
        "inputs": [{"name": name, "sha256": digest} for name, digest in record.inputs.items()],
        "outputs": made,
        "log_sha256": record.outputs[commands.LOG],
    }
    return Outcome(lines, facts)
