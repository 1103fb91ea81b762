"""The outcome of one check on one subject. A skipped check is never a pass."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum

from ledger.errors import LedgerError, UnavailableError, failing_closed


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    SKIPPED = "skipped"
    """It was asked for and could not be made."""
    NOT_APPLICABLE = "not_applicable"
    """It cannot apply to this subject on any machine."""


class Standing(StrEnum):
    """How far a reader may rely on a result or a number, given one run. The weakest is first."""

    UNSOUND = "unsound"
    """It failed a check, or is retracted, or rests on something that is."""
    UNCHECKED = "unchecked"
    """A check applies, and was not made or not asked for."""
    RECORDED = "recorded"
    """It is signed, and nothing more can be shown at this level."""
    REPLAYED = "replayed"
    """Running it again gave the same, from inputs that are published."""
    PROVEN = "proven"
    """The verifier checked it by another route than the one that produced it."""

    @property
    def rank(self) -> int:
        """The place in the order of strength. Compare ranks, since the names sort by alphabet."""
        return _RANKS[self]


_RANKS = {standing: rank for rank, standing in enumerate(Standing)}


@dataclass(frozen=True, slots=True)
class Check:
    subject: str
    check: str
    status: Status
    detail: str = ""
    establishes: Standing | None = None
    """The standing that this check gives its subject, unless the check failed or was skipped.

    If any check of a subject states one, only such checks count. `unsound` and `unchecked` then
    prevail, and otherwise the strongest does. If none does, a pass means `proven`, except that a
    check named `strict` or `certification` means `replayed`, and see `Kind.recorded_steps`.
    """

    def facts(self) -> dict[str, str]:
        """Give the check as a row of a report."""
        return {name: getattr(self, name) for name in ("subject", "check", "status", "detail")}


@dataclass(frozen=True, slots=True)
class Doubt:
    """A limit on a record's standing that no check can lift, as read from the record itself."""

    at_most: Standing
    reason: str
    output: str = ""
    """The one output that it concerns. Without this or `table`, it concerns the whole record."""
    table: str = ""
    """The name of the one table whose rows of this record it concerns."""


def from_error(subject: str, check: str, error: LedgerError) -> Check:
    """Turn an error into a failed check, or a skipped one if something needed is not here."""
    status = Status.SKIPPED if isinstance(error, UnavailableError) else Status.FAILED
    return Check(subject, check, status, str(error))


@contextmanager
def contained() -> Iterator[None]:
    """Run a kind's code. A crash fails the check at hand, and a fault of the machine skips it."""
    try:
        with failing_closed():
            yield
    except OSError as error:
        raise UnavailableError(f"it could not be checked on this machine: {error}") from error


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
