"""The step that records a user's command. Its parameters are all that a replay needs."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Self

from ledger.disk import names, schemas
from ledger.errors import LedgerError
from ledger.footprints import Footprint
from ledger.records import Record

STEP = "command/exec"
VERSION = 1
LOG = "command.log"
"""This output holds what the command printed. It is never compared."""
SOFTWARE = "command_software"
"""Under this key, a record's environment lists the command's interpreters and packages."""
AMBIENT = re.compile(r"LANG|LANGUAGE|LC_[A-Z]+|TZ|PYTHONHASHSEED|SOURCE_DATE_EPOCH|\w+_NUM_THREADS")
"""These variables are recorded unasked. They can change a result, and say nothing of the user."""

NAME = "name"
"""This note holds the name that a suite gave the step."""
SUITE = "suite"
"""This note holds the name of the suite file that listed the step, in the step's own folder."""
INPUT_FOLDERS = "input_folders"
"""This note lists the inputs that were declared as folders, in which a new file is a change."""


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """A command as the user gave it. Paths lead from the working folder."""

    argv: Sequence[str]
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    not_compared: Sequence[str] = ()
    variables: Sequence[str] = ()
    """Each is NAME or NAME=VALUE."""
    notes: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Command:
    """A command as it was declared. Paths are relative to the folder in which it ran."""

    argv: Sequence[str]
    variables: Mapping[str, str]
    outputs: Sequence[str]
    """It writes these files and folders."""
    not_compared: Sequence[str]
    """These outputs, or files within them, differ from run to run."""
    folders: Sequence[str]
    """These folders existed before it ran. Each leads to an output, or is an empty input."""
    executable: Sequence[str]
    """These inputs had permission to be executed."""
    spellings: Mapping[str, str] = field(default_factory=dict)
    """Names are recorded in Unicode's composed form. These had another form on the disk."""

    def parameters(self) -> dict[str, object]:
        return {key: value for key, value in asdict(self).items() if value or key != "spellings"}

    def spelled(self, name: str) -> str:
        """Give a recorded name as the command knows it."""
        return self.spellings.get(name, name)

    @property
    def asked_variables(self) -> dict[str, str]:
        return {name: v for name, v in self.variables.items() if not AMBIENT.fullmatch(name)}

    def compares(self, name: str) -> bool:
        return not within(name, self.not_compared)

    @classmethod
    def of(cls, record: Record) -> Self:
        """Read a record's command, and refuse it unless it agrees with the record's files."""
        schemas.validate(dict(record.parameters), "command-parameters", "its parameters")
        command, made = cls(**record.parameters), record.outputs.keys() - {LOG}
        for paths in (command.outputs, command.not_compared, command.folders):
            names.check_all(paths, "its parameters")
        names.check_all([*record.inputs, *record.outputs], "its files")
        if LOG not in record.outputs:
            raise LedgerError(f"it has no {LOG}")
        if undeclared := [name for name in made if not within(name, command.outputs)]:
            raise LedgerError(f"its output {min(undeclared)} is not declared")
        for path in (*command.outputs, *command.not_compared):
            if not any(within(name, [path]) for name in made):
                raise LedgerError(f"it declares {path}, and has no such output")
        if unknown := set(command.executable) - record.inputs.keys():
            raise LedgerError(f"it marks {min(unknown)} as executable, and has no such input")
        for name, spelled in command.spellings.items():
            if names.normalise(spelled) != name:
                raise LedgerError(f"{spelled!a} is no spelling of {name!a}")
        return command


@dataclass(frozen=True)
class Rerun:
    """The outcome of running a command again."""

    exit_code: int | None
    """This is None if it ran out of time."""
    outputs: Mapping[str, str]
    """This maps the name of each file that it wrote to the file's digest."""
    last_words: str
    software: Sequence[str]
    printed: str = ""
    """This is the end of what it printed, of which `last_words` is the last line."""


def software(record: Record) -> list[str]:
    stated = record.environment.get(SOFTWARE)
    return list(map(str, stated)) if isinstance(stated, list) else []


def footprint(record: Record) -> Footprint:
    """Describe what a recorded command left in its working folder."""
    command = Command.of(record)
    files = {name: digest for name, digest in record.outputs.items() if name != LOG}
    assignments = [f"{name}={shlex.quote(value)}" for name, value in command.variables.items()]
    return Footprint(
        files=files,
        identity=(*map(tuple, (command.argv, command.outputs)), *command.asked_variables.items()),
        incidental={name for name in files if not command.compares(name)},
        executable=command.executable,
        folders=command.folders,
        spellings=command.spellings,
        command_line=" ".join([*assignments, shlex.join(command.argv)]),
        software=software(record),
    )


def outermost(paths: Iterable[str]) -> list[str]:
    """Sort some paths, and drop those that lie in another of them."""
    named = sorted(set(paths))
    return [path for path in named if not within(path, [p for p in named if p != path])]


def within(name: str, paths: Sequence[str]) -> bool:
    """Tell whether a name is one of the paths, or lies in a folder that is."""
    return any(name == path or name.startswith(f"{path}/") for path in paths)
