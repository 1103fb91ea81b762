"""The checks made on one object, before they are reported under each entry that rests on it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from ledger.checks import Check, Status, attempt, from_error
from ledger.errors import LedgerError, UnavailableError

PASSING = frozenset({Status.OK, Status.WARNING, Status.NOT_APPLICABLE})


class Caution(str):
    """A test returns its detail in this type if it holds but a reader should be warned."""


@dataclass
class Findings:
    """The outcomes of checks, by the name of the check."""

    checks: dict[str, Check] = field(default_factory=dict)

    def add(self, name: str, test: Callable[[], str], *, needs: Iterable[str] = ()) -> None:
        """Run a test, unless it would mean nothing because one that it `needs` did not pass."""
        if unmet := [other for other in needs if not self.passed(other)]:
            check = Check("", name, Status.SKIPPED, f"it needs {unmet[0]}, which did not pass")
        else:
            check = attempt("", name, test)
        if isinstance(check.detail, Caution):
            check = Check("", name, Status.WARNING, str(check.detail))
        self.checks[name] = check

    def passed(self, name: str) -> bool:
        """Tell whether the named check held, perhaps with a warning."""
        return self.checks[name].status in PASSING

    def about(self, subject: str) -> list[Check]:
        """Return the checks as they are reported under one entry."""
        return [replace(check, subject=subject) for check in self.checks.values()]


def refusal(error: LedgerError) -> Findings:
    """Return the findings on documents that are too faulty, or too incomplete, to be checked."""
    return Findings({"documents": from_error("", "documents", error)})


def worst(checks: Iterable[Check]) -> Check:
    """Return the first failure, or else the first skip, or else the first check."""
    rank = {Status.FAILED: 0, Status.SKIPPED: 1}
    return min(checks, key=lambda check: rank.get(check.status, 2))


@contextmanager
def numerics() -> Iterator[None]:
    """Load PySCF and hold it to one thread, since the work is shared out by process."""
    try:
        import pyscf  # noqa: F401  (The limit reaches only the libraries that are loaded.)
    except ImportError as error:
        raise UnavailableError("PySCF is not installed, and has no build for Windows") from error
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        yield
