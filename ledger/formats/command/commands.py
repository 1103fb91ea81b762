"""The step that records a user's command. Its parameters are all that a replay needs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Self

from ledger.disk import names, schemas
from ledger.errors import LedgerError
from ledger.records import Record

STEP = "command/exec"
VERSION = 1
LOG = "command.log"
"""This output holds what the command printed. It is never compared."""
SOFTWARE = "command_software"
"""Under this key, a record's environment lists the command's interpreters and packages."""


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
    """These folders lead to an output, and existed before it ran."""
    executable: Sequence[str]
    """These inputs had permission to be executed."""

    def parameters(self) -> dict[str, object]:
        return asdict(self)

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


def within(name: str, paths: Sequence[str]) -> bool:
    """Tell whether a name is one of the paths, or lies in a folder that is."""
    return any(name == path or name.startswith(f"{path}/") for path in paths)
