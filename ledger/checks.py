"""The outcome of one check on one subject. A skipped check is never a pass."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum

from ledger.errors import LedgerError, UnavailableError


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    SKIPPED = "skipped"
    """It was asked for and could not be made."""
    NOT_APPLICABLE = "not_applicable"
    """It cannot apply to this subject on any machine."""


@dataclass(frozen=True, slots=True)
class Check:
    subject: str
    check: str
    status: Status
    detail: str = ""


def from_error(subject: str, check: str, error: LedgerError) -> Check:
    """Turn an error into a failed check, or a skipped one if something needed is not here."""
    status = Status.SKIPPED if isinstance(error, UnavailableError) else Status.FAILED
    return Check(subject, check, status, str(error))


def attempt(subject: str, check: str, test: Callable[[], str]) -> Check:
    """Run a test that returns what it showed, or raises a LedgerError."""
    try:
        return Check(subject, check, Status.OK, test())
    except LedgerError as error:
        return from_error(subject, check, error)


def any_failed(checks: Iterable[Check]) -> bool:
    """Say whether at least one check failed."""
    return any(check.status is Status.FAILED for check in checks)


def exit_code(checks: Iterable[Check]) -> int:
    """Give 1 if a check failed, or else 3 if one was skipped, or else 0."""
    found = {check.status for check in checks}
    return 1 if Status.FAILED in found else 3 if Status.SKIPPED in found else 0
