"""A user's command as a step. Its parameters say all that a replay needs, and name no machine."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from ledger.disk import names, schemas
from ledger.errors import LedgerError
from ledger.records import Record

STEP = "command/exec"
VERSION = 1
LOG = "command.log"
"""The output that holds what the command printed. It is never compared."""
SOFTWARE = "command_software"
"""The key, in a record's environment, of the interpreters and packages that the command had."""


@dataclass(frozen=True, kw_only=True)
class Command:
    """Paths are relative to the folder in which it ran."""

    argv: Sequence[str]
    variables: Mapping[str, str]
    outputs: Sequence[str]
    """Files and folders, as declared."""
    not_compared: Sequence[str]
    """Those of the outputs, or of the files within them, that differ from run to run."""
    folders: Sequence[str]
    """Those on the way to an output that were there before it ran."""
    executable: Sequence[str]
    """The inputs that could be run."""

    def parameters(self) -> dict[str, Any]:
        return asdict(self)

    def compares(self, name: str) -> bool:
        return not within(name, self.not_compared)

    @classmethod
    def of(cls, record: Record) -> Self:
        """Refuses a record that does not hold together."""
        schemas.validate(dict(record.parameters), "command-parameters", "its parameters")
        command, made = cls(**record.parameters), record.outputs.keys() - {LOG}
        for paths in (command.outputs, command.not_compared, command.folders):
            names.check_all(paths, "its parameters")
        names.check_all([*record.inputs, *record.outputs], "its files")
        if LOG not in record.outputs:
            raise LedgerError(f"it has no {LOG}")
        for name in sorted(name for name in made if not within(name, command.outputs)):
            raise LedgerError(f"its output {name} is not declared")
        for path in (*command.outputs, *command.not_compared):
            if not any(within(name, [path]) for name in made):
                raise LedgerError(f"it declares {path}, and has no such output")
        for name in sorted(set(command.executable) - record.inputs.keys()):
            raise LedgerError(f"it marks {name} as executable, and has no such input")
        return command


@dataclass(frozen=True)
class Rerun:
    """What came of running a command again."""

    exit_code: int | None
    """None if it ran out of time."""
    outputs: Mapping[str, str]
    """Digests, by name."""
    last_words: str
    software: Sequence[str]


def within(name: str, paths: Sequence[str]) -> bool:
    return any(name == path or name.startswith(f"{path}/") for path in paths)
