"""Users' own commands as a kind of evidence."""

import shlex
from collections.abc import Iterable

from ledger.checks import Check
from ledger.formats.command import commands
from ledger.formats.command.commands import Command
from ledger.kinds import Audit, Kind, Read
from ledger.records import Record


def _check(audit: Audit) -> Iterable[Check]:
    from producers.command.replaying import rerun
    from verifier.command.audit import check

    return check(audit, rerun)


def _summary(record: Record, read: Read) -> str:
    return shlex.join(Command.of(record).argv)


KIND = Kind(
    name="command",
    steps={commands.STEP: {}},
    check=_check,
    summary=_summary,
)
