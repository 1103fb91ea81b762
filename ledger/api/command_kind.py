"""Users' own commands as a kind of evidence."""

import shlex
from collections.abc import Iterable, Sequence

from ledger import commands
from ledger.checks import Check
from ledger.commands import Command
from ledger.kinds import Audit, Kind, Read
from ledger.records import Record
from ledger.results import Section


def _check(audit: Audit) -> Iterable[Check]:
    from producers.command.replaying import rerun
    from verifier.commands import check

    return check(audit, rerun)


def _summary(record: Record, read: Read) -> str:
    return shlex.join(Command.of(record).argv)


def _certificate(record: Record, read: Read) -> Sequence[Section]:
    command = Command.of(record)
    settings = [f"{name}={shlex.quote(value)}" for name, value in command.variables.items()]
    lines = [" ".join([*settings, shlex.join(command.argv)])]
    lines += [f"{path} is declared not compared." for path in command.not_compared]
    return [Section("Command", lines)]


KIND = Kind(
    name="command",
    steps={commands.STEP: {}},
    check=_check,
    summary=_summary,
    certificate=_certificate,
)
