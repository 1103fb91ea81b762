"""Faults that a user can act on. The command line prints one line and exits with their code."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType


class LedgerError(Exception):
    """The data is bad, or a check failed."""

    exit_code = 1


class AbsentError(LedgerError):
    """A file that should exist is not there."""


class UsageError(LedgerError):
    """The request cannot be met as it was made, or it lacks an acknowledgement."""

    exit_code = 2


class UnavailableError(LedgerError):
    """Nothing is known to be wrong, but something needed, such as a withheld object, is absent."""

    exit_code = 3


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise UnavailableError(
            f"{module} is not installed: in a clone of the project, run pip install '.[{extra}]'"
        ) from error


@contextmanager
def failing_closed() -> Iterator[None]:
    """Turn any unexpected exception into a LedgerError, so that it fails the check at hand."""
    try:
        yield
    except (LedgerError, OSError):
        raise
    except Exception as error:
        raise LedgerError(f"unexpected content ({type(error).__name__}: {error})") from error
