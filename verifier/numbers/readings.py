"""Judges numbers that were frozen from tables as version 1 of the reader read them.

That version misread some files. So such a number is first computed by today's rules, and passes if
they give its value. If only the old rules give it, then:

- it fails if today's rules give another value, since the old reading was wrong;
- it gets a warning if today's rules find the file unclear, since the old reading may be right.
"""

from collections.abc import Mapping
from pathlib import Path

from ledger import sql
from ledger.checks import Check, Status
from ledger.errors import LedgerError, UnavailableError
from ledger.release import numbers
from ledger.release.numbers import Computed, Evidence, Frozen, Outcome


def reconsider(
    frozen: Frozen, outcomes: Mapping[str, Outcome], evidence: Evidence, scratch: Path
) -> dict[str, tuple[Check, Computed]]:
    """Give the verdict, and the value to show, for each number that only the old rules give."""

    def gives(outcome: Outcome, name: str, tolerance: float) -> bool:
        return isinstance(outcome, Computed) and numbers.agree(
            frozen.values[name], outcome.value, tolerance
        )

    old = [table.name for table in frozen.tables if table.reader == 1]
    doubtful = [
        number
        for number in frozen.numbers
        if sql.mentioned(number.sql, old)
        and not isinstance(outcomes[number.name], UnavailableError)
        and not gives(outcomes[number.name], number.name, number.tolerance)
    ]
    first = numbers.compute(doubtful, frozen.tables, evidence, scratch, as_first_read=True)
    verdicts = {}
    for number in doubtful:
        name, today, then = number.name, outcomes[number.name], first[number.name]
        if not isinstance(then, Computed) or not gives(then, name, number.tolerance):
            continue
        value, tables = (
            numbers.brief(frozen.values[name]),
            ", ".join(sql.mentioned(number.sql, old)),
        )
        if isinstance(today, LedgerError):
            detail = f"it is {value} by the old reading of {tables}, which may be wrong: {today}"
            verdicts[name] = Check(name, "number", Status.WARNING, detail), then
        else:
            detail = (
                f"frozen as {value}, but the old reading of table {tables} was wrong: read "
                f"correctly, the file gives {numbers.brief(today.value)}. Freeze it again"
            )
            verdicts[name] = Check(name, "number", Status.FAILED, detail), today
    return verdicts
