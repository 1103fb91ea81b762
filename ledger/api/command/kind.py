"""Users' own commands as a kind of evidence."""

import shlex
from functools import partial

from ledger.formats.command import commands
from ledger.formats.command.commands import Command
from ledger.kinds import Kind, Read, deferred
from ledger.records import Record


def _summary(record: Record, read: Read) -> str:
    return shlex.join(Command.of(record).argv)


_rerun = deferred("producers.command.replaying:rerun")

PARTS = (
    Kind(
        name="command",
        steps={commands.STEP: {}},
        check=partial(deferred("verifier.command.audit:check"), runner=_rerun),
        summary=_summary,
        report=deferred("ledger.api.command.section:of_source"),
        recorded_steps={commands.STEP},
        doubts=deferred("verifier.command.audit:doubts"),
        footprint=commands.footprint,
        outdated=deferred("ledger.api.command.study:outdated"),
    ),
)
