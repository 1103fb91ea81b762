"""Turns what a user says of a command into the parameters of its record, or refuses it."""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ledger.disk import encoding, names, schemas, walking
from ledger.errors import LedgerError, UsageError
from ledger.formats.command import commands
from ledger.formats.command.commands import Command, Declaration, outermost, within
from ledger.output.progress import note
from producers.command import privacy, running


def relative(given: str | Path) -> str:
    """Give a path from the working folder, spelled as it was given."""
    path = Path(os.path.abspath(given))  # noqa: PTH100 (a link keeps its name)
    if not path.is_relative_to(Path.cwd()):
        raise UsageError(
            f"{given} lies outside the working folder: run from a folder that holds it"
        )
    return path.relative_to(Path.cwd()).as_posix()


def recorded_name(given: str | Path) -> str:
    return names.normalise(relative(given))


def spellings(found: Iterable[str]) -> dict[str, str]:
    """Map the recorded form of each name to its form on the disk, where the two differ."""
    return {names.normalise(name): name for name in found if names.normalise(name) != name}


def find_inputs(given: Sequence[str], ledger: Path) -> walking.Found:
    found = walking.walk(list(map(relative, given)), walking.IGNORED, ledger)
    names.check_all(found.files, "cannot record the command")
    walking.point_out_far_links(found)
    return found


def declare(program: running.Program, stated: Declaration, found: walking.Found) -> Command:
    """Give the parameters for a command that is about to run in the working folder."""
    read = {names.normalise(name): path for name, path in found.files.items()}
    written = [*map(relative, stated.outputs), *map(relative, stated.not_compared)]
    loose = sorted(set(map(recorded_name, stated.not_compared)))
    declared = outermost(map(names.normalise, written))
    if not declared:
        raise UsageError("name at least one file that the command writes, with --out")
    if "." in declared:
        raise UsageError("the working folder cannot be an output: name files or folders in it")
    if commands.LOG.casefold() in map(str.casefold, [*read, *declared]):
        raise UsageError(f"{commands.LOG} is the name of the recorded log: rename the file")
    if both := [name for name in read if within(name, declared)]:
        raise UsageError(f"{both[0]} is both an input and an output: write the result elsewhere")
    names.check_all([*read, *declared], "cannot record the command")
    ways = {way for path in written for way in (Path(path), *Path(path).parents[:-1])}
    folders = {way.as_posix() for way in ways if way.is_dir()} | {*found.empty_folders} - {"."}
    words = [privacy.public(word, f"argument {n}") for n, word in enumerate(stated.argv[1:], 1)]
    command = Command(
        argv=[program.name, *words],
        variables=privacy.variables(stated.variables),
        outputs=declared,
        not_compared=loose,
        folders=sorted(map(names.normalise, folders)),
        executable=sorted(name for name, path in read.items() if path.stat().st_mode & 0o100),
        spellings=spellings([*found.files, *written, *folders]),
    )
    for paths in (loose, command.folders):
        names.check_all(paths, "cannot record the command")
    encoding.require_utf8(shlex.join(command.argv), "the command")
    for name, value in command.variables.items():
        encoding.require_utf8(value, f"the variable {name}")
    try:
        schemas.validate(command.parameters(), "command-parameters", "cannot record the command")
    except LedgerError as error:
        raise UsageError(str(error)) from error
    _point_out_undeclared(command, read, "inputs" if commands.SUITE in stated.notes else "--in")
    return command


def _point_out_undeclared(command: Command, read: Mapping[str, Path], option: str) -> None:
    for word in command.argv[0 if "/" in command.argv[0] else 1 :]:
        typed = word.rpartition("=")[2].removeprefix("./")
        name = names.normalise(typed)
        declared = name in read or within(name, command.outputs)
        if not declared and os.path.isfile(typed):  # noqa: PTH113 (a word may be too long for a path)
            note(f"{name} is not declared with {option}, so a strict replay will not have it.")
